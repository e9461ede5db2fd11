"""The table of the fleet, for planning rebuilds: a row for each axis, on the page or as CSV."""

import io
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from edge.condition import words
from edge.condition.summary import Condition
from edge.messages import Finding, Sisters
from edge.report.sheet import Row, row_writer, utc
from edge.subscriber.plant import AxisKey, ShownAxis
from edge.summary import Repair, SummaryMessage

CSV_COLUMNS = (
    *("machine", "axis", "type", "live", "condition", "watched", "headline", "findings"),
    *("level_g", "sisters", "sisters_median_g", "above_sisters_db", "stands_out"),
    *("growth_db", "trend", "doubling_days", "next_severity", "earliest_utc", "latest_utc"),
    *("last_judged_utc", "last_repair_utc", "repaired", "repaired_by", "repair_note"),
    *("before_repair_g", "after_repair_g"),
)


@dataclass(frozen=True)
class FleetRow:
    machine: str
    axis: str
    summary: SummaryMessage | None
    condition: Condition

    @property
    def worst(self) -> Finding | None:
        return next(iter(self.condition.findings), None)

    @property
    def sisters(self) -> Sisters | None:
        return self.summary.sisters if self.summary else None

    @property
    def repair(self) -> Repair | None:
        return self.summary.repairs[-1] if self.summary and self.summary.repairs else None

    @property
    def repaired(self) -> str:
        return "; ".join(map(words.name_of, self.repair.findings)) if self.repair else ""


def _falling(value: float | None) -> float | None:
    return None if value is None else -value


def _by_name(row: FleetRow) -> list[str]:
    """vmc-9 before vmc-10."""
    return [
        re.sub(r"\d+", lambda n: n[0].zfill(20), each.lower()) for each in (row.machine, row.axis)
    ]


# By name: its heading, and the key that puts the worst first. None goes last either way.
ORDERS: dict[str, tuple[str, Callable[[FleetRow], Any]]] = {
    "axis": ("Axis", _by_name),
    "type": ("Type", lambda row: row.summary and row.summary.type),
    "condition": ("Condition", lambda row: row.condition.rank),
    "level": ("Level", lambda row: row.summary and _falling(row.summary.level_g)),
    "sisters": ("Over sisters", lambda row: row.sisters and _falling(row.sisters.above_db)),
    "growth": ("Growth", lambda row: row.worst and _falling(row.worst.growth_db)),
    "outlook": (
        "Outlook",
        lambda row: row.worst and row.worst.outlook and row.worst.outlook.earliest,
    ),
    "repair": ("Last repair", lambda row: row.repair and -row.repair.ack.time.timestamp()),
}


def fleet_rows(axes: Mapping[AxisKey, ShownAxis], order: str, reverse: bool) -> list[FleetRow]:
    rows = [FleetRow(*key, shown.summary, shown.condition) for key, shown in axes.items()]
    rows.sort(key=_by_name)
    # Among equals, the roughest of its type is the next to rebuild.
    rows.sort(key=lambda row: math.inf if (db := ORDERS["sisters"][1](row)) is None else db)
    key = ORDERS[order][1]
    known = sorted((row for row in rows if key(row) is not None), key=key, reverse=reverse)
    return known + [row for row in rows if key(row) is None]


def fleet_csv(rows: list[FleetRow]) -> bytes:
    add = row_writer(text := io.StringIO(), CSV_COLUMNS)
    for row in rows:
        add(_cells(row))
    # Excel needs the byte-order mark to read UTF-8.
    return text.getvalue().encode("utf-8-sig", "replace")


def _cells(row: FleetRow) -> Row:
    condition = row.condition
    cells: Row = {"machine": row.machine, "axis": row.axis, "condition": condition.concern}
    cells |= {"watched": not condition.absence, "headline": condition.headline}
    cells["findings"] = "; ".join(map(words.name_of, condition.findings))
    if summary := row.summary:
        cells |= {"type": summary.type, "live": summary.live, "level_g": summary.level_g}
        cells["last_judged_utc"] = _utc(summary.last_judged)
    if sisters := row.sisters:
        cells |= {"sisters": sisters.count, "sisters_median_g": sisters.median_g}
        cells |= {"above_sisters_db": sisters.above_db, "stands_out": sisters.stands_out}
    if worst := row.worst:
        cells |= worst.model_dump(include={"growth_db", "trend", "doubling_days"})
        if due := worst.outlook:
            cells |= {"earliest_utc": _utc(due.earliest), "latest_utc": _utc(due.latest)}
            cells["next_severity"] = due.severity
    if repair := row.repair:
        cells |= {"last_repair_utc": _utc(repair.ack.time), "repaired": row.repaired}
        cells |= {"repaired_by": repair.ack.by, "repair_note": repair.ack.note}
        cells |= {"before_repair_g": repair.before_g, "after_repair_g": repair.after_g}
    return cells


def _utc(time: datetime | None) -> str | None:
    return utc(time.timestamp()) if time else None
