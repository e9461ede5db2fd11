"""A few of an axis's earlier strokes, without their samples, to compare with the baseline."""

import json
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np

from edge.history.latest import KeptStroke
from edge.messages import StrokeMessage
from models.diagnosis.judgement import Profile, Spectrum
from models.files import replacing
from models.verdicts import FAULTS

VERSION = 1
# Of one axis. The fewest leaves room beside each direction's first and last.
MOST_STROKES, FEWEST_STROKES = 40, 8
# More than one takes on disk.
_BYTES = 12_000
# A stroke with the verdict of the one before it is kept only this much later.
_APART_S = 3600
# How much more the first stroke of a verdict, or the last of a fault, is worth than another.
_ONSET_WORTH = 30
_WAYS = {"+": "plus", "-": "minus", None: "steady"}


class Label(NamedTuple):
    """What decides whether a stroke is kept."""

    time: float
    way: str | None
    verdict: str


def least_needed(labels: Sequence[Label]) -> Label:
    """Dropping these leaves the recent strokes close together, and the old ones far apart."""
    newest = max(label.time for label in labels)
    worth = dict.fromkeys(labels, math.inf)
    for way in {label.way for label in labels}:
        strokes = sorted(label for label in labels if label.way == way)
        for (before, stroke), after in zip(pairwise(strokes), strokes[2:], strict=False):
            gap = (after.time - before.time) / (newest - before.time + 1)
            mended = stroke.verdict in FAULTS and after.verdict not in FAULTS
            worth[stroke] = gap * (
                _ONSET_WORTH if mended or stroke.verdict != before.verdict else 1
            )
    return min(labels, key=worth.__getitem__)


def keep_stroke(folder: Path, latest: KeptStroke, limit_bytes: float) -> None:
    """`limit_bytes` is for all axes."""
    message, home = latest.message, folder / "earlier" / latest.message.axis
    new = Label(round(latest.time, 3), _WAYS[message.direction], message.verdict)
    kept = _labelled(home)
    last = max((label for label in kept if label.way == new.way), default=None)
    if last and last.verdict == new.verdict and 0 <= new.time - last.time < _APART_S:
        return
    kept[new] = home / f"{new.time:.3f}-{new.way}-{new.verdict}.npz"
    with replacing(kept[new]) as partial:
        _save(latest, partial)
    room = limit_bytes / _BYTES / len(list(home.parent.iterdir()))
    while len(kept) > min(MOST_STROKES, max(FEWEST_STROKES, room)):
        kept.pop(least_needed(list(kept))).unlink()


def load_earlier(folder: Path, axis: str) -> list[KeptStroke]:
    """The newest last."""
    found = []
    for label, path in sorted(_labelled(folder / "earlier" / axis).items()):
        # The daemon may drop one meanwhile, and nothing else rests on a damaged one.
        with suppress(FileNotFoundError, BadZipFile, EOFError, ValueError, KeyError):
            found.append(_load(label.time, path))
    return found


def _labelled(home: Path) -> dict[Label, Path]:
    named = ((re.fullmatch(r"(\d+\.\d+)-(\w+)-(\w+)", p.stem), p) for p in home.glob("*.npz"))
    return {Label(float(name[1]), name[2], name[3]): path for name, path in named if name}


def _save(latest: KeptStroke, path: Path) -> None:
    facts: dict[str, Any] = {"version": VERSION, "message": json.loads(latest.message.payload())}
    arrays: dict[str, Any] = {}
    if spectrum := latest.spectrum:
        facts |= {"band_hz": spectrum.band_hz, "last_order": float(spectrum.orders[-1])}
        arrays["now_db"] = spectrum.now_db.astype(np.float16)
        if spectrum.baseline_db is not None:
            arrays["baseline_db"] = spectrum.baseline_db.astype(np.float16)
    if profile := latest.profile:
        arrays |= {"centres_mm": profile.centres_mm, "level_db": profile.level_db}
    np.savez_compressed(path, facts=np.frombuffer(json.dumps(facts).encode(), np.uint8), **arrays)


def _load(time: float, path: Path) -> KeptStroke:
    with path.open("rb") as file, np.load(file) as stored:
        facts = json.loads(stored["facts"].tobytes())
        arrays = {name: stored[name].astype(np.float32) for name in stored.files}
    if facts["version"] > VERSION:
        raise ValueError("written by a newer feedmon")
    spectrum = profile = None
    if "now_db" in arrays:
        now_db, (low_hz, high_hz) = arrays["now_db"], facts["band_hz"]
        orders = np.linspace(0, facts["last_order"], len(now_db), dtype=np.float32)
        spectrum = Spectrum(orders, now_db, arrays.get("baseline_db"), (low_hz, high_hz))
    if "level_db" in arrays:
        profile = Profile(arrays["centres_mm"], arrays["level_db"])
    return KeptStroke(time, StrokeMessage.model_validate(facts["message"]), spectrum, profile)
