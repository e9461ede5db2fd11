"""What the sensor on one simulated axis feels, a second at a time."""

import math
import zlib
from dataclasses import dataclass, field

import numpy as np

from drivers.block import Track
from drivers.sim.impacts import Bearing, crossings, pit_impacts, regular_impacts, tooth_impacts
from drivers.sim.motion import Floats, Motion, MovePlayer
from drivers.sim.programmes import programme
from drivers.sim.settings import SimSettings
from drivers.sim.structure import Samples, Structure, TransferPath, ring_samples
from models.physics.bearing import Orders
from models.physics.components import Mechanics, Motor
from models.physics.cycle import Cycle

__all__ = ["Cycle", "Mechanics", "Orders", "SimAxis", "Vibration"]

# The geometry of a 6205.
DEFAULT_ORDERS = Orders.from_geometry(9, 7.94, 39.04)
# A 6203, and balls of 4 mm with a lead of 10.
DEFAULT_FAR_ORDERS, DEFAULT_GUIDE_ORDER = Orders.from_geometry(8, 6.746, 28.5), 1.25
# The motor's bearings are 6204s with 7 balls. A flaw in its belt comes round every third turn.
DEFAULT_MOTOR_ORDERS, BELT_ORDER = Orders.from_geometry(7, 9.525, 34.5), 0.33
# `level_g` is stated at this many turns a second, and goes with speed to this power.
STATED_HZ, SPEED_LAW = 10.0, 0.8
# The share of the healthy power that is in tones. The rest is rolling noise.
TONAL = 0.2
WARM_UP_S = 900.0
MAINS_HZ = 50.0
POLE_PAIRS = 4
SENSOR_NOISE_G = 0.0005
RANGE_G = 50.0
COUNT_MM = 0.001


@dataclass(frozen=True)
class SimAxis:
    settings: SimSettings
    lead_mm: float = 10.0
    mechanics: Mechanics = field(default_factory=Mechanics)
    cycle: Cycle | None = None


def _sine(turns: Floats) -> Samples:
    # Single precision is many times faster, and enough once the whole turns are gone.
    angle: Samples = (2 * np.pi * (turns - np.floor(turns))).astype(np.float32)
    return np.sin(angle)


