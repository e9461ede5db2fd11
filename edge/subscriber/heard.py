"""A message as it comes from the broker. Anyone may have sent it, so its text is not trusted."""

from dataclasses import dataclass

from pydantic import ValidationError

from edge.messages import Message
from edge.mqtt.topics import is_level, topic_key
from edge.schemas import MESSAGES
from edge.text import printable

# More than a state with the most findings, each with the longest note.
MOST_BYTES = 500_000
_LONGEST_NAME = 300


class Malformed(ValueError):
    """Says what is wrong with a payload."""


def excerpt(text: str) -> str:
    text = text[:_LONGEST_NAME]
    return text if text.isprintable() else printable(text)


@dataclass(frozen=True)
class Heard:
    topic: str
    machine: str
    # Empty for a machine's status.
    axis: str
    leaf: str
    # None where a retained message is being deleted.
    message: Message | None
    payload: bytes
    retained: bool = False

    @classmethod
    def parse(
        cls, prefix: str, topic: str, payload: bytes, retained: bool = False
    ) -> "Heard | None":
        """None for a topic that is not one of a monitor's."""
        path, _, leaf = topic[len(prefix) + 1 :].rpartition("/")
        if leaf not in MESSAGES:
            return None
        message = parsed(leaf, payload) if payload else None
        keys = ("machine",) if leaf == "status" else ("machine", "axis")
        names = [getattr(message, key, "") for key in keys]
        # The payload says where a name with a dot ends, but cannot speak for another topic.
        if not all(map(is_level, names)) or topic_key("/".join(names)) != topic_key(path):
            names = path.split("/")
        if len(names) != len(keys) or not all(names):
            return None
        machine, axis, *_ = (*map(excerpt, names), "")
        return cls(topic, machine, axis, leaf, message, payload, retained)


def parsed(leaf: str, payload: bytes) -> Message:
    if len(payload) > MOST_BYTES:
        raise Malformed(f"{len(payload):,} bytes, over the limit of {MOST_BYTES:,}")
    try:
        return MESSAGES[leaf].model_validate_json(payload)
    except ValidationError as error:
        first = error.errors(include_url=False, include_input=False)[0]
        field = ".".join(map(str, first["loc"]))
        raise Malformed(excerpt(f"{field}: " * bool(field) + first["msg"])) from None
