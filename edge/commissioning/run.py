"""`feedmon commission` from start to end: listen, learn, check, store, and say what was learnt."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from drivers.files.own_tdms import is_simulated, recorded_axes
from drivers.files.recording import Recording
from drivers.settings import is_live
from edge.commissioning.checks import CheckedCollector
from edge.commissioning.comparison import compared
from edge.commissioning.damage import loudest_rhythm, measured
from edge.commissioning.gathering import Gathering, choose_sources, gather
from edge.commissioning.new_sensor import OldSensor
from edge.commissioning.summary import summary
from edge.config import AxisConfig, Config
from edge.errors import UsageError
from edge.history.reader import read_history
from edge.judges import (
    UNTOLD,
    commissioning_path,
    from_sensor,
    mismatch,
    origin_of,
    stored_commissioning,
)
from edge.messages import Damage
from edge.setup.progress import progress
from models.diagnosis.baseline import Baseline
from models.diagnosis.commissioning import (
    Commissioning,
    Origin,
    save_commissioning,
)
from models.diagnosis.judge import Judge
from models.diagnosis.known_damage import KnownDamage
from models.diagnosis.learning import learn, weakest_fault_db
from models.errors import ModelError
from models.files import replace_file
from models.inference.load import load_network
from models.inference.network import Network
from models.physics.components import Mechanics
from models.verdicts import FAULTS, Accepted


class _Start(NamedTuple):
    axis: str
    origin: Origin
    accepted: tuple[Accepted, ...]
    # What is to be added to, and what is to be compared with.
    earlier: Commissioning | None
    last: Baseline | None
    old_sensor: OldSensor | None = None


def choose_axes(
    config: Config, axis: str | None, recordings: Sequence[Recording]
) -> dict[str, Sequence[Recording]]:
    """Each with its recordings. All of them, unless one is named or the files do not say whose."""
    held = {each.path: recorded_axes(each.path) for each in recordings}
    if axis or not all(config.axes.keys() & names for names in held.values()):
        return {config.pick_axis(axis): recordings}
    own = {name: [each for each in recordings if name in held[each.path]] for name in config.axes}
    return {name: files for name, files in own.items() if files or not recordings}


def commission_axes(
    config: Config,
    axes: Mapping[str, Sequence[Recording]],
    *,
    add: bool,
    accepted: tuple[Accepted, ...],
    seconds: float | None,
) -> tuple[list[str], list[ModelError]]:
    """The summary's lines, and why any axis was refused. Nothing is stored until the very end."""
    recordings = chain.from_iterable(axes.values())
    labelled = next((each for each in recordings if each.label in FAULTS), None)
    if labelled and "damage" not in accepted:
        raise UsageError(
            f"{labelled.path} is labelled {labelled.label}: commission on healthy recordings only"
        )
    starts = {axis: _prepare(config, axis, files, add, accepted) for axis, files in axes.items()}
    networks: dict[str, Network] = {}
    collectors = {
        axis: CheckedCollector(config, axis, start.last if add else None, accepted, networks)
        for axis, start in starts.items()
    }
    gatherings = [
        Gathering(config, axis, each, seconds, starts[axis].last if add else None)
        for axis, each in collectors.items()
    ]
    sources = choose_sources(config, axes)
    if any(is_live(source.kind) for source in sources):
        print(
            "Listening. Run the test cycle now, with the tool clear of the work.", file=sys.stderr
        )

    refusals: list[ModelError] = []

    @contextmanager
    def refusing(axis: str) -> Iterator[None]:
        try:
            yield
        except ModelError as error:
            named = len(axes) == 1 or f"axis {axis}" in str(error)
            refusals.append(error if named else ModelError(f"axis {axis}: {error}"))

    learnt = {}
    with progress() as show:
        gather(sources, gatherings, lambda: show([_heard(each) for each in gatherings]))
        for each in gatherings:
            show([f"Axis {each.axis}: learning"])
            mechanics, start = config.axes[each.axis].mechanics, starts[each.axis]
            with refusing(each.axis):
                if each.refusal:
                    raise each.refusal
                found, said = _learn(start, collectors[each.axis], mechanics)
                baseline = replace(
                    found.baseline, stroke_mm=each.cycle.stroke_mm if each.cycle else None
                )
                learnt[each.axis] = replace(found, baseline=baseline), [*said, *each.caution()]
    lines: list[str] = []
    for axis, (found, said) in learnt.items():
        with refusing(axis):
            collectors[axis].check_history()
            path = commissioning_path(config, axis)
            if path.exists():
                replace_file(path.parent / "previous" / path.name, path.read_bytes())
            save_commissioning(replace(found, origin=starts[axis].origin), path)
            lines += [*said, f"Stored in {path}."]
    return lines, refusals


