"""What has been taken as news, and what each receiver has yet to get. It is stored as it is."""

from collections.abc import Collection
from typing import Literal

from pydantic import BaseModel

from edge.messages import EventMessage, StateMessage, Time
from edge.notify.news import News, news_of, unwatched_subject

# An event comes again only when it is numbered anew, soon after a start.
_KEYS_KEPT = 500


class Ledger(BaseModel):
    version: Literal[1] = 1
    # The id of the last event that was looked at.
    last_event: str | None = None
    keys: list[str] = []
    # The axes that are known not to be watched, and since when.
    unwatched: dict[str, Time] = {}
    # By receiver, then by subject.
    waiting: dict[str, dict[str, News]] = {}

    def address(self, receivers: Collection[str]) -> None:
        """A new URL gets nothing of the past, but for what a URL that is gone never got.

        That one was most likely mistyped, and this is its correction.
        """
        gone = (news for name, news in self.waiting.items() if name not in receivers)
        left = {subject: each for news in gone for subject, each in news.items()}
        self.waiting = {name: self.waiting.get(name, dict(left)) for name in receivers}

    def take_event(self, event: EventMessage) -> None:
        if news := news_of(event):
            self.add(news)
        elif event.kind == "ack" and event.after != "acknowledged" and event.finding:
            self._withdraw(event.finding.id)

    def take_state(self, state: StateMessage) -> None:
        """An axis is watched again once it has been judged. A restart alone shows nothing."""
        since, judged = self.unwatched.get(state.axis), state.last_judged
        if since and judged and judged > since and state.state != "unknown" and not troubled(state):
            del self.unwatched[state.axis]
            self._withdraw(unwatched_subject(state.axis))

    def add(self, news: News) -> None:
        if news.kind == "unwatched":
            if news.axis in self.unwatched:
                return
            self.unwatched[news.axis] = news.time
        elif news.key in self.keys:
            return
        else:
            self.keys = [*self.keys[-_KEYS_KEPT:], news.key]
        for waiting in self.waiting.values():
            earlier = waiting.get(news.subject)
            waiting[news.subject] = earlier.joined(news) if earlier else news

    def sent(self, receiver: str, told: Collection[News]) -> None:
        """What came while they were on their way stays."""
        waiting = self.waiting[receiver]
        for news in told:
            if (now := waiting.get(news.subject)) is news:
                del waiting[news.subject]
            elif now and now.kind == "shock":
                waiting[news.subject] = now.model_copy(update={"count": now.count - news.count})

    def _withdraw(self, subject: str) -> None:
        for waiting in self.waiting.values():
            waiting.pop(subject, None)


def troubled(state: StateMessage) -> bool:
    """A lost position is left out: that is how a machine that is switched off looks."""
    return state.blind or state.status in ("sensor_fault", "no_data")
