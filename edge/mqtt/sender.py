"""One run of the daemon, as its status messages name it."""

import uuid
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from edge import __version__
from edge.messages import StatusMessage


@dataclass(frozen=True)
class Sender:
    machine: str
    heartbeat_s: float
    # The same for every run on one PC and state folder.
    monitor: str
    instance: str = field(default_factory=lambda: uuid.uuid4().hex[:12])

    def status(self, time: datetime, *, online: bool, **fields: Any) -> StatusMessage:
        return StatusMessage(
            format=1, time=time, online=online, version=__version__, **vars(self), **fields
        )
