"""The pipeline's loop: blocks in, messages and records out. It never waits for disk or network."""

import logging
import threading
import time
from collections.abc import Sequence

from drivers.block import Block
from edge.errors import ServiceError
from edge.pipeline.pipeline import Pipeline
from edge.pipeline.results import JudgedStroke, Result, SkippedMove
from edge.service import systemd
from edge.service.acquisition import Acquisition
from edge.service.history_writer import Work
from edge.service.outputs import Outputs
from edge.service.poller import StateDirPoller
from edge.service.publisher import AxisPublisher

log = logging.getLogger("feedmon")

TICK_S = 0.5
# A live source that is silent for longer has missed several blocks.
_SILENT_S = 1.0


class PipelineLoop:
    def __init__(
        self,
        acquisition: Acquisition,
        pipeline: Pipeline,
        publishers: dict[str, AxisPublisher],
        poller: StateDirPoller,
        outputs: Outputs,
        replay: bool,
    ) -> None:
        self._replay = replay
        self._acquisition = acquisition
        self._pipeline = pipeline
        self._publishers = publishers
        self._poller = poller
        self._outputs = outputs
        self._problem_log = outputs.problem_log
        self._in_gap: set[str] = set()
        self._recovered = False
        self._tick_s = min(TICK_S, outputs.sender.heartbeat_s / 2, systemd.watchdog_s() / 4)

    def run(self, stop: threading.Event) -> None:
        """Until `stop` is set or every source has ended."""
        tick_due = 0.0
        while not (stop.is_set() or self._acquisition.ended):
            if time.monotonic() >= tick_due:
                self.tick()
                tick_due = time.monotonic() + self._tick_s
            hold = self._outputs.crowded
            wait_s = 0.01 if hold else tick_due - time.monotonic()
            self._step(wait_s, hold)
        if not stop.is_set():
            self._publish(self._pipeline.finish(), time.monotonic())

    def _step(self, wait_s: float, hold: bool) -> None:
        """The way of the data."""
        # Source -> ring: each source's thread has put its blocks there.
        arrivals = self._acquisition.take(wait_s, hold_unpaced=hold)
        if not arrivals:
            return
        blocks = [arrival.block for arrival in arrivals]
        self._count_gaps(blocks)
        # Frames -> sensor checks -> gate -> 10 kHz: the steady part of each move is a stroke.
        found = self._pipeline.extract(blocks)
        # Windows -> MSFN, for all axes in one batch.
        self._pipeline.infer(found)
        # Features and the network's output -> rule -> verdict -> alarm.
        results = self._pipeline.judge(found)
        # History -> MQTT and metrics. An event is on disk before it is published.
        self._publish(results, min(arrival.at for arrival in arrivals))

    def tick(self, *, last: bool = False) -> None:
        """Runs on this thread, so the watchdog and the heartbeats stop when the pipeline does."""
        if not last and not (self._outputs.alive and self._poller.is_alive()):
            raise ServiceError("a part of the daemon has failed, as logged above; start it again")
        systemd.notify("WATCHDOG=1")
        self.recover()
        if not self._acquisition.ended:
            for axis, silent_s in self._acquisition.silences():
                if silent_s > _SILENT_S:
                    self._publish(self._pipeline.starve(axis, silent_s), time.monotonic())
        work = Work()
        for axis, publisher in self._publishers.items():
            if (judge := self._poller.judges[axis]) is not publisher.judge:
                publisher.judge_with(judge, work)
                log.info("axis %s: took up the commissioning of %s", axis, judge.commissioned_at)
            if failure := self._pipeline[axis].failure:
                problem = f"axis {axis}: {self._pipeline[axis].alarm.reason}"
                self._problem_log.report(f"pipeline {axis}", problem, failure)
            publisher.acknowledge(self._poller.acks, work)
            publisher.conclude(work, last=last)
        self._outputs.history_writer.submit(work)
        self._outputs.publish_status(self._device())

    def recover(self) -> None:
        """Once the broker has answered: take up what it has and the disk lacks."""
        connection = self._outputs.connection
        if not connection.asked or (self._recovered and not connection.copies):
            return
        taken = [connection.copies.popleft() for _ in range(len(connection.copies))]
        # Deleting its folder is how a replay starts afresh.
        copies = {} if self._replay else {copy.axis: copy for copy in taken}
        self._recovered, work = True, Work(recovered=not self._recovered)
        for publisher in self._publishers.values():
            publisher.recover(copies.get(publisher.name), work)
            publisher.acknowledge(self._poller.acks, work)
            publisher.conclude(work)
        self._outputs.history_writer.submit(work)

    def _count_gaps(self, blocks: Sequence[Block]) -> None:
        """A device that is away sends many empty blocks, which are all one gap."""
        for block in blocks:
            axes = ", ".join(block.tracks)
            if block.gap and block.gap.lost and axes not in self._in_gap:
                self._in_gap.add(axes)
                self._problem_log.count("gaps")
                log.warning("axis %s: samples lost: %s", axes, block.gap.reason)
            if len(block):
                self._in_gap.discard(axes)

    def _device(self) -> str:
        networks = [publisher.judge.network for publisher in self._publishers.values()]
        if reason := next(filter(None, (network.fallback_reason for network in networks)), None):
            problem = f"inference: moved from the GPU to the CPU ({reason}); check nvidia-smi"
            self._problem_log.report("device", problem)
        else:
            self._problem_log.resolve("device", "inference: on the GPU again")
        return "cpu" if any(network.device == "cpu" for network in networks) else "cuda"

    def _publish(self, results: Sequence[Result], arrived: float) -> None:
        if not results:
            return
        work = Work()
        for result in results:
            publisher = self._publishers[result.axis]
            if isinstance(result, JudgedStroke):
                self._outputs.outbox.add_stroke(publisher.stroke(result, work), arrived)
                self._problem_log.count("strokes")
            elif isinstance(result, SkippedMove):
                publisher.skip(result.reason)
                self._problem_log.count("skipped")
            else:
                publisher.change(result, work)
        for axis in {result.axis for result in results}:
            self._publishers[axis].conclude(work)
        self._outputs.history_writer.submit(work)
