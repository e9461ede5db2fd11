"""Reading the history, beside a running daemon or without one. It changes nothing."""

import json
import math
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
from edge.history.trend import COLUMNS, MEASURES, Row, TrendPoint, from_row, profile_of
from edge.messages import EventMessage, Message, StateMessage, StrokeMessage
from edge.pipeline.outgoing import heading
from edge.sentences import say
from models import reasons
from models.diagnosis.judgement import Profile

# The latest so many strokes are read one by one, and earlier ones by their hours.
SINGLE_STROKES = 2000
_HOURS = "hours WHERE axis = :axis AND hour >= :start / 3600 AND hour < :end / 3600"
_STROKES = "strokes WHERE axis = :axis AND time >= :start AND time < :end"
# With no baseline a stroke is `unknown`, and has a level. In cutting it has none.
_DRAWN = "(verdict != 'unknown' OR level_g IS NOT NULL)"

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

    def hours(self, axis: str) -> Iterator[TrendPoint]:
        """In time order. They count every stroke, whether or not it has been thinned."""
        query = f"SELECT {COLUMNS} FROM hours WHERE axis = ? ORDER BY hour, time"
        return map(from_row, self._db.execute(query, (axis,)))

    def span(self, axis: str) -> tuple[float, float]:
        """The hours of its first and its last stroke."""
        ends = (f"SELECT {end}(hour) FROM hours WHERE axis = ?" for end in ("min", "max"))
        first, last = (self._db.execute(query, (axis,)).fetchone()[0] or 0 for query in ends)
        return 3600.0 * first, 3600.0 * last

    def singly_from(self, axis: str, unit_s: int) -> float:
        """The start of a unit of time, from which on a few strokes are all still stored."""
        (oldest,) = self._db.execute(
            "SELECT min(time) FROM "
            "(SELECT time FROM strokes WHERE axis = ? ORDER BY time DESC LIMIT ?)",
            (axis, SINGLE_STROKES),
        ).fetchone()
        if oldest is None:
            return math.inf
        start: float = oldest // unit_s * unit_s
        (thinned,) = self._db.execute(
            f"SELECT (SELECT sum(strokes) FROM {_HOURS}) > (SELECT count(*) FROM {_STROKES})",
            {"axis": axis, "start": start, "end": start + unit_s},
        ).fetchone()
        return start + unit_s * bool(thinned)

    def measured(self, axis: str, unit_s: int, start: float, end: float) -> list[Row]:
        """For `Measured`: the means of each unit of time's like strokes or, with 0, each stroke."""
        names = ("rpm", "rms_g", *MEASURES)
        kind = (
            "CASE verdict WHEN 'unknown' THEN 0 WHEN 'healthy' THEN 1 ELSE 2 END AS outcome, "
            "CASE direction WHEN '+' THEN 1 WHEN '-' THEN -1 ELSE 0 END AS way"
        )
        query = f"SELECT time, 0, 1, {kind}, {', '.join(names)} FROM {_STROKES} AND {_DRAWN}"
        if unit_s:
            means = ", ".join(f"avg({name})" for name in names)
            query = (
                f"SELECT avg(time), {unit_s}, sum(strokes), {kind}, {means} FROM {_HOURS} "
                f"AND {_DRAWN} GROUP BY hour / {unit_s // 3600}, outcome, way, band"
            )
        return self._db.execute(query, {"axis": axis, "start": start, "end": end}).fetchall()

    def levels(self, axis: str, start: float) -> list[tuple[float, float]]:
        """The speed and `level_g` of each stroke since, oldest first."""
        query = f"SELECT rpm, level_g FROM {_STROKES} AND level_g > 0 ORDER BY time"
        return self._db.execute(query, {"axis": axis, "start": start, "end": math.inf}).fetchall()

    def profiles(self, axis: str, start: float, step_s: float) -> list[tuple[float, Profile]]:
        """The longest of each step's like strokes, with its time."""
        singly, found = max(start, self.singly_from(axis, 3600)), []
        for rows, span in ((_HOURS, (start - 3600, singly)), (_STROKES, (singly, math.inf))):
            found += self._db.execute(
                f"SELECT time, first_bin, profile, max(length(profile)) FROM {rows} AND {_DRAWN} "
                "AND profile IS NOT NULL GROUP BY CAST(time / :step AS INT), direction, verdict",
                {"axis": axis, "start": span[0], "end": span[1], "step": step_s},
            ).fetchall()
        return [(row[0], profile_of(*row[1:3])) for row in found if row[0] >= start]

    def strokes(self, axis: str | None = None) -> Iterator[StrokeMessage]:
        """Those not yet thinned, in the order that they happened."""
        query = "strokes WHERE axis = coalesce(?, axis) ORDER BY number"
        return self._messages(StrokeMessage, query, axis)

    def recent_strokes(self, axis: str, strokes: int) -> list[StrokeMessage]:
        """The newest last."""
        query = "strokes WHERE axis = ? ORDER BY time DESC LIMIT ?"
        return list(self._messages(StrokeMessage, query, axis, strokes))[::-1]

    def events(self, axis: str | None = None) -> list[EventMessage]:
        """In the order that they happened. One that the daemon has yet to record has `seq` 0."""
        query = "events WHERE axis = coalesce(?, axis) ORDER BY number"
        return [*self._messages(EventMessage, query, axis), *self._unrecorded(axis)]

    def notable_events(self, axis: str) -> list[EventMessage]:
        """Without the changes of status that every night and every start bring."""
        query = (
            "events WHERE axis = ? AND (json_extract(message, '$.kind') != 'status' OR "
            "json_extract(message, '$.to') IN ('sensor_fault', 'no_data')) ORDER BY number"
        )
        return [*self._messages(EventMessage, query, axis), *self._unrecorded(axis)]

    def live_from(self, axis: str) -> float:
        """The time of the first event after the last trial under this name."""
        query = (
            "events WHERE axis = ?1 AND number > (SELECT max(number) FROM events WHERE axis = ?1 "
            "AND json_extract(message, '$.source') IN ('sim', 'replay')) ORDER BY number LIMIT 1"
        )
        first = next(self._messages(EventMessage, query, axis), None)
        return first.time.timestamp() if first else -math.inf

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
