"""Reading the history, beside a running daemon or without one. It changes nothing."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from edge.errors import ServiceError
from edge.history.acks import Ack, read_ack, waiting_files
from edge.history.database import NAME, DamagedError, is_damage, open_to_read
from edge.history.earlier import load_earlier
from edge.history.latest import KeptStroke, Latest, load_latest
from edge.history.records import AxisRecord, read_record
from edge.history.transaction import Commissioned
from edge.history.trend import COLUMNS, TrendPoint, from_row
from edge.messages import EventMessage, Message, StateMessage, StrokeMessage
from edge.pipeline.outgoing import heading
from edge.sentences import say
from models import reasons

_M = TypeVar("_M", bound=Message)


class History:
    """Times are Unix seconds, except inside messages."""

    def __init__(
        self,
        db: sqlite3.Connection,
        folder: Path,
        copies: Mapping[str, StateMessage] | None = None,
        unstored: bool = False,
    ) -> None:
        """`copies` are the broker's. `unstored`: a daemon may know more than either."""
        self._db, self.folder = db, folder
        self._copies, self._unstored = copies or {}, unstored

    def stored_records(self) -> dict[str, AxisRecord]:
        rows = self._db.execute("SELECT axis, record FROM axes ORDER BY axis")
        return {axis: read_record(json.loads(record)) for axis, record in rows}

    def records(self) -> dict[str, AxisRecord]:
        """Acknowledgements count at once, for the service is often stopped during a repair."""
        return self._records(self._waiting_acks())

    def _records(self, acks: list[Ack]) -> dict[str, AxisRecord]:
        records = {axis: AxisRecord.of_copy(copy) for axis, copy in self._copies.items()}
        records |= self.stored_records()
        return {axis: each.updated(self._copies.get(axis), acks) for axis, each in records.items()}

    def states(self) -> dict[str, StateMessage]:
        """The state message of every axis that was ever monitored."""
        why = reasons.NOT_STORED
        unsure = {"state": "unknown", "code": 0, "reason": say(why), "reason_code": why.code}
        return {
            axis: record.state.model_copy(update=unsure)
            if self._unstored and record.state.state == "healthy"
            else record.state
            for axis, record in self.records().items()
        }

    def _waiting_acks(self) -> list[Ack]:
        return list(filter(None, map(read_ack, waiting_files(self.folder))))

    def trend(self, axis: str, strokes: int = 2000) -> list[TrendPoint]:
        """In time order: hourly means, then about the last `strokes` strokes one by one."""
        (oldest,) = self._db.execute(
            "SELECT min(time) FROM "
            "(SELECT time FROM strokes WHERE axis = ? ORDER BY time DESC LIMIT ?)",
            (axis, strokes),
        ).fetchone()
        hour = float("inf") if oldest is None else oldest // 3600
        (thinned,) = self._db.execute(
            "SELECT (SELECT sum(strokes) FROM hours WHERE axis = :axis AND hour = :hour) > "
            "(SELECT count(*) FROM strokes WHERE axis = :axis "
            "AND time >= :hour * 3600 AND time < (:hour + 1) * 3600)",
            {"axis": axis, "hour": hour},
        ).fetchone()
        rows = self._db.execute(
            f"SELECT {COLUMNS} FROM hours WHERE axis = :axis AND hour < :hour UNION ALL "
            f"SELECT {COLUMNS} FROM strokes WHERE axis = :axis AND time >= :hour * 3600 "
            "ORDER BY time",
            {"axis": axis, "hour": hour + bool(thinned)},
        )
        return [from_row(row) for row in rows]

    def strokes(self, axis: str | None = None) -> Iterator[StrokeMessage]:
        """Those not yet thinned, in the order that they happened."""
        query = "strokes WHERE axis = coalesce(?, axis) ORDER BY number"
        return self._messages(StrokeMessage, query, axis)

    def recent_strokes(self, axis: str, strokes: int = 2000) -> list[StrokeMessage]:
        """The newest last."""
        query = "strokes WHERE axis = ? ORDER BY time DESC LIMIT ?"
        return list(self._messages(StrokeMessage, query, axis, strokes))[::-1]

    def events(self, axis: str | None = None) -> list[EventMessage]:
        """In the order that they happened. One that the daemon has yet to record has `seq` 0."""
        query = "events WHERE axis = coalesce(?, axis) ORDER BY number"
        return [*self._messages(EventMessage, query, axis), *self._unrecorded(axis)]

    def _unrecorded(self, axis: str | None) -> Iterator[EventMessage]:
        acks = [each for each in self._waiting_acks() if axis in (None, each.axis)]
        records = self._records(acks=[]) if acks else {}
        for ack in acks:
            if not (record := records.get(ack.axis)) or str(ack.id) in record.acks:
                continue
            state = record.state
            for number, finding in enumerate(f for f in state.findings if f.id in ack.findings):
                yield EventMessage(
                    **heading(state.machine, ack.axis, state.source, ack.time),
                    kind="ack",
                    id=ack.event_id(number),
                    seq=0,
                    before=state.state,
                    after=ack.action,
                    ack=ack.given,
                    finding=finding,
                )

    def first_release_sources(self, axis: str) -> list[tuple[datetime, str]]:
        """The time and source of each event of version 0.1.0, which alone lack `live`."""
        query = "events WHERE axis = ? AND json_type(message, '$.live') IS NULL ORDER BY number"
        return [(each.time, each.source) for each in self._messages(EventMessage, query, axis)]

    def _messages(self, kind: type[_M], rows: str, *values: object) -> Iterator[_M]:
        for (message,) in self._db.execute(f"SELECT message FROM {rows}", values):
            try:
                yield kind.model_validate_json(message)
            except ValidationError as error:
                raise DamagedError(f"a stored {kind.leaf} is damaged") from error

    def last_unjudged(self, axis: str) -> str | None:
        """The reason of the newest `unknown` stroke."""
        row = self._db.execute(
            "SELECT message FROM strokes WHERE axis = ? AND verdict = 'unknown' "
            "ORDER BY number DESC LIMIT 1",
            (axis,),
        ).fetchone()
        return json.loads(row[0]).get("reason") if row else None

    def undelivered(self, limit: int) -> list[EventMessage]:
        query = "events WHERE NOT delivered ORDER BY number LIMIT ?"
        return list(self._messages(EventMessage, query, limit))

    def events_after(self, event_id: str | None) -> Iterator[EventMessage]:
        """There are none after an event that is not stored."""
        rows = self._db.execute(
            "SELECT message FROM events "
            "WHERE number > (SELECT number FROM events WHERE id = ?) ORDER BY number",
            (event_id,),
        )
        return (EventMessage.model_validate_json(message) for (message,) in rows)

    def commissionings(self, axis: str) -> list[Commissioned]:
        rows = self._db.execute("SELECT * FROM commissionings WHERE axis = ? ORDER BY time", [axis])
        return [Commissioned(*row) for row in rows]

    def monitored(self, axis: str) -> list[tuple[float, float]]:
        """From when to when the daemon ran with the axis's status `ok`."""
        return self._db.execute(
            "SELECT start, end FROM monitored WHERE axis = ? ORDER BY start", (axis,)
        ).fetchall()

    def unmonitored(self, axis: str) -> list[tuple[float, float]]:
        """The stretches between those. What follows the last one is the caller's to judge."""
        gaps = []
        reached = float("inf")
        for number, (start, end) in enumerate(self.monitored(axis)):
            if start > reached:
                gaps.append((reached, start))
            reached = max(reached, end) if number else end
        return gaps

    def latest(self, axis: str) -> list[Latest]:
        """The last judged stroke in each direction, the newest last. Up to a minute behind."""
        return load_latest(self.folder, axis)

    def earlier(self, axis: str) -> list[KeptStroke]:
        return load_earlier(self.folder, axis)


@contextmanager
def read_history(
    folder: Path, copies: Mapping[str, StateMessage] | None = None, unstored: bool = False
) -> Iterator[History]:
    """One consistent view. A folder with no history reads as empty."""
    try:
        with closing(open_to_read(folder)) as db:
            db.execute("BEGIN")
            yield History(db, folder, copies, unstored)
    except sqlite3.Error as error:
        remedy = (
            "start feedmon run, which sets it aside and begins a new one"
            if is_damage(error)
            else "run this as the service's user"
        )
        raise ServiceError(f"{folder / NAME} cannot be read ({error}); {remedy}") from None
