"""The latest judged stroke of an axis in each direction, in full, for the report."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from drivers.block import Track
from edge.errors import UsageError
from edge.messages import StrokeMessage
from edge.pipeline.results import JudgedStroke, MoveSamples
from models.diagnosis.judgement import Profile, Spectrum
from models.stroke import Direction

VERSION = 2
_FILES: dict[Direction | None, str] = {"+": "plus.npz", "-": "minus.npz", None: "steady.npz"}


@dataclass(frozen=True)
class KeptStroke:
    """One whose evidence a reader can open."""

    time: float
    message: StrokeMessage
    spectrum: Spectrum | None
    profile: Profile | None


@dataclass(frozen=True)
class Latest(KeptStroke):
    # Vibration only.
    move: MoveSamples

    @classmethod
    def of(cls, time: float, judged: JudgedStroke, message: StrokeMessage) -> "Latest":
        move = replace(judged.move, track=Track(judged.move.track.accel_g), earlier=())
        return cls(time, message, judged.judgement.spectrum, judged.judgement.profile, move)


def latest_path(folder: Path, axis: str, direction: Direction | None) -> Path:
    return folder / "latest" / axis / _FILES[direction]


def save_latest(latest: Latest, path: Path) -> None:
    move = latest.move
    facts = {
        "version": VERSION,
        "time": latest.time,
        "message": json.loads(latest.message.payload()),
        "judgement": {
            "spectrum": latest.spectrum and asdict(latest.spectrum),
            "profile": latest.profile and asdict(latest.profile),
        },
        "rate_hz": move.rate_hz,
        "gated": move.gated.indices(len(move.track.accel_g))[:2],
    }
    text = json.dumps(facts, default=lambda array: array.tolist())
    np.savez(path, facts=np.frombuffer(text.encode(), np.uint8), accel_g=move.track.accel_g)


def load_latest(folder: Path, axis: str) -> list[Latest]:
    """One for each direction, the newest last."""
    found = []
    for direction in _FILES:
        try:
            found.append(_load(latest_path(folder, axis, direction)))
        except (FileNotFoundError, BadZipFile, EOFError, ValueError):
            # The next stroke replaces a damaged file, and the trends do not need it.
            continue
    return sorted(found, key=lambda latest: latest.time)


def _load(path: Path) -> Latest:
    with path.open("rb") as file, np.load(file) as arrays:
        facts, accel_g = json.loads(arrays["facts"].tobytes()), arrays["accel_g"]
    if facts["version"] > VERSION:
        raise UsageError(f"{path} was written by a newer feedmon; upgrade feedmon")
    spectrum, profile = (facts["judgement"][name] for name in ("spectrum", "profile"))
    spectrum = spectrum and Spectrum(**{key: _typed(key, each) for key, each in spectrum.items()})
    profile = profile and Profile(**{key: _typed(key, each) for key, each in profile.items()})
    move = MoveSamples(Track(accel_g), facts["rate_hz"], slice(*facts["gated"]))
    message = StrokeMessage.model_validate(facts["message"])
    return Latest(facts["time"], message, spectrum, profile, move)


def _typed(key: str, value: Any) -> Any:
    if key == "band_hz":
        return tuple(value)
    return np.array(value, np.float32) if isinstance(value, list) else value
