"""A stroke's figures for people and for trends. Nothing is decided by them."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from models import thresholds as limit
from models.diagnosis.judgement import Evidence, Profile, Sign, Spectrum
from models.diagnosis.memory import StrokeMemory
from models.diagnosis.reading import Reading
from models.diagnosis.score import widened
from models.diagnosis.signs import Shown
from models.features.drift import resonance_shift, shaft_tones_g
from models.features.envelope import FINER_HZ, LINE_BANDS_HZ, decibels
from models.features.network_inputs import TYPICAL_ORDERS
from models.features.order_spectrum import CELL, cell, shift
from models.physics.families import SLIP, Family, families_of
from models.stroke import PooledRapids, Samples
from models.verdicts import COMPONENTS, Verdict

PART_WORDS: dict[Verdict, str] = {
    "outer_race": "outer-race",
    "inner_race": "inner-race",
    "ball": "ball",
    "compound": "inner- and outer-race",
}
_SPECTRUM_POINTS = 800
_NEAR = np.arange(-shift(1 + SLIP) - 1, shift(1 + SLIP) + 2)
# Lines are told in dB over the noise, the baseline and this depth, with and without a baseline.
_DEPTH, _DEPTH_NO_BASELINE = 0.03, 0.05


def _lines_db(reading: Reading, power: Samples, orders: ArrayLike) -> Samples:
    """[band, *orders, cell]: of the lines that slip may have moved from these orders."""
    lines = reading.lines
    cells = (cell(orders)[..., None] + _NEAR).clip(0, len(power.T) - 1)
    depth = _DEPTH if reading.healthy else _DEPTH_NO_BASELINE
    usual = lines.spectrum.floor[:, cells] + lines.healthy[:, cells] + depth**2
    return decibels(widened(np.asarray(power[:, cells] / usual)))


def _combs_db(reading: Reading, power: Samples, orders: ArrayLike, slips: ArrayLike) -> list[float]:
    """For each order, the mean of its two best harmonics, and little more than the second."""
    one, two, three = _lines_db(reading, power, np.multiply.outer((1, 2, 3), orders)).swapaxes(0, 1)
    best = np.maximum(np.maximum(one, two), three)
    second = np.maximum(np.minimum(one, two), np.minimum(np.maximum(one, two), three))
    combs_db = np.minimum((best + second) / 2, second + 3).max(axis=0)
    within = (np.abs(_NEAR) - 1) * CELL <= np.reshape(slips, (-1, 1))
    return list(map(float, combs_db.max(axis=1, where=within, initial=0)))


def evidence(reading: Reading, verdict: Verdict, found: Sequence[Shown]) -> Evidence:
    """A fault's lines count for the components that it is blamed on, and for no others."""
    measured, speed, power = reading.measured, reading.speed, reading.measured.spectrum.power
    families = [each for each in families_of(reading.mechanics) if each.component]
    if not (motor := reading.mechanics.motor) or motor.turns == 1:
        families.append(Family("coupling", 1.0, tolerance=0))
    rest = power
    for comb in (each.comb for each in found if each.comb):
        rest = np.where(comb.drawn, np.minimum(rest, measured.spectrum.floor), rest)
    sought = np.reshape([(each.order * speed, each.tolerance) for each in families], (-1, 2))
    each_db = dict(zip(families, _combs_db(reading, rest, *sought.T), strict=True))
    # Damage that turns through the load has lines at the shaft's or the cage's rate as well.
    fitted = (fit for each in found if each.comb for fit in each.comb.fits[:1])
    swelling = {apart for fit in fitted for apart, _ in fit.sidebands}
    each_db |= {family: 0.0 for family in families if family.order in swelling}
    components_db = {
        name: max((db for each, db in each_db.items() if each.source == name), default=None)
        for name in COMPONENTS
    }
    parts = {each.part: each for each in families if each.source == "bearing"}
    parts_db = {part: each_db[each] for part, each in parts.items()}
    strengths_db = [_strength_db(reading, each) for each in found]
    for each, strength_db in reversed(list(zip(found, strengths_db, strict=True))):
        fits = [fit for fit in each.comb.fits if fit.component] if each.comb else []
        blamed = {each.sign.component, *each.sign.candidates}
        for name in blamed & {each.sign.component, *(fit.component for fit in fits)}:
            components_db |= {name: strength_db} if name else {}
        parts_db |= {fit.part: strength_db for fit in fits if fit.source == "bearing" in blamed}
    leading = found[0] if found else None
    sidebands_db = None
    if parts:
        top = parts[max(filter(None, parts), key=parts_db.__getitem__)]
        apart = top.sidebands[0][0] * np.array([-1, 1])
        orders = speed * np.add.outer([top.order, 2 * top.order], apart).ravel()
        sidebands_db = _lines_db(reading, power, orders)[..., 4:-4].max(axis=2).mean(axis=1).max()
    ratios = np.divide(
        (measured.rms_g, measured.peak_g + 1e-10, measured.kurtosis + 1e-10),
        reading.healthy.usual if reading.healthy else np.nan,
    )
    rms_db, peak_db, kurtosis_db = (_tenths(db) for db in np.log10(ratios) * (20, 20, 10))
    order = leading.sign.order if leading else None
    return Evidence(
        outer_db=_tenths(parts_db.get("outer_race")),
        inner_db=_tenths(parts_db.get("inner_race")),
        ball_db=_tenths(parts_db.get("ball")),
        cage_db=_tenths(parts_db.get(None)),
        sidebands_db=_tenths(sidebands_db),
        rms_g=float(f"{measured.rms_g:.4g}"),
        rms_db=rms_db,
        peak_g=float(f"{measured.peak_g:.4g}"),
        peak_db=peak_db,
        kurtosis=round(measured.kurtosis, 2),
        kurtosis_db=kurtosis_db,
        summary=_summary(
            reading, verdict, leading.sign if leading else None, max(strengths_db[:1] or [0])
        ),
        order=order and round(order, 3),
        **{f"{name}_db": _tenths(db) for name, db in components_db.items()},
    )


