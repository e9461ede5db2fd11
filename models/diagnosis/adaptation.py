"""Fitting the shipped network to one axis, and finding how faint a fault it then hears."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch.nn import functional

from models.diagnosis.judge import Judge
from models.diagnosis.lessons import Excerpt, axis_lessons, rig_lessons
from models.diagnosis.views import TYPICAL_ORDERS
from models.modelfile import Model
from models.networks.build import from_module, to_module
from models.physics import impacts
from models.physics.bearing import Orders
from models.stroke import RATE_HZ, Stroke
from models.verdicts import FAULTS

# Told the share of the work that is done.
Progress = Callable[[float], None]

_BATCH = 32
_FROM_OTHER_RIGS = 6
_STRENGTHS_DB = range(9, -31, -3)
_TRIALS = 10


def adapt(
    start: Model, excerpts: Sequence[Excerpt], orders: Orders, steps: int, progress: Progress
) -> Model:
    rng = np.random.default_rng(0)
    # Left in evaluation mode: batch norm's statistics from wide training beat those of one axis.
    network = to_module(start)
    optimiser = torch.optim.Adam(network.parameters(), 3e-4)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 10, 1 - step / (steps + 1))
    )
    for step in range(steps):
        own = axis_lessons(rng, excerpts, orders, _BATCH - _FROM_OTHER_RIGS)
        # Other machines' noise keeps "healthy" wider than these few seconds.
        others = rig_lessons(rng, _FROM_OTHER_RIGS, orders)
        views = torch.from_numpy(np.concatenate([own[0], others[0]]))
        labels = torch.from_numpy(np.concatenate([own[1], others[1]]))
        optimiser.zero_grad()
        functional.cross_entropy(network(views[:, None]), labels).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        progress((step + 1) / steps)
    return from_module(network, start.info)


def weakest_fault_db(judge: Judge, healthy: Sequence[Stroke], progress: Progress) -> int | None:
    """The lowest power, over the healthy vibration's, at which 8 of 10 simulated faults show."""
    weakest = None
    for done, strength_db in enumerate(_STRENGTHS_DB):
        # The same faults at each strength, so that luck does not end the search early.
        rng = np.random.default_rng(1)
        misses = 0
        for trial in range(_TRIALS):
            stroke = healthy[trial % len(healthy)]
            damage = impacts.fault(
                rng,
                "inner_race" if trial % 4 < 2 else "outer_race",
                judge.orders or TYPICAL_ORDERS,
                stroke.rpm / 60,
                len(stroke.accel_g),
            )
            mixed = stroke.accel_g + damage * stroke.accel_g.std() * 10 ** (strength_db / 20)
            faulty = replace(stroke, accel_g=mixed, raw_g=mixed, raw_rate_hz=RATE_HZ)
            misses += judge.judge(faulty).verdict not in FAULTS
        if misses > _TRIALS // 5:
            break
        weakest = strength_db
        progress((done + 1) / len(_STRENGTHS_DB))
    progress(1.0)
    return weakest
