"""Writing the history, and thinning it."""

import sqlite3
from collections import deque
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from edge.condition.clocks import DAY_S
from edge.history.records import AxisRecord
from edge.history.trend import COLUMNS, TrendPoint, merge, to_row
from edge.messages import EventMessage, StrokeMessage
from models.stroke import speed_band

_MARKS = ", ".join("?" * len(COLUMNS.split(",")))
# Rows deleted in one transaction, so that an event never waits long behind the thinning.
_THIN_ROWS = 200
# A longer time with no stroke may be a clock that has jumped, and ages nothing.
_PAUSE_S = 3 * DAY_S


class StrokeEntry(NamedTuple):
    axis: str
    point: TrendPoint
    message: StrokeMessage


class Commissioned(NamedTuple):
    axis: str
    time: float
    baseline: str
    model: str


@dataclass
class Transaction:
    """Stored in one transaction, so an event and the state that it led to never part."""

    strokes: deque[StrokeEntry] = field(default_factory=deque)
    events: deque[EventMessage] = field(default_factory=deque)
    # Events that an earlier run sent, and could not store.
    missed: deque[EventMessage] = field(default_factory=deque)
    # Ids of events that the broker has acknowledged.
    delivered: deque[str] = field(default_factory=deque)
    records: dict[str, AxisRecord] = field(default_factory=dict)
    commissionings: deque[Commissioned] = field(default_factory=deque)
    # The end of each monitored stretch, by its axis and start.
    monitored: dict[tuple[str, float], float] = field(default_factory=dict)

    def absorb(self, later: "Transaction", limit: int) -> int:
        """Keeps at most `limit` of each kind, the newest. Returns how many it dropped."""
        self.records |= later.records
        self.monitored |= later.monitored
        dropped = max(0, len(self.monitored) - limit)
        for key in list(islice(self.monitored, dropped)):
            del self.monitored[key]
        for kind in ("strokes", "events", "missed", "delivered", "commissionings"):
            queue = getattr(self, kind)
            queue += getattr(later, kind)
            while len(queue) > limit:
                queue.popleft()
                dropped += kind != "delivered"
        return dropped


def write(db: sqlite3.Connection, transaction: Transaction) -> None:
    with db:
        for stroke in transaction.strokes:
            _add_stroke(db, stroke)
        db.executemany(
            "INSERT OR IGNORE INTO events (id, axis, delivered, message) VALUES (?, ?, 1, ?)",
            map(_event_row, transaction.missed),
        )
        db.executemany(
            "INSERT INTO events (id, axis, delivered, message) VALUES (?, ?, 0, ?) "
            "ON CONFLICT (id) DO UPDATE SET message = excluded.message",
            map(_event_row, transaction.events),
        )
        db.executemany("UPDATE events SET delivered = 1 WHERE id = ?", zip(transaction.delivered))
        db.executemany(
            "REPLACE INTO axes VALUES (?, ?)",
            [(axis, record.model_dump_json()) for axis, record in transaction.records.items()],
        )
        db.executemany(
            "INSERT OR IGNORE INTO commissionings VALUES (?, ?, ?, ?)", transaction.commissionings
        )
        db.executemany(
            "REPLACE INTO monitored VALUES (?, ?, ?)",
            [(*key, end) for key, end in transaction.monitored.items()],
        )


def _event_row(event: EventMessage) -> tuple[str, str, str]:
    return str(event.id), event.axis, event.payload()


def _add_stroke(db: sqlite3.Connection, stroke: StrokeEntry) -> None:
    """The hour is summed up as it goes, so thinning only has to delete."""
    axis, point, message = stroke
    row = to_row(point)
    db.execute(
        f"INSERT INTO strokes (axis, {COLUMNS}, message) VALUES (?, {_MARKS}, ?)",
        (axis, *row, message.payload()),
    )
    key = (axis, int(point.time // 3600), speed_band(point.rpm))
    hour = db.execute(
        f"SELECT {COLUMNS} FROM hours "
        "WHERE axis = ? AND hour = ? AND band = ? AND verdict = ? AND direction = ?",
        (*key, *row[2:4]),
    ).fetchone()
    db.execute(
        f"REPLACE INTO hours (axis, hour, band, {COLUMNS}) VALUES (?, ?, ?, {_MARKS})",
        (*key, *(merge(hour, row) if hour else row)),
    )


def paused_s(db: sqlite3.Connection, now: float, kept_s: float) -> float:
    """The long pauses within the last `kept_s` of running."""
    paused, later = 0.0, now
    query = "SELECT DISTINCT hour * 3600 FROM hours WHERE hour * 3600 <= ? ORDER BY 1 DESC"
    for (start,) in db.execute(query, (now,)).fetchall():
        if now - later - paused > kept_s:
            break
        if later - start > _PAUSE_S:
            paused += later - start
        later = start
    return paused


def thin(db: sqlite3.Connection, before: float, now: float, limit_bytes: float) -> bool:
    """Delete some strokes older than `before`, or what is oldest if the file is over its limit.

    Events are never deleted. Returns False once there is nothing more to do.
    """
    oldest = f"rowid IN (SELECT rowid FROM {{}} ORDER BY rowid LIMIT {_THIN_ROWS})"
    with db:
        # Strokes from a clock that was ahead must not hold up those behind them.
        past = oldest.format("strokes WHERE time <= ?")
        query = f"DELETE FROM strokes WHERE {past} AND time < ?"
        deleted = db.execute(query, (now, before)).rowcount
        for table in ("strokes", "hours", "monitored"):
            if not deleted and _size(db) > limit_bytes:
                deleted = db.execute(f"DELETE FROM {table} WHERE {oldest.format(table)}").rowcount
    if deleted:
        db.executescript("PRAGMA incremental_vacuum")
    return bool(deleted)


def _size(db: sqlite3.Connection) -> int:
    size: int = db.execute(
        "SELECT (page_count - freelist_count) * page_size "
        "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
    ).fetchone()[0]
    return size
