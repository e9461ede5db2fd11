"""Whole messages, from the fields that a test cares about."""

import json
import uuid

from edge.messages import EventMessage, Finding, StateMessage, StatusMessage, StrokeMessage
from edge.text import moment

TIME = moment(1.8e9)
HEADING = {"schema": 1, "time": TIME, "machine": "vmc"}
OF_AXIS = HEADING | {"axis": "x", "source": "nidaq"}


def sent(message):
    """As a subscriber in any language gets it."""
    return json.loads(message.payload())


def status(**fields):
    usual = {"online": True, "version": "1", "instance": "a", "heartbeat_s": 30}
    return StatusMessage.model_validate(HEADING | usual | fields)


def state(**fields):
    usual = {"state": "healthy", "since": TIME, "status": "ok", "commissioned": True}
    usual |= dict.fromkeys(("severity", "ack", "reason", "last_judged", "commissioned_at"))
    return StateMessage.model_validate(
        OF_AXIS | usual | {"skipped": {}, "heartbeat_s": 30} | fields
    )


def finding(**fields):
    return Finding.model_validate(
        {"id": "1", "since": TIME, "seq": 1, "severity": "slight"} | fields
    )


def stroke(**fields):
    usual = {"verdict": "healthy", "state": "healthy", "windows": 47, "direction": "+"}
    return StrokeMessage.model_validate(OF_AXIS | usual | {"start_mm": 25, "end_mm": 525} | fields)


def event(**fields):
    usual = {"kind": "state", "id": uuid.uuid4(), "seq": 1, "before": "unknown", "after": "healthy"}
    return EventMessage.model_validate(OF_AXIS | usual | fields)


def evidence(**fields):
    names = ("outer", "inner", "ball", "cage", "sidebands", "rms", "peak", "kurtosis")
    usual = {"rms_g": 0.05, "peak_g": 0.2, "kurtosis": 3.0, "summary": ""}
    return {f"{name}_db": None for name in names} | usual | fields
