"""What the healthy axis is like, at any speed near those that it was heard at.

Lines are depths of modulation, so they hold from speed to speed. Levels follow a power of the
speed, which is learnt where there are two speeds, and the further they are carried the more slack
they get.
"""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import ndimage

from models.diagnosis.known_damage import KnownDamage
from models.features.drift import shaft_tones_g
from models.features.envelope import FINER_HZ
from models.features.fine_spectrum import fine_density
from models.features.measurement import Measurement
from models.features.network_inputs import spectral_density
from models.features.order_spectrum import ORDERS, cell, shift
from models.features.travel_profile import TravelProfile
from models.physics.components import Mechanics
from models.physics.families import NUT_ORDERS, SLIP, families_of
from models.stroke import Direction, PooledRapids, Samples, Stroke
from models.thresholds import LINE_WANDER
from models.verdicts import Accepted

# A line this deep is more than a healthy bearing draws, and lines this near are one.
_DEEP, _APART = 0.05, 1.025
# The baseline holds from its lowest speed over this to its highest times this.
REACH = 2.1
# The power of the speed that the vibration's amplitude follows, until it has been measured over
# speeds this far apart. Idle noise has 0, and rolling noise up to about 2.
_USUAL_POWER, _MEASURED_OVER = 0.8, 1.25
# How far that power may be off: unmeasured, beyond the measured speeds, and between them.
_DOUBT_UNMEASURED, _DOUBT_BEYOND, _DOUBT_BETWEEN = 0.8, 0.5, 0.25


@dataclass(frozen=True)
class HealthySound:
    """In one direction, at one speed. Arrays have a row for each band."""

    direction: Direction | None
    rpm: float
    strokes: int
    seconds: float
    # RMS and peak in g, and kurtosis.
    usual: Samples
    # The usual `Levels.total`, and the highest `Levels.lasting` and `Levels.impacts`.
    total_db: Samples
    lasting_db: Samples
    impacts_db: Samples
    # The envelope spectrum: its lines without the noise, and all of it over its floor.
    lines: Samples
    shape: Samples
    # The spectrum at 10 kHz, for whitening, and in finer steps, for the sensor's mounting.
    density: Samples
    fine_density: Samples
    travel_profile: TravelProfile | None
    # At once, twice and three times the shaft's speed.
    tones_g: Samples
    # The knock as a move starts. NaN where that was not heard.
    start_g: float
    # The ratio to the nearest speed that was heard, and how much louder health may be for that.
    speed_ratio: float = 1.0
    slack_db: float = 0.0

    @property
    def unsure(self) -> float:
        """How little its lines are known: from 0 at a speed that was heard to 1 an octave away."""
        return min(1, max(0, math.log2(self.speed_ratio / 1.1)))

    def lines_at(self, rpm: float) -> Samples:
        """Lines tied to the shaft keep their order at another speed; the others keep their Hz."""
        lines = self._wandered
        return np.maximum(lines, np.roll(lines, shift(self.rpm / rpm), axis=1))

    @cached_property
    def _wandered(self) -> Samples:
        return np.asarray(ndimage.maximum_filter1d(self.lines, 2 * shift(1 + LINE_WANDER) + 1))

    def strongest_lines(self, count: int) -> list[tuple[float, float]]:
        """Order and depth of those that no healthy bearing would draw, without harmonics."""
        depths = np.sqrt(self.lines[len(FINER_HZ) :].max(axis=0))
        tops = ndimage.maximum_filter1d(depths, 2 * shift(_APART) + 1)
        peaks = (depths == tops) & (depths > _DEEP)
        # A line as wide as several cells is level across them.
        cells = [
            (run.start + run.stop) // 2 for (run,) in ndimage.find_objects(ndimage.label(peaks)[0])
        ]
        cells.sort(key=lambda at: -depths[at])
        found = [(float(ORDERS[at]), float(depths[at])) for at in cells[: 3 * count]]

        def is_harmonic(order: float) -> bool:
            ratios = (order / other for other, _ in found)
            return any(abs(ratio / n - 1) < 0.005 for ratio in ratios for n in (2, 3, 4))

        return [line for line in found if not is_harmonic(line[0])][:count]

    def merged(self, other: "HealthySound") -> "HealthySound":
        """Both runs count as healthy, however short one of them was."""
        share = other.seconds / (self.seconds + other.seconds)
        bands = min(len(self.total_db), len(other.total_db))
        rows = len(FINER_HZ) + bands

        def mean(mine: Samples, theirs: Samples) -> Samples:
            return (mine + share * (theirs - mine)).astype(np.float32)

        return replace(
            self,
            strokes=self.strokes + other.strokes,
            seconds=self.seconds + other.seconds,
            usual=mean(self.usual, other.usual),
            total_db=mean(self.total_db[:bands], other.total_db[:bands]),
            lasting_db=np.maximum(self.lasting_db[:bands], other.lasting_db[:bands]),
            impacts_db=np.maximum(self.impacts_db[:bands], other.impacts_db[:bands]),
            lines=np.maximum(self.lines[:rows], other.lines[:rows]),
            shape=mean(self.shape[:rows], other.shape[:rows]),
            density=mean(self.density, other.density),
            fine_density=mean(self.fine_density, other.fine_density),
            travel_profile=_pooled([self.travel_profile, other.travel_profile], bands, 100),
            tones_g=np.maximum(self.tones_g, other.tones_g),
            start_g=float(np.fmax(self.start_g, other.start_g)),
        )


