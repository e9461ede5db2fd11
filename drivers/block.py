"""The one thing that every driver yields, and the protocol that it follows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

SourceKind = Literal["nidaq", "usb", "replay", "sim"]


@dataclass(frozen=True)
class Track:
    """One axis's share of a block. All arrays have the same length."""

    accel_g: NDArray[np.float32]
    # None: this source has no position. NaN: it has, but not now, which is not standing still.
    position_mm: NDArray[np.float64] | None = None
    # How far each position may be off. None: latched on the sample clock, good to one count.
    # Infinite where the speed is not known to be steady.
    position_error_mm: NDArray[np.float32] | None = None
    # False where the controller says that the tool may be cutting. None: no such signal.
    enabled: NDArray[np.bool_] | None = None
    # Where the input clips, if the source knows.
    range_g: float | None = None
    # True while an IEPE sensor's bias is still decaying after a start.
    settling: bool = False

    @property
    def arrays(self) -> dict[str, Any]:
        return {name: each for name, each in vars(self).items() if isinstance(each, np.ndarray)}

    def part(self, start: int, stop: int) -> "Track":
        return replace(self, **{name: array[start:stop] for name, array in self.arrays.items()})

    @staticmethod
    def join(tracks: Sequence["Track"]) -> "Track":
        """The tracks must carry the same signals."""
        if len(tracks) == 1:
            return tracks[0]
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(track, name) for track in tracks])
            for name in tracks[0].arrays
        }
        return replace(tracks[0], settling=any(track.settling for track in tracks), **arrays)


@dataclass(frozen=True)
class Gap:
    """A break in the signal just before a block. It ends any stroke."""

    reason: str
    # Samples known to be missing. 0 between two files.
    lost: int = 0


@dataclass(frozen=True)
class Block:
    """Consecutive samples on one clock, at the device's own rate.

    A block with no samples still carries its gap: that is how a source says that a file has
    ended, or that its device is away and time is passing.
    """

    # Of the first sample, counted from the source's start, lost samples included.
    index: int
    rate_hz: float
    # By axis name.
    tracks: Mapping[str, Track]
    gap: Gap | None = None
    # The stated speed of a recording that has no position.
    rpm: float | None = None
    # The recording that these samples come from.
    file: str | None = None
    # When a dated recording was made.
    time: datetime | None = None

    def __len__(self) -> int:
        return len(next(iter(self.tracks.values())).accel_g)

    def part(self, start: int, stop: int) -> "Block":
        """Only a part from the block's start keeps its gap."""
        tracks = {axis: track.part(start, stop) for axis, track in self.tracks.items()}
        return replace(
            self, index=self.index + start, tracks=tracks, gap=None if start else self.gap
        )


class Source(Protocol):
    """Samples for one or more axes."""

    @property
    def kind(self) -> SourceKind: ...

    @property
    def axes(self) -> tuple[str, ...]: ...

    @property
    def paced(self) -> bool:
        """True when samples come in real time and cannot wait for their reader."""

    def open(self) -> None:
        """Check what can be checked before the first sample, and raise a `DriverError`."""

    def blocks(self) -> Iterator[Block]:
        """Yield about ten blocks a second of signal, until the end or `close`.

        A live source rides out device faults by itself and reports them as gaps.
        """

    def close(self) -> None:
        """End `blocks` soon and free the device. Safe to call twice, and from another thread."""


class SourceProblems(NamedTuple):
    """What a live source knows to be wrong, each with the next step."""

    # Why the device gives no samples.
    device: str | None
    # By axis.
    positions: Mapping[str, str]


def problems_of(source: Source) -> SourceProblems:
    """Only live sources have `problems`."""
    return getattr(source, "problems", SourceProblems(None, {}))
