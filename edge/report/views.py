"""An axis's evidence, ready for the templates. The report and the live page share it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from edge.condition import words
from edge.condition.clocks import Clock
from edge.history.latest import KeptStroke, Latest
from edge.messages import Damage, StrokeMessage
from edge.report.content import BEARING_PARTS, AxisReport
from edge.report.plots.chart import PART_NAMES, Chart, blamed_lines
from edge.report.plots.spectrum import spectrum_chart
from edge.report.plots.states import state_chart
from edge.report.plots.time_axis import TimeAxis
from edge.report.plots.travel import profile_chart, travel_map
from edge.report.plots.trends import Trends
from edge.report.plots.waveform import waveform_charts
from edge.report.story import TONES, learnt_words
from edge.summary import PastEvent, SummaryMessage
from models.verdicts import COMPONENTS, FAULTS

# The bars' scale is fixed, so that a healthy axis's noise looks as small as it is.
BAR_DB = 32.0


class Bar(NamedTuple):
    label: str
    level_db: float
    blamed: bool

    @property
    def percent(self) -> float:
        return round(100 * min(max(self.level_db, 0) / BAR_DB, 1), 1)


class Listed(NamedTuple):
    """Something that happened."""

    time: float
    what: str
    detail: str
    tone: str = ""


@dataclass(frozen=True)
class StrokeView:
    stroke: KeptStroke
    # Its place on the charts over time.
    x: float
    name: str
    label: str
    is_example: bool
    before_repair: bool
    grounds: str
    # By heading.
    bars: dict[str, list[Bar]]
    spectrum: Chart | None
    profile: Chart | None
    waveform: list[Chart]


@dataclass(frozen=True)
class AxisView:
    trends: list[Chart] = field(default_factory=list)
    travel: Chart | None = None
    strokes: list[StrokeView] = field(default_factory=list)
    # The newest first.
    events: list[Listed] = field(default_factory=list)


def view_of(axis: AxisReport, clock: Clock) -> AxisView:
    if not (summary := axis.summary):
        return AxisView()
    example = axis.example(kept := axis.strokes)
    kept = [each for each in kept if each.time >= axis.drawn_from or each is example]
    trends, travel = [], None
    if summary.curves.times:
        whole = TimeAxis.whole(summary, clock, axis.drawn_from)
        trends = [state_chart(summary, whole, [each.time for each in kept])]
        trends += Trends(summary, whole, axis.reference).charts()
        travel = travel_map(summary, axis.profiles, whole)
    strokes = [_stroke_view(axis, summary, each, clock, each is example) for each in kept]
    events = [*map(_listed, summary.events)]
    events += (
        Listed(e.time.timestamp(), "Commissioned", learnt_words(e)) for e in summary.baselines
    )
    return AxisView(trends, travel, strokes, sorted(events, key=lambda each: each.time)[::-1])


def _listed(event: PastEvent) -> Listed:
    tone = "info" if event.shock else ""
    if words.is_alarm(event) or event.kind == "severity":
        tone = TONES[event.severity or "slight"]
    detail = event.ack.note if event.ack else event.reason
    return Listed(event.time.timestamp(), words.event_words(event), detail or "", tone)


def _name_of(message: StrokeMessage) -> str:
    if message.verdict not in FAULTS:
        return "healthy" if message.verdict == "healthy" else "no verdict"
    named = {"component": message.component, "candidates": message.candidates}
    name = words.name_of(Damage.model_validate(named | {"part": message.verdict}))
    return f"{name}, several parts" if message.verdict == "compound" else name


def _stroke_view(
    axis: AxisReport, summary: SummaryMessage, stroke: KeptStroke, clock: Clock, opened: bool
) -> StrokeView:
    message, profile, orders = stroke.message, stroke.profile, summary.orders
    old = stroke.time <= axis.repaired_at
    way = {"+": "moving +", "-": "moving −", None: None}[message.direction]
    label = clock.when(stroke.time), _name_of(message), way, "before the repair" * old
    named, lines = (
        (message.component, *message.candidates),
        blamed_lines(message),
    )
    groups: dict[str, list[tuple[str, str, bool]]] = {
        "Components": [(name, words.component_name(name), name in named) for name in COMPONENTS],
        "Inside the fixed bearing": [(p, PART_NAMES[p], p in lines) for p in BEARING_PARTS],
    }
    bars = {
        heading: [
            Bar(text, level_db, blamed)
            for name, text, blamed in group
            if abs(level_db := _level_db(message, name)) < 1e3
        ]
        for heading, group in groups.items()
    }
    return StrokeView(
        stroke,
        clock.x(stroke.time),
        _name_of(message),
        " · ".join(filter(None, label)),
        opened,
        old,
        words.sentences(message.reason, message.evidence.summary if message.evidence else None),
        {heading: group for heading, group in bars.items() if group},
        spectrum_chart(message, stroke.spectrum, orders) if stroke.spectrum else None,
        profile_chart(summary, profile) if profile and len(profile.level_db) else None,
        waveform_charts(message, stroke.move, orders) if isinstance(stroke, Latest) else [],
    )


def _level_db(message: StrokeMessage, name: str) -> float:
    level_db = getattr(message.evidence, f"{name}_db", None)
    return float("nan") if level_db is None else float(level_db)