def _pooled(
    passes: Sequence[TravelProfile | None], bands: int, percentile: float
) -> TravelProfile | None:
    known = [travel_profile for travel_profile in passes if travel_profile]
    if not known:
        return None
    bins = np.arange(min(p.first_bin for p in known), max(p.bins[-1] for p in known) + 1)
    levels = np.array([travel_profile.at(bins, np.nan)[:bands] for travel_profile in known])
    levels[:, :, np.isnan(levels).all(axis=(0, 1))] = 0
    return TravelProfile(
        int(bins[0]), np.nanpercentile(levels, percentile, axis=0).astype(np.float32)
    )


def learn_sound(strokes: Sequence[tuple[Stroke, Measurement]]) -> HealthySound:
    measured = [measurement for _, measurement in strokes]
    seconds = np.array([stroke.seconds for stroke, _ in strokes], np.float32)
    bands = min(len(m.levels.total) for m in measured)
    rows = len(FINER_HZ) + bands
    overall = [(m.rms_g, m.peak_g, m.kurtosis) for m in measured]

    def mean(each: list[Samples]) -> Samples:
        return np.asarray(np.average(each, axis=0, weights=seconds), np.float32)

    def percentile(each: Sequence[Sequence[float] | Samples], rank: float) -> Samples:
        return np.asarray(np.percentile(np.array(each), rank, axis=0), np.float32)

    power = mean([m.spectrum.power[:rows] for m in measured])
    floor = mean([m.spectrum.floor[:rows] for m in measured])
    return HealthySound(
        direction=strokes[0][0].direction,
        rpm=float(np.median([stroke.rpm for stroke, _ in strokes])),
        strokes=len(strokes),
        seconds=float(seconds.sum()),
        usual=percentile(overall, 50),
        total_db=percentile([m.levels.total[:bands] for m in measured], 50),
        # Not the very highest: one odd stroke in a long run would blunt the monitor for good.
        lasting_db=percentile([m.levels.lasting[:bands] for m in measured], 95),
        impacts_db=percentile([m.levels.impacts[:bands] for m in measured], 95),
        # The fewer the strokes, the more of their noise looks like lines.
        lines=np.maximum(0, power - floor * np.float32(1 + 3 / math.sqrt(len(strokes)))),
        shape=power / floor,
        density=mean([spectral_density(stroke.accel_g) for stroke, _ in strokes]),
        fine_density=mean([fine_density(stroke.accel_g) for stroke, _ in strokes]),
        travel_profile=_pooled([m.travel_profile for m in measured], bands, 50),
        tones_g=percentile([shaft_tones_g(s.accel_g, s.rpm) for s, _ in strokes], 95),
        start_g=float(np.percentile([stroke.start_g or np.nan for stroke, _ in strokes], 80)),
    )


