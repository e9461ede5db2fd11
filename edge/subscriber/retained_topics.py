"""Which retained topics to ask for by name, since a wildcard may not bring them.

RabbitMQ sends none for one, and mosquitto drops what does not fit a queue of 1,000.
A dead monitor says nothing more, so only its name leads to its retained `offline`. Names are
therefore kept for the next run. One that the broker no longer knows is asked for and never shown.
"""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

from edge.config.settings import MqttSettings
from edge.messages import StatusMessage
from edge.mqtt.topics import is_level, topic_key
from edge.subscriber.heard import Heard
from models.files import replacing

MOST_TOPICS = 40_000
_MOST_AXES = 64
# For a broker that does send them unasked.
_SETTLE_S = 0.5
# So many are asked for at once, and the next only when those have stopped coming.
_BATCH, _QUIET_S = 200, 0.05
_SAVE_S = 5.0


class RetainedTopics:
    def __init__(self, settings: MqttSettings, machines: list[str], remember: bool) -> None:
        self._prefix = settings.prefix
        self._path = _cache_path(settings) if remember and not machines else None
        self._machines, self._unsaved = self._load(), False
        # By topic_key, each as its monitor sends it.
        self._known: dict[str, str] = {}
        self._unasked: set[str] = set()
        self._heard: set[str] = set()
        # Of each summary's payload.
        self._hashes: dict[str, int] = {}
        self._ask_at = self._save_at = 0.0
        for machine in self._machines:
            self._add(f"{self._prefix}/{machine}/status")

    def connected(self) -> None:
        self._unasked, self._heard = set(self._known), set()
        self._ask_at = time.monotonic() + _SETTLE_S

    def is_known_summary(self, topic: str, payload: bytes, retained: bool) -> bool:
        """A broker that returns sends every summary again, and parsing those takes seconds."""
        if retained:
            self._ask_at = max(self._ask_at, time.monotonic() + _QUIET_S)
        if not topic.endswith("/summary") or (key := topic_key(topic)) not in self._known:
            return False
        known, self._hashes[key] = self._hashes.get(key), hash(payload)
        if repeated := retained and known == self._hashes[key]:
            self._heard.add(self._known[key])
        return repeated

    def is_news(self, heard: Heard) -> bool:
        """Takes note of it. False for the broker's copy of what has been heard already."""
        # A name that could not be shown as it is cannot be asked for either.
        if heard.leaf in ("stroke", "event") or not is_level(heard.machine):
            return True
        root = f"{self._prefix}/{heard.machine}"
        topic = "/".join(filter(None, (root, heard.axis, heard.leaf)))
        if heard.message is None:
            self._known.pop(topic_key(topic), None)
            if not heard.axis:
                self._machines.discard(heard.machine)
                self._unsaved = True
            return True
        repeated = heard.retained and topic in self._heard
        if self._add(topic):
            self._heard.add(topic)
        if self._add(f"{root}/status") and heard.machine not in self._machines:
            self._machines.add(heard.machine)
            self._unsaved = True
        axes = heard.message.axes if isinstance(heard.message, StatusMessage) else [heard.axis]
        for axis in filter(is_level, axes[:_MOST_AXES]):
            self._add(f"{root}/{axis}/state")
            self._add(f"{root}/{axis}/summary")
        return not repeated

    def as_sent(self, topic: str) -> str:
        """For a deletion, which has no payload to give the names."""
        return self._known.get(topic_key(topic), topic)

    def to_ask(self) -> list[str]:
        now = time.monotonic()
        if now >= self._save_at:
            self._save_at = now + _SAVE_S
            self.save()
        if now < self._ask_at:
            return []
        self._unasked = {
            key
            for key in self._unasked
            if key in self._known and self._known[key] not in self._heard
        }
        batch = sorted(self._unasked, key=lambda key: (key.endswith("/summary"), key))[:_BATCH]
        self._unasked -= set(batch)
        self._ask_at = now + _QUIET_S
        return [self._known[key] for key in batch]

    def save(self) -> None:
        if self._path and self._unsaved:
            self._unsaved = False
            # Watching goes on without it, and most brokers do not need it.
            with suppress(OSError), replacing(self._path) as partial:
                partial.write_text("\n".join(sorted(self._machines)), encoding="utf-8")

    def _add(self, topic: str) -> bool:
        """Whether there is room for it."""
        key = topic_key(topic)
        if key not in self._known and len(self._known) < MOST_TOPICS:
            self._known[key] = topic
            self._unasked.add(key)
        return key in self._known

    def _load(self) -> set[str]:
        with suppress(OSError, ValueError):
            if self._path:
                names = self._path.read_text(encoding="utf-8").splitlines()
                return set(filter(is_level, names[:MOST_TOPICS]))
        return set()


def plant_name(settings: MqttSettings) -> str:
    """For the files that are kept of a broker's plant."""
    return hashlib.sha256(f"{settings.url} {settings.prefix}".encode()).hexdigest()[:16]


def _cache_path(settings: MqttSettings) -> Path | None:
    with suppress(RuntimeError):  # A user with no home.
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        return folder / "feedmon" / f"machines-{plant_name(settings)}.txt"
    return None
