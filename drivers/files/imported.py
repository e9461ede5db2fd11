"""Reads a file that another program wrote: its columns become blocks in g and mm."""

import logging
import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, groupby, islice
from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from drivers.block import Block, Gap, Track
from drivers.files.choice import NO_POSITION, Choice, Undecided, choose
from drivers.files.ends import trimmed
from drivers.files.limits import HIGHEST_RATE_HZ, check_rate, is_possible_rate
from drivers.files.recording import Recording
from drivers.files.scale import check_quantity, g_per_value
from drivers.files.stated import agree, settle, settle_rate
from drivers.files.table import CHUNK_ROWS, Chunk, Floats, Table, Unreadable, Unusable
from drivers.files.timing import Stretch, find_period, round_rate, split_at_gaps
from drivers.files.units import DAY_S, MILLIMETRES, SECONDS

log = logging.getLogger(__name__)

# Of channels that differ in rate or unit, to see whether any could be judged.
_MOST_TRIED = 8
# Imported on demand: pandas alone would add a third of a second to reading a WAV.
_READERS = {
    **dict.fromkeys((".wav", ".w64", ".rf64", ".flac"), "wav:open_wav"),
    **dict.fromkeys((".uff", ".unv", ".uf", ".uff58", ".bunv"), "uff:open_uff"),
    **dict.fromkeys((".h5", ".hdf5", ".hdf", ".he5"), "hdf5:open_hdf5"),
    ".json": "jsonfile:open_json",
    ".tdms": "tdms:open_tdms",
    ".lvm": "lvm:open_lvm",
    ".mat": "mat:open_mat",
    ".npy": "arrays:open_npy",
    ".npz": "arrays:open_npz",
}


def open_table(path: Path) -> Table:
    reader = _READERS.get(path.suffix.lower(), "text:open_delimited")
    table: Table = resolve_name(f"drivers.files.formats.{reader}")(path)
    return table


def read_imported(recording: Recording, axis: str) -> Iterator[Block]:
    """Blocks of any size, counted from the file's first sample. They may start before `start_s`."""
    table = open_table(recording.path)
    name, warned, last = str(recording.path), False, None
    for block in _blocks(table, _choose(table, recording, axis), recording, axis):
        if last is not None and block.gap and not warned:
            warned = True
            message = "%r: a gap in time %.4f s in, of %.6g s. No stroke spans a gap."
            at_s = (last.index + len(last)) / last.rate_hz
            log.warning(message, name, at_s, block.gap.lost / block.rate_hz)
        yield (last := block)
    # At the end, since a file is opened once to check it and again to play it.
    if table.warning:
        log.warning("%r %s", name, table.warning)


def _choose(table: Table, recording: Recording, axis: str) -> Choice:
    """Nobody is asked to choose among channels of which none could be judged."""
    try:
        return choose(table, recording, axis)
    except Undecided as question:
        unlike = {
            (c.column.group, c.column.rows, c.column.stated, c.unit): c for c in question.channels
        }
        obstacles = []
        for channel in islice(unlike.values(), _MOST_TRIED):
            tried = replace(recording, channel=f"{channel.ordinal},{NO_POSITION}")
            try:
                next(_blocks(table, choose(table, tried, axis), tried, axis), None)
            except Unusable as obstacle:
                obstacles.append(obstacle)
            except Unreadable:
                break
        raise (obstacles[0] if len(obstacles) == len(unlike) else question) from None


def _blocks(table: Table, choice: Choice, recording: Recording, axis: str) -> Iterator[Block]:
    """What cannot be mended is checked before what an option can settle."""
    timed, roles = "time" in choice.channels, list(choice.channels)
    check_quantity(choice.channels["vibration"])
    skip = 0
    if recording.start_s and not timed:
        skip = round(recording.start_s * _stated_rate(choice, recording))
    everything = table.read([channel.number for channel in choice.channels.values()], skip)
    index, vibration = None, roles.index("vibration")
    for segment, group in groupby(
        trimmed(everything, vibration, recording.path), lambda chunk: chunk.segment
    ):
        here = choice.restated(segment.columns) if segment else choice
        first = next(group)
        if index is None:
            index = first.row
            _check_waveform(first.values[vibration])
        chunks = chain([first], group)  # noqa: B031
        rate_hz, stretches = (_read_timed if timed else _read_counted)(here, chunks, recording)
        scale = g_per_value(
            here.channels["vibration"], recording.unit, table.usual_unit, first.values[vibration]
        )
        rpm = None if "position" in roles else settle(choice.rpms, recording.rpm, "--rpm", "rpm")
        pause_s = segment.pause_s if segment else None
        for lost, values in stretches:
            gap = Gap("gap in the time column", lost) if lost else None
            if pause_s is not None:
                gap, pause_s = Gap("pause in the recording", round(pause_s * rate_hz)), None
            index += gap.lost if gap else 0
            yield Block(index, rate_hz, {axis: _track(here, values, scale)}, gap, rpm)
            index += len(values[0])


