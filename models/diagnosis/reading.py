"""A stroke's measurements, set against its baseline."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models import thresholds as limit
from models.diagnosis.baseline import HealthySound
from models.diagnosis.score import Lines, Search, speed_chances
from models.features.envelope import FINER_HZ
from models.features.measurement import Measurement
from models.features.order_spectrum import ORDERS, cell, shift
from models.features.travel_profile import TravelProfile, louder_now
from models.physics.components import Mechanics
from models.physics.families import families_of, mains_families
from models.stroke import LoudPlace, PooledRapids, Samples, Stroke, Travel


@dataclass(frozen=True)
class Reading:
    stroke: Stroke
    measured: Measurement
    mechanics: Mechanics
    # None with no baseline, or with none for this speed.
    healthy: HealthySound | None
    # The healthy axis along its commissioned move.
    profile: TravelProfile | None = None

    @property
    def cycle(self) -> Travel | None:
        return self.profile.travel if self.profile else None

    @cached_property
    def new_places(self) -> list[LoudPlace]:
        return louder_now(self.measured.loud_places, self.profile)

    @cached_property
    def speed_error(self) -> float:
        """The share by which the stroke's speed may be off."""
        if isinstance(self.stroke, PooledRapids):
            return 0.0
        if not (travel := self.stroke.travel):
            return limit.SPEED_ERROR
        return min(limit.SPEED_ERROR, 2 * self.stroke.position_error_mm / travel.length_mm)

    @cached_property
    def search(self) -> Search:
        families = families_of(self.mechanics, self.at_feed) + mains_families(self.stroke.top_rpm)
        spectrum = self.measured.spectrum
        return Search(families, speed_chances(spectrum, self.speed_error), spectrum.resolution)

    @property
    def speed(self) -> float:
        return self.search.speed

    @cached_property
    def lines(self) -> Lines:
        spectrum, healthy = self.measured.spectrum, self.healthy
        known = np.zeros_like(spectrum.power)
        allowed = np.full((len(known), 1), limit.DEPTH_NO_BASELINE**2, np.float32)
        if healthy:
            # A faster device has bands that the baseline lacks, and they are judged without it.
            bands = min(len(known), len(healthy.lines))
            lines = healthy.lines[:bands]
            lines = np.maximum(lines, np.float32(limit.OTHER_BAND) * lines.max(axis=0))
            known[:bands] = np.maximum(lines, np.roll(lines, self._moved(healthy), axis=1))
            rise_db = _rises(self.measured.levels.lasting, healthy.lasting_db) - healthy.slack_db
            # The first band is the whole of the lower ones.
            rise_db = np.append([rise_db[:4].max()] * len(FINER_HZ), rise_db.clip(min=rise_db[0]))
            rise_db = rise_db.clip(min=np.interp(healthy.unsure, (0, 1), limit.AT_RISE_DB))
            depth = np.exp(np.interp(rise_db, limit.AT_RISE_DB, np.log(limit.DEPTHS)))
            allowed[:bands, 0] = depth**2 + limit.STRAY_HEALTHY * lines.max(axis=1)
        return Lines(spectrum, known, allowed)

    def _moved(self, healthy: HealthySound) -> int:
        """The cells by which a misstated speed has moved the baseline's lines."""
        if not (reach := shift(1 + self.speed_error)):
            return 0
        spectrum, stop = self.measured.spectrum, cell(30)
        now, usual = (
            np.log(rows[:, :stop].max(axis=0) / limit.SHAFT_LINE + 1e-9).clip(min=0)
            for rows in (spectrum.power / spectrum.floor, healthy.shape)
        )
        shifts = np.arange(-reach, reach + 1)
        fits = np.correlate(np.pad(now, reach), usual) - np.abs(shifts)
        return int(shifts[fits.argmax()])

    @property
    def highest_line(self) -> float:
        """Its order."""
        return float(ORDERS[self.lines.heights.max(axis=0).argmax()])

    def has_baseline(self, band: int) -> bool:
        return self.healthy is not None and band < len(self.healthy.lines)

    @property
    def at_feed(self) -> bool:
        """Whether the baseline was learnt at this very speed."""
        return self.healthy is not None and self.healthy.speed_ratio <= 1.1

    @property
    def only_sensor_noise(self) -> bool:
        """Anything that turns has resonances or tones."""
        measured = self.measured
        flat = np.ptp(measured.levels.total[:4]) < limit.SENSOR_NOISE_FLAT_DB
        return bool(measured.rms_g < limit.SENSOR_NOISE_G and flat)

    @property
    def slack_db(self) -> float:
        return self.healthy.slack_db if self.healthy else 0.0

    @property
    def level_rise_db(self) -> float:
        """Of the band that has risen most over the loudest healthy stroke."""
        if not self.healthy:
            return 0.0
        return float(_rises(self.measured.levels.lasting, self.healthy.lasting_db).max())

    @property
    def impacts_rise_db(self) -> float:
        impacts = self.measured.levels.impacts
        return float(
            _rises(impacts, self.healthy.impacts_db if self.healthy else 0 * impacts).max()
        )

    @property
    def rms_db(self) -> float:
        return 20 * math.log10(self.measured.rms_g / self.healthy.usual[0]) if self.healthy else 0.0

    @cached_property
    def growth_db(self) -> float:
        """Of the level over the usual one, or of the impacts in it."""
        level_db = 0.0
        if self.healthy:
            level_db = float(_rises(self.measured.levels.total, self.healthy.total_db).max())
        return max(0.0, level_db, self.impacts_rise_db)


def _rises(now_db: Samples, healthy_db: Samples) -> Samples:
    bands = min(len(now_db), len(healthy_db))
    return now_db[:bands] - healthy_db[:bands]
