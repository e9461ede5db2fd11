"""A time column: the sample rate that it implies, and where it breaks.

Stamps are rounded when they are written, often more coarsely than the sample period, so an uneven
step is not yet a gap. Rows that share a stamp are taken as one run, and the step to the next stamp
must match the run's length as closely as the rounding allows.

Stamps may also jitter, where a logger takes them from a coarse clock or a PC does. A gap only ever
moves them up from their line, and a wrong rate moves them one way. Jitter moves them both ways.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from drivers.files.table import CHUNK_ROWS, Floats, Unreadable

# Samples lost just before these rows, and the rows' columns.
Stretch = tuple[int, list[Floats]]
_WITHOUT = "or remove the time column and give --rate"
# How far the stamps' clock may stray from the rate found at the start of the file.
_DRIFT = 0.002
# In samples. Past this, losses could hide in the jitter.
_MOST_JITTER = 250
# Jitter is measured in each of so many pieces of a chunk.
_PIECES = 5


def find_period(stamps: Floats) -> tuple[float, float]:
    """The time from sample to sample, and the stamps' jitter, in the column's own unit."""
    _check_finite(stamps)
    rough = _rough_period(stamps)
    jitter = _jitter(stamps, rough)
    _check_order(stamps, jitter)
    edges = [0, *_slips(stamps, rough, jitter), len(stamps)]
    start, end = max(pairwise(edges), key=lambda edge: edge[1] - edge[0])
    # A rounded stamp is truest in the middle of its run.
    rows = start + 1 + np.flatnonzero(np.diff(stamps[start:end]))
    if len(rows) <= 100:
        return rough, jitter
    return _fit((rows[:-1] + rows[1:]) / 2, stamps[rows[:-1]])[0], jitter


def _rough_period(stamps: Floats) -> float:
    """From single steps, so that gaps do not count, unless those say nothing of the sampling."""
    _, counts, steps = _runs(stamps)
    resolution, lag = _resolution(stamps), min(max(1, len(stamps) // 4), 2048)
    overall = float(np.median(stamps[lag:] - stamps[:-lag])) / lag
    if overall <= 0:
        _check_order(stamps, 0)
    low, middle, high = np.percentile(steps, (25, 50, 75), method="nearest")
    if high - low > 0.2 * middle + 1.01 * resolution and counts.max() < lag / 10:
        return overall
    usual = (np.abs(steps - middle) < max(0.5 * middle, 1.5 * resolution)) & (steps < 2.5 * middle)
    # The file may have started in the middle of a run.
    usual[0] &= usual.sum() < 3
    period = float(steps[usual].sum() / counts[usual].sum()) if usual.any() else overall
    # A PC stamps the samples of each packet in a rush, as they arrive.
    return overall if overall > 3 * period and _jitter(stamps, overall) else period


def _jitter(stamps: Floats, period: float) -> float:
    """How far the stamps go both up and down from their line. 0 where rounding explains it."""
    rows = 1 + np.flatnonzero(np.diff(stamps))
    if len(rows) < 4 * _PIECES:
        return 0.0
    swings = [
        min(np.max(off - np.minimum.accumulate(off)), np.max(np.maximum.accumulate(off) - off))
        for off in np.array_split(stamps[rows] - stamps[0] - rows * period, _PIECES)
    ]
    rounding = 1.1 * min(_resolution(stamps), 2 * period) + 0.05 * period
    # One step back among stamps that are otherwise exact is a row out of its place.
    misplaced = np.median(swings) <= rounding and np.count_nonzero(np.diff(stamps) < 0) == 1
    most = max(_MOST_JITTER, len(stamps) / len(rows)) * period
    return float(max(swings)) if rounding < max(swings) <= most and not misplaced else 0.0


def round_rate(rate_hz: float, stamps: Floats, jitter: float) -> float:
    """The roundest rate that the stamps allow, so that 10,240 Hz is not read as 10,239.98."""
    doubt = rate_hz * min(1e-3, max(1e-8, (_resolution(stamps) / 2 + jitter) / np.ptp(stamps)))
    rounded = (round(rate_hz, digits) for digits in range(-2, 4))
    return next((rate for rate in rounded if abs(rate - rate_hz) <= doubt), rate_hz)


def split_at_gaps(
    chunks: Iterable[list[Floats]], period: float, jitter: float = 0.0
) -> Iterator[Stretch]:
    """Takes chunks whose first column is time, and yields their unbroken stretches."""
    held: list[Floats] = []
    lost = 0
    for chunk in chunks:
        columns = (
            [np.concatenate(pair) for pair in zip(held, chunk, strict=True)] if held else chunk
        )
        stamps = columns[0]
        # The last run may go on in the next chunk, so it waits.
        last = int(np.argmax(stamps == stamps[-1]))
        _check_finite(stamps)
        jitter = max(jitter, _jitter(stamps, period))
        _check_order(stamps, jitter)
        if not last and len(stamps) < CHUNK_ROWS:
            held = columns
            continue
        slips = _slips(stamps, period, jitter)
        for start, end in pairwise([0, *slips, last]):
            if end > start:
                _check_evenness(stamps[start:end], period, jitter)
                yield lost, [column[start:end] for column in columns]
                lost = slips.get(end, 0)
            if lost < 0:
                raise Unreadable(
                    f"time stands still or crowds at {stamps[end - 1]:.12g}: there are more rows "
                    f"than the rate allows.\nRemove the repeated rows, {_WITHOUT}."
                )
        held = [column[last:] for column in columns]
    if held:
        yield lost, held


def _check_finite(stamps: Floats) -> None:
    if not np.isfinite(stamps).all():
        row = int(np.argmin(np.isfinite(stamps)))
        place = f"the row after time {stamps[row - 1]:.12g}" if row else "a row"
        raise Unreadable(f"{place} has no time. Fill it in or delete the row, {_WITHOUT}.")


def _check_order(stamps: Floats, jitter: float) -> None:
    for row in np.flatnonzero(np.diff(stamps) < -2 * jitter)[:1]:
        raise Unreadable(
            f"time goes back, from {stamps[row]:.12g} to {stamps[row + 1]:.12g}.\n"
            f"Sort the rows by time, split the file there if it is two recordings, {_WITHOUT}."
        )


def _runs(stamps: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
    """For each run of equal stamps but the last: its end, its length and the step after it."""
    steps = np.diff(stamps)
    ends = np.flatnonzero(steps) + 1
    if not len(ends):
        raise Unreadable(f"its time column does not advance. Export more digits, {_WITHOUT}.")
    return ends, np.diff(ends, prepend=0), steps[ends - 1]


def _resolution(stamps: Floats) -> float:
    """What the largest stamps were rounded to: a decimal place, or single precision."""
    size = np.abs(stamps)
    top = float(size.max())
    size = size[size >= 10 ** np.floor(np.log10(top or 1))][-1000:]
    step = 10 ** np.floor(np.log10(np.diff(stamps).max(initial=0) * 1.01 or 1))
    while step > 4 * np.spacing(top) and np.abs(size / step - np.rint(size / step)).max() > 0.01:
        step /= 10
    single = float(np.spacing(np.float32(min(top, 1e30))))
    if single > 2 * step and np.abs(size.astype(np.float32) - size).max() < 0.51 * step:
        return float(single + step)
    return float(step)


def _slips(stamps: Floats, period: float, jitter: float) -> dict[int, int]:
    """The rows before which samples are missing, and how many; negative for too many."""
    ends, counts, steps = _runs(stamps)
    resolution = _resolution(stamps)
    excess = steps - counts * period
    if resolution > 1.5 * period:
        # A stamp that lies halfway is rounded either way, which moves one row between two runs.
        slipped = np.abs(excess) > 1.1 * period
        # A run is short at the start, and where stamps lose a digit: 99.9999, then 100.001.
        coarser = steps > 1.5 * np.concatenate([[0], steps[:-1]])
        slipped &= ~(coarser & (steps < 1.01 * resolution) & (excess > 0))
    else:
        slipped = np.abs(excess) > max(0.5 * period, 0.99 * min(resolution, period))
    slipped &= np.abs(excess) > 2 * jitter
    lost = np.rint(excess[slipped] / period).astype(int)
    return dict(zip(ends[slipped].tolist(), lost.tolist(), strict=True))


def _fit(rows: Floats, stamps: Floats) -> tuple[float, float]:
    """The slope of the best line through the stamps, and the width of their band around it."""
    centred, elapsed = rows - rows.mean(), stamps - stamps[0]
    slope = float((centred * elapsed).sum() / (centred * centred).sum())
    return slope, float(np.ptp(elapsed - slope * centred))


def _check_evenness(stamps: Floats, period: float, jitter: float) -> None:
    """Catches what no single step shows: a change of rate, or many small losses."""
    if len(stamps) < 100:
        return
    slope, band = _fit(np.arange(len(stamps), dtype=float), stamps)
    longest_run = np.diff(np.flatnonzero(np.diff(stamps, prepend=np.inf, append=np.inf))).max()
    slack = _resolution(stamps) + (0.5 + longest_run) * period + 2 * jitter
    # A clock that strays no further than it may bends the line by this much.
    bend = _DRIFT * period * len(stamps) / 4
    if band > slack + bend or abs(slope - period) > _DRIFT * period + 2 * slack / len(stamps):
        raise Unreadable(
            f"samples are not evenly spaced between times {stamps[0]:.12g} and {stamps[-1]:.12g}."
            f"\nRecord on a hardware clock, split the file where its rate changes, {_WITHOUT}."
        )
