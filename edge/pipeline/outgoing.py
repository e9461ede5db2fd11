"""The pipeline's results as messages."""

import math
from dataclasses import replace
from datetime import datetime
from typing import Any
from uuid import UUID

from drivers.block import SourceKind
from edge.messages import EventMessage, StrokeMessage
from edge.pipeline.results import Change, JudgedStroke
from edge.sentences import say
from models.diagnosis.judgement import Judgement


def heading(machine: str, axis: str, source: SourceKind, time: datetime) -> dict[str, Any]:
    return {"format": 1, "time": time, "machine": machine, "axis": axis, "source": source}


def stroke_message(machine: str, source: SourceKind, judged: JudgedStroke) -> StrokeMessage:
    stroke, judgement = judged.stroke, judged.judgement
    position = stroke.position_mm if stroke.placed else None
    message = StrokeMessage(
        **heading(machine, judged.axis, source, judged.time),
        **_grounds(judgement),
        **judged.figures._asdict(),
        verdict=judgement.verdict,
        reason=say(judgement.reason),
        reason_code=judgement.reason.code if judgement.reason else None,
        state=judged.state,
        component=judgement.component,
        candidates=list(judgement.candidates),
        windows=stroke.windows,
        moves=len(stroke.pieces),
        direction=stroke.direction,
        start_mm=None if position is None else _rounded(position[0], 1),
        end_mm=None if position is None else _rounded(position[-1], 1),
    )
    if judged.file is not None:
        message.file = judged.file
    return message


def event_message(machine: str, source: SourceKind, change: Change, event_id: UUID) -> EventMessage:
    finding, judgement = change.finding, change.judgement
    details: dict[str, Any] = {"finding": finding} if finding else {}
    if change.ack:
        details["ack"] = change.ack
    else:
        details |= {"reason": change.reason, "reason_code": change.reason_code}
    if change.shock:
        details |= {"peak_g": change.shock.peak_g, "position_mm": change.shock.position_mm}
    if change.kind in ("state", "finding", "severity"):
        details |= {
            "severity": change.severity,
            "component": finding.component if finding else None,
            "candidates": finding.candidates if finding else [],
        }
    if judgement:
        growth_db = finding.growth_db if finding else judgement.growth_db
        details |= _grounds(judgement) | {"growth_db": growth_db}
        # Several strokes make a finding, and the last one's words may not be true of it.
        if finding and details["evidence"] and judgement.verdict != finding.verdict:
            details["evidence"] = replace(details["evidence"], summary=change.reason)
    return EventMessage(
        **heading(machine, change.axis, source, change.time),
        **details,
        kind=change.kind,
        id=event_id,
        seq=change.seq,
        before=change.before,
        after=change.after,
    )


def _grounds(judgement: Judgement) -> dict[str, Any]:
    return {
        "confidence": _rounded(judgement.confidence, 3),
        "probabilities": {
            word: round(p, 6) for word, p in judgement.probabilities.items() if p >= 0
        },
        "evidence": judgement.evidence,
        "location_mm": _rounded(judgement.location_mm, 1),
        "rpm": _rounded(judgement.rpm, 1),
    }


def _rounded(value: float | None, decimals: int) -> float | None:
    """JSON has no NaN or infinity."""
    return None if value is None or not math.isfinite(value) else round(float(value), decimals)