def _track(choice: Choice, values: list[Floats], scale: float) -> Track:
    of = dict(zip(choice.channels, values, strict=True))
    position = choice.channels.get("position")
    if position and position.unit not in MILLIMETRES:
        raise Unreadable(f"position channel {position} loses its unit. Split the file there.")
    full_scale = choice.channels["vibration"].column.full_scale
    with np.errstate(over="ignore"):
        return Track(
            (of["vibration"] * scale).astype(np.float32),
            of["position"] * MILLIMETRES[position.unit] if position else None,
            enabled=of["enable"] > 0.5 if "enable" in of else None,
            range_g=full_scale and full_scale * scale,
        )


def _check_waveform(values: Floats) -> None:
    """A waveform swings both ways, even on an offset. Magnitudes crowd towards zero."""
    values = values[np.isfinite(values)]
    if len(values) < 1000:
        return
    if (np.diff(values) > 0).mean() > 0.99:
        raise Unreadable(
            "the channel only rises, as a time or a position does, and is not a waveform.\n"
            "Choose the vibration with --channel."
        )
    if 0 <= values.min() < 0.1 * np.median(values) < 0.097 * values.mean():
        raise Unreadable(
            "its values are magnitudes, as in a spectrum or an envelope, and not a waveform.\n"
            "Export the time waveform of the acceleration, or choose it with --channel."
        )


def _stated_rate(choice: Choice, recording: Recording) -> float:
    stated = choice.channels["vibration"].column.stated.rates_hz
    if rate_hz := settle_rate(stated, recording.rate_hz):
        return rate_hz
    raise Unreadable(
        "it has no time column and does not state its sample rate.\n"
        "Give --rate in Hz, such as --rate 10240."
    )


def _read_counted(
    choice: Choice, chunks: Iterator[Chunk], recording: Recording
) -> tuple[float, Iterator[Stretch]]:
    return _stated_rate(choice, recording), ((0, chunk.values) for chunk in chunks)


def _read_timed(
    choice: Choice, chunks: Iterator[Chunk], recording: Recording
) -> tuple[float, Iterator[Stretch]]:
    rows = (chunk.values for chunk in chunks)
    head: list[list[Floats]] = []
    count = 0
    while count < CHUNK_ROWS and (values := next(rows, None)):
        head.append(values)
        count += len(values[0])
    stamps = np.concatenate([values[0] for values in head])[:CHUNK_ROWS]
    if len(stamps) < 2:
        raise Unreadable("it has fewer than two rows of samples. Export it again.")
    period, jitter = find_period(stamps)
    stated = choice.channels["vibration"].column.stated.rates_hz
    stated = tuple(filter(is_possible_rate, stated))
    rate_hz = _rate_from_time(choice, period, recording, stated)
    found_hz = round_rate(rate_hz, stamps, jitter)
    if stated and not (recording.rate_hz or choice.several_times):
        if not is_possible_rate(found_hz):
            return _stated_rate(choice, recording), split_at_gaps(chain(head, rows), period, jitter)
        check_rate(max(found_hz, *stated))
        if not any(agree(found_hz, each) for each in stated):
            raise Unreadable(
                f"it says {stated[0]:g} Hz, but its time column gives {found_hz:g} Hz.\n"
                f"If the times are right, give --rate {found_hz:g}; if not, remove that column."
            )
    rate_hz = settle_rate([found_hz], recording.rate_hz) or found_hz
    return rate_hz, split_at_gaps(chain(head, rows), period, jitter)


def _rate_from_time(
    choice: Choice, period: float, recording: Recording, stated: tuple[float, ...]
) -> float:
    time = choice.channels["time"]
    if time.unit in SECONDS:
        return 1 / (period * SECONDS[time.unit])
    if not time.unit and 1 / HIGHEST_RATE_HZ <= period < 1e-3:
        # In any smaller unit than seconds, no sensor would be as fast.
        return 1 / period
    rates_hz = (recording.rate_hz,) if recording.rate_hz else stated
    if rates_hz and math.isclose(period, 1, rel_tol=1e-6):
        return _stated_rate(choice, recording)  # It counts samples.
    for seconds in (*SECONDS.values(), DAY_S):
        if any(agree(1 / (period * seconds), rate_hz) for rate_hz in rates_hz):
            return 1 / (period * seconds)
    found = f"time column {time} steps by {period:.6g}"
    if rates_hz:
        raise Unreadable(
            f"{found}, which is not {rates_hz[0]:g} Hz in any unit of time.\n"
            "Check --rate, and that this is a time waveform and not a spectrum."
        )
    raise Unreadable(
        f"{found}, in no known unit. In seconds, that rate could not show bearing impacts.\n"
        "Name the unit, as in 'Time (ms)', or give --rate in Hz."
    )