def _prepare(
    config: Config,
    axis: str,
    recordings: Sequence[Recording],
    add: bool,
    accepted: tuple[Accepted, ...],
) -> _Start:
    """Before the run, so that nobody makes it in vain."""
    path = commissioning_path(config, axis)
    if add and not path.exists():
        raise UsageError(f"axis {axis} has no commissioning to add to: leave out --add")
    path.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(path.parent, os.W_OK):
        raise UsageError(f"cannot write to {path.parent}: run this as the service's user")
    earlier = stored_commissioning(config, axis) if add else None
    origin = origin_of(config.axes[axis], _source_of(config.axes[axis], recordings))
    _check_origin(config, axis, origin, earlier)
    last = None
    with suppress(ModelError):
        stored = stored_commissioning(config, axis) if path.exists() else None
        if stored and (not (found := mismatch(stored.origin, origin)) or found.sensor):
            last = stored.baseline
    if "sensor" not in accepted:
        return _Start(axis, origin, accepted, earlier, last)
    if not last:
        raise UsageError(f"axis {axis} has no trend to carry over: leave out --new-sensor")
    with read_history(config.machine.state_dir) as history:
        old_sensor = OldSensor.of(history, axis, last, "damage" in accepted)
    return _Start(axis, origin, accepted, earlier, last, old_sensor)


def _heard(axis: Gathering) -> str:
    waits = f"{axis.strokes} strokes heard" if axis.strokes else "waiting for its test cycle"
    return f"Axis {axis.axis}: {waits}"


def _learn(
    start: _Start, collector: CheckedCollector, mechanics: Mechanics
) -> tuple[Commissioning, list[str]]:
    """With its summary."""
    speeds, last, accepted = collector.finish(), start.last, start.accepted
    comparison = compared(start.axis, speeds, last, accepted, add=bool(start.earlier))
    learnt = learn(speeds, mechanics.orders, start.earlier)
    network = collector.networks.get(learnt.model.id) or load_network(learnt.model, "cpu")
    judge = Judge(learnt.model, network, mechanics, learnt.baseline)
    steady = [speed.strokes for speed in speeds if not speed.pooled]
    tried = [strokes[i % len(strokes)][0] for i in range(3) for strokes in steady]
    weakest_db = weakest_fault_db(judge, tried) if tried else None
    known = _known_damage(start, collector, judge)
    words: list[Accepted] = [*accepted, *(last.accepted if last and start.earlier else ())]
    words += ["damage"] if known else []
    baseline = replace(learnt.baseline, accepted=tuple(dict.fromkeys(words)), damage=known)
    lines = list(
        summary(start.axis, replace(learnt, baseline=baseline), collector.left_out, weakest_db)
    )
    if start.old_sensor:
        baseline, comparison = start.old_sensor.carried_over(baseline)
    elif last:
        baseline = replace(baseline, gain=last.gain)
    return replace(learnt, baseline=baseline), [*lines, *filter(None, [comparison])]


def _known_damage(
    start: _Start, collector: CheckedCollector, judge: Judge
) -> tuple[KnownDamage, ...]:
    if start.earlier and start.earlier.baseline.damage:
        return start.earlier.baseline.damage
    damage = collector.damage()
    if "damage" in start.accepted and not collector.strokes:
        raise ModelError("damage is followed in the test cycle, and this running has only rapids")
    if "damage" in start.accepted and not damage:
        damage = loudest_rhythm(judge, collector.strokes) or [Damage()]
    return tuple(measured(each, collector.strokes) for each in damage)


def _source_of(axis: AxisConfig, recordings: Sequence[Recording]) -> str | None:
    paths = [recording.path for recording in recordings]
    if not paths and axis.source.driver == "replay":
        paths = axis.source.files
    if not paths:
        return None
    return "sim" if any(map(is_simulated, paths)) else "files"


def _check_origin(config: Config, axis: str, origin: Origin, earlier: Commissioning | None) -> None:
    """The simulator never replaces, or mixes with, what was learnt from the machine."""
    # What the service would not use does not become usable by having files added to it.
    for now in (origin, origin_of(config.axes[axis])):
        if earlier and (found := mismatch(earlier.origin, now)) and not found.slight:
            raise UsageError(f"the commissioning of axis {axis} {found.words}: leave out --add")
    if earlier and earlier.origin and (earlier.origin.source == "sim") != (origin.source == "sim"):
        raise UsageError("--add would mix the simulator with real running: leave it out")
    if origin.source != "sim":
        return
    if from_sensor(origin_of(config.axes[axis])):
        raise UsageError("these are recordings of the simulator: give some of the machine itself")
    path = commissioning_path(config, axis)
    with read_history(config.machine.state_dir) as history:
        real = axis in (records := history.stored_records()) and records[axis].live
    with suppress(ModelError):
        stored = stored_commissioning(config, axis).origin
        real = stored.source != "sim" if stored and stored.source != UNTOLD else real
    if real and path.exists():
        raise UsageError(
            f"axis {axis} is commissioned on the real machine, and the simulator would replace "
            "that: give the trial a machine.state_dir of its own"
        )
