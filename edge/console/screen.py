"""The board drawn to fit a terminal. Colour only repeats what marks and words already say."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from edge.condition.summary import CONCERNS, Concern
from edge.console.log import Entry, Log
from edge.console.rows import Row, rows_of
from edge.subscriber.plant import SPARK_POINTS, Now, Plant

# The sparkline's scale is fixed, so that a healthy axis's noise never looks like a trend.
TREND_TOP_DB = 32.0
_LOOKS: dict[Concern, tuple[str, str]] = {
    "severe": ("!!!", "bold red"),
    "moderate": ("!!", "red"),
    "slight": ("!", "bold yellow"),
    "unwatched": ("??", "bold magenta"),
    "notice": ("*", "cyan"),
    "unknown": ("", ""),
    "healthy": ("", "green"),
}
# A row's width without its name and trend, and the least that the trend gets.
_FIXED_WIDTH, _LEAST_TREND = 52, 12
_LEAST_LOG_LINES = 5


@dataclass
class Screen:
    title: str
    # Shown until the first message comes.
    waiting: str
    unicode: bool = True
    # Of the row at the top.
    offset: int = 0
    rows_shown: int = 0

    def draw(self, plant: Plant, log: Log, now: Now, width: int, height: int) -> Text:
        rows = rows_of(plant, now)
        self.offset = max(0, min(self.offset, len(rows) - 1))
        longest = max((cell_len(row.name) for row in rows), default=0)
        name_width = max(6, min(longest, width - _FIXED_WIDTH - _LEAST_TREND, 40))
        room = height - 4 - min(_LEAST_LOG_LINES, height // 4)
        table = self._table(rows, name_width, width, room) or [Text(f"   {self.waiting}")]
        entries = log.latest(max(0, height - 4 - len(table)))
        log_width = min(name_width, max((cell_len(entry.name) for entry in entries), default=0))
        heads = ("AXIS", "STATE", "STATUS", "AGE", "LEVEL", "GROWTH", "TREND")
        lines = [
            self._banner(self.title, time.strftime("%H:%M:%S", time.localtime(now.wall_s)), width),
            Text(self._cells("", *heads, name_width=name_width), "bold"),
            *table,
            Text(("─" if self.unicode else "-") * width, "dim"),
            *(self._entry(entry, log_width) for entry in entries),
        ]
        lines += [Text()] * (height - 1 - len(lines))
        keys = "q quits"
        if self.rows_shown < len(rows):
            arrows = "↑↓" if self.unicode else "arrows"
            keys = f"{self.offset + 1}-{self.offset + self.rows_shown} {arrows}  {keys}"
        lines.append(self._banner(_summary(plant, rows), keys, width))
        for line in lines:
            line.truncate(width, overflow="ellipsis" if self.unicode else "crop")
        return Text("\n", no_wrap=True, end="").join(lines[:height])

    def _table(self, rows: Sequence[Row], name_width: int, width: int, room: int) -> list[Text]:
        trend_width = max(1, min(SPARK_POINTS, width - _FIXED_WIDTH - name_width))
        roomy = 3 * len(rows) <= room
        lines: list[Text] = []
        self.rows_shown = 0
        for row in rows[self.offset :]:
            details = row.details if roomy or row.concern != "unknown" else []
            if lines and len(lines) + 1 + len(details) > room:
                break
            mark, style = _LOOKS[row.concern]
            cells = self._cells(
                mark,
                row.name,
                row.state,
                row.status,
                *row.figures,
                self._sparkline(row.shown.spark_db[-trend_width:]),
                name_width=name_width,
            )
            lines.append(Text(cells, style))
            lines += (Text(f"      {each}") for each in details[: max(0, room - len(lines))])
            self.rows_shown += 1
        return lines

    def _cells(self, mark: str, name: str, *cells: str, name_width: int) -> str:
        state, status, age, level, growth, trend = cells
        return (
            f"{mark:3} {self._fit(name, name_width)}  {set_cell_size(state, 10)} "
            f"{set_cell_size(status, 12)}{age:>4.4} {level:>8.8} {growth:>6.6}  {trend}"
        )

    def _fit(self, name: str, width: int) -> str:
        """A long name loses its middle, since machines' numbers and axes come last."""
        if cell_len(name) > width:
            kept = (width - 1) // 3
            name = name[:kept] + ("…" if self.unicode else "~") + name[kept + 1 - width :]
        return set_cell_size(name, width)

    def _sparkline(self, levels_db: Sequence[float | None]) -> str:
        bars = "▁▂▃▄▅▆▇█" if self.unicode else "_.:-=+*#"
        return "".join(
            " " if db is None else bars[max(0, min(7, int(8 * db / TREND_TOP_DB)))]
            for db in levels_db
        )

    def _entry(self, entry: Entry, name_width: int) -> Text:
        clock = time.strftime("%H:%M:%S", time.localtime(entry.time_s))
        style = f"{'' if entry.is_stroke else 'bold'} {'red' if entry.alarming else ''}"
        line = f"{self._fit(entry.name, name_width)} {entry.text}"
        return Text.assemble((f"{clock} ", "dim"), (line, style.strip()))

    def _banner(self, left: str, right: str, width: int) -> Text:
        return Text(f" {set_cell_size(left, max(0, width - len(right) - 3))} {right} ", "reverse")


def _summary(plant: Plant, rows: Sequence[Row]) -> str:
    if not plant.linked:
        return "NO LINK to the broker; trying again"
    counts = Counter(row.concern for row in rows)
    # Those with an alarm too.
    counts["unwatched"] = sum(row.shown.condition.absence is not None for row in rows)
    parts = [f"{counts[concern]} {concern}" for concern in CONCERNS if counts[concern]]
    return ", ".join(parts + [f"{plant.ignored} ignored"] * bool(plant.ignored))
