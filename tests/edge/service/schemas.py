"""Checks a payload against its shipped schema."""

import json
from datetime import datetime, timedelta
from functools import cache
from importlib.resources import files

from jsonschema import Draft202012Validator, FormatChecker

formats = FormatChecker(["uuid"])


@formats.checks("date-time", ValueError)
def is_utc(text):
    return text is None or datetime.fromisoformat(text).utcoffset() == timedelta(0)


@cache
def validator(leaf):
    schema = json.loads((files("edge.schemas") / f"{leaf}.json").read_text())
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema, format_checker=formats)


def check(topic, payload):
    validator(topic.rpartition("/")[2]).validate(payload)
    json.dumps(payload, allow_nan=False)
