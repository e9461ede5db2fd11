"""Which channel is the vibration, and which hold its time, position and enable signal."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby, islice

import numpy as np

from drivers.files.channels import Channel, channels_of
from drivers.files.limits import is_possible_rpm
from drivers.files.recording import Recording
from drivers.files.table import (
    SPECTRUM,
    Column,
    Floats,
    Table,
    Unreadable,
    Unusable,
    check_channel_count,
)
from drivers.files.units import MILLIMETRES, SECONDS, G, is_other_quantity, plain

_MOST_LISTED = 24
_READ_TOGETHER = 32
NO_POSITION = "none"


class Undecided(Unreadable):
    """It takes `--channel` to choose. The vibration is one of `channels`."""

    def __init__(self, message: str, channels: Sequence[Channel]) -> None:
        super().__init__(message)
        self.channels = channels


@dataclass(frozen=True)
class Choice:
    # By role: "vibration", and any of "time", "position" and "enable". Time comes first.
    channels: dict[str, Channel]
    # The speeds that the file states.
    rpms: tuple[float, ...]
    # Where channels have times of their own, a rate in the file's notes may be another's.
    several_times: bool

    def restated(self, columns: Sequence[Column]) -> "Choice":
        pairs = zip(self.channels.items(), columns, strict=True)
        return replace(self, channels={role: replace(c, column=new) for (role, c), new in pairs})


def choose(table: Table, recording: Recording, axis: str) -> Choice:
    """`recording.channel` names the vibration and, after a comma, the position."""
    if not table.columns:
        raise Unreadable("it holds no samples. Export it again.")
    check_channel_count(len(table.columns))
    channels = channels_of(table.columns)
    frequencies = _rising(table, [c for c in channels if c.may_be_frequency])
    times = [c for c in channels if c.is_time]
    times += _rising(table, [c for c in channels if c.may_be_time and not c.is_time])
    first, numbering = channels[0], []
    if not (times or frequencies or first.unit or first.may_be_position):
        # A first column that rises is time under any name.
        times = _rising(table, [first] if _beside(first, channels) else [])
        if times and len(channels) > 2 and not channels[1].name and _counts_rows(table, first):
            numbering, times = [first], _rising(table, channels[1:2]) or times
    wanted, wanted_position = recording.channel, None
    if wanted and "," in wanted and not any(c.answers_to(wanted) for c in channels):
        wanted, wanted_position = wanted.split(",", 1)
    others = {*times, *frequencies, *numbering}
    candidates = [c for c in channels if c not in others]
    if frequencies and not times and all(_beside(c, frequencies) for c in candidates):
        raise Unusable(SPECTRUM)
    vibration = _find(channels, wanted) if wanted else _only_vibration(candidates)
    time = _own_time(vibration, times)
    if vibration.column.problem or (not time and _beside(vibration, frequencies)):
        raise Unusable(vibration.column.problem or SPECTRUM)
    speeds = _beside(vibration, [c for c in channels if c.is_speed])
    rpms = vibration.column.stated.rpms or _steady_values(table, speeds)
    if wanted_position is None:
        needed = not (recording.rpm or rpms or recording.has_cycle)
        found = [c for c in channels if c.may_be_position and c not in (vibration, time)]
        found = [c for c in found if needed or not c.is_count]
        position = _only_position(_beside(vibration, found) or found, vibration, axis)
    else:
        none = plain(wanted_position) in ("", NO_POSITION)
        position = None if none else _find(channels, wanted_position)
    if position:
        _check_position(position, vibration)
    enable = next(iter(_beside(vibration, [c for c in channels if c.is_enable])), None)
    roles = {"time": time, "vibration": vibration, "position": position, "enable": enable}
    return Choice({role: c for role, c in roles.items() if c}, rpms, len(times) > 1)


def _beside(channel: Channel, found: list[Channel]) -> list[Channel]:
    place = (channel.column.group, channel.column.rows)
    return [c for c in found if c is not channel and (c.column.group, c.column.rows) == place]


def _first_values(table: Table, channels: list[Channel]) -> Iterator[tuple[Channel, Floats]]:
    """A fault in a channel is reported only if that is chosen."""
    readable = (c for c in channels if not c.column.problem)
    for _, alike in groupby(readable, lambda c: (c.column.group, c.column.rows)):
        while batch := list(islice(alike, _READ_TOGETHER)):
            with suppress(Unreadable, StopIteration):
                chunk = next(table.read([c.number for c in batch], 0))
                yield from zip(batch, (v[np.isfinite(v)] for v in chunk.values), strict=True)


def _rising(table: Table, channels: list[Channel]) -> list[Channel]:
    """Time and frequency nearly always rise, at least over many rows. Vibration never does."""

    def rises(v: Floats) -> bool:
        return bool((v[1:] > v[:-1]).sum() > 20 * (v[1:] < v[:-1]).sum())

    starts = _first_values(table, channels)
    return [c for c, v in starts if rises(v) or (len(v) > 1000 and rises(v[:: len(v) // 100]))]


def _counts_rows(table: Table, channel: Channel) -> bool:
    return any((np.diff(values) == 1).all() for _, values in _first_values(table, [channel]))


def _steady_values(table: Table, channels: list[Channel]) -> tuple[float, ...]:
    starts = (values for _, values in _first_values(table, channels) if len(values))
    steady = (float(np.median(v)) for v in starts if v.min() > 0.98 * v.max() > 0)
    return tuple(filter(is_possible_rpm, steady))


def _own_time(vibration: Channel, times: list[Channel]) -> Channel | None:
    found = _beside(vibration, times)
    if not found and not vibration.column.stated.rates_hz:
        found = [c for c in times if c is not vibration and c.column.rows == vibration.column.rows]
        found = found if len(found) == 1 else []
    # Some exports give each channel a time of its own: named after it, or on its left.
    return max(
        found,
        key=lambda c: (
            c.words_without_time == vibration.words,
            c.unit in SECONDS,
            c.number < vibration.number,
            c.number,
        ),
        default=None,
    )


def _listed(channels: Sequence[Channel]) -> str:
    more = f", and {len(channels) - _MOST_LISTED} more" if len(channels) > _MOST_LISTED else ""
    return ", ".join(map(str, channels[:_MOST_LISTED])) + more


def _find(channels: list[Channel], wanted: str) -> Channel:
    found = [c for c in channels if c.answers_to(wanted)]
    found = found or [c for c in channels if c.ordinal == wanted.strip()]
    if len(found) != 1:
        raise Unreadable(
            f"it has {'several channels' if found else 'no channel'} called {wanted!r}.\n"
            f"Give --channel one of these, by number or name: {_listed(found or channels)}."
        )
    return found[0]


def _only_vibration(channels: list[Channel]) -> Channel:
    channels = [c for c in channels if not (c.is_position or c.is_enable or c.is_speed)]
    channels = [c for c in channels if not is_other_quantity(c.unit)] or channels
    if not channels:
        raise Unreadable("it has no vibration column. Add one called accel_g, or give --channel.")
    likely = [c for c in channels if (c.unit in G or c.is_named_vibration) and not c.is_commanded]
    # A name alone does not choose between recordings.
    one_group = len({c.column.group for c in channels}) == 1
    if likely and (one_group or any(c.unit in G for c in likely)):
        channels = likely
    if len(channels) > 1:
        raise Undecided(
            f"{len(channels)} channels could be the vibration.\n"
            f"Choose with --channel, by number or name: {_listed(channels)}.",
            channels,
        )
    return channels[0]


def _only_position(channels: list[Channel], vibration: Channel, axis: str) -> Channel | None:
    likely = [c for c in channels if c.is_position]
    likely = [c for c in likely if c.unit in MILLIMETRES] or likely
    likely = [c for c in likely if axis.casefold() in c.words] or likely
    likely = [c for c in likely if not c.is_commanded] or likely
    if len(likely) == 1 or not channels:
        return next(iter(likely), None)
    channels = likely or channels
    raise Undecided(
        f"it is not clear which channel is the position, if any: {_listed(channels)}.\n"
        f"Name the vibration, then the position: --channel {vibration.ordinal},"
        f"{channels[0].ordinal}. Or {_without_position(vibration)}",
        [vibration],
    )


def _without_position(vibration: Channel) -> str:
    return f"for steady running give --channel {vibration.ordinal},{NO_POSITION} and --rpm."


def _check_position(position: Channel, vibration: Channel) -> None:
    rates = [c.column.stated.rates_hz for c in (position, vibration)]
    if position.column.problem:
        raise Unreadable(position.column.problem)
    if position.unit not in MILLIMETRES:
        raise Undecided(
            f"position channel {position} has no unit of length.\n"
            f"Put one in its name, as in position_mm, or {_without_position(vibration)}",
            [vibration],
        )
    if position.column.rows != vibration.column.rows or (all(rates) and rates[0] != rates[1]):
        raise Undecided(
            f"position channel {position} is not sampled with the vibration.\n"
            f"Export both at one rate and length, or {_without_position(vibration)}",
            [vibration],
        )