class Vibration:
    """Call `excite` for each stretch of time, then `sense` with what other axes add."""

    def __init__(self, name: str, axis: SimAxis) -> None:
        settings, mechanics = axis.settings, axis.mechanics
        if cycle := axis.cycle:
            ends_mm = [mm for leg in cycle.legs for mm in (leg.from_mm, leg.to_mm)]
            travel = {"start_mm": min(ends_mm), "stroke_mm": max(ends_mm) - min(ends_mm)}
            settings = settings.model_copy(update=travel)
        self._settings = settings
        self._lead_mm, self._rate_hz = axis.lead_mm, settings.rate_hz
        self._player = MovePlayer(programme(settings, cycle))
        orders = mechanics.orders or DEFAULT_ORDERS

        machine = np.random.default_rng(settings.machine)
        structure = Structure(machine, settings.rate_hz, settings.resonance_shift)
        self._rolling, self._nut = structure.path(1_500), structure.path(4_000)
        self._spindle, self._casting = structure.path(2_000), structure.casting()
        self._parts = {part: structure.path(6_000) for part in ("outer_race", "inner_race", "ball")}
        usual_nut = machine.uniform(10.5, 13.5)
        self._nut_order = nut = mechanics.nut or usual_nut
        # Unbalance and misalignment, the bearing's varying stiffness, the nut, the motor's poles.
        tones = np.array([1, 2, orders.outer, nut, 2 * nut, 3 * nut, 8, 24])
        sizes = machine.uniform(0.5, 1.5, 8) * [0.5, 0.4, 0.3, 1, 0.6, 0.4, 0.6, 0.8]
        sizes *= math.sqrt(2 * TONAL) / np.linalg.norm(sizes)
        self._tones = np.column_stack([tones, sizes, machine.uniform(size=8)]).tolist()
        self._hunting_hz, self._whine_hz = machine.uniform(110, 190), machine.uniform(1_800, 3_900)

        # What strikes further from the sensor loses more of its high frequencies on the way.
        self._far, self._idle = structure.path(2_500), structure.path(1_000)
        self._spindle_hz = machine.uniform(40, 170)
        guide = mechanics.guide or DEFAULT_GUIDE_ORDER
        self._rates = {"nut": nut, "screw": nut, "guide": guide, "coupling": 1.0}
        self._rates["belt"] = BELT_ORDER
        # Of the damaged bearing's shaft, to one of the screw.
        self._turns = 1.0
        if settings.fault_on == "motor":
            motor = mechanics.motor or Motor()
            orders = motor.bearing if isinstance(motor.bearing, Orders) else DEFAULT_MOTOR_ORDERS
            self._turns = motor.turns
        if settings.fault_on == "far_bearing":
            far = mechanics.far_bearing
            orders = far if isinstance(far, Orders) else DEFAULT_FAR_ORDERS
        if settings.fault_on != "bearing":
            self._parts = dict.fromkeys(self._parts, self._far)

        # The name keeps two axes with the same settings from having the same noise.
        self._rng = np.random.default_rng([settings.seed, zlib.crc32(name.encode())])
        self._bearing = Bearing(orders, settings.slip, settings.modulation, self._rng)
        self._ringing = np.zeros((2, ring_samples(settings.rate_hz)), np.float32)

    @property
    def end_s(self) -> float:
        return min(self._player.end_s, self._settings.seconds or math.inf)

    def excite(self, time_s: Floats) -> tuple[Motion, Samples]:
        """The axis's own vibration at all but the last of `time_s`, which starts the next call."""
        settings, motion = self._settings, self._player.play(time_s)
        turns = motion.position_mm / self._lead_mm
        shaft_hz = np.abs(motion.speed_mm_s / self._lead_mm).astype(np.float32)
        level = self._warm_level_g(time_s[0]) * (shaft_hz / STATED_HZ) ** SPEED_LAW
        out = np.zeros(len(time_s) - 1 + self._ringing.shape[1], np.float32)
        if shaft_hz.any():
            if settings.rolling:
                self._run(out, motion, turns[:-1], shaft_hz[:-1], level[:-1])
            # Sizes are stated a turn, so that a fault keeps its strength at any speed.
            scale = level / np.sqrt(np.maximum(shaft_hz, 1e-6)) * (time_s >= settings.onset_s)
            self._damage(out, motion, turns, scale)
        self._work(out, motion)
        self._surroundings(out, motion)
        return motion, self._ring_on(out, 0)

    def sense(self, motion: Motion, own_g: Samples, others_g: Samples | None) -> Track:
        settings, count = self._settings, len(own_g)
        time_s = motion.time_s[:-1]
        hunting = _sine(time_s * self._hunting_hz)
        accel = own_g + SENSOR_NOISE_G * self._noise(count) * math.sqrt(self._rate_hz / 10_000)
        accel += 0.04 * settings.level_g * hunting
        if self._whine_hz < 0.45 * self._rate_hz:
            accel += 0.06 * settings.level_g * _sine(time_s * self._whine_hz)
        if settings.programme == "production":
            for harmonic, size in ((1, 0.4), (2, 0.15), (3, 0.2)):
                accel += size * settings.level_g * _sine(time_s * MAINS_HZ * harmonic)
        if settings.drive_db is not None:
            accel += settings.level_g * 10 ** (settings.drive_db / 20) * self._interference(motion)
        if others_g is not None:
            heard = np.zeros(count + self._ringing.shape[1], np.float32)
            self._casting.shake(heard, others_g * 10 ** (settings.cross_talk_db / 20))
            accel += self._ring_on(heard, 1)

        enabled = np.ones(count, np.bool_)
        for samples, _ in motion.cuts:
            enabled[samples] = False
        # The servo hunts by a count, so the encoder is never quite still.
        counts = np.rint(motion.position_mm[:-1] / COUNT_MM + 0.6 * hunting)
        return Track(
            accel.clip(-RANGE_G, RANGE_G),
            counts * COUNT_MM if settings.position else None,
            enabled=enabled if settings.enable else None,
            range_g=RANGE_G,
        )

    def _warm_level_g(self, time_s: float) -> float:
        settings = self._settings
        usual = 0.3 if settings.programme == "production" else 0.0
        warm_up = usual if settings.warm_up is None else settings.warm_up
        return settings.level_g * (1 - warm_up * math.expm1(-time_s / WARM_UP_S))

    def _run(
        self, out: Samples, motion: Motion, turns: Floats, shaft_hz: Samples, usual: Floats
    ) -> None:
        """The healthy axis: rolling noise, and tones that keep step with the screw."""
        settings, count = self._settings, len(turns)
        # Louder with the nut near the sensor's end, and a little louder one way than the other.
        along = (motion.position_mm[:-1] - settings.start_mm) / settings.stroke_mm - 0.5
        way = np.sign(motion.speed_mm_s[:-1])
        level = (usual * (1 - 0.2 * along + 0.04 * way)).astype(np.float32)
        # Even a healthy axis has envelope lines: at the shaft, and where balls enter the nut.
        beat = 1 + 0.08 * _sine(turns) + 0.12 * _sine(turns * self._nut_order)
        density = math.sqrt((1 - TONAL) * self._rate_hz)
        self._rolling.shake(out, density * level * beat * self._noise(count))
        for order, size, phase in self._tones:
            passed = order * shaft_hz < 0.45 * self._rate_hz
            if order <= 2 and motion.time_s[0] >= settings.onset_s:
                size *= settings.shaft_tones
            out[:count] += size * level * passed * _sine(turns * order + phase)

    def _damage(self, out: Samples, motion: Motion, turns: Floats, scale: Floats) -> None:
        settings = self._settings
        if settings.pit_mm is not None:
            hits = pit_impacts(motion.position_mm, settings.pit_mm, self._lead_mm, self._nut_order)
            self._strike(self._nut, out, hits, scale * 10 ** (settings.pit_db / 20))
        if settings.fault is None:
            return
        if settings.fault_direction:
            scale = scale * ((motion.speed_mm_s > 0) == (settings.fault_direction == "+"))
        grown_db = settings.growth_db_per_min * max(0, motion.time_s[0] - settings.onset_s) / 60
        strength_db = settings.fault_db + min(grown_db, settings.growth_limit_db)
        parts = ["outer_race", "inner_race"] if settings.fault == "compound" else [settings.fault]
        scale = scale * math.sqrt(10 ** (strength_db / 10) / len(parts))
        if order := self._rates.get(settings.fault):
            if settings.fault == "screw":
                quarters = settings.start_mm + settings.stroke_mm * np.array([0.25, 0.75])
                low_mm, high_mm = settings.worn_mm or quarters
                scale = scale * ((motion.position_mm >= low_mm) & (motion.position_mm <= high_mm))
            path = self._nut if settings.fault in ("nut", "screw") else self._far
            self._strike(path, out, regular_impacts(turns, order, self._rng), scale)
            return
        self._bearing.turn(turns * self._turns)
        scale = scale / math.sqrt(self._turns)
        for part in parts:
            self._strike(self._parts[part], out, self._bearing.impacts(part), scale)

    def _work(self, out: Samples, motion: Motion) -> None:
        """Milling and the tool changer, which owe nothing to the screw's speed."""
        level_g, count = self._settings.level_g, len(motion.time_s)
        for samples, cut in motion.cuts:
            cutting_g = np.zeros(count)
            cutting_g[samples] = level_g * 10 ** (cut.strength_db / 20)
            hits = tooth_impacts(motion.time_s * cut.spindle_hz, cut.teeth)
            self._strike(self._spindle, out, hits, cutting_g * math.sqrt(0.75 / cut.spindle_hz))
            chips = cutting_g[:-1].astype(np.float32) * self._noise(count - 1)
            self._spindle.shake(out, chips * math.sqrt(0.25 * self._rate_hz))
        knocks_s = np.array(motion.knocks_s)
        sizes = level_g * self._rng.uniform(0.5, 2, len(knocks_s))
        self._spindle.strike(out, knocks_s - motion.time_s[0], sizes)

    def _surroundings(self, out: Samples, motion: Motion) -> None:
        """Steady noises and single blows."""
        settings, time_s = self._settings, motion.time_s
        count, began_s = len(time_s) - 1, time_s[0]
        for path, level_db in (
            (self._idle, settings.idle_db),
            (self._spindle, settings.spindle_db),
        ):
            if level_db is not None:
                level_g = settings.level_g * 10 ** (level_db / 20)
                path.shake(out, level_g * math.sqrt(self._rate_hz) * self._noise(count))
        if settings.spindle_db is not None:
            # Its own bearings are a little rough, and it is a little out of balance.
            level_g = settings.level_g * 10 ** (settings.spindle_db / 20)
            hits = regular_impacts(time_s * self._spindle_hz, 2.9, self._rng)
            scale = np.full(count, 0.5 * level_g / math.sqrt(self._spindle_hz))
            self._strike(self._spindle, out, hits, scale)
            out[:count] += 0.5 * level_g * _sine(time_s[:-1] * self._spindle_hz)
        if settings.backlash_g and began_s >= settings.onset_s:
            self._nut.knock(out, np.array(motion.reversals_s) - began_s + 0.01, settings.backlash_g)
        if settings.clack_mm is not None and began_s >= settings.onset_s:
            passed = crossings((motion.position_mm > settings.clack_mm).astype(float))
            self._nut.knock(out, passed / self._rate_hz, settings.clack_g)
        if settings.crash_s is not None and began_s <= settings.crash_s < time_s[-1]:
            self._far.knock(out, np.array([settings.crash_s - began_s]), settings.crash_g)

    def _interference(self, motion: Motion) -> Samples:
        """Switching noise in the cable, in bursts at twice the mains and with the motor's poles."""
        turns = motion.position_mm[:-1] / self._lead_mm
        mains, poles = _sine(motion.time_s[:-1] * MAINS_HZ), _sine(turns * POLE_PAIRS)
        bursts: Samples = (mains**8 + poles**8 * (motion.speed_mm_s[:-1] != 0)) * 1.4
        return bursts * self._noise(len(turns))

    def _strike(
        self, path: TransferPath, out: Samples, hits: tuple[Floats, Floats], scale: Floats
    ) -> None:
        when, sizes = hits
        sizes = sizes * scale[when.astype(int).clip(0, len(scale) - 1)]
        path.strike(out, when[sizes > 0] / self._rate_hz, sizes[sizes > 0])

    def _noise(self, count: int) -> Samples:
        return self._rng.standard_normal(count, np.float32)

    def _ring_on(self, out: Samples, which: int) -> Samples:
        """Add what still rang from the last stretch, and keep what rings past this one."""
        length = self._ringing.shape[1]
        out[:length] += self._ringing[which]
        self._ringing[which] = out[-length:]
        return out[:-length]