def _strength_db(reading: Reading, shown: Shown) -> float:
    if shown.comb:
        return _combs_db(reading, reading.measured.spectrum.power, [shown.comb.order], 0)[0]
    return shown.margin + limit.PLACE_DB if shown.sign.span_mm else 0.0


def _summary(reading: Reading, verdict: Verdict, sign: Sign | None, strength_db: float) -> str:
    """It names a part only where the verdict does."""
    over = "baseline" if reading.healthy else "a healthy bearing"
    strength = f"{strength_db:.0f} dB over {over}"
    if sign and sign.order and sign.strokes > 1:
        strength = f"that is faint, but there in {sign.strokes} strokes together"
    if verdict in PART_WORDS:
        return f"{PART_WORDS[verdict]} {'lines' if verdict == 'compound' else 'line'} {strength}"
    if sign and sign.order:
        return f"line at {sign.order:.2f}× shaft speed {strength}"
    if reading.level_rise_db >= 3:
        return f"vibration {reading.level_rise_db:.0f} dB over baseline"
    if verdict == "abnormal":
        return "a change with no steady fault line"
    return "no new fault line" if reading.healthy else "no fault line"


def spectrum(reading: Reading, found: Sequence[Shown]) -> Spectrum:
    comb = found[0].comb if found else None
    band, shown = (comb.band, min(comb.order, 20)) if comb else (len(FINER_HZ), 0)
    top = 3.4 * max((reading.mechanics.orders or TYPICAL_ORDERS).inner, shown)
    orders = np.linspace(0, top, _SPECTRUM_POINTS + 1, dtype=np.float32)

    def on_orders(row: Samples, scale: float) -> Samples:
        cells = cell((orders - orders[1] / 2) * scale)
        # Nothing is measured past the envelope's own bandwidth.
        return decibels(np.maximum.reduceat(row, cells)[:-1]).clip(min=-20)

    now, healthy = reading.measured.spectrum, reading.healthy
    return Spectrum(
        orders[:-1],
        on_orders(now.power[band] / now.floor[band], reading.speed),
        on_orders(healthy.shape[band], 1) if healthy and reading.has_baseline(band) else None,
        LINE_BANDS_HZ[band],
    )


def profile(reading: Reading) -> Profile | None:
    travel_profile, healthy = reading.measured.travel_profile, reading.healthy
    if travel_profile is None:
        return None
    level_db = travel_profile.level_db
    if healthy:
        bands = min(len(level_db), len(healthy.total_db))
        rise_db = reading.measured.levels.total[:bands] - healthy.total_db[:bands]
        # The bins are over their median, and a loud place lifts the total above that.
        rise_db -= decibels((10 ** (level_db[:bands] / 10)).mean(axis=1))
        level_db = level_db[:bands] + rise_db[:, None]
        if healthy.travel_profile:
            level_db -= healthy.travel_profile.at(travel_profile.bins, 0)[:bands]
    return Profile(travel_profile.centres_mm, level_db[level_db.max(axis=1).argmax()])


def levels_db(reading: Reading) -> list[float]:
    if reading.healthy is None or isinstance(reading.stroke, PooledRapids):
        return []
    each = zip(reading.measured.levels.total, reading.healthy.total_db, strict=False)
    return [float(now_db - healthy_db) + reading.slack_db for now_db, healthy_db in each]


def drift(reading: Reading, density: Samples, memory: StrokeMemory) -> dict[str, float]:
    """Measures of changes that are too small for an alarm, by the code of their notice."""
    stroke, healthy, measured = reading.stroke, reading.healthy, reading.measured
    if healthy is None or isinstance(stroke, PooledRapids):
        return {}
    # A tone that the healthy axis all but lacked must grow to matter beside the others.
    usual_g = healthy.tones_g + healthy.tones_g.max() / 4 + 1e-6
    tones = np.max(shaft_tones_g(stroke.accel_g, stroke.rpm) / usual_g)
    days = memory.pools[-1]
    measures = {
        "rising_impacts": (days.lines() if days.strokes else reading.lines).drifted_score,
        "rising_level": reading.level_rise_db - reading.slack_db,
        "misalignment": 20 * math.log10(tones + 1e-6) - 1.5 * reading.slack_db,
        "preload": 100 * resonance_shift(density, healthy.density),
        "quieter_sensor": -max(levels_db(reading)),
    }
    # Any other move may start while a cut or a tool change still rings.
    travel, learnt = stroke.travel, healthy.travel_profile
    tested = stroke.free_travel or (travel and learnt and travel.matches(learnt.travel))
    if tested and stroke.start_g:
        usual = np.fmax(healthy.start_g, measured.peak_g)
        measures["backlash"] = 20 * math.log10(stroke.start_g / usual + 1e-6)
    return {code: round(value, 2) for code, value in measures.items()}


def _tenths(value: float | None) -> float | None:
    return None if value is None or math.isnan(value) else round(float(value), 1)
