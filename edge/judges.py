"""Which model and which baseline judge each axis, and whether they fit how it is now set up."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from drivers.settings import is_live
from edge.config import AxisConfig, Config
from edge.errors import ServiceError
from edge.history.reader import read_history
from models.diagnosis.baseline import Baseline
from models.diagnosis.commissioning import Commissioning, Origin, load_commissioning
from models.diagnosis.judge import Judge
from models.errors import ModelError
from models.inference.load import load_network
from models.inference.network import Network
from models.modelfile import Model, load_model
from models.physics.bearing import BearingType, Orders
from models.physics.components import Mechanics
from models.shipped import SHIPPED_MODEL

# Two sensors of one model differ by up to this. As a mistake, it would still move the levels by
# less than a warm-up does.
_SAME_MODEL = 0.25
# The source of a commissioning from 0.1.0, where the history leaves it open.
UNTOLD = "untold"


class Mismatch(NamedTuple):
    words: str
    # The baseline still holds.
    slight: bool = False
    sensor: bool = False


def origin_of(axis: AxisConfig, source: str | None = None) -> Origin:
    """`source` stands in for the configured driver."""
    settings = axis.source
    source = source or ("files" if settings.driver == "replay" else settings.driver)
    if settings.driver == "usb":
        channel = f"{settings.channel} of {settings.device.lower()}"
        scale = f" at {settings.full_scale_g:g} g" if settings.full_scale_g else ""
        return Origin(source, axis.lead_mm, channel + scale, settings.sensitivity_mv_per_g)
    if settings.driver != "nidaq":
        return Origin(source, axis.lead_mm)
    return Origin(source, axis.lead_mm, settings.channel.lower(), settings.sensitivity_mv_per_g)


def from_sensor(origin: Origin) -> bool:
    return origin.source not in ("files", UNTOLD) and is_live(origin.source)


def mismatch(then: Origin | None, now: Origin) -> Mismatch | None:
    """Files may be of the machine or of a trial, so they go with either."""
    if then is None:
        return None
    if then.source == "sim" and from_sensor(now):
        return Mismatch("was learnt from the simulator")
    if then.source == UNTOLD and from_sensor(now):
        return Mismatch("is from version 0.1.0, and may have been learnt from the simulator")
    if now.source == "sim" and from_sensor(then):
        return Mismatch("is of the real machine, and this is the simulator")
    if then.lead_mm != now.lead_mm:
        return Mismatch(f"was learnt with lead_mm = {then.lead_mm:g}, not {now.lead_mm:g}")
    if then.channel and now.channel and then.channel != now.channel:
        return Mismatch(f"was learnt on channel {then.channel}, not {now.channel}", sensor=True)
    old, new = then.sensitivity_mv_per_g, now.sensitivity_mv_per_g
    if old and new and old != new:
        words = f"was learnt with a sensitivity of {old:g} mV/g, not {new:g}"
        return Mismatch(words, slight=abs(new / old - 1) <= _SAME_MODEL, sensor=True)
    return None


log = logging.getLogger(__name__)


def commissioning_path(config: Config, axis: str) -> Path:
    return config.machine.state_dir / "commissioning" / f"{axis}.safetensors"


def stored_commissioning(config: Config, axis: str) -> Commissioning:
    """With its origin, which version 0.1.0 did not store."""
    learnt = load_commissioning(commissioning_path(config, axis))
    if learnt.origin:
        return learnt
    source = _source_at(config.machine.state_dir, axis, learnt.baseline.time)
    return replace(learnt, origin=Origin(source, config.axes[axis].lead_mm))


def _source_at(state_dir: Path, axis: str, time: str) -> str:
    """What version 0.1.0 ran on just before and just after that time, if the two agree."""
    try:
        with read_history(state_dir) as history:
            # Later events say nothing of how the axis was set up then.
            events = history.first_release_sources(axis)
    except (ServiceError, ValueError):
        return UNTOLD
    learnt = datetime.fromisoformat(time)
    before = sum(then < learnt for then, _ in events)
    sources = {source for _, source in events[max(0, before - 1) : before + 1]}
    if not sources or "sim" in sources:
        return "sim" if sources == {"sim"} else UNTOLD
    return "files" if "replay" in sources else sources.pop()


def _warn(axis: str, problem: str | None) -> None:
    if problem:
        log.warning("axis %s: %s", axis, problem)


def load_judges(
    config: Config,
    axes: Iterable[str] | None = None,
    report: Callable[[str, str | None], None] | None = None,
    networks: dict[str, Network] | None = None,
) -> dict[str, Judge]:
    """Axes with the same model share one network, so that their windows can share a batch.

    `report` is told what is wrong with each axis's files, or None. Given it, an axis whose files
    are unusable is judged without them, where otherwise that is an error. `networks`, by model,
    lets several calls share them.
    """
    networks = {} if networks is None else networks

    def build(axis: AxisConfig, model: Model, baseline: Baseline | None) -> Judge:
        if model.id not in networks:
            inference = config.inference
            networks[model.id] = load_network(model, inference.device, threads=inference.threads)
        return Judge(model, networks[model.id], axis.mechanics, baseline)

    judges = {}
    for name in axes or config.axes:
        axis = config.axes[name]
        try:
            model, baseline, problem = _choose(config, name)
            judges[name] = build(axis, model, baseline)
        except ModelError as error:
            if report is None:
                raise
            judges[name] = build(axis, load_model(SHIPPED_MODEL), None)
            problem = f"judged with no baseline, so weak faults are missed; {error}"
        (report or _warn)(name, problem)
    return judges


def _choose(config: Config, name: str) -> tuple[Model, Baseline | None, str | None]:
    axis, commissioned = config.axes[name], commissioning_path(config, name).exists()
    learnt, problem = stored_commissioning(config, name) if commissioned else None, None
    if learnt and (found := mismatch(learnt.origin, origin_of(axis))):
        effect = "" if found.slight else ", so it is not used and weak faults are missed"
        how = (
            "commission --new-sensor`, which keeps its trend"
            if found.sensor
            else "commission` again"
        )
        problem = f"its commissioning {found.words}{effect}; run `feedmon {how}"
        learnt = learnt if found.slight else None
    # All axes share one copy of the shipped network, and gain from each new release of it.
    return load_model(axis.model or SHIPPED_MODEL), learnt.baseline if learnt else None, problem


def shipped_judge(bearing: Orders | BearingType | None, model_path: Path | None = None) -> Judge:
    """For an axis that has no configuration, and so no baseline."""
    model = load_model(model_path or SHIPPED_MODEL)
    return Judge(model, load_network(model), Mechanics(bearing))
