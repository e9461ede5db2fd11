"""What `healthy` rests on: recent healthy test strokes, in every direction."""

from collections.abc import Collection
from datetime import datetime

from pydantic import BaseModel, Field

from edge.condition.setup import Way
from edge.messages import Time


class HealthyRun(BaseModel):
    """Of one direction's test strokes."""

    strokes: int = 0
    # Of the last healthy one or, with none, of the first that was not.
    time: Time
    # The same by the sample clock, which does not span a restart.
    clock_s: float | None = Field(default=None, exclude=True)

    def age_s(self, clock_s: float, time: datetime) -> float:
        if self.clock_s is not None:
            return clock_s - self.clock_s
        # The wall clock may be set right only some time after a restart.
        return max(clock_s, (time - self.time).total_seconds())


class Coverage(BaseModel):
    # One odd stroke does not take it away. Age does, and whatever stops the judging.
    earned: bool = False
    runs: dict[Way, HealthyRun] = {}

    def passed(
        self, way: Way, ways: Collection[Way], needed: int, clock_s: float, time: datetime
    ) -> None:
        """A test stroke was healthy. `ways` are those that the baseline knows."""
        strokes = self._run(way, clock_s, time).strokes + 1
        self.runs[way] = HealthyRun(strokes=strokes, time=time, clock_s=clock_s)
        each = [run.strokes for run in self.runs.values()]
        every_way = all(each) and (way == "steady" or self.runs.keys() >= set(ways))
        self.earned |= every_way and max(each) >= needed

    def failed(self, way: Way, clock_s: float, time: datetime) -> None:
        """A stroke showed a fault."""
        self._run(way, clock_s, time).strokes = 0

    def unjudged(self, way: Way, clock_s: float, time: datetime) -> None:
        """A test stroke got no verdict, so its direction has yet to give one."""
        self._run(way, clock_s, time)

    def is_stale(self, lapse_s: float, clock_s: float, time: datetime) -> bool:
        return any(run.age_s(clock_s, time) >= lapse_s for run in self.runs.values())

    def _run(self, way: Way, clock_s: float, time: datetime) -> HealthyRun:
        # A recording with no direction stands for both, and strokes with one replace it.
        self.runs = {w: run for w, run in self.runs.items() if (w == "steady") == (way == "steady")}
        return self.runs.setdefault(way, HealthyRun(time=time, clock_s=clock_s))
