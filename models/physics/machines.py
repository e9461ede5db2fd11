"""Random healthy machines, and the things other than bearings that shake them."""

from typing import cast

import numpy as np
from numpy.random import Generator
from scipy import fft

from models.physics.bearing import Orders
from models.physics.impacts import fault, log_uniform, ring, unit_power
from models.stroke import RATE_HZ, Samples
from models.verdicts import Verdict

_DISTURBANCES = {
    "knocks": 0.25,
    "coupling": 0.05,
    "guide": 0.1,
    "nut": 0.15,
    "screw": 0.1,
    "far bearing": 0.15,
    "drive": 0.1,
    "cutter": 0.1,
}


def random_bearing(rng: Generator) -> Orders:
    """From small deep-groove bearings to 60° screw supports."""
    balls = int(rng.integers(7, 12) if rng.random() < 0.5 else rng.integers(12, 23))
    filling = rng.uniform(0.52, 0.66) if balls < 11 else rng.uniform(0.6, 0.9)
    contact_deg = 0 if balls < 11 else rng.choice([0, 15, 25, 40, 60, 60])
    return Orders.from_geometry(balls, np.pi * filling / balls, 1.0, contact_deg)


def recolour(rng: Generator, samples: Samples, spread_db: float) -> Samples:
    """The same vibration through a random, smooth equaliser."""
    spectrum = fft.rfft(samples)
    knots = rng.normal(0, spread_db, rng.integers(3, 24))
    gains_db = np.interp(np.linspace(0, len(knots) - 1, len(spectrum)), range(len(knots)), knots)
    shaped: Samples = fft.irfft(spectrum * 10 ** (gains_db / 20).astype(np.float32), len(samples))
    return shaped


def healthy_running(rng: Generator, orders: Orders, shaft_hz: float, count: int) -> Samples:
    """Rolling noise that swells smoothly, perhaps at a race's own rate; and tones."""
    time_s = np.arange(count, dtype=np.float32) / RATE_HZ

    def wave(hz: float) -> Samples:
        return np.cos(np.float32(2 * np.pi) * (np.float32(hz) * time_s + np.float32(rng.random())))

    def swelling_noise() -> Samples:
        """Healthy machines draw lines 20 to 30 dB over the noise, with no impacts in them."""
        swell = 1 + rng.uniform(0, 0.25) * wave(shaft_hz * rng.choice([orders.cage, 1, 1, 2]))
        for _ in range(rng.integers(3)):
            order = rng.choice([orders.outer, orders.inner, rng.uniform(2, 20), 1, 1, 2])
            hz = rng.choice([100, 120]) if rng.random() < 0.15 else order * shaft_hz
            deepest = log_uniform(rng, 0.02, 0.3)
            for harmonic in range(1, rng.integers(2, 10 if order == 1 else 5)):
                swell += rng.uniform(0, deepest) * wave(harmonic * hz)
        return unit_power(recolour(rng, rng.standard_normal(count, np.float32) * swell, 6))

    running = swelling_noise()
    if rng.random() < 0.4:
        # Each source has its own bands, and its own rhythms.
        running += log_uniform(rng, 0.3, 1) * swelling_noise()
    if rng.random() < 0.3:
        # Rough surfaces and dirty grease crackle at no fixed rate.
        crackle = rng.random(count) < log_uniform(rng, 0.002, 0.05)
        noise = crackle * rng.standard_normal(count, np.float32) * np.float32(rng.uniform(1, 6))
        running += recolour(rng, noise, 4)
    running = unit_power(running)
    for _ in range(rng.integers(5)):
        running += log_uniform(rng, 0.05, 1.5) * wave(log_uniform(rng, 50, 4800))
    return unit_power(running)


def drone(rng: Generator, count: int) -> Samples:
    """Steady noise through a few resonances, as from a pump. Unit power."""
    return ring(rng, np.arange(count) / RATE_HZ, rng.standard_normal(count), count, 0.003)


def disturbance(rng: Generator, orders: Orders, shaft_hz: float, count: int) -> Samples:
    """Impacts that are not this bearing's, with unit power."""
    seconds = count / RATE_HZ
    kind = rng.choice(list(_DISTURBANCES), p=list(_DISTURBANCES.values()))
    if kind == "knocks":
        times_s = rng.uniform(0, seconds, rng.integers(1, 12))
        return ring(rng, times_s, rng.lognormal(0, 0.7, len(times_s)), count)
    if kind == "far bearing":
        far = random_bearing(rng)
        part, order = ("inner_race", far.inner) if rng.random() < 0.5 else ("outer_race", far.outer)
        if _is_distinct(order, orders):
            return fault(rng, cast(Verdict, part), far, shaft_hz, count)
    order = {
        "guide": log_uniform(rng, 0.4, 3),
        "nut": rng.uniform(6, 17),
        "screw": rng.uniform(6, 17),
        "drive": rng.choice([50, 60, 100, 120, 300, 360]) / shaft_hz,
        "cutter": orders.inner * log_uniform(rng, 1.4, 8),
    }.get(kind, 1.0)
    # At the bearing's own rate they would be its damage to any listener. A coupling stands in.
    hz = shaft_hz * (order if _is_distinct(order, orders) else 1)
    times_s = np.arange(rng.random() / hz, seconds, 1 / hz)
    force = rng.lognormal(0, 0.02 if kind == "drive" else 0.2, len(times_s))
    if kind == "screw":
        force *= np.abs(times_s / seconds - rng.random()) < rng.uniform(0.15, 0.5)
    return ring(rng, times_s, force, count, min(0.008, 0.4 / hz))


def _is_distinct(order: float, orders: Orders) -> bool:
    own = np.outer((orders.outer, orders.inner, 2 * orders.ball), (0.5, 1))
    return bool(np.abs(np.log(order / own)).min() > 0.12)
