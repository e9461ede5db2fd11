import json
import sys

import numpy as np
import pytest
import soundfile

from edge.cli.app import main
from edge.config import load_config
from edge.judges import commissioning_path
from edge.lab import train
from models.diagnosis import learning as commissioning
from models.diagnosis.commissioning import save_commissioning
from models.modelfile import load_model
from models.physics.catalogue import find_bearing
from models.physics.components import Mechanics
from models.stroke import Stroke
from models.training import checkpoint, refine
from tests.models.training.made_up import RINGS_HZ, vibration
from tests.simulated import simulate_track

NARROW = "--c1 8 --n 2 --c2 4 --branches 2"
HEADER = "file,label,rpm,specimen,load\n"


@pytest.fixture
def feedmon(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(command, status=0):
        monkeypatch.setattr(sys, "argv", ["feedmon", *command.split()])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capsys.readouterr()
        assert ended.value.code == status, printed.err
        return printed

    return run


@pytest.fixture
def manifest(tmp_path):
    """Two bearings for each label, at a load each."""
    rows = HEADER
    for label in RINGS_HZ:
        for load in (1, 2):
            name = f"{label}{load}"
            soundfile.write(tmp_path / f"{name}.wav", vibration(label, 1.5, load), 10_000, "FLOAT")
            rows += f"{name}.wav,{label},600,{name},{load}\n"
    (tmp_path / "m.csv").write_text(rows)
    return tmp_path / "m.csv"


@pytest.fixture(scope="module")
def axis(tmp_path_factory):
    """A simulated 6205, healthy and with a plain outer-race fault."""
    folder = tmp_path_factory.mktemp("axis")
    for label, settings in (
        ("healthy", {}),
        ("outer_race", {"fault": "outer_race", "fault_db": 6}),
    ):
        track = simulate_track(orders=find_bearing("6205"), moves=1, **settings)
        steady = (track.position_mm > 30) & (track.position_mm < 520)
        soundfile.write(folder / f"{label}.wav", track.accel_g[steady], 10_000, "FLOAT")
    (folder / "m.csv").write_text(
        f"{HEADER}healthy.wav,healthy,600,,\nouter_race.wav,outer_race,600,,\n"
    )
    return folder


def by_reader(printed, snr_db=None):
    scores = json.loads(printed.out)["scores"]
    return {(s["reader"], s["unit"]): s for s in scores if s["snr_db"] == snr_db}


def test_a_model_keeps_its_settings_and_the_verdict_of_each_specimen(feedmon, manifest):
    feedmon(
        f"train --manifest m.csv --out m --epochs 1 --classes specimen {NARROW} --ablation cbam"
    )
    info = load_model(manifest.with_name("m")).info
    assert dict(zip(info.classes, info.verdicts, strict=True)) == {
        f"{label}{load}": label for label in RINGS_HZ for load in (1, 2)
    }
    assert info.settings == {"c1": 8, "n": 2, "c2": 4, "branches": 2, "ablation": "cbam"}
    assert (info.rate_hz, info.window, info.trained_on["recordings"]) == (10_000, 2048, 6)
    assert by_reader(feedmon("evaluate --manifest m.csv --model m --json"))["network", "strokes"]


def test_a_scalogram_model_is_analysed_and_exported_like_any_other(feedmon, manifest):
    feedmon("train --manifest m.csv --out m --epochs 1 --arch scalogram --only load=1")
    manifest.with_name("c.toml").write_text(
        '[machine]\nname = "t"\nstate_dir = "s"\n[mqtt]\nurl = "mqtt://127.0.0.1:1883"\n'
        '[axes.x]\nbearing = "6205"\nlead_mm = 10\nmodel = "m"\n[axes.x.source]\ndriver = "sim"\n'
    )
    stroke = json.loads(feedmon("analyze healthy2.wav --rpm 600 --config c.toml --json").out)
    assert set(stroke["probabilities"]) == set(RINGS_HZ)
    feedmon("export --model m --out m.pt")
    assert manifest.with_name("m.pt").exists()


def test_the_across_loads_recipe_is_named_and_takes_more_augmentation(feedmon, manifest):
    printed = feedmon(
        f"evaluate --manifest m.csv --method msfn --epochs 1 {NARROW} "
        "--across-loads --augment noise"
    )
    assert "the across-loads recipe with" in printed.out
    assert "augment mount,noise,shift,tones, anneal" in printed.out


def test_an_interrupted_training_resumes_to_the_same_model(feedmon, manifest, monkeypatch):
    command = f"train --manifest m.csv --epochs 2 {NARROW} --out"
    feedmon(f"{command} whole")
    save = checkpoint.Checkpoint.save

    def save_and_interrupt(self):
        save(self)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(checkpoint.Checkpoint, "save", save_and_interrupt)
        assert "same command resumes" in feedmon(f"{command} broken", status=130).err
    assert not manifest.with_name("broken").exists()
    assert "Resuming after epoch 1" in feedmon(f"{command} broken").err
    assert load_model(manifest.with_name("broken")).id == load_model(manifest.with_name("whole")).id
    assert not list(manifest.parent.glob("*.checkpoint"))


def test_training_from_a_commissioned_model_keeps_its_classes_and_input(
    feedmon, axis, tmp_path, monkeypatch
):
    (tmp_path / "c.toml").write_text(
        '[machine]\nname = "t"\nstate_dir = "s"\n[mqtt]\nurl = "mqtt://127.0.0.1:1883"\n'
        '[axes.x]\nbearing = "6205"\nlead_mm = 10\n[axes.x.source]\ndriver = "sim"\n'
    )
    command = f"train --manifest {axis}/m.csv --start-from c.toml --epochs 1 --out"
    assert "not commissioned" in feedmon(f"{command} m", status=2).err

    accel_g, _ = soundfile.read(axis / "healthy.wav", dtype="float32")
    start = commissioning.commission(
        [Stroke(accel_g, accel_g, 1e4, 600)], Mechanics(find_bearing("6205"))
    )
    path = commissioning_path(load_config(tmp_path / "c.toml"), "x")
    save_commissioning(start, path)
    assert "one of the inputs" in feedmon(f"{command} {path}", status=2).err

    monkeypatch.setattr(refine, "SIMULATED", 30)
    monkeypatch.setattr(train, "POOR_ACCURACY", 1.1)
    printed = feedmon(f"{command} m")
    assert "simulated faults" in printed.out and "check the labels" not in printed.err
    model = load_model(tmp_path / "m")
    assert (model.info.classes, model.info.preprocessing) == (refine.CLASSES, "order_envelope")
    assert model.info.trained_on["from_model"] == start.model.id
    change = np.abs(model.weights["classify.weight"] - start.model.weights["classify.weight"])
    assert 0 < change.max() < 0.01


def test_plain_evaluation_commissions_on_healthy_running_and_scores_three_ways(feedmon, axis):
    printed = feedmon(f"evaluate --manifest {axis}/m.csv --bearing 6205 --json --snr -40")
    assert json.loads(printed.out)["folds"] == [
        {"fold": "fold 1", "learnt": ["healthy"], "tested": ["healthy", "outer_race"]}
    ]
    scores = by_reader(printed)
    assert [reader for reader, _ in scores] == ["network", "evidence", "joined"]
    assert scores["evidence", "strokes"]["confusion"] == {
        "healthy": {"healthy": 1, "outer_race": 0},
        "outer_race": {"healthy": 0, "outer_race": 1},
    }
    assert by_reader(printed, -40)["joined", "strokes"]["accuracy"] == 0


def test_with_no_healthy_recording_the_shipped_model_is_evaluated(feedmon, axis):
    printed = feedmon(f"evaluate --manifest {axis}/m.csv --bearing 6205 --only label=outer*")
    assert "no healthy recording" in printed.err
    assert "the shipped model, never commissioned" in printed.out


def test_loads_are_tested_against_each_other_with_noise_and_seeds(feedmon, manifest):
    printed = feedmon(
        "evaluate --manifest m.csv --method forest --protocol load --seeds 2 --snr -30 --json"
    )
    windows = by_reader(printed)["forest", "windows"]
    assert (windows["by_test"], windows["spread"]) == ({"1 to 2": 1, "2 to 1": 1}, 0)
    assert windows["count"] == 2 * 6 * 13
    assert by_reader(printed, -30)["forest", "windows"]["accuracy"] < 0.7


def test_another_rate_gives_more_windows(feedmon, manifest):
    printed = feedmon("evaluate --manifest m.csv --method forest --model-rate 20000 --json")
    assert by_reader(printed)["forest", "windows"]["count"] == 6 * 28


def test_the_random_split_is_marked_optimistic_and_names_stay_text(feedmon, manifest):
    manifest.write_text(manifest.read_text().replace(",healthy1,", ",<script>[red]$x^\u202e,"))
    printed = feedmon(
        f"evaluate --manifest m.csv --method msfn --protocol random --epochs 2 {NARROW} "
        "--classes specimen --only load=1 --report page.html"
    )
    assert "random (OPTIMISTIC)" in printed.out
    assert "<script>[red]$x^" in printed.out and "\u202e" not in printed.out
    page = manifest.with_name("page.html").read_text()
    assert "<script>" not in page
    for part in ("Optimistic", "Learning curves", "Confusion matrix", "MSFN's stages: inner_race1"):
        assert part in page


def test_a_dead_sensor_and_an_unlabelled_row_are_left_out_aloud(feedmon, manifest):
    soundfile.write(manifest.with_name("flat.wav"), np.zeros(30_000), 10_000, "FLOAT")
    soundfile.write(manifest.with_name("new.wav"), vibration("healthy"), 10_000, "FLOAT")
    manifest.write_text(manifest.read_text() + "flat.wav,ball,600,,\nnew.wav,,600,,\n")
    printed = feedmon("evaluate --manifest m.csv --method forest --json")
    assert "flat.wav" in printed.err and "1 of 8 recordings: no label" in printed.err
    assert list(by_reader(printed)["forest", "strokes"]["classes"]) == list(RINGS_HZ)


@pytest.mark.parametrize(
    ("command", "row", "message"),
    [
        ("train --out m", "healthy1.wav,healthy,600,other,1", "same stretch"),
        ("train --out m", "healthy1.wav,fine,600,,", "use one of healthy"),
        ("train --out m --only label=healthy", "", "only one class"),
        ("train --out m --only load=7", "", "leaves no recording"),
        ("train --out m --only colour=red", "", "the columns are"),
        ("train --out m --augment blur", "", "choose from shift"),
        ("train --out m --arch scalogram --c1 8", "", "only MSFN"),
        ("train --out m --start-from c.toml --across-loads", "", "leave out"),
        ("train --out healthy1.wav", "", "one of the inputs"),
        ("train --out m.csv/m", "", "cannot write"),
        ("evaluate", "", "add --bearing"),
        ("evaluate --bearing 6205 --epochs 3", "", "need --method msfn"),
        ("evaluate --method forest --across-loads", "", "need --method msfn"),
        ("evaluate --bearing 6205 --protocol random", "", "needs --method msfn"),
        ("evaluate --method msfn --classes specimen", "", "cannot be named"),
        ("evaluate --method forest --snr loud", "", "write 10,0,-10"),
        ("evaluate --model absent", "", "does not exist"),
    ],
)
def test_bad_input_gets_one_line_with_the_next_step(feedmon, manifest, command, row, message):
    manifest.write_text(manifest.read_text() + row)
    [line] = feedmon(f"{command} --manifest m.csv", status=2).err.splitlines()
    assert message in line
