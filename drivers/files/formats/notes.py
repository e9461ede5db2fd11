"""Which of a file's single values are about which of its arrays. Their names tell."""

import math
import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import lru_cache
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from drivers.files.formats.leaves import Leaf
from drivers.files.stated import Note, is_unit_key, says_spectrum, stated_in
from drivers.files.table import SPECTRUM, Column, Unreadable
from drivers.files.units import plain

_MOST_NOTES = 2000
# Not `scale` or `gain`, which some programs divide by.
_FACTOR = r"(scal(e|ing)|conversion)factor"
# A shorter array is a setting, and no channel.
_LEAST_ROWS = 100

Words = tuple[str, ...]


class _Placed(NamedTuple):
    note: Note
    words: Words
    # The channels that it is nearest to, and how near.
    owners: list[Leaf]
    nearness: tuple[int, bool]


class Notes:
    def __init__(self, values: Sequence[Leaf], arrays: Sequence[Leaf]) -> None:
        channels = [(leaf, _path(leaf)) for leaf in arrays if len(leaf.value) >= _LEAST_ROWS]
        names = {word for _, path in channels for word in path}
        keyed = [(leaf, *_key(leaf, names)) for leaf in values if not leaf.name.endswith(")")]
        keyed = [each for each in keyed if _topics((each[1], each[0].value))]
        if len(keyed) > _MOST_NOTES:
            raise Unreadable(
                f"it states over {_MOST_NOTES:,} rates, speeds and units. Save fewer runs."
            )
        self._named: list[tuple[Note, str]] = []
        self._placed: list[_Placed] = []
        for leaf, key, named in keyed:
            if named:
                self._named.append(((key, leaf.value), named))
                continue
            words = _path(leaf)
            near = [(_nearness(path, words), channel) for channel, path in channels]
            most = max((nearness for nearness, _ in near), default=(0, False))
            owners = [channel for nearness, channel in near if nearness == most]
            self._placed.append(_Placed((key, leaf.value), words, owners, most))

    def describe(self, leaf: Leaf, column: Column) -> Column:
        """Of each topic, the nearest notes count: `X098RPM` is not about `X099_DE_time`."""
        path = _path(leaf)
        found = [((math.inf, True), note, True) for note, name in self._named if _has(path, name)]
        for note, words, owners, most in self._placed:
            nearness = _nearness(path, words)
            # Channels of one length were sampled together, but each has its own unit.
            shared = _topics(note) <= {"rates_hz", "rpms"}
            if nearness >= most or (shared and any(len(o.value) == column.rows for o in owners)):
                found.append((nearness, note, len(owners) == 1 and nearness[0] > 0))
        best = dict(sorted((topic, near) for near, note, _ in found for topic in _topics(note)))
        chosen = [each for each in found if any(best[t] == each[0] for t in _topics(each[1]))]
        notes = [note for _, note, _ in chosen]
        units = {str(note[1]) for _, note, own in chosen if own and is_unit_key(note[0])}
        factors = {float(note[1]) for _, note, own in chosen if own and "factor" in _topics(note)}
        problem = SPECTRUM if says_spectrum(notes) else column.problem
        if len(factors) > 1:
            problem = "it gives several scale factors for one channel. Save the scaled values."
        return replace(
            column,
            unit=column.unit or (units.pop() if len(units) == 1 else None),
            stated=stated_in(notes),
            factor=next(iter(factors), 1.0),
            problem=problem,
        )


def _words(text: str) -> Words:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    return tuple(re.findall(r"[^\W\d_]+|\d+", spaced.casefold()))


def _path(leaf: Leaf) -> Words:
    return _words(f"{leaf.group}.{leaf.name}")


def _nearness(array: Words, note: Words) -> tuple[int, bool]:
    """The words that both start with, and whether that is all of the array's name."""
    shared = len(list(takewhile(bool, map(eq, array, note))))
    return shared, 0 < shared == len(array)


def _has(path: Sequence[str] | set[str], word: str) -> bool:
    return word in path or (len(word) > 2 and any(each.startswith(word) for each in path))


def _key(leaf: Leaf, names: set[str]) -> tuple[str, str | None]:
    """Its name, and the channel's that was taken out of it, as from `vib_fs` or `unit_accel`."""
    words = _words(leaf.name)
    if len(words) > 1 and not _topics((leaf.name, leaf.value)):
        for name, key in ((words[0], words[1:]), (words[-1], words[:-1])):
            if _topics(("_".join(key), leaf.value)) and _has(names, name):
                return "_".join(key), name
    return leaf.name, None


@lru_cache(maxsize=4 * _MOST_NOTES)
def _topics(note: Note) -> frozenset[str]:
    """What it states, by the fields of `Stated`."""
    key, value = note
    if re.fullmatch(_FACTOR, plain(key)):
        return frozenset(
            ["factor"] if not isinstance(value, str) and 0 < abs(value) < math.inf else []
        )
    if is_unit_key(key):
        return frozenset(["units"] if isinstance(value, str) and value.strip() else [])
    if says_spectrum([note]):
        return frozenset(["spectrum"])
    return frozenset(topic for topic, values in asdict(stated_in([note])).items() if values)
