"""A file, and what the user says about it."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path


@dataclass(frozen=True)
class Recording:
    path: Path
    # Used only where the file has no position.
    rpm: float | None = None
    label: str | None = None
    specimen: str | None = None
    load: str | None = None
    # When it was recorded, with its time zone.
    time: datetime | None = None
    # Seconds from the file's first sample.
    start_s: float | None = None
    end_s: float | None = None
    # These three settle what the file leaves open.
    rate_hz: float | None = None
    unit: str | None = None
    channel: str | None = None
    # With no position or speed, it is searched for the axis's test cycle.
    has_cycle: bool = False
