"""A machine with several commissioned axes, set up in a folder."""

import numpy as np

from drivers.sim.programmes import programme
from drivers.sim.settings import SimSettings
from edge.config import load_config
from edge.judges import commissioning_path
from edge.lab.bench import axis
from models.diagnosis.commissioning import save_commissioning
from models.diagnosis.learning import commission

_AXIS = f"""
[axes.{{name}}]
bearing = "{axis.BEARING}"
lead_mm = {axis.LEAD_MM}
far_bearing = "6203"
nut.order = 12.0
guide.ball_mm = 4.0
cycle = {{{{ min_mm = -2, max_mm = 552 }}}}
source.driver = "sim"
"""


def _to_home():
    moves = programme(SimSettings(programme="rapids"))
    return next(number for number, move in enumerate(moves) if move.knocks_s)


class Plant:
    def __init__(self, rate_hz):
        self._commissioning = commission(axis.healthy_strokes(rate_hz), axis.MECHANICS)
        self._signals = {}
        for kind, settings in {
            "rest": {"wait_s": 60, "seconds": 3},
            "healthy": {"moves": 2, "wait_s": 0},
            "faulty": {"moves": 2, "wait_s": 0, "fault": "outer_race"},
            # Up to the move that takes it home, so that it can be repeated.
            "rapids": {
                "programme": "rapids",
                "accel_mm_s2": 4000,
                "moves": _to_home(),
                "wait_s": 0,
            },
        }.items():
            # The last block may be a short one.
            tracks = [block.tracks[axis.AXIS] for block in axis.recorded(rate_hz, **settings)[:-1]]
            self._signals[f"{kind}_g"] = np.stack([track.accel_g for track in tracks])
            self._signals[f"{kind}_mm"] = np.stack([track.position_mm for track in tracks])

    def install(self, folder, url, count, idle=""):
        """Returns the signals. Of 16 axes one has a fault, and four make rapids."""
        names = [f"a{number}" for number in range(count)]
        heading = f'machine.name = "cell"\nmqtt.url = "{url}"\ninference.device = "cpu"\n'
        path = folder / "feedmon.toml"
        path.write_text(heading + "".join(_AXIS.format(name=name) for name in names))
        config = load_config(path)
        for name in names:
            save_commissioning(self._commissioning, commissioning_path(config, name))
        kinds = [
            "rapids" if n % 4 == 2 else "faulty" if n == 15 else "healthy" for n in range(count)
        ]
        stroke_blocks = len(self._signals["healthy_g"]) // 2
        signals = self._signals | {
            "axes": np.array(names),
            "kinds": np.array(["rest"] * count if idle else kinds),
            "listening": np.array(idle == "listening"),
            "delays": 10 + np.arange(count) * stroke_blocks // count,
        }
        np.savez(folder / "signals.npz", **signals)
        return signals
