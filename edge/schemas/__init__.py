"""A JSON Schema for each payload, for subscribers. `python -m edge.schemas` writes them."""

import json

from pydantic.json_schema import GenerateJsonSchema

from edge.messages import EventMessage, Message, StateMessage, StatusMessage, StrokeMessage
from edge.summary import SummaryMessage

# By the last level of their topics.
MESSAGES: dict[str, type[Message]] = {
    each.leaf: each
    for each in (StatusMessage, StateMessage, SummaryMessage, StrokeMessage, EventMessage)
}


class _Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def schema_text(leaf: str) -> str:
    schema = MESSAGES[leaf].model_json_schema(schema_generator=_Untitled)
    schema["title"] = f"feedmon {leaf} message"
    schema["description"] += " Fields may be added without a new schema number."
    return json.dumps({"$schema": _Untitled.schema_dialect} | schema, indent=2) + "\n"
