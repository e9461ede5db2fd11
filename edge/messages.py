"""The payloads that feedmon publishes, as plain JSON-able dictionaries."""

import math
import uuid
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any

from drivers.block import SourceKind
from drivers.settings import is_live
from edge import __version__
from edge.pipeline.results import Change, JudgedStroke
from edge.sentences import say
from edge.text import timestamp
from models.diagnosis.judgement import Evidence, Judgement

SCHEMA = 1

Message = dict[str, Any]


@dataclass(frozen=True)
class Sender:
    """One run of the daemon."""

    machine: str
    heartbeat_s: float
    # The same for every run on one PC and state folder.
    monitor: str
    instance: str = field(default_factory=lambda: uuid.uuid4().hex[:12])

    def status(self, time: datetime, *, online: bool, **fields: Any) -> Message:
        return {
            "schema": SCHEMA,
            "time": timestamp(time),
            "machine": self.machine,
            "online": online,
            "version": __version__,
            "instance": self.instance,
            "monitor": self.monitor,
            "heartbeat_s": self.heartbeat_s,
            **fields,
        }


def axis_heading(machine: str, axis: str, source_kind: SourceKind, time: datetime) -> Message:
    return {
        "schema": SCHEMA,
        "time": timestamp(time),
        "machine": machine,
        "axis": axis,
        "source": source_kind,
        "live": is_live(source_kind),
    }


def stroke_message(machine: str, source_kind: SourceKind, judged: JudgedStroke) -> Message:
    stroke, judgement = judged.stroke, judged.judgement
    position = stroke.position_mm if stroke.placed else None
    message = {
        **axis_heading(machine, judged.axis, source_kind, judged.time),
        "verdict": judgement.verdict,
        "reason": say(judgement.reason),
        "state": judged.state,
        **grounds(judgement),
        "component": judgement.component,
        "candidates": list(judgement.candidates),
        "windows": stroke.windows,
        "moves": len(stroke.pieces),
        "direction": stroke.direction,
        "start_mm": None if position is None else _number(position[0], 1),
        "end_mm": None if position is None else _number(position[-1], 1),
    }
    if judged.file is not None:
        message["file"] = judged.file
    return message


def event_message(
    machine: str, source_kind: SourceKind, change: Change, event_id: uuid.UUID
) -> Message:
    event = axis_heading(machine, change.axis, source_kind, change.time)
    event |= {"kind": change.kind, "id": str(event_id), "seq": change.seq}
    event |= {"from": change.before, "to": change.after}
    if change.ack:
        return event | {"ack": change.ack.model_dump(mode="json")}
    event["reason"] = change.reason
    if change.kind in ("state", "severity"):
        event["severity"] = change.severity
    if judgement := change.judgement:
        event |= grounds(judgement)
        # Several strokes make a state, and the last one's words may not be true of it.
        if change.kind == "state" and event["evidence"] and judgement.verdict != change.after:
            event["evidence"]["summary"] = change.reason
    return event | dict(change.fields)


def grounds(judgement: Judgement) -> Message:
    """Why a stroke got its verdict. An alarm's event repeats them."""
    return {
        "confidence": _number(judgement.confidence, 3),
        "probabilities": {word: _number(p, 6) for word, p in judgement.probabilities.items()},
        "evidence": evidence_fields(judgement.evidence),
        "growth_db": _number(judgement.growth_db, 1),
        "location_mm": _number(judgement.location_mm, 1),
        "rpm": _number(judgement.rpm, 1),
    }


def evidence_fields(evidence: Evidence | None) -> Message | None:
    if evidence is None:
        return None
    return {
        name: value if isinstance(value, str) else _number(value, 1 if "_db" in name else 5)
        for name, value in asdict(evidence).items()
    }


def _number(value: float | None, decimals: int) -> float | None:
    """JSON has no NaN or infinity."""
    return None if value is None or not math.isfinite(value) else round(float(value), decimals)
