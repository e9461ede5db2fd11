"""A manifest's rows as labelled strokes, through the daemon's own checks, resampler and gate."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from itertools import pairwise
from typing import cast

from drivers.files.recording import Recording
from drivers.replay import ReplaySource
from edge.config.settings import GateSettings
from edge.errors import UsageError
from edge.pipeline.extractor import extract_strokes
from edge.pipeline.results import SkippedMove
from edge.sentences import say
from edge.text import listed
from models.training.clips import Clip
from models.verdicts import FAULTS, Verdict

LABELS = ("healthy", *FAULTS)
# They are all held in memory.
MAX_HOURS = 2


def plain_value(text: str) -> str:
    """One spelling for what a spreadsheet may write as 1, 1.0 or 1,0."""
    try:
        return f"{float(text.replace(',', '.')):g}"
    except ValueError:
        return text.casefold()


def select(recordings: Sequence[Recording], conditions: Sequence[str]) -> list[Recording]:
    """The rows that meet every `COLUMN=A,B`."""
    for condition in conditions:
        column, _, values = condition.casefold().partition("=")
        if column not in ("file", "label", "specimen", "load", "rpm") or not values:
            raise UsageError(
                f"--only {condition!r} is not COLUMN=A,B: "
                "the columns are file, label, specimen, load and rpm"
            )
        patterns = [plain_value(value) for value in listed(values)]
        kept = []
        for row in recordings:
            cell = row.path.name if column == "file" else getattr(row, column)
            if any(fnmatchcase(plain_value(str(cell or "")), pattern) for pattern in patterns):
                kept.append(row)
        if not (recordings := kept):
            raise UsageError(f"--only {condition!r} leaves no recording: check it in the manifest")
    return list(recordings)


def describe(row: Recording) -> str:
    if row.start_s is None and row.end_s is None:
        return str(row.path)
    return f"{row.path} from {row.start_s or 0:g} s" + (f" to {row.end_s:g} s" if row.end_s else "")


def _check(rows: Sequence[Recording]) -> None:
    if not rows:
        raise UsageError(f"no row has a label: add a label column with {', '.join(LABELS)}")
    for row in rows:
        if row.label not in LABELS:
            raise UsageError(
                f"{row.path} has the label {row.label!r}: use one of {', '.join(LABELS)}"
            )
    # The same samples twice could land on both sides of a split.
    spans = sorted(
        (row.path.resolve(), row.channel or "", row.start_s or 0, row.end_s or math.inf)
        for row in rows
    )
    for (*file, _, end), (*next_file, start, _) in pairwise(spans):
        if file == next_file and start < end:
            raise UsageError(
                f"the manifest lists the same stretch of {file[0]} twice: "
                "remove a row, or part them with start_s and end_s"
            )


def read_clips(
    recordings: Sequence[Recording],
    note: Callable[[str], None],
    lead_mm: float | None,
    gate: GateSettings | None = None,
) -> list[Clip]:
    """What is left out is told to `note`."""
    rows = [row for row in recordings if row.label]
    _check(rows)
    if unlabelled := len(recordings) - len(rows):
        note(f"Left out {unlabelled} of {len(recordings)} recordings: no label.")
    clips: list[Clip] = []
    spellings: dict[str, str] = {}
    seconds = 0.0
    for row in rows:
        label = cast(Verdict, row.label)
        # With no specimen given, take the careful view that a label's rows are one bearing.
        specimen = spellings.setdefault((row.specimen or label).casefold(), row.specimen or label)
        load = row.load and plain_value(row.load)
        before, faults, skips = len(clips), Counter[str](), Counter[str]()
        for found in extract_strokes(ReplaySource([row], "axis").blocks(), "axis", lead_mm, gate):
            if isinstance(found, SkippedMove):
                skips[found.reason] += 1
            elif found.fault:
                faults[say(found.fault.reason)] += 1
            elif (seconds := seconds + found.stroke.seconds) > MAX_HOURS * 3600:
                raise UsageError(
                    f"the recordings hold over {MAX_HOURS} hours of strokes: "
                    "choose stretches with start_s and end_s, or rows with --only"
                )
            else:
                # Measured speeds differ a little from stroke to stroke.
                rpm = row.rpm or float(f"{found.stroke.rpm:.2g}")
                clips.append(Clip(found.stroke, label, specimen, describe(row), rpm, load))
        if faults:
            note(f"Left out {faults.total()} stroke(s) of {describe(row)}: {'; '.join(faults)}.")
        elif len(clips) == before:
            note(f"Left out {describe(row)}: no steady stroke ({'; '.join(skips) or 'no move'}).")
    if not clips:
        raise UsageError(
            "the recordings hold no usable stroke: each needs 0.7 s and five turns at steady speed"
        )
    return clips
