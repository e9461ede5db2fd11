"""`feedmon commission` from start to end: listen, learn, check, store, and say what was learnt."""

import os
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain

from drivers.files.own_tdms import is_simulated, recorded_axes
from drivers.files.recording import Recording
from drivers.settings import is_live
from edge.commissioning.gathering import Gathering, choose_sources, gather
from edge.commissioning.known_damage import CheckedCollector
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
from edge.setup.progress import progress
from models.diagnosis.commissioning import (
    Commissioning,
    Origin,
    save_commissioning,
)
from models.diagnosis.judge import Judge
from models.errors import ModelError
from models.files import replace_file
from models.inference.load import load_network
from models.physics.components import Mechanics
from models.training.adaptation import learn, weakest_fault_db
from models.verdicts import FAULTS

# Below this, a baseline has seen too little of how the axis varies from stroke to stroke.
_THIN_SECONDS = 15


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
    force: bool,
    seconds: float | None,
    steps: int,
) -> tuple[list[str], list[ModelError]]:
    """The summary's lines, and why any axis was refused. Nothing is stored until the very end."""
    recordings = chain.from_iterable(axes.values())
    if labelled := next((each for each in recordings if each.label in FAULTS), None):
        raise UsageError(
            f"{labelled.path} is labelled {labelled.label}: commission on healthy recordings only"
        )
    starts = {axis: _prepare(config, axis, files, add) for axis, files in axes.items()}
    collectors = {
        axis: CheckedCollector(config, axis, earlier.baseline if earlier else None, force)
        for axis, (earlier, _) in starts.items()
    }
    gatherings = [Gathering(config, axis, each, seconds) for axis, each in collectors.items()]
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
            mechanics, (earlier, _) = config.axes[each.axis].mechanics, starts[each.axis]
            with refusing(each.axis):
                learnt[each.axis] = _learn(each, mechanics, earlier, steps)
    lines: list[str] = []
    for axis, (found, weakest_db) in learnt.items():
        with refusing(axis):
            collectors[axis].check_history()
            path = commissioning_path(config, axis)
            if path.exists():
                replace_file(path.parent / "previous" / path.name, path.read_bytes())
            save_commissioning(replace(found, origin=starts[axis][1]), path)
            lines += _summary(axis, found, collectors[axis].left_out, weakest_db)
            lines.append(f"Stored in {path}.")
    return lines, refusals


def _prepare(
    config: Config, axis: str, recordings: Sequence[Recording], add: bool
) -> tuple[Commissioning | None, Origin]:
    """Before the run, so that nobody makes it in vain. Gives what is to be added to."""
    path = commissioning_path(config, axis)
    if add and not path.exists():
        raise UsageError(f"axis {axis} has no commissioning to add to: leave out --add")
    path.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(path.parent, os.W_OK):
        raise UsageError(f"cannot write to {path.parent}: run this as the service's user")
    earlier = stored_commissioning(config, axis) if add else None
    origin = origin_of(config.axes[axis], _source_of(config.axes[axis], recordings))
    _check_origin(config, axis, origin, earlier)
    return earlier, origin


def _heard(axis: Gathering) -> str:
    waits = f"{axis.strokes} strokes heard" if axis.strokes else "waiting for its test cycle"
    return f"Axis {axis.axis}: {waits}"


def _learn(
    axis: Gathering, mechanics: Mechanics, earlier: Commissioning | None, steps: int
) -> tuple[Commissioning, int | None]:
    """With the weakest simulated fault that it detects."""
    if axis.refusal:
        raise axis.refusal
    speeds = axis.collector.finish()
    learnt = learn(speeds, mechanics.orders, earlier, steps)
    steady = [speed.strokes for speed in speeds if not speed.pooled]
    judge = Judge(learnt.model, load_network(learnt.model, "cpu"), mechanics, learnt.baseline)
    tried = [strokes[i % len(strokes)][0] for i in range(3) for strokes in steady]
    return learnt, weakest_fault_db(judge, tried) if tried else None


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


def _summary(
    axis: str, learnt: Commissioning, left_out: Counter[str], weakest_db: int | None
) -> Iterator[str]:
    sounds = sorted(
        learnt.baseline.sounds, key=lambda sound: (round(sound.rpm), sound.direction or "")
    )
    speeds, rapids = learnt.baseline.speeds, learnt.baseline.rapids
    judged = (
        f"from {speeds[0]:.0f} to {speeds[1]:.0f} rpm, and in rapids" if speeds else "in rapids"
    )
    yield f"Axis {axis} is commissioned, and is judged {judged}. It was heard at:"
    if rapids:
        yield f"  {rapids.rpm:.0f} rpm in rapids: {rapids.seconds:.1f} s"
    for sound in sounds:
        way = f", direction {sound.direction}" if sound.direction else ""
        strokes = f"{sound.strokes} stroke{'s' * (sound.strokes != 1)}"
        heard = f"{strokes}, {sound.seconds:.1f} s, {sound.usual[0]:.3g} g RMS"
        yield f"  {sound.rpm:.0f} rpm{way}: {heard}"
    lines = {
        f"{order:.1f}": (order, depth) for p in sounds for order, depth in p.strongest_lines(4)
    }
    if lines:
        listed = (f"{order:.2f}× ({depth:.0%})" for order, depth in sorted(lines.values())[:6])
        yield (
            f"Learnt as normal: lines at {', '.join(listed)} shaft speed, with their depth. "
            "A sound nut, coupling or drive draws such lines."
        )
    for reason, count in left_out.most_common():
        yield f"Left out {count}: {reason}."
    if not sounds:
        yield "Add the test cycle with --add, so that it also finds pits and a rise in level."
    elif weakest_db is None:
        yield "It missed even strong simulated faults. Check the sensor's mounting and the speed."
    else:
        yield (
            f"It detects a simulated race fault at {weakest_db:+d} dB: "
            f"{10 ** (weakest_db / 10):.1%} of the healthy vibration's power."
        )
    if learnt.orders is None:
        yield "The bearing's orders are not known, so its damage is `abnormal`, with no race named."
    if 0 < max((sound.seconds for sound in sounds), default=0) < _THIN_SECONDS:
        yield "That is little running to learn from. More, with --add, makes the baseline surer."
