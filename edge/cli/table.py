"""What `analyze` prints for people: a line a stroke as it is judged, then a summary."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TextIO

from drivers.block import Block
from edge.condition import words
from edge.condition.clocks import Calendar
from edge.config.settings import GateSettings
from edge.pipeline.axis import AxisPipeline
from edge.pipeline.gate.spans import long_enough, shortest_s
from edge.pipeline.results import Change, JudgedStroke, Result, SkippedMove
from edge.sentences import say
from edge.text import printable
from models import reasons
from models.diagnosis.judgement import Judgement
from models.stroke import PooledRapids

_ROW = "{:>6}  {:<13} {:>5} {:>7}  {:<10} {:>5}  {}"
_SKIPS = {
    "too_short": "too short",
    "too_fast": "too fast to be true",
    "unsteady": "not at a steady speed",
    "not_enabled": "with the enable signal off",
    "no_position": "with the position lost",
    "half_heard": "in a test cycle that was interrupted or lost in noise",
}


class StrokeTable:
    """Without `rows`, it only speaks up about the sensor, or when nothing could be judged."""

    def __init__(self, out: TextIO, gate: GateSettings, rows: bool) -> None:
        self._out, self._gate, self._rows = out, gate, rows
        # Recordings at a stated speed that are too short to give a stroke.
        self._too_short: list[str] = []
        self._file: str | None = None
        self._verdicts: Counter[str] = Counter()
        self._skips: Counter[str] = Counter()
        self._nothing_found = 0

    def measuring(self, blocks: Iterable[Block]) -> Iterator[Block]:
        """Passes blocks on, and notes which recordings were too short."""
        for file, own in groupby(blocks, lambda block: block.file):
            seconds, longest_s, breaks, rpm = 0.0, 0.0, 0, None
            for block in own:
                breaks += bool(block.gap and len(block))
                seconds = (0 if block.gap else seconds) + len(block) / block.rate_hz
                longest_s, rpm = max(longest_s, seconds), block.rpm or rpm
                yield block
            if rpm and not long_enough(self._gate, longest_s, rpm):
                needed_s = max(shortest_s(self._gate), self._gate.min_revolutions * 60 / rpm)
                lasts = "has gaps, and its longest piece lasts" if breaks else "lasts"
                self._too_short.append(
                    f"{printable(file or '')} {lasts} {longest_s:.3g} s, which is too short. At "
                    f"{rpm:g} rpm, record at least {math.ceil(needed_s * 100) / 100:g} s unbroken."
                )

    def add(self, result: Result) -> None:
        match result:
            case SkippedMove(pooled=None):
                self._skips[result.reason] += 1
            case JudgedStroke():
                self._verdicts[result.judgement.verdict] += 1
                self._nothing_found += result.judgement.reason == reasons.NOTHING_FOUND
                if self._rows:
                    self._stroke(result)
            case Change(kind="status"):
                if result.reason or result.before != "starting":
                    self._print(f"Status {result.after}" + _because(result.reason))
            case Change(kind="shock"):
                self._print(f"Shock: {result.reason}")
            case Change(kind="finding") if self._rows:
                self._print(f"{'':8}-> finding: {result.reason}")
            case Change() if self._rows:
                self._print(f"{'':8}-> {result.kind} {result.before} becomes {result.after}")

    def close(self, axis: AxisPipeline) -> None:
        alarm = axis.alarm
        state, severity = alarm.state, alarm.severity
        skips = ", ".join(f"{n} {_SKIPS.get(why, why)}" for why, n in self._skips.most_common())
        for line in self._too_short:
            self._print(line)
        if not self._verdicts and self._too_short:
            self._print("No stroke could be judged.")
        elif not self._verdicts and axis.alarm.listening:
            self._print(f"No stroke could be judged: {alarm.reason}.")
        elif not self._verdicts:
            found = f"Moves skipped: {skips}" if skips else "No move was found"
            self._print(
                f"No stroke could be judged. {found}.\n"
                "A stroke needs 0.62 s and 5 turns at steady speed, 25 mm clear of a move's ends "
                "(the defaults)."
            )
        elif self._rows:
            counts = ", ".join(f"{n} {verdict}" for verdict, n in self._verdicts.most_common())
            self._print("")
            self._print(f"Strokes: {counts}." + (f" Skipped: {skips}." if skips else ""))
            unsure = state == "unknown" and self._verdicts.keys() != {"unknown"}
            hint = " (it takes several strokes that agree)" if unsure else ""
            self._print(f"State: {state}" + (f", {severity}" if severity else "") + f"{hint}.")
            for finding in alarm.findings:
                self._print(f"{words.headline(finding)}. {words.advice(finding)}")
                facts = (
                    words.growth(finding),
                    words.outlook(finding, Calendar(alarm.time.timestamp())),
                )
                for fact in filter(None, facts):
                    self._print(f"  {fact.label}: {fact.value} ({fact.detail}).")
            for notice in alarm.notices:
                self._print(f"Notice: {notice.text}.")
            if not axis.judge.commissioned:
                self._print(self._without_baseline())

    def _without_baseline(self) -> str:
        nothing = self._nothing_found == self._verdicts.total()
        return (
            "No bearing fault was found. "
            * nothing
            + "With no baseline, weak faults and other damage are missed, so nothing is healthy.\n"
            "For the full answer add --baseline FILE, a recording of the axis while healthy."
        )

    def _stroke(self, judged: JudgedStroke) -> None:
        number, judgement, position = (
            self._verdicts.total(),
            judged.judgement,
            judged.stroke.position_mm if judged.stroke.placed else None,
        )
        pooled = (
            f"{len(judged.stroke.moves)} rapids" if isinstance(judged.stroke, PooledRapids) else "-"
        )
        if number == 1:
            self._print(
                _ROW.format("stroke", "travel, mm", "rpm", "windows", "verdict", "conf.", "why")
            )
        if judged.file != self._file:
            self._file = judged.file
            self._print(f"{judged.file}")
        self._print(
            _ROW.format(
                number,
                pooled if position is None else f"{position[0]:z.0f} to {position[-1]:z.0f}",
                f"{judgement.rpm:.0f}",
                judged.stroke.windows,
                judgement.verdict,
                "-" if judgement.verdict == "unknown" else f"{judgement.confidence:.0%}",
                _why(judgement),
            )
        )

    def _print(self, text: str) -> None:
        for line in text.split("\n"):
            print(printable(line).rstrip(), file=self._out, flush=True)


def _why(judgement: Judgement) -> str:
    if judgement.reason == reasons.NOTHING_FOUND:
        # The closing lines say the rest once.
        return "no bearing fault found; no baseline"
    return say(judgement.reason) or (judgement.evidence.summary if judgement.evidence else "")


def _because(reason: str | None) -> str:
    return f": {reason}" if reason else ""
