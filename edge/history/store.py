"""The daemon's hold on the database. It outlives a full disk and a damaged file."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from edge.history import database
from edge.history.reader import History
from edge.history.records import AxisRecord, read_record
from edge.history.transaction import Transaction, paused_s, thin, write
from edge.messages import EventMessage
from models.files import replacing

# A second copy of each axis's record, so that a damaged database does not end a latched alarm.
STANDBY = "standby.json"


class Store:
    """After `load`, one thread uses it. Methods raise `OSError` or `sqlite3.Error`."""

    def __init__(
        self, folder: Path, limit_bytes: float, on_set_aside: Callable[[Path, str], None]
    ) -> None:
        self._folder = folder
        self._log_bytes = int(min(4e6, limit_bytes / 10))
        self._limit_bytes = limit_bytes - self._log_bytes
        self._on_set_aside = on_set_aside
        self._db: sqlite3.Connection | None = None
        self._damage: str | None = None
        self._to_salvage: Path | None = None
        self._records: dict[str, AxisRecord] = {}
        self._standby_behind = False
        # Worked out once an hour.
        self._paused = -1.0, 0.0

    def load(self, limit: int) -> tuple[dict[str, AxisRecord], list[EventMessage] | None]:
        """Each axis's record, and the undelivered events if they can be read.

        Writes nothing, so it works on a disk that is failing.
        """
        with suppress(OSError, ValueError, LookupError, TypeError):
            standby = json.loads((self._folder / STANDBY).read_bytes())
            if standby["version"] <= database.VERSION:
                self._records = {axis: read_record(each) for axis, each in standby["axes"].items()}
        events = None
        try:
            with closing(database.open_to_read(self._folder)) as db:
                history = History(db, self._folder)
                for axis, record in history.stored_records().items():
                    if record.condition.seq >= self._records.get(axis, record).condition.seq:
                        self._records[axis] = record
                events = history.undelivered(limit)
                database.check(db)
        except (sqlite3.Error, ValueError) as error:
            if database.is_damage(error):
                self._damage = str(error)
        return dict(self._records), events

    def write(self, transaction: Transaction) -> None:
        try:
            with self._using() as db:
                write(db, transaction)
        except sqlite3.Error:
            if not self._damage:
                raise
            with self._using() as db:
                write(db, transaction)
        self._records |= transaction.records
        self._standby_behind |= bool(transaction.events or transaction.missed)

    def update_standby(self) -> None:
        if self._standby_behind:
            with replacing(self._folder / STANDBY) as path:
                axes = {axis: each.model_dump(mode="json") for axis, each in self._records.items()}
                path.write_text(json.dumps({"version": database.VERSION, "axes": axes}))
            self._standby_behind = False

    def undelivered(self, limit: int) -> list[EventMessage]:
        with self._using() as db:
            return History(db, self._folder).undelivered(limit)

    def thin(self, now: float, kept_s: float) -> bool:
        with self._using() as db:
            if self._paused[0] != now // 3600:
                self._paused = now // 3600, paused_s(db, now, kept_s)
            return thin(db, now - kept_s - self._paused[1], now, self._limit_bytes)

    def close(self) -> None:
        if self._db:
            self._db.close()
            self._db = None

    @contextmanager
    def _using(self) -> Iterator[sqlite3.Connection]:
        try:
            # SQLite would go on writing to a file that someone has deleted.
            if not (self._db and (self._folder / database.NAME).exists()):
                self._open()
            assert self._db
            yield self._db
        except (sqlite3.Error, ValueError) as error:
            if database.is_damage(error):
                self._damage = str(error)
            # A file that was read-only when it was opened stays so until it is opened again.
            self.close()
            raise sqlite3.DatabaseError(str(error)) from error

    def _open(self) -> None:
        self.close()
        if self._damage:
            self._to_salvage = database.set_aside(self._folder)
            self._on_set_aside(self._to_salvage, self._damage)
            self._damage = None
        self._db = database.open_to_write(self._folder, self._log_bytes)
        if self._to_salvage:
            database.salvage(self._to_salvage, self._db)
            self._to_salvage = None
        write(self._db, Transaction(records=self._records))
