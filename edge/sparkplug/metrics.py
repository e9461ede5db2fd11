"""feedmon's messages as Sparkplug metrics. Each axis is a folder of the node's."""

from datetime import datetime

from edge.config.settings import sparkplug_name
from edge.messages import EventMessage, Message, Shock, StateMessage, StatusMessage, StrokeMessage
from edge.sparkplug.payload import Datatype, Metric
from models.verdicts import COMPONENTS


def metrics_of(message: Message) -> list[Metric]:
    match message:
        case StatusMessage():
            return [
                Metric("Properties/Version", Datatype.STRING, message.version),
                Metric("Problems", Datatype.STRING, "\n".join(message.problems)),
                # A host that has restarted asks for a birth only once it gets some data.
                Metric("Heartbeat", Datatype.DATETIME, _milliseconds(message.time)),
            ]
        case StateMessage():
            return _in_folder(message.axis, _state(message) + _shock(message.shock))
        case StrokeMessage() if message.verdict != "unknown":
            return _in_folder(message.axis, _stroke(message))
        case EventMessage(after="repaired"):
            # The last stroke was of the old part.
            return blank_metrics(message.axis)
    return []


def blank_metrics(axis: str) -> list[Metric]:
    """A birth must name every metric, also those that have no value until a stroke."""
    return _in_folder(axis, _stroke(None))


def _state(state: StateMessage) -> list[Metric]:
    findings = "\n".join(finding.reason or finding.verdict for finding in state.findings)
    worst = next(iter(state.findings), None)
    return [
        Metric("State", Datatype.STRING, state.state),
        Metric("Code", Datatype.INT64, state.code),
        Metric("Since", Datatype.DATETIME, _milliseconds(state.since)),
        Metric("Severity", Datatype.STRING, state.severity),
        Metric("Component", Datatype.STRING, state.component),
        Metric("Candidates", Datatype.STRING, ",".join(state.candidates)),
        Metric("Findings", Datatype.STRING, findings),
        Metric("Growth dB", Datatype.DOUBLE, state.growth_db),
        Metric("Doubling Days", Datatype.DOUBLE, worst.doubling_days if worst else None),
        Metric("Level g", Datatype.DOUBLE, state.level_g),
        Metric("Status", Datatype.STRING, state.status),
        Metric("Reason", Datatype.STRING, state.reason),
        Metric("Notices", Datatype.STRING, "\n".join(notice.text for notice in state.notices)),
        Metric("Acknowledged", Datatype.BOOLEAN, state.acknowledged),
        Metric("Last Judged", Datatype.DATETIME, _milliseconds(state.last_judged)),
        Metric("Commissioned", Datatype.BOOLEAN, state.commissioned),
        Metric("Live", Datatype.BOOLEAN, state.live),
    ]


def _stroke(stroke: StrokeMessage | None) -> list[Metric]:
    evidence = stroke and stroke.evidence
    return [
        Metric("Stroke/Verdict", Datatype.STRING, stroke.verdict if stroke else None),
        Metric("Stroke/RPM", Datatype.DOUBLE, stroke.rpm if stroke else None),
        *(
            Metric(f"Stroke/{name} dB", Datatype.DOUBLE, getattr(evidence, f"{name}_db", None))
            for name in COMPONENTS
        ),
    ]


def _shock(shock: Shock | None) -> list[Metric]:
    return [
        Metric("Shock/Time", Datatype.DATETIME, _milliseconds(shock.time if shock else None)),
        Metric("Shock/Peak g", Datatype.DOUBLE, shock.peak_g if shock else None),
        Metric("Shock/Position mm", Datatype.DOUBLE, shock.position_mm if shock else None),
    ]


def _in_folder(axis: str, metrics: list[Metric]) -> list[Metric]:
    return [metric._replace(name=f"{sparkplug_name(axis)}/{metric.name}") for metric in metrics]


def _milliseconds(time: datetime | None) -> int | None:
    return round(time.timestamp() * 1000) if time else None
