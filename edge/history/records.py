"""What is stored of an axis for the next start, and for commands that run beside the daemon."""

from collections.abc import Iterable
from typing import Any, Literal

from pydantic import BaseModel

from edge.condition.setup import TestSetup
from edge.condition.stored import StoredCondition
from edge.config.settings import DebounceSettings
from edge.history.acks import Ack
from edge.history.migration import migrated
from edge.messages import Learnt, StateMessage, Time
from edge.pipeline.alarm import AxisAlarm
from edge.pipeline.blindness import RunningSound
from models.physics.bearing import Orders

Json = dict[str, Any]

# No configured name has brackets.
TRIAL_SUFFIX = " (trial)"


class AxisRecord(BaseModel):
    version: Literal[3] = 3
    condition: StoredCondition
    # The last state message.
    state: StateMessage
    orders: Orders | None = None
    running: RunningSound | None = None
    # Oldest first. Those of releases before 0.3.0 are in the `commissionings` table alone.
    baselines: list[Learnt] = []
    # Ids of acknowledgements that are done but whose files may still be there.
    acks: list[str] = []
    # Counts by reason, for each hour of the last day.
    skipped: dict[str, dict[str, int]] = {}
    # The last time by a clock that was in no doubt.
    sure_time: Time | None = None
    # The last event before the broker's copy has been looked at. Later ones were never sent.
    unchecked_after: int | None = None
    # Each `prefix/machine` that the axis has had, with the time that it last published there.
    roots: dict[str, Time] = {}

    @classmethod
    def of_copy(cls, copy: StateMessage) -> "AxisRecord":
        """For an axis of which nothing was ever stored."""
        return cls(condition=StoredCondition(since=copy.since), state=copy)

    @property
    def live(self) -> bool:
        return self.state.live

    @property
    def known_seq(self) -> int:
        """A copy with a higher one holds what was published and never stored."""
        return self.condition.seq if self.unchecked_after is None else self.unchecked_after

    def updated(self, copy: StateMessage | None, acks: Iterable[Ack]) -> "AxisRecord":
        """As the daemon will have it, once it has taken these up."""
        message = self.state
        waiting = [
            each for each in acks if each.axis == message.axis and str(each.id) not in self.acks
        ]
        alarm = AxisAlarm(message.axis, DebounceSettings(), message.since, TestSetup())
        alarm.restore(self.condition)
        changes = []
        if copy and continues(copy, self.live, self.known_seq):
            changes, message = alarm.recover(copy, self.known_seq), copy
        for ack in waiting:
            changes += alarm.acknowledge(ack.findings, ack.given)
        if changes:
            # The status is the daemon's to tell, and so is what is wrong with it.
            told = ("status", *(() if message.status == "ok" else ("reason", "reason_code")))
            fields = {name: value for name, value in alarm.public().items() if name not in told}
            message = message.model_copy(update=fields)
        return self.model_copy(update={"condition": alarm.snapshot(), "state": message})


def continues(copy: StateMessage, live: bool, known_seq: int) -> bool:
    """Whether a retained state tells of events that the disk lacks."""
    return copy.live == live and copy.seq > known_seq


def read_record(stored: Json) -> AxisRecord:
    return AxisRecord.model_validate(migrated(stored))
