"""An axis as a row of the console, with the lines under it."""

from collections.abc import Iterator
from dataclasses import dataclass

from edge.condition import words
from edge.condition.clocks import DAY_S, Calendar
from edge.condition.summary import Concern
from edge.console.log import joined
from edge.subscriber.heard import excerpt
from edge.subscriber.plant import Now, Plant, ShownAxis


@dataclass(frozen=True)
class Row:
    name: str
    shown: ShownAxis
    now: Now

    @property
    def concern(self) -> Concern:
        return self.shown.condition.concern

    @property
    def state(self) -> str:
        return self.shown.unheard or (self.shown.summary.state if self.shown.summary else "unknown")

    @property
    def status(self) -> str:
        return "-" if self.shown.unheard or not self.shown.summary else self.shown.summary.status

    @property
    def figures(self) -> tuple[str, str, str]:
        """The time since it was last judged, its level, and its worst finding's growth."""
        summary, findings = self.shown.summary, self.shown.condition.findings
        judged, level_g = (summary.last_judged, summary.level_g) if summary else (None, None)
        growth_db = findings[0].growth_db if findings else None
        return (
            _age(self.now.wall_s - judged.timestamp()) if judged else "-",
            "-" if level_g is None else words.in_g(level_g),
            "-" if growth_db is None else f"{growth_db:+z.0f} dB",
        )

    @property
    def details(self) -> list[str]:
        return [excerpt(each) for each in _details(self.shown, self.now)]


def rows_of(plant: Plant, now: Now) -> list[Row]:
    """Worst first."""
    rows = (Row("/".join(filter(None, key)), shown, now) for key, shown in plant.axes(now).items())
    return sorted(rows, key=lambda row: (row.shown.condition.rank, row.name))


def _details(shown: ShownAxis, now: Now) -> Iterator[str]:
    condition, clock = shown.condition, Calendar(now.wall_s)
    for finding in condition.findings:
        growth, outlook = words.growth(finding), words.outlook(finding, clock)
        yield words.headline(finding)
        yield "  " + joined(
            f"{finding.severity}: {words.HOW_SOON[finding.severity]}",
            words.lowered(growth.value) if finding.growth_db is not None else growth.detail,
            outlook and f"{words.lowered(outlook.value)} at this rate",
        )
        if ack := finding.ack:
            yield "  " + words.ack_words(ack) + f": {ack.note}" * bool(ack.note)
    if absence := condition.absence:
        heard = absence.last_heard and f"last heard {_age(now.wall_s - absence.last_heard)} ago"
        yield joined(f"Not watched: {absence.cause}", heard or None)
        if not shown.unheard:
            yield absence.remedy
    elif not condition.findings and condition.concern != "healthy":
        yield condition.headline
        if condition.advice:
            yield condition.advice
    yield from condition.notices


def _age(seconds: float) -> str:
    for unit, size in (("d", DAY_S), ("h", 3_600), ("m", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f}{unit}"
    return f"{max(0, seconds):.0f}s"
