"""Long histories made quickly: simulated strokes, judged for real and stored at chosen times."""

import functools
import uuid
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from drivers.sim.axis import DEFAULT_ORDERS
from drivers.sim.source import simulate
from edge.condition.findings import subject
from edge.condition.setup import TestSetup
from edge.config.settings import DebounceSettings
from edge.history.captures import CaptureStore
from edge.history.database import open_to_write
from edge.history.earlier import keep_stroke
from edge.history.latest import Latest
from edge.history.records import AxisRecord
from edge.history.transaction import Commissioned, StrokeEntry, Transaction, thin, write
from edge.history.trend import stroke_point
from edge.messages import Acknowledgement, StateMessage
from edge.pipeline.alarm import AxisAlarm
from edge.pipeline.axis import AxisSetup
from edge.pipeline.buffer import ExtractedStroke
from edge.pipeline.extractor import extract_strokes
from edge.pipeline.outgoing import event_message, heading, stroke_message
from edge.pipeline.pipeline import Pipeline
from edge.pipeline.results import Change, JudgedStroke
from edge.text import moment
from models.diagnosis.commissioning import Commissioning
from models.diagnosis.impact_meter import ImpactMeter
from models.diagnosis.judge import Judge
from models.diagnosis.learning import commission
from models.impact_size import SizeOf
from models.inference.load import load_network
from models.physics.components import Mechanics

HOUR_S, DAY_S = 3600, 86_400
MECHANICS = Mechanics(DEFAULT_ORDERS)


@functools.cache
def _commissioning() -> Commissioning:
    cuts = extract_strokes(simulate(moves=6, seed=99), "x", 10)
    return commission([cut.stroke for cut in cuts if isinstance(cut, ExtractedStroke)], MECHANICS)


def commissioned_cell() -> Pipeline:
    learnt = _commissioning()
    judge = Judge(learnt.model, load_network(learnt.model, "cpu"), MECHANICS, learnt.baseline)
    return Pipeline({"x": AxisSetup(judge, 10)})


def judged_strokes(**settings: Any) -> list[JudgedStroke]:
    results = commissioned_cell().play(simulate(**settings))
    return [result for result in results if isinstance(result, JudgedStroke)]


def write_config(folder: Path, machine: str, axes: Iterable[str]) -> Path:
    tables = [f'[machine]\nname = "{machine}"\nstate_dir = "."\n']
    for axis in axes:
        tables.append(f'[axes.{axis}]\nbearing = "6205"\nlead_mm = 10\nsource.driver = "sim"\n')
    (folder / "feedmon.toml").write_text("\n".join(tables))
    return folder / "feedmon.toml"


class AxisHistory:
    """Stores what the daemon would have. Call it in time order, then `save`."""

    def __init__(self, axis: str, start: float) -> None:
        self._axis, self._time = axis, start
        setup = TestSetup(baseline="simulated")
        self._alarm = AxisAlarm(axis, DebounceSettings(lapse_hours=1e6), moment(start), setup)
        self._batch = Transaction()
        self._latest: dict[str | None, Latest] = {}
        self._earlier: list[Latest] = []
        # By the id of a stroke, which may be stored thousands of times.
        self._meters: dict[int, tuple[JudgedStroke, SizeOf]] = {}
        self.commission(start)

    def commission(self, time: float) -> None:
        self._batch.commissionings.append(Commissioned(self._axis, time, f"at {time}", "shipped"))

    def run(
        self, start: float, seconds: float, strokes: Sequence[JudgedStroke], kept: int = 20
    ) -> None:
        """A monitored stretch, with the strokes spread evenly over it."""
        self._batch.monitored[self._axis, start] = start + seconds
        for number, judged in enumerate(strokes):
            self._time = time = start + (number + 0.5) / len(strokes) * seconds
            self._alarm.advance(0, moment(time))
            changes, figures = self._alarm.vote(
                judged.stroke, judged.judgement, self._size_of(judged)
            )
            self._publish(changes)
            judged = replace(judged, axis=self._axis, time=moment(time), figures=figures)
            message = stroke_message("", "sim", judged)
            self._batch.strokes.append(StrokeEntry(self._axis, stroke_point(time, judged), message))
            if judged.judgement.verdict != "unknown":
                self._latest[judged.stroke.direction] = latest = Latest.of(time, judged, message)
                # Only a stretch's last few, or a year would take minutes to store.
                self._earlier += [latest] * (len(strokes) - number <= kept)

    def acknowledge(self, action: str, by: str, note: str) -> None:
        self._time += 1
        ack = Acknowledgement(action=action, by=by, note=note, time=moment(self._time))
        seen = {each.id: subject(each) for each in self._alarm.findings}
        self._publish(self._alarm.acknowledge(seen, ack))

    def save(self, folder: Path, thin_before: float = 0, now: float | None = None) -> None:
        state = StateMessage(
            **heading("", self._axis, "sim", moment(now or self._time)),
            **self._alarm.public() | {"status": "ok"},
            commissioned=True,
            commissioned_at=None,
            skipped={},
            heartbeat_s=30,
        )
        record = AxisRecord(condition=self._alarm.snapshot(), state=state, orders=DEFAULT_ORDERS)
        self._batch.records[self._axis] = record
        with closing(open_to_write(folder)) as db:
            write(db, self._batch)
            while thin(db, thin_before, self._time, float("inf")):
                pass
        self._batch, earlier, self._earlier = Transaction(), self._earlier, []
        for latest in earlier:
            keep_stroke(folder, latest, float("inf"))
        for latest in self._latest.values():
            CaptureStore(folder, float("inf")).add_latest(latest)

    def _size_of(self, judged: JudgedStroke) -> SizeOf:
        if id(judged) not in self._meters:
            meter = ImpactMeter(judged.stroke, _commissioning().baseline)
            self._meters[id(judged)] = judged, functools.cache(meter.size)
        return self._meters[id(judged)][1]

    def _publish(self, changes: Iterable[Change]) -> None:
        self._batch.events += (event_message("", "sim", each, uuid.uuid4()) for each in changes)
