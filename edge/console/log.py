"""The latest strokes and events, a line each."""

from collections import deque
from dataclasses import dataclass
from itertools import count
from uuid import UUID

from edge.condition import words
from edge.messages import EventMessage, Shock, StrokeMessage
from edge.subscriber.heard import Heard, excerpt
from edge.subscriber.subscription import ConnectionChange, News
from models.verdicts import FAULTS

_ENTRIES = 200


@dataclass(frozen=True)
class Entry:
    """A stroke, an event, or a remark of the console's own."""

    order: int
    time_s: float
    name: str
    text: str
    alarming: bool = False
    is_stroke: bool = False


class Log:
    def __init__(self) -> None:
        self._strokes: deque[Entry] = deque(maxlen=_ENTRIES)
        self._events: deque[Entry] = deque(maxlen=_ENTRIES)
        self._event_ids: deque[UUID] = deque(maxlen=_ENTRIES)
        self._order = count()

    def take(self, news: News, wall_s: float) -> Entry | None:
        """Returns what the news adds."""
        match news:
            case ConnectionChange(up):
                text = "connected again" if up else "connection lost; no state is known"
                entry = Entry(next(self._order), wall_s, "broker", text)
            case Heard(message=StrokeMessage() as stroke):
                heading = next(self._order), stroke.time.timestamp(), f"{news.machine}/{news.axis}"
                entry = Entry(*heading, excerpt(_stroke(stroke)), stroke.verdict in FAULTS, True)
            case Heard(message=EventMessage() as event) if event.id not in self._event_ids:
                self._event_ids.append(event.id)
                heading = next(self._order), event.time.timestamp(), f"{news.machine}/{news.axis}"
                alarming = event.after in FAULTS or event.kind in ("severity", "shock")
                entry = Entry(*heading, excerpt(_event(event)), alarming)
            case _:
                return None
        (self._strokes if entry.is_stroke else self._events).append(entry)
        return entry

    def latest(self, lines: int) -> list[Entry]:
        """Oldest first. Strokes never push out all of the events."""
        events = list(self._events)[::-1]
        rest = sorted([*events[lines // 2 :], *self._strokes], key=lambda entry: -entry.order)
        return sorted([*events[: lines // 2], *rest][:lines], key=lambda entry: entry.order)


def joined(*parts: str | None) -> str:
    return "; ".join(dict.fromkeys(filter(None, parts)))


def _stroke(stroke: StrokeMessage) -> str:
    move = f"{stroke.direction or ''}{stroke.rpm or 0:.0f} rpm"
    reason = stroke.reason or (stroke.evidence.summary if stroke.evidence else None)
    about = joined(reason, f"{stroke.moves} rapids" if stroke.moves > 1 else None)
    return f"{stroke.verdict:10} {move:>9}  {about}".rstrip()


def _event(event: EventMessage) -> str:
    if event.kind == "shock":
        shock = Shock(time=event.time, peak_g=event.peak_g, position_mm=event.position_mm)
        return f"SHOCK{words.shock_words(shock).removeprefix('Shock')}"
    finding, why = event.finding, event.reason
    if ack := event.ack:
        why = joined(words.name_of(finding) if finding else None, words.ack_words(ack), ack.note)
    elif finding:
        why = joined(words.headline(finding), finding.severity)
    change = f"{event.kind.upper()} {event.before or 'none'} -> {event.after or 'none'}"
    if event.kind == "finding":
        change = "FINDING"
    return f"{change}: {why}" if why else change
