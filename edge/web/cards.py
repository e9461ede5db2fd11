"""The plant's list: a card for each axis, of which a browser is sent only those that changed."""

import threading
import uuid
from typing import Any

from edge.condition import words
from edge.condition.clocks import Calendar
from edge.condition.summary import NO_LINK
from edge.report.story import TONES
from edge.subscriber.plant import AxisKey, Now, ShownAxis
from edge.web.plant import ServedPlant

Card = dict[str, Any]

# However many browsers ask, the cards are worked out no more often than this.
_FRESH_S = 0.25
_SPARK_POINTS = 24
# The axis's own page has the whole of a note.
_LONGEST_LINE = 240


class Cards:
    def __init__(self, plant: ServedPlant) -> None:
        self._plant = plant
        self._lock = threading.Lock()
        # Each with the version in which it last changed.
        self._cards: dict[AxisKey, tuple[int, Card]] = {}
        # A browser that knows another run of the server, or a card that is gone, starts afresh.
        self._edition = uuid.uuid4().hex[:8]
        self._version = 0
        self._due_s = 0.0

    def after(self, cursor: str, now: Now) -> dict[str, Any]:
        """`cursor` is from the last answer, if there was one."""
        with self._lock:
            if now.steady_s >= self._due_s:
                self._due_s = now.steady_s + _FRESH_S
                self._update(now)
            edition, _, version = cursor[:30].partition(".")
            whole = edition != self._edition or not version.isdecimal()
            known = 0 if whole else int(version)
            return self._plant.link | {
                "cursor": f"{self._edition}.{self._version}",
                "whole": whole,
                "cards": [card for changed, card in self._cards.values() if changed > known],
                "ignored": self._plant.ignored,
            }

    def _update(self, now: Now) -> None:
        self._version += 1
        axes, clock, before = self._plant.axes(now), Calendar(now.wall_s), self._cards
        self._cards = {}
        for key, shown in axes.items():
            card = {"machine": key[0], "axis": key[1]} | _card(shown, clock)
            same = key in before and before[key][1] == card
            self._cards[key] = before[key] if same else (self._version, card)
        if before.keys() - axes.keys():
            self._edition = uuid.uuid4().hex[:8]


def _card(shown: ShownAxis, clock: Calendar) -> Card:
    condition, absence = shown.condition, shown.condition.absence
    card: Card = {
        # An alarm whose monitor has gone counts twice.
        "counts": list(dict.fromkeys([condition.concern, *["unwatched"] * bool(absence)])),
        "tone": TONES[condition.concern],
        "rank": condition.rank,
        "tag": condition.tag,
        "headline": condition.headline,
        "trial": bool(shown.summary and not shown.summary.live),
        "group": {"healthy": "healthy", "unknown": "unsure"}.get(condition.concern, "attention"),
    }
    # One card each would bury the alarms, and the banner says it once.
    if condition.concern == "unwatched" and condition.tag == NO_LINK.tag:
        card["group"] = "unsure"
    if card["group"] != "attention":
        return card
    lines = [] if condition.findings or shown.unheard else [condition.advice]
    if worst := next(iter(condition.findings), None):
        growth, outlook = words.growth(worst), words.outlook(worst, clock)
        soon = words.HOW_SOON[worst.severity]
        said = growth.value if worst.growth_db is not None else growth.detail
        card["growth"] = words.sentences(
            f"Mend it {soon}", said, outlook and f"{outlook.value}, at this rate"
        )
        card["since"] = f"Found {clock.ago(worst.since.timestamp())}."
        lines += (f"Also: {words.headline(each)}" for each in condition.findings[1:])
        ack = worst.ack
        lines.append(
            words.ack_words(ack) + f": {ack.note}" * bool(ack.note)
            if ack
            else "not yet acknowledged"
        )
        if absence:
            card["unwatched"] = words.sentences(
                f"Not watched: {absence.cause}", None if shown.unheard else absence.remedy
            )
    elif absence and absence.last_heard:
        card["since"] = f"Last heard {clock.ago(absence.last_heard)}."
    lines = [_shortened(each) for each in (*lines, *condition.notices) if each]
    spark_db = [db and round(db) for db in shown.spark_db[-_SPARK_POINTS:]]
    return card | {"lines": lines, "spark_db": spark_db}


def _shortened(text: str) -> str:
    text = text.replace("`", "")
    return words.sentence(text) if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}…"
