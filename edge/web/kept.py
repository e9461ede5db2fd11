"""The last status, state and summary of each axis, on disk, so that a dead machine never vanishes.

A broker may lose its retained messages, and a machine that is off cannot send them again.
"""

import math
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from edge.config.settings import MqttSettings
from edge.subscriber.heard import Heard, Malformed, parsed
from edge.subscriber.retained_topics import plant_name

VERSION = 1
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS messages (
    machine TEXT, axis TEXT, leaf TEXT, payload BLOB NOT NULL, PRIMARY KEY (machine, axis, leaf)
);
PRAGMA user_version = {VERSION};
"""
# News is written within the first of these. A mere heartbeat waits for the second, or for the end.
_NEWS_S, _HEARTBEAT_S = 1.0, 1800.0
_NO_NEWS = {"time", "counters", "skipped"}

_Key = tuple[str, str, str]


def kept_path(settings: MqttSettings) -> Path:
    folder = os.environ.get("XDG_STATE_HOME") or Path("~/.local/state").expanduser()
    return Path(folder) / "feedmon" / f"plant-{plant_name(settings)}.db"


class KeptMessages:
    """The page goes on without it, and says so."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._unsaved: dict[_Key, bytes] = {}
        self._news: dict[_Key, int] = {}
        self._urgent: set[_Key] = set()
        self._news_due = self._all_due = 0.0
        self.trouble: str | None = None

    def load(self) -> Iterator[Heard]:
        for machine, axis, leaf, payload in self._run("SELECT * FROM messages"):
            with suppress(Malformed, KeyError):
                heard = Heard("", machine, axis, leaf, parsed(leaf, payload), payload, True)
                self._news[machine, axis, leaf] = _news_in(heard)
                yield heard

    def keep(self, heard: Heard) -> None:
        key = heard.machine, heard.axis, heard.leaf
        self._unsaved[key], news = heard.payload, _news_in(heard)
        if self._news.get(key) != news:
            self._news[key] = news
            self._urgent.add(key)
        if heard.leaf == "state" and not heard.message:
            self.keep(Heard("", heard.machine, heard.axis, "summary", None, b""))

    def save(self, steady_s: float = math.inf) -> None:
        """What is due by then."""
        everything = steady_s >= self._all_due
        keys = list(self._unsaved if everything else self._urgent)
        if not keys or steady_s < self._news_due:
            return
        self._news_due = steady_s + _NEWS_S
        rows = [(*key, self._unsaved[key]) for key in keys]
        self._run("DELETE FROM messages WHERE length(payload) = 0", rows)
        if not self.trouble:
            self._all_due = steady_s + _HEARTBEAT_S if everything else self._all_due
            self._urgent.clear()
            for key in keys:
                del self._unsaved[key]

    def _run(self, query: str, new: Sequence[tuple[object, ...]] = ()) -> list[Any]:
        """After storing the `new` rows, in one transaction."""
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._path)) as db, db:
                if (version := db.execute("PRAGMA user_version").fetchone()[0]) > VERSION:
                    raise OSError("a newer feedmon wrote it")
                if not version:
                    db.executescript(_SCHEMA)
                db.executemany("REPLACE INTO messages VALUES (?, ?, ?, ?)", new)
                rows = db.execute(query).fetchall()
        except (OSError, sqlite3.Error) as error:
            self.trouble = (
                f"this page cannot keep its list in {self._path} "
                f"({getattr(error, 'strerror', None) or error}), so a restart may forget a machine "
                "that is off. Mend or delete that file, or set XDG_STATE_HOME to another folder"
            )
            return []
        self.trouble = None
        return rows


def _news_in(heard: Heard) -> int:
    if heard.leaf == "summary" or not heard.message:
        return hash(heard.payload)
    return hash(heard.message.model_dump_json(exclude=_NO_NEWS))
