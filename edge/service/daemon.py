"""Puts the daemon together, runs it, and takes it apart in the reverse order."""

import logging
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from drivers.block import Source, SourceKind
from drivers.settings import is_live
from edge import __version__
from edge.config import Config
from edge.errors import UsageError
from edge.history.captures import last_reference
from edge.history.database import history_folder
from edge.history.records import TRIAL_SUFFIX, AxisRecord
from edge.mqtt.retained import leftover_topics
from edge.pipeline.pipeline import Pipeline
from edge.service import state_dir, systemd
from edge.service.acquisition import Acquisition
from edge.service.history_writer import Work
from edge.service.loop import PipelineLoop
from edge.service.metrics import serve_metrics
from edge.service.outputs import Outputs
from edge.service.poller import StateDirPoller
from edge.service.publisher import AxisPublisher
from edge.service.tap.server import TapServer

log = logging.getLogger("feedmon")


def run_daemon(
    config: Config,
    stop: threading.Event,
    sources: Sequence[Source] | None = None,
    *,
    replay: bool = False,
    notify_trials: bool = False,
) -> None:
    """Until `stop` is set, or the sources have ended and all is delivered. Runs on any thread.

    With `replay`, it publishes under another name and keeps another history than the machine's.
    """
    machine = config.machine.name + "-replay" * replay
    folder = history_folder(config.machine.state_dir, replay=replay)
    sources = config.sources() if sources is None else sources
    kinds = {axis: source.kind for source in sources for axis in source.axes}
    with ExitStack() as parts:
        parts.enter_context(state_dir.hold(_made(folder)))
        outputs = parts.enter_context(closing(Outputs(config, machine, folder)))
        outputs.notify_people(live=any(map(is_live, kinds.values())), trials=notify_trials)
        tap = parts.enter_context(closing(TapServer(config, folder, sources)))
        tap.start()
        acquisition = parts.enter_context(closing(Acquisition(tap.sources, outputs.problem_log)))
        acquisition.open()
        poller = StateDirPoller(
            config, list(kinds), folder, outputs.history_writer, outputs.problem_log
        )
        parts.callback(poller.close)
        pipeline = Pipeline.from_config(config, poller.judges, outputs.clock.now)
        saved, clock = outputs.history_writer.saved, outputs.clock
        publishers = {
            axis: AxisPublisher(
                pipeline[axis],
                _name(axis, kind, saved),
                kind,
                config,
                outputs.sender,
                clock,
                outputs.sisters_g,
            )
            for axis, kind in kinds.items()
        }
        names = [publisher.name for publisher in publishers.values()]
        current = {axis: record.updated(None, poller.acks) for axis, record in saved.items()}
        leftovers = leftover_topics(current, names, config.mqtt.prefix, outputs.outbox.root)
        # The machine's own daemon may be running, and has the port.
        if config.metrics.port and not replay:
            parts.enter_context(serve_metrics(config.metrics, outputs, acquisition, publishers))
        log.info("feedmon %s monitors %s: %s", __version__, machine, _describe(kinds, poller))
        work = Work()
        for name, publisher in zip(names, publishers.values(), strict=True):
            undelivered = outputs.history_writer.undelivered
            publisher.restore(saved.get(name), undelivered, last_reference(folder, name), work)
            publisher.conclude(work)
        outputs.history_writer.submit(work)
        loop = PipelineLoop(acquisition, pipeline, publishers, poller, outputs, replay)
        outputs.start(names, leftovers)
        poller.start()
        acquisition.start()
        systemd.notify("READY=1", timeout_s=5)
        loop.run(stop)
        loop.tick(last=True)
        if stop.is_set():
            systemd.notify("STOPPING=1")
        elif acquisition.failure:
            raise acquisition.failure
        else:
            outputs.deliver(stop, loop.recover)
    log.info("stopped after %d strokes", outputs.problem_log.counters["strokes"])


def _name(axis: str, kind: SourceKind, saved: Mapping[str, AxisRecord]) -> str:
    """A trial on an axis that has been live runs beside it, and leaves its state alone."""
    if is_live(kind) or not (axis in saved and saved[axis].live):
        return axis
    log.warning("axis %s has been live, so this trial runs as %r", axis, axis + TRIAL_SUFFIX)
    return axis + TRIAL_SUFFIX


def _made(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(
            f"cannot create {folder} ({error.strerror}): "
            "set machine.state_dir to a folder that this user can write"
        ) from None
    return folder


def _describe(kinds: dict[str, SourceKind], poller: StateDirPoller) -> str:
    return ", ".join(
        f"{axis} ({kind}{'' if poller.judges[axis].commissioned else ', not commissioned'})"
        for axis, kind in kinds.items()
    )
