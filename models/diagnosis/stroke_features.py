"""A stroke's physical features against its baseline, for the rule and for people."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models import reasons
from models.diagnosis.attribution import Combs
from models.diagnosis.baseline import HealthySound
from models.diagnosis.judgement import Evidence, Profile, Spectrum
from models.features.drift import resonance_shift, shaft_tones_g
from models.features.envelope import BANDS_HZ, decibels
from models.features.lines import Comb, Line, Lines
from models.features.measurement import Measurement
from models.features.network_inputs import TYPICAL_ORDERS
from models.features.order_spectrum import cell
from models.features.presence import worn_stretch
from models.physics.components import Mechanics
from models.stroke import PooledRapids, Samples, Stroke, Travel
from models.thresholds import CLEAR_DB, CUTTER_LINE_DB, FAINT_DB, FASTEST_ORDER, NEW_LINE_DB
from models.verdicts import COMPONENTS, Component, Verdict

PART_WORDS: dict[Verdict, str] = {
    "outer_race": "outer-race",
    "inner_race": "inner-race",
    "ball": "ball",
    "compound": "inner- and outer-race",
}
_SPECTRUM_POINTS = 800
# The median of squared Gaussian noise, over its mean.
_NOISE_MEDIAN = 0.455


@dataclass(frozen=True)
class StrokeFeatures:
    stroke: Stroke
    measured: Measurement
    mechanics: Mechanics
    # None with no baseline, or with none for this speed.
    healthy: HealthySound | None
    lines: Lines
    combs: Combs
    strongest: Line

    @classmethod
    def read(
        cls,
        stroke: Stroke,
        measured: Measurement,
        mechanics: Mechanics,
        healthy: HealthySound | None,
    ) -> "StrokeFeatures":
        known = (healthy.lines, healthy.drift_depth) if healthy else (None,)
        lines = Lines(measured.spectrum, *known)
        combs = Combs.find(lines, mechanics, stroke)
        if healthy and combs.match and combs.match.doubt == reasons.SPEED_UNCONFIRMED:
            # A healthy line can hide just the carrier of the impacts, and leave their sidebands.
            plain = Combs.find(Lines(measured.spectrum, None), mechanics, stroke)
            if plain.match and plain.match.part and plain.leading.strength_db >= CLEAR_DB:
                combs = plain if combs.leading.strength_db >= CLEAR_DB else combs
        return cls(stroke, measured, mechanics, healthy, lines, combs, lines.strongest())

    @property
    def speed_scale(self) -> float:
        return self.combs.speed_scale

    @property
    def leading(self) -> Line:
        """The line that the verdict rests on."""
        comb = self.combs.leading
        return comb if comb.strength_db >= FAINT_DB else self.strongest

    @cached_property
    def worn(self) -> Travel | None:
        """The stretch of travel that the leading comb keeps to."""
        return worn_stretch(self.measured.envelopes, self.lines, self.combs.leading)

    @property
    def repeating_db(self) -> float:
        """How far new impacts at any steady rate are past being clear."""
        comb_db = self.lines.strongest_comb.strength_db - CLEAR_DB
        return max(self.strongest.strength_db - NEW_LINE_DB, comb_db)

    @property
    def sways(self) -> bool:
        """Whether the impacts clearly swell once a turn, as an inner race's do under load."""
        comb = self.lines.strongest_comb
        once = abs(comb.order / self.speed_scale - 1) < 0.03
        return once and comb.strength_db >= CLEAR_DB and not self.lines.knocks(comb)

    @property
    def too_fast(self) -> bool:
        """Whether the strongest impacts come too often for any component."""
        line, mechanics = self.strongest, self.mechanics
        orders = [1.25 * each.order for each in mechanics.signatures]
        fastest = max(orders + [FASTEST_ORDER] * (mechanics.orders is None))
        if line.strength_db < CUTTER_LINE_DB or self.lines.fundamental(line) < fastest:
            return False
        harmonic = line.order / self.leading.order
        whole = round(harmonic) >= 2 and abs(harmonic / round(harmonic) - 1) < 0.01
        return not (whole and self.leading.order < fastest)

    @property
    def clear_without_baseline(self) -> Verdict | None:
        """The part that an axis which was never commissioned would name."""
        if not (self.healthy and self.combs.match):
            return None
        match = Combs.find(Lines(self.measured.spectrum, None), self.mechanics, self.stroke).match
        return match.part if match and match.comb.strength_db >= CLEAR_DB else None

    @property
    def slack_db(self) -> float:
        return self.healthy.slack_db if self.healthy else 0.0

    @property
    def level_rise_db(self) -> float:
        """Of the band that has risen most over the loudest healthy stroke."""
        return _rise(self.measured.levels.lasting, self.healthy.lasting_db) if self.healthy else 0.0

    @property
    def impacts_rise_db(self) -> float:
        impacts = self.measured.levels.impacts
        return _rise(impacts, self.healthy.impacts_db if self.healthy else np.zeros_like(impacts))

    @property
    def rms_db(self) -> float:
        return 20 * math.log10(self.measured.rms_g / self.healthy.usual[0]) if self.healthy else 0.0

    @property
    def growth_db(self) -> float:
        """A line's depth soon saturates, so growth is taken from the level."""
        if self.healthy:
            level_db = _rise(self.measured.levels.total, self.healthy.total_db)
        else:
            # The quiet between the impacts stands in for a baseline. Differencing drops low tones.
            steps = np.square(np.diff(self.stroke.accel_g)[::3])
            level_db = 10 * math.log10(
                _NOISE_MEDIAN * steps.mean() / (np.median(steps) + 1e-20) + 1e-20
            )
        return max(0.0, level_db, self.impacts_rise_db)

    def drift(self, density: Samples) -> dict[str, float]:
        """Measures of changes that are too small for an alarm, by the code of their notice."""
        stroke, healthy = self.stroke, self.healthy
        if healthy is None or isinstance(stroke, PooledRapids):
            return {}
        bands = min(len(self.measured.levels.total), len(healthy.total_db))
        level_db = np.max(self.measured.levels.total[:bands] - healthy.total_db[:bands])
        # A tone that the healthy axis all but lacked must grow to matter beside the others.
        usual_g = healthy.tones_g + healthy.tones_g.max() / 4 + 1e-6
        tones = np.max(shaft_tones_g(stroke.accel_g, stroke.rpm) / usual_g)
        drift = {
            "rising_impacts": self.lines.clearest_db,
            "rising_level": self.level_rise_db - self.slack_db,
            "misalignment": 20 * math.log10(tones + 1e-6) - 1.5 * self.slack_db,
            "preload": 100 * resonance_shift(density, healthy.density),
            "quieter_sensor": float(-level_db) - self.slack_db,
        }
        # Any other move may start while a cut or a tool change still rings.
        travel, profile = stroke.travel, healthy.travel_profile
        tested = stroke.free_travel or (travel and profile and travel.matches(profile.travel))
        if tested and stroke.start_g:
            usual = np.fmax(healthy.start_g, self.measured.peak_g)
            drift["backlash"] = 20 * math.log10(stroke.start_g / usual + 1e-6)
        return {code: round(value, 2) for code, value in drift.items()}

    def evidence(self, verdict: Verdict, component: Component | None = None) -> Evidence:
        measured, match = self.measured, self.combs.match or self.combs.bearings.get("bearing")
        combs = {part: comb.strength_db for part, comb in match.combs.items()} if match else {}
        name = next((name for name, each in self.combs.bearings.items() if each is match), None)
        cage = next((c for each, c in self.combs.others.items() if each.component == name), None)
        each_db = {name: self.combs.strength_db(name) for name in COMPONENTS}
        if component and self.leading.strength_db >= FAINT_DB:
            each_db[component] = self.leading.strength_db
        least_db = FAINT_DB if isinstance(self.leading, Comb) else CLEAR_DB
        impacts = verdict != "healthy" and self.leading.strength_db >= least_db
        ratios = np.divide(
            (measured.rms_g, measured.peak_g + 1e-10, measured.kurtosis + 1e-10),
            self.healthy.usual if self.healthy else np.nan,
        )
        rms_db, peak_db, kurtosis_db = (_tenths(db) for db in np.log10(ratios) * (20, 20, 10))
        return Evidence(
            outer_db=_tenths(combs.get("outer_race")),
            inner_db=_tenths(combs.get("inner_race")),
            ball_db=_tenths(combs.get("ball")),
            cage_db=_tenths(cage.strength_db if cage else None),
            sidebands_db=_tenths(match.sidebands_db if match else None),
            rms_g=float(f"{measured.rms_g:.4g}"),
            rms_db=rms_db,
            peak_g=float(f"{measured.peak_g:.4g}"),
            peak_db=peak_db,
            kurtosis=round(measured.kurtosis, 2),
            kurtosis_db=kurtosis_db,
            summary=self._summary(verdict),
            order=round(self.leading.order / self.speed_scale, 3) if impacts else None,
            **{f"{name}_db": _tenths(db) for name, db in each_db.items()},
        )

    def _summary(self, verdict: Verdict) -> str:
        """It names a part only where the verdict does."""
        over = "baseline" if self.healthy else "a sound bearing"
        if verdict in PART_WORDS:
            lines = "lines" if verdict == "compound" else "line"
            strength_db = self.combs.leading.strength_db
            return f"{PART_WORDS[verdict]} {lines} {strength_db:.0f} dB over {over}"
        line = self.leading
        least_db = FAINT_DB if isinstance(line, Comb) else CLEAR_DB
        if line.strength_db >= max(least_db, self.level_rise_db):
            faint = "faint " * (verdict == "healthy")
            at = f"{line.order:.2f}× shaft speed"
            return f"{faint}line at {at} {line.strength_db:.0f} dB over {over}"
        if self.level_rise_db >= 3:
            return f"vibration {self.level_rise_db:.0f} dB over baseline"
        if verdict == "abnormal":
            return "a change with no steady fault line"
        return "no new fault line" if self.healthy else "no fault line"

    def spectrum(self) -> Spectrum:
        band = self.leading.band if self.leading.strength_db >= FAINT_DB else 0
        shown = min(self.leading.order, 20) if self.leading.strength_db >= FAINT_DB else 0
        top = 3.4 * max((self.mechanics.orders or TYPICAL_ORDERS).inner, shown)
        orders = np.linspace(0, top, _SPECTRUM_POINTS + 1, dtype=np.float32)

        def on_orders(row_db: Samples, scale: float) -> Samples:
            cells = cell((orders - orders[1] / 2) * scale)
            return np.maximum.reduceat(row_db, cells)[:-1]

        learnt = self.healthy.shape if self.healthy else ()
        healthy = on_orders(decibels(learnt[band]), 1) if band < len(learnt) else None
        now = on_orders(self.lines.over_floor_db[band], self.speed_scale)
        # Nothing is measured past the envelope's own bandwidth.
        return Spectrum(
            orders[:-1],
            now.clip(min=-20),
            None if healthy is None else healthy.clip(min=-20),
            BANDS_HZ[band],
        )

    def profile(self) -> Profile | None:
        travel_profile = self.measured.travel_profile
        if travel_profile is None:
            return None
        level_db = travel_profile.level_db
        if self.healthy:
            bands = min(len(level_db), len(self.healthy.total_db))
            rise_db = self.measured.levels.total[:bands] - self.healthy.total_db[:bands]
            # The bins are over their median, and a loud spot lifts the total above that.
            rise_db -= decibels((10 ** (level_db[:bands] / 10)).mean(axis=1))
            level_db = level_db[:bands] + rise_db[:, None]
            if self.healthy.travel_profile:
                level_db -= self.healthy.travel_profile.at(travel_profile.bins, 0)[:bands]
        return Profile(travel_profile.centres_mm, level_db[level_db.max(axis=1).argmax()])


def _rise(now_db: Samples, healthy_db: Samples) -> float:
    bands = min(len(now_db), len(healthy_db))
    return float((now_db[:bands] - healthy_db[:bands]).max())


def _tenths(value: float | None) -> float | None:
    return None if value is None or math.isnan(value) else round(float(value), 1)
