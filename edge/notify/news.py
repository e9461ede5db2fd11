"""What is worth telling a person, and the words of a notification."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, Literal, NamedTuple, get_args

from pydantic import BaseModel

from edge.condition import words
from edge.condition.clocks import Calendar
from edge.messages import AxisMessage, EventMessage, Finding, Shock, StateMessage, Time
from models import reasons
from models.verdicts import FAULTS

Kind = Literal["finding", "shock", "unwatched"]
_KINDS = get_args(Kind)


class News(BaseModel):
    kind: Kind
    axis: str
    live: bool
    time: Time
    # Later news of the same subject takes its place: a finding's id, or the kind and axis.
    subject: str
    # News with a key that has been told is nothing new.
    key: str
    # The lower, the more urgent among its kind.
    rank: tuple[float, ...] = ()
    headline: str
    detail: str
    # Of shocks, which are told as the hardest one.
    count: int = 1

    def joined(self, later: "News") -> "News":
        if self.kind != "shock":
            return later
        hardest = min(self, later, key=lambda each: each.rank)
        return hardest.model_copy(update={"count": self.count + later.count})


class Notification(NamedTuple):
    title: str
    body: str
    # Of damage, as against the monitoring.
    alarm: bool = False


def news_of(event: EventMessage) -> News | None:
    if event.kind == "shock":
        shock = Shock(time=event.time, peak_g=event.peak_g, position_mm=event.position_mm)
        return News(
            **_about(event),
            kind="shock",
            subject=f"shock {event.axis}",
            key=str(event.id),
            rank=(-(event.peak_g or 0),),
            headline=words.shock_words(shock),
            detail="It may have been a crash. Inspect the axis now, and run the test cycle.",
        )
    if event.kind == "state" and (event.before, event.after) == ("healthy", "unknown"):
        # What was healthy until the source went live was a trial.
        return None if event.reason_code == reasons.NOW_LIVE.code else unwatched(event)
    # From one fault to another, the state only follows the findings, which have their own events.
    raised = event.kind == "state" and event.before not in FAULTS
    if not (finding := event.finding) or not (raised or event.kind in ("finding", "severity")):
        return None
    return News(
        **_about(event),
        kind="finding",
        subject=finding.id,
        key=" ".join((finding.id, finding.severity, *finding.components)),
        rank=words.urgency(finding),
        headline=words.headline(finding),
        detail=_detail(finding, event.time),
    )


def _detail(finding: Finding, time: datetime) -> str:
    outlook = words.outlook(finding, Calendar(time.timestamp()))
    return words.sentences(
        f"The damage is {finding.severity}",
        words.advice(finding),
        words.growth(finding).value if finding.trend == "growing" else None,
        outlook and f"{outlook.value} {outlook.detail}",
    )


def unwatched(message: EventMessage | StateMessage) -> News:
    return News(
        **_about(message),
        kind="unwatched",
        subject=unwatched_subject(message.axis),
        key="",
        headline="No longer watched",
        detail=words.sentence(message.reason or "run `feedmon doctor` to see why"),
    )


def unwatched_subject(axis: str) -> str:
    return f"unwatched {axis}"


def _about(message: AxisMessage) -> dict[str, Any]:
    return {"axis": message.axis, "live": message.live, "time": message.time}


def gather(machine: str, news: Collection[News], most_characters: int) -> Notification:
    """The most urgent comes first and gives the title. What does not fit is counted."""
    first, *others = sorted(news, key=lambda each: (_KINDS.index(each.kind), each.rank))
    trial = "" if first.live else "Trial: "
    more = f" (and {len(others)} more)" if others else ""
    title = f"{trial}{machine} axis {first.axis}: {first.headline.partition(':')[0]}{more}"
    paragraphs = [_paragraph(machine, each) for each in (first, *others)]
    for shown in range(len(paragraphs), 0, -1):
        left_out = len(paragraphs) - shown
        rest = [f"And {left_out} more: see `feedmon report`."] if left_out else []
        body = "\n\n".join(paragraphs[:shown] + rest)
        if len(title) + len(body) < most_characters:
            break
    return Notification(title, body, alarm=first.kind != "unwatched")


def _paragraph(machine: str, news: News) -> str:
    hardest = f", the hardest of {news.count}" if news.count > 1 else ""
    trial = "" if news.live else " (a trial)"
    when = f"{news.time.astimezone():%a %d %b %H:%M %Z}"
    return f"{machine} axis {news.axis}{trial}, {when}\n{news.headline}{hardest}. {news.detail}"
