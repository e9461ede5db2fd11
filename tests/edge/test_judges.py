"""A commissioning from version 0.1.0 does not say where it came from, but its history may."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from edge.config import load_config
from edge.judges import load_judges
from tests.drivers.rig import ENCODER, write_config

NIDAQ = {"driver": "nidaq", "channel": "Mod1/ai0", "position": ENCODER}
SIM = {"driver": "sim"}
# All of that history is of the simulator, and from after the commissioning.
LIVE = "UPDATE events SET message = json_set(message, '$.source', 'nidaq')"
EARLY = "UPDATE events SET message = json_set(message, '$.time', '2026-12-30T00:00:00.000Z')"
UPGRADED = "UPDATE events SET message = json_set(message, '$.live', json('true'))"
DOUBT = "may have been learnt from the simulator"


@pytest.mark.parametrize(
    ("edits", "source", "words"),
    [
        ([], NIDAQ, "was learnt from the simulator"),
        ([], SIM, None),
        ([f"{LIVE} WHERE number > 2"], NIDAQ, "was learnt from the simulator"),
        ([LIVE], NIDAQ, None),
        ([LIVE], SIM, "is of the real machine"),
        ([f"{LIVE} WHERE number > 1", f"{EARLY} WHERE number < 3"], NIDAQ, None),
        ([f"{LIVE} WHERE number > 2", f"{EARLY} WHERE number < 3"], NIDAQ, DOUBT),
        ([LIVE, UPGRADED], NIDAQ, DOUBT),
        (["DELETE FROM events"], NIDAQ, DOUBT),
        (["DROP TABLE events"], NIDAQ, DOUBT),
        (["DELETE FROM events"], SIM, None),
    ],
    ids=[
        "simulated, then live",
        "simulated still",
        "live since, with that baseline",
        "live throughout",
        "live, then simulated",
        "a trial, live, then commissioned",
        "commissioned between a trial and going live",
        "first run after the upgrade",
        "no history",
        "a damaged history",
        "no history, and simulated",
    ],
)
def test_a_sensor_is_judged_only_by_a_baseline_that_was_no_simulation(
    data, tmp_path, edits, source, words
):
    released, state = data.parent / "released/0.1.0/state", tmp_path / "state"
    (state / "commissioning").mkdir(parents=True)
    for name in ("history.db", "commissioning/x.safetensors"):
        shutil.copyfile(released / name, state / name)
    with closing(sqlite3.connect(state / "history.db")) as db:
        db.executescript(";".join(edits))
    config, problems = load_config(write_config(tmp_path, {"x": source})), {}
    judge = load_judges(config, report=problems.__setitem__)["x"]
    assert bool(judge.commissioned_at) == (words is None)
    assert words in problems["x"] if words else problems["x"] is None
