"""The plant's list: a card for each axis, of which a browser is sent only those that changed."""

import threading
import uuid
from typing import Any

from edge.condition.clocks import Calendar
from edge.console.axis import CONCERNS, Now, Row
from edge.console.message import Fields
from edge.console.words import acknowledgement
from edge.report import words
from edge.web.plant import ABSENCES, AxisKey, HeardPlant, finding_of
from edge.web.recent import severity_of
from models.verdicts import FAULTS

Card = dict[str, Any]

# However many browsers ask, the cards are worked out no more often than this.
_FRESH_S = 0.25
_TREND_STROKES = 24


class Cards:
    def __init__(self, plant: HeardPlant) -> None:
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
            return {
                "cursor": f"{self._edition}.{self._version}",
                "whole": whole,
                "cards": [card for changed, card in self._cards.values() if changed > known],
                "trouble": self._plant.trouble and words.sentence(self._plant.trouble),
                "ignored": self._plant.ignored,
            }

    def _update(self, now: Now) -> None:
        self._version += 1
        rows, clock, before = self._plant.rows(now), Calendar(now.wall_s), self._cards
        self._cards = {}
        for key, heard in rows.items():
            card = {"machine": key[0], "axis": key[1]} | _card(*heard, clock)
            same = key in before and before[key][1] == card
            self._cards[key] = before[key] if same else (self._version, card)
        if before.keys() - rows.keys():
            self._edition = uuid.uuid4().hex[:8]


def _card(row: Row, state: Fields, remarks: list[str], clock: Calendar) -> Card:
    card: Card = {"concern": row.concern, "rank": [CONCERNS.index(row.concern), -row.severity]}
    card["trial"] = state.raw.get("live") is False or state.text("source") in ("sim", "replay")
    if row.concern == "healthy":
        return card | {"tag": "healthy"}
    finding, absence = finding_of(state), ABSENCES.get(row.state)
    unwatched = absence.cause if absence else words.TROUBLES.get(row.status, ("", ""))[0]
    if finding.verdict in FAULTS:
        tag = ", ".join(filter(None, (words.name_of(finding), severity_of(state))))
        headline = words.headline(finding)
        remarks = [
            unwatched and f"last known state: {unwatched}",
            acknowledgement(state.inner("ack")) or "not yet acknowledged",
            *remarks,
        ]
    elif unwatched:
        tag, headline = row.state if absence else "not judging", unwatched
        remarks = remarks if absence else [state.text("reason"), *remarks]
    elif remarks:
        tag, (headline, *remarks) = "notice" if row.concern == "notice" else "trouble", remarks
    else:
        tag, headline, remarks = "unknown", words.headline(finding_of(Fields({}))), [row.detail]
    since = state.time_s("since") if finding.verdict in FAULTS else None
    return card | {
        "tag": tag,
        "headline": words.sentence(headline).removesuffix("."),
        "detail": " ".join(map(words.sentence, filter(None, remarks))),
        "since": since and f"raised {clock.ago(since)}",
        "trend_db": [db and round(db) for db in row.trend_db[-_TREND_STROKES:]],
        # One card each would bury the alarms, and the banner says it once.
        "small": row.state == "no link" and finding.verdict not in FAULTS,
    }