@dataclass(frozen=True)
class Baseline:
    sounds: tuple[HealthySound, ...]
    # When it was last learnt or extended, in ISO 8601.
    time: str
    # Of pooled rapids, where the healthy running had any.
    rapids: HealthySound | None = None
    # It brings this sensor's levels to the scale of the axis's first sensor.
    gain: float = 1.0
    accepted: tuple[Accepted, ...] = ()
    damage: tuple[KnownDamage, ...] = ()
    # The length of the test cycle's longest leg then, where that is known.
    stroke_mm: float | None = None

    def quieter(self, by_db: Sequence[float]) -> "Baseline":
        """With lower levels in each band. The last figure goes for the bands after it too."""

        def lowered(sound: HealthySound) -> HealthySound:
            bands_db = np.pad(by_db, (0, len(sound.total_db)), "edge")[: len(sound.total_db)]
            share = 10 ** (-bands_db[0] / 20)
            return replace(
                sound,
                usual=sound.usual * np.array([share, share, 1], np.float32),
                total_db=sound.total_db - bands_db.astype(np.float32),
                lasting_db=sound.lasting_db - bands_db.astype(np.float32),
            )

        return replace(self, sounds=tuple(map(lowered, self.sounds)))

    @cached_property
    def id(self) -> str:
        digest = hashlib.sha256(self.time.encode())
        for sound in filter(None, (*self.sounds, self.rapids)):
            digest.update(sound.lines.tobytes() + sound.density.tobytes())
        return digest.hexdigest()[:12]

    @property
    def speeds(self) -> tuple[float, float] | None:
        """The lowest and the highest rpm that steady strokes are judged at."""
        rpms = [sound.rpm for sound in self.sounds]
        return (min(rpms) / REACH, max(rpms) * REACH) if rpms else None

    @cached_property
    def longest_profile(self) -> TravelProfile | None:
        """That of the test cycle's full legs."""
        known = (sound.travel_profile for sound in self.sounds if sound.travel_profile)
        return max(known, key=lambda profile: len(profile.bins), default=None)

    def nut_order(self, mechanics: Mechanics) -> float | None:
        """A healthy nut draws a line where its balls enter. It must be the only one that could be
        that: in every run along the travel, and at no rate that something else is known to have.
        """
        known = [each.order for each in families_of(mechanics) if each.component]
        found = [
            [
                order
                for order, _ in sound.strongest_lines(4)
                if NUT_ORDERS[0] <= order <= NUT_ORDERS[1]
                if not any(abs(order / each - 1) < SLIP for each in known)
            ]
            for sound in self.sounds
            if sound.travel_profile
        ]
        # A line that keeps its rate in Hz is at another order at each speed.
        always = [
            order
            for order in next(iter(found), [])
            if all(any(abs(order / each - 1) < SLIP for each in others) for others in found)
        ]
        return always[0] if len(always) == 1 else None

    def expected(self, stroke: Stroke) -> HealthySound | None:
        """How this stroke would sound on the healthy axis, with `lines` ready to set it against."""
        if isinstance(stroke, PooledRapids):
            return self._for_rapids(stroke)
        # A recording with no position fits either way.
        ways = [stroke.direction, None] if stroke.direction else [None, "+", "-"]
        for way in ways:
            rpms = [sound.rpm for sound in self.sounds if sound.direction == way]
            if rpms and min(rpms) / REACH <= stroke.rpm <= max(rpms) * REACH:
                return _at_speed(
                    [each for each in self.sounds if each.direction == way], stroke.rpm
                )
        return None

    def _for_rapids(self, stroke: PooledRapids) -> HealthySound:
        sound = _at_speed([self.rapids] if self.rapids else list(self.sounds), stroke.rpm)
        heard = [each.lines for each in (*self.sounds, self.rapids) if each]
        lines = np.max([each[: min(map(len, heard))] for each in heard], axis=0)
        # In a short move each line is wider.
        turns = np.median([move.turns for move in stroke.moves])
        reach = np.maximum(1.2 / turns, ORDERS * LINE_WANDER)
        edges = np.column_stack([cell(ORDERS - reach), cell(ORDERS + reach)]).ravel()
        lines = np.maximum.reduceat(lines, edges, axis=1)[:, ::2]
        # Only combs count in rapids, and those get their allowance here.
        return replace(sound, lines=lines, speed_ratio=1.0)


def _at_speed(sounds: list[HealthySound], rpm: float) -> HealthySound:
    sounds = sorted(sounds, key=lambda sound: sound.rpm)
    speeds_db = 20 * np.log10([sound.rpm / rpm for sound in sounds])
    weights = np.array([np.interp(0, speeds_db, row) for row in np.eye(len(sounds))])
    near = [(sound, weight) for sound, weight in zip(sounds, weights, strict=True) if weight]
    nearest, bands = sounds[weights.argmax()], min(len(sound.total_db) for sound in sounds)
    power, doubt = np.full(bands, _USUAL_POWER), _DOUBT_UNMEASURED
    if sounds[-1].rpm >= _MEASURED_OVER * sounds[0].rpm:
        power = np.polyfit(speeds_db, [sound.total_db[:bands] for sound in sounds], 1)[0].clip(0, 2)
        doubt = _DOUBT_BETWEEN if len(near) > 1 else _DOUBT_BEYOND
    rise_db = -power * (weights @ speeds_db)
    away_db = float(np.abs(speeds_db).min())

    def mean(of: Callable[[HealthySound], Samples]) -> Samples:
        return np.asarray(sum(weight * of(sound) for sound, weight in near), np.float32)

    gain = 10 ** (rise_db[0] / 20)
    # The spectra are the nearest speed's, since a mean would have the tones of both.
    louder = np.float32(10 ** (-power[0] * speeds_db[weights.argmax()] / 10))
    rows = len(FINER_HZ) + bands
    lines = [sound.lines_at(rpm)[:rows] * min(1, 4 * weight) for sound, weight in near]
    profiles = [sound.travel_profile for sound in sounds if sound.travel_profile]
    return replace(
        nearest,
        rpm=rpm,
        usual=np.exp(mean(lambda each: np.log(each.usual + 1e-10)))
        * np.array([gain, gain, 1], np.float32),
        total_db=mean(lambda each: each.total_db[:bands] + rise_db),
        lasting_db=mean(lambda each: each.lasting_db[:bands] + rise_db),
        impacts_db=mean(lambda each: each.impacts_db[:bands] + away_db / 10),
        lines=np.asarray(np.max(lines, axis=0) * 10 ** (doubt * away_db / 20), np.float32),
        density=nearest.density * louder,
        fine_density=nearest.fine_density * louder,
        # A short leg knows only a part of the travel.
        travel_profile=max(profiles, key=lambda each: len(each.bins), default=None),
        tones_g=mean(lambda each: each.tones_g * gain),
        speed_ratio=10 ** (away_db / 20),
        slack_db=doubt * away_db,
    )
