"""An axis's evidence, ready for the templates. The report and the live page share it."""

from dataclasses import dataclass
from typing import NamedTuple

from edge.condition.clocks import Clock
from edge.report import words
from edge.report.content import BEARING_PARTS, AxisReport, Event, ShownStroke
from edge.report.plots.chart import PART_NAMES, Chart
from edge.report.plots.spectrum import blamed_parts, spectrum_chart
from edge.report.plots.states import state_chart
from edge.report.plots.time_axis import TimeAxis
from edge.report.plots.travel import profile_chart, travel_map
from edge.report.plots.trends import Trends
from edge.report.plots.waveform import waveform_charts
from models.verdicts import COMPONENTS

EVENTS_SHOWN = 20
_TROUBLES_SHOWN = 3
# The bars' scale is fixed, so that a healthy axis's noise looks as small as it is.
BAR_DB = 32.0


class Bar(NamedTuple):
    label: str
    level_db: float
    blamed: bool

    @property
    def percent(self) -> float:
        return round(100 * min(max(self.level_db, 0) / BAR_DB, 1), 1)


@dataclass(frozen=True)
class StrokeView:
    stroke: ShownStroke
    # Its place on the charts over time.
    x: float
    label: str
    is_example: bool
    of_old_part: bool
    grounds: str
    # By heading.
    bars: dict[str, list[Bar]]
    spectrum: Chart | None
    profile: Chart | None
    waveform: list[Chart]


@dataclass(frozen=True)
class AxisView:
    trends: list[Chart]
    travel: Chart | None
    strokes: list[StrokeView]
    # The newest first.
    events: list[Event]
    events_left_out: bool


def view_of(axis: AxisReport, clock: Clock) -> AxisView:
    trends, travel = [], None
    if any(point.time >= axis.drawn_from for point in axis.judged):
        whole = TimeAxis.whole(axis, clock)
        trends = [state_chart(axis, whole), *Trends(axis, whole).charts()]
        travel = travel_map(axis, whole)
    example = axis.example
    strokes = [
        _stroke_view(axis, stroke, clock, stroke is example)
        for stroke in axis.strokes
        if stroke.time >= axis.drawn_from or stroke is example
    ]
    # A controller that is off every night must not push the alarms off the list.
    main = [event for event in axis.events if event.kind != "status"]
    troubles = [event for event in axis.events if event.after in ("sensor_fault", "no_data")]
    shown = sorted(main[-EVENTS_SHOWN:] + troubles[-_TROUBLES_SHOWN:], key=lambda event: event.time)
    return AxisView(trends, travel, strokes, shown[::-1], len(shown) < len(main + troubles))


def _stroke_view(axis: AxisReport, stroke: ShownStroke, clock: Clock, opened: bool) -> StrokeView:
    message, evidence, finding = stroke.message, stroke.evidence, stroke.finding
    old = stroke.time <= axis.repaired_at
    way = {"+": "moving +", "-": "moving −"}.get(message.get("direction") or "")
    label = clock.when(stroke.time), words.name_of(finding), way, "old part" * old
    named = finding.component, *finding.candidates
    groups: dict[str, list[tuple[str, str, bool]]] = {
        "Components": [(name, words.COMPONENT_NAMES[name], name in named) for name in COMPONENTS],
        "Inside the near bearing": [
            (part, PART_NAMES[part], part in blamed_parts(stroke)) for part in BEARING_PARTS
        ],
    }
    bars = {
        heading: [
            Bar(text, level_db, blamed)
            for name, text, blamed in group
            if (level_db := evidence.get(f"{name}_db")) is not None
        ]
        for heading, group in groups.items()
    }
    grounds = dict.fromkeys(filter(None, (message.get("reason"), evidence.get("summary"))))
    profile = stroke.profile
    return StrokeView(
        stroke,
        clock.x(stroke.time),
        " · ".join(filter(None, label)),
        opened,
        old,
        " ".join(map(words.sentence, grounds)),
        {heading: group for heading, group in bars.items() if group},
        spectrum_chart(stroke, stroke.spectrum, axis.orders) if stroke.spectrum else None,
        profile_chart(axis, profile) if profile and len(profile.level_db) else None,
        waveform_charts(stroke, stroke.move, axis.orders) if stroke.move else [],
    )
