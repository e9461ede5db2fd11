"""A commissioning on disk: a model file that also holds the baseline."""

import math
from dataclasses import asdict, dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from models.diagnosis.baseline import Baseline, HealthySound
from models.diagnosis.known_damage import KnownDamage
from models.errors import ModelError
from models.features.drift import shaft_tones_g
from models.features.envelope import FINER_HZ
from models.features.fine_spectrum import FINE_HZ, fine_density
from models.features.network_inputs import DENSITY_HZ
from models.features.travel_profile import TravelProfile
from models.modelfile import Model, load_model, save_model
from models.physics.bearing import Orders
from models.stroke import Samples

# Raise it whenever the bands, the order cells or the inputs change, and migrate the old form.
FORMAT = 3
_KEY = "commissioning"
_SCALARS = ("direction", "rpm", "strokes", "seconds")
_ARRAYS = (
    "usual",
    "total_db",
    "lasting_db",
    "impacts_db",
    "lines",
    "shape",
    "density",
    "fine_density",
    "tones_g",
)


@dataclass(frozen=True)
class Excerpt:
    """Healthy running at 10 kHz."""

    accel_g: Samples
    rpm: float
    # The healthy spectrum at its speed, which the inputs are whitened against.
    density: Samples | None


@dataclass(frozen=True)
class Origin:
    """What the healthy running came from, and how the axis was set up then."""

    # The driver; `files` for recordings of a machine, and `sim` for any of the simulator.
    source: str
    lead_mm: float
    channel: str | None = None
    sensitivity_mv_per_g: float | None = None


@dataclass(frozen=True)
class Commissioning:
    model: Model
    baseline: Baseline
    # Of the fixed bearing.
    orders: Orders | None
    # Healthy running, for each of the baseline's sounds.
    samples: tuple[tuple[Excerpt, ...], ...]
    # None from version 0.1.0.
    origin: Origin | None = None

    def excerpts(self) -> list[Excerpt]:
        return [
            replace(excerpt, density=sound.density)
            for sound, excerpts in zip(self.baseline.sounds, self.samples, strict=True)
            for excerpt in excerpts
        ]


def save_commissioning(commissioning: Commissioning, path: Path) -> None:
    baseline = commissioning.baseline
    arrays: dict[str, Samples] = {}
    points = []
    sounds = filter(None, (*baseline.sounds, baseline.rapids))
    for i, (sound, excerpts) in enumerate(zip_longest(sounds, commissioning.samples, fillvalue=())):
        assert isinstance(sound, HealthySound)
        profile = sound.travel_profile
        arrays |= {f"point/{i}/{name}": getattr(sound, name) for name in _ARRAYS}
        arrays |= {f"point/{i}/excerpt/{j}": excerpt.accel_g for j, excerpt in enumerate(excerpts)}
        if profile:
            arrays[f"point/{i}/places"] = profile.level_db
        points.append(
            {name: getattr(sound, name) for name in _SCALARS}
            | {"first_bin": profile.first_bin if profile else None}
            | {"start_g": None if math.isnan(sound.start_g) else sound.start_g}
            | {"excerpt_rpm": [excerpt.rpm for excerpt in excerpts]}
        )
    facts = {
        "format": FORMAT,
        "time": baseline.time,
        "orders": asdict(commissioning.orders) if commissioning.orders else None,
        "points": points,
        "stroke_mm": baseline.stroke_mm,
        "last_is_rapids": baseline.rapids is not None,
        "gain": baseline.gain,
        "accepted": baseline.accepted,
        "damage": [asdict(each) for each in baseline.damage],
        "origin": asdict(commissioning.origin) if commissioning.origin else None,
    }
    save_model(_with(commissioning.model, {_KEY: facts}, arrays), path)


def load_commissioning(path: Path) -> Commissioning:
    stored = load_model(path)
    facts, arrays = stored.info.trained_on.get(_KEY), dict(stored.extras)
    if facts is None:
        raise ModelError(f"{path} is a model but no commissioning: run `feedmon commission`")
    if facts["format"] > FORMAT:
        raise ModelError(f"{path} was commissioned by a newer feedmon: upgrade feedmon")
    sounds, samples = [], []
    for i, point in enumerate(facts["points"]):
        rpms = enumerate(point["excerpt_rpm"])
        excerpts = tuple(Excerpt(arrays[f"point/{i}/excerpt/{j}"], rpm, None) for j, rpm in rpms)
        if facts["format"] == 1:
            tones_g = [shaft_tones_g(each.accel_g, each.rpm) for each in excerpts]
            arrays[f"point/{i}/tones_g"] = np.max(tones_g, axis=0)
        if f"point/{i}/fine_density" not in arrays:
            arrays[f"point/{i}/fine_density"] = _fine_density(
                excerpts, arrays[f"point/{i}/density"]
            )
        if facts["format"] < 3:
            for name in ("lines", "shape"):
                arrays[f"point/{i}/{name}"] = _with_finer_bands(arrays[f"point/{i}/{name}"])
        level_db = arrays.get(f"point/{i}/places")
        values = {name: point[name] for name in _SCALARS}
        values |= {name: arrays[f"point/{i}/{name}"] for name in _ARRAYS}
        profile = None if level_db is None else TravelProfile(point["first_bin"], level_db)
        start_g = point.get("start_g") or math.nan
        sounds.append(HealthySound(**values, travel_profile=profile, start_g=start_g))
        samples.append(excerpts)
    rapids = sounds.pop() if facts.get("last_is_rapids") else None
    return Commissioning(
        _with(stored, {}, {}),
        Baseline(
            tuple(sounds),
            facts["time"],
            rapids,
            facts.get("gain", 1.0),
            tuple(facts.get("accepted", ())),
            tuple(KnownDamage(**each) for each in facts.get("damage", ())),
            facts.get("stroke_mm"),
        ),
        Orders(**facts["orders"]) if facts["orders"] else None,
        tuple(samples[: len(sounds)]),
        Origin(**facts["origin"]) if facts.get("origin") else None,
    )


def _with_finer_bands(rows: Samples) -> Samples:
    """Versions before 0.3.0 lack them. Each takes the most that a band over it has."""
    lower = rows[: len(FINER_HZ) + 1]
    return np.concatenate([[lower.max(axis=0), lower[-2:].max(axis=0), lower[-1]], rows])


def _fine_density(excerpts: tuple[Excerpt, ...], density: Samples) -> Samples:
    """Versions before 0.3.0 did not store it. Their rapids have no excerpts."""
    rows = [fine_density(each.accel_g) for each in excerpts]
    coarse = np.interp(FINE_HZ, DENSITY_HZ, density) * len(FINE_HZ) / len(DENSITY_HZ)
    return np.asarray(np.mean(rows or [coarse], axis=0), np.float32)


def _with(model: Model, facts: dict[str, Any], extras: dict[str, Samples]) -> Model:
    trained_on = {key: value for key, value in model.info.trained_on.items() if key != _KEY}
    return Model(
        model.info.model_copy(update={"trained_on": trained_on | facts}), model.weights, extras
    )
