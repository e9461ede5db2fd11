"""The SQLite file: its tables, opening it, and setting it aside when it is damaged."""

import sqlite3
import time
import uuid
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from edge.errors import UsageError
from edge.history.trend import ADDED_COLUMNS

VERSION = 3
NAME = "history.db"
# A large file is not checked to its end at the start; damage there shows when it is used.
CHECK_S = 2.0

_POINT = """
    time REAL NOT NULL, strokes INTEGER NOT NULL, verdict TEXT NOT NULL, direction TEXT NOT NULL,
    rpm REAL, rms_g REAL, rms_db REAL, peak_g REAL, peak_db REAL, kurtosis REAL, kurtosis_db REAL,
    outer_db REAL, inner_db REAL, ball_db REAL, cage_db REAL, growth_db REAL, location_mm REAL,
    first_bin INTEGER, profile BLOB
"""
# Times are Unix seconds. Order comes from `number`, because the wall clock can step.
_SCHEMA = f"""
BEGIN;
CREATE TABLE strokes (number INTEGER PRIMARY KEY, axis TEXT NOT NULL, {_POINT}, message TEXT);
CREATE INDEX strokes_by_time ON strokes (axis, time);
CREATE TABLE hours (
    axis TEXT NOT NULL, hour INTEGER NOT NULL, band INTEGER NOT NULL, {_POINT},
    UNIQUE (axis, hour, band, direction, verdict)
);
CREATE TABLE events (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, axis TEXT NOT NULL,
    delivered INTEGER NOT NULL, message TEXT NOT NULL CHECK (json_valid(message))
);
CREATE INDEX events_waiting ON events (number) WHERE NOT delivered;
CREATE TABLE axes (axis TEXT PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE commissionings (
    axis TEXT NOT NULL, time REAL NOT NULL, baseline TEXT NOT NULL, model TEXT NOT NULL,
    UNIQUE (axis, time, baseline)
);
CREATE TABLE monitored (axis TEXT NOT NULL, start REAL NOT NULL, end REAL, UNIQUE (axis, start));
PRAGMA user_version = {VERSION};
COMMIT;
"""


class DamagedError(sqlite3.DatabaseError):
    """Found by a check, where SQLite's own errors are found by use."""


def history_folder(state_dir: Path, *, replay: bool = False) -> Path:
    """`run --replay` keeps its own history, so that a recording never passes for the machine."""
    return state_dir / "replay" if replay else state_dir


def is_damage(error: Exception) -> bool:
    """As against a disk that is full, read-only or busy, which passes."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    # ERROR is a missing table or column; ValueError is stored JSON that no longer parses.
    codes = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
    return isinstance(error, DamagedError | ValueError) or code in codes


def open_to_write(folder: Path, log_bytes: int = 4_000_000) -> sqlite3.Connection:
    """`log_bytes` is how far the write-ahead log may grow between checkpoints."""
    folder.mkdir(parents=True, exist_ok=True)
    db = sqlite3.connect(folder / NAME, timeout=2)
    try:
        version = _version(db, folder)
        if not version:
            db.execute("PRAGMA auto_vacuum = INCREMENTAL")
            db.execute("PRAGMA journal_mode = WAL")
            db.executescript(_SCHEMA)
        elif version < VERSION:
            # Each record is migrated as it is read.
            db.execute(f"PRAGMA user_version = {VERSION}")
        _add_columns(db)
        # The PC is switched off at the wall, so a commit has to reach the disk.
        db.execute("PRAGMA synchronous = FULL")
        db.execute(f"PRAGMA wal_autocheckpoint = {log_bytes // 4096}")
        db.execute(f"PRAGMA journal_size_limit = {log_bytes}")
    except BaseException:
        db.close()
        raise
    return db


def open_to_read(folder: Path) -> sqlite3.Connection:
    """Works beside the daemon, and on a full or read-only disk. No file reads as empty."""
    if (folder / NAME).exists():
        db = _read_only(folder / NAME)
        try:
            if _version(db, folder):
                _stand_in_for_columns(db)
                return db
        except BaseException:
            db.close()
            raise
        db.close()
    return in_memory()


def in_memory() -> sqlite3.Connection:
    db = sqlite3.connect(":memory:")
    db.executescript(_SCHEMA)
    _add_columns(db)
    return db


def _lacking(db: sqlite3.Connection) -> Iterator[tuple[str, list[str]]]:
    for table in ("strokes", "hours"):
        present = {row[1] for row in db.execute(f"PRAGMA table_info({table})")}
        if lacking := [name for name in ADDED_COLUMNS if name not in present]:
            yield table, lacking


def _add_columns(db: sqlite3.Connection) -> None:
    """No row is rewritten, so it takes no time or room. Each is added whole or not at all."""
    for table, names in _lacking(db):
        for name in names:
            db.execute(f"ALTER TABLE {table} ADD COLUMN {name} REAL")


def _stand_in_for_columns(db: sqlite3.Connection) -> None:
    """For this connection only, which must leave the file as it is."""
    db.execute("PRAGMA temp_store = MEMORY")
    for table, names in _lacking(db):
        empty = ", ".join(f"NULL AS {name}" for name in names)
        db.execute(f"CREATE TEMP VIEW {table} AS SELECT *, {empty} FROM main.{table}")


def _read_only(path: Path) -> sqlite3.Connection:
    log = path.with_name(f"{path.name}-wal")
    # With no log to read, `immutable` keeps SQLite from creating files that the daemon,
    # being another user, might then be unable to write.
    mode = "mode=ro" if log.exists() and log.stat().st_size else "immutable=1"
    return sqlite3.connect(f"{path.absolute().as_uri()}?{mode}", uri=True, timeout=10)


def _version(db: sqlite3.Connection, folder: Path) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > VERSION:
        raise UsageError(
            f"{folder / NAME} was written by a newer feedmon (format {version}); upgrade feedmon"
        )
    return version


def check(db: sqlite3.Connection) -> None:
    deadline = time.monotonic() + CHECK_S
    db.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
    try:
        (finding,) = db.execute("PRAGMA quick_check(1)").fetchone()
        if finding != "ok":
            raise DamagedError(finding.splitlines()[-1])
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_INTERRUPT:
            raise
    finally:
        db.set_progress_handler(None, 0)


def set_aside(folder: Path) -> Path:
    """Rename the damaged file, with its log, and return its new path."""
    stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
    aside = folder / f"history-damaged-{stamp}-{uuid.uuid4().hex[:6]}.db"
    # The log goes first: left behind, it would be played into the next database.
    for suffix in ("-wal", "-shm", ""):
        with suppress(FileNotFoundError):
            (folder / f"{NAME}{suffix}").rename(f"{aside}{suffix}")
    return aside


def salvage(aside: Path, db: sqlite3.Connection) -> None:
    """Copy what can still be read of the events and commissionings into a new database."""
    with closing(_read_only(aside)) as damaged, db:
        # From both ends, since reading stops at the first bad page.
        for table in ("events", "commissionings"):
            for order in ("ASC", "DESC"):
                rows = []
                with suppress(sqlite3.DatabaseError, ValueError):
                    for row in damaged.execute(f"SELECT * FROM {table} ORDER BY rowid {order}"):
                        rows.append(row)
                for row in rows:
                    marks = ", ".join("?" * len(row))
                    db.execute(f"INSERT OR IGNORE INTO {table} VALUES ({marks})", row)
