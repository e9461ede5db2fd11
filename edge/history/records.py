"""What is stored of an axis for the next start, and for commands that run beside the daemon.

Acknowledgements travel from `feedmon ack` to the daemon as files in the state folder. The daemon
deletes a file once its event is on disk, so a crash neither loses nor repeats one.
"""

import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from drivers.settings import is_live
from edge.config.settings import DebounceSettings
from edge.pipeline.alarm import AxisAlarm
from edge.pipeline.alarm_state import (
    Acknowledgement,
    AlarmState,
    Cause,
    PublicState,
    Time,
    Vote,
    VoteGroup,
)
from edge.pipeline.blindness import RunningSound
from edge.pipeline.notices import Notices
from edge.pipeline.sensor import AxisStatus
from models import reasons
from models.files import replacing
from models.physics.bearing import Orders
from models.stroke import Direction
from models.verdicts import FAULTS, PARTS


class Ack(Acknowledgement):
    version: Literal[1] = 1
    id: uuid.UUID
    axis: str
    # The alarm that the person saw. A later one is not theirs to end.
    state: str
    since: Time

    @property
    def given(self) -> Acknowledgement:
        return Acknowledgement(action=self.action, by=self.by, note=self.note, time=self.time)


def waiting_files(folder: Path) -> list[Path]:
    """Oldest first."""
    return sorted(folder.glob(f"ack-{'[0-9]' * 6}-*.json"))


def read_ack(path: Path) -> Ack | None:
    """None if it is gone, or not of this version."""
    try:
        return Ack.model_validate_json(path.read_bytes())
    except (OSError, ValueError):
        return None


def leave_ack(folder: Path, ack: Ack) -> None:
    # Numbered after those that wait, not by the clock, which can step.
    files = waiting_files(folder)
    place = int(files[-1].name.split("-")[1]) + 1 if files else 0
    with replacing(folder / f"ack-{place:06}-{ack.id}.json") as partial:
        partial.write_text(ack.model_dump_json(), encoding="utf-8")
        partial.chmod(0o644)  # The daemon is another user.


Json = dict[str, Any]

# No configured name has brackets.
TRIAL_SUFFIX = " (trial)"


class AxisRecord(BaseModel):
    version: Literal[2] = 2
    alarm: AlarmState
    # The last state message.
    state: Json
    orders: Orders | None = None
    running: RunningSound | None = None
    notices: Notices = Notices()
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

    @property
    def live(self) -> bool:
        return is_live(self.state["source"])

    @property
    def known_seq(self) -> int:
        """A copy with a higher one holds what was published and never stored."""
        return self.alarm.seq if self.unchecked_after is None else self.unchecked_after

    def updated(self, copy: "StateCopy | None", acks: Iterable[Ack]) -> "AxisRecord":
        """As the daemon will have it, once it has taken these up."""
        axis = self.state["axis"]
        alarm = AxisAlarm(axis, DebounceSettings(), self.alarm.since)
        alarm.restore(self.alarm)
        message = self.state
        if copy and copy.continues(self.live, self.known_seq):
            alarm.recover(copy, self.known_seq)
            message = copy.model_dump(mode="json")
        trouble = (
            None if message["status"] == "ok" else reasons.WORDED.of(text=message["reason"] or "")
        )
        alarm.condition = AxisStatus(message["status"], trouble)
        for ack in acks:
            if ack.axis == axis and str(ack.id) not in self.acks:
                alarm.acknowledge(ack.state, ack.since, ack.given)
        return self.model_copy(update={"alarm": alarm.stored, "state": message | alarm.public})


class StateCopy(PublicState, extra="allow"):
    """A retained state message."""

    time: Time
    axis: str
    source: str
    status: str
    # None from version 0.1.0.
    monitor: str | None = None

    def continues(self, live: bool, known_seq: int) -> bool:
        return is_live(self.source) == live and self.seq > known_seq

    def as_record(self) -> AxisRecord:
        """For an axis of which nothing was ever stored."""
        return AxisRecord(alarm=AlarmState(since=self.since), state=self.model_dump(mode="json"))


def read_record(stored: Json) -> AxisRecord:
    return AxisRecord.model_validate(stored if "version" in stored else _from_version_1(stored))


def _from_version_1(old: Json) -> Json:
    state, debounce = old["state"], old["pipeline"]
    groups: dict[Direction | None, VoteGroup] = {}
    for point in debounce["points"]:
        way, rpm = point["direction"], point["rpm"]
        group = groups.setdefault(way, VoteGroup(way=way, healthy_run=point["healthy_run"]))
        group.growth_db = group.growth_db or point["growth_db"]
        aged = enumerate(reversed(point["votes"]))
        group.votes += [Vote(verdict=v, rpm=rpm, age=age) for age, v in aged if v in FAULTS]
        if point["state"] in FAULTS:
            rpms = [rpm, *(group.cause.rpms if group.cause else ())]
            # It kept no place, so only the longest move can cover a cause.
            group.cause = Cause(
                baseline=state["commissioned_at"],
                span_mm=None,
                on_longest_move=True,
                rpms=(min(rpms), max(rpms)),
            )
    parts = ["inner_race", "outer_race"] if state["state"] == "compound" else [state["state"]]
    alarm = {name: old[name] for name in ("since", "seq", "reason", "last_judged", "ack")} | {
        "state": state["state"],
        "severity": debounce["severity"],
        "last_healthy": old["last_judged"],
        "groups": list(groups.values()),
        "component": "bearing" if state["state"] in PARTS else None,
        "baseline": state["commissioned_at"],
        "parts": [part for part in parts if part in PARTS],
        # Nor did it keep how long that move is.
        "needs_person": state["state"] == "abnormal",
    }
    return old | {"alarm": alarm, "sure_time": state["time"]}
