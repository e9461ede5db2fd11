from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import signal

from edge.pipeline.axis import AxisSetup
from edge.pipeline.pipeline import Pipeline
from edge.pipeline.results import Change
from edge.pipeline.sensor import CRACKLE_FRAMES, Crackle
from edge.sentences import say
from tests.edge.pipeline.rig import blocks, changes, judged
from tests.models.diagnosis.axis import judge
from tests.simulated import simulate_track

# At four times the sample rate, since a spike falls between two samples.
SHAPES = {
    "one sample": np.ones(4),
    "two samples": np.ones(8),
    "delta-sigma": 4 * signal.firwin(129, 0.9 / 4, window=("kaiser", 7)),
    "analogue": 4 * signal.lfilter(*signal.butter(8, 0.8 / 4), signal.unit_impulse(129)),
}


@cache
def running(rate_hz):
    return simulate_track(moves=4, rate_hz=rate_hz)


def crackling(track, count, peak_g, shape):
    rng, accel_g = np.random.default_rng(0), track.accel_g.copy()
    for at in rng.integers(len(accel_g) - 40, size=count):
        pulse = SHAPES[shape][rng.integers(4) :: 4]
        accel_g[at : at + len(pulse)] += pulse * peak_g * rng.uniform(0.5, 1) * rng.choice([-1, 1])
    return replace(track, accel_g=accel_g)


def spoilt(accel_g, rate_hz):
    crackle, size = Crackle(), int(rate_hz / 10)
    starts = range(0, len(accel_g), size)
    return [crackle.check(accel_g[at : at + size], rate_hz, still=False) for at in starts]


@pytest.mark.parametrize(("count", "peak_g"), [(12, 40), (50, 3), (1000, 1)])
@pytest.mark.parametrize("rate_hz", [10_000, 48_000])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_crackling_cable_is_a_sensor_fault_and_no_alarm(shape, rate_hz, count, peak_g):
    track = crackling(running(rate_hz), count, peak_g, shape)
    results = list(Pipeline({"x": AxisSetup(judge(), 10)}).play(blocks(track, [9999], rate_hz)))
    last = [each for each in results if isinstance(each, Change)][-1]
    assert changes(results, "status") == ["ok", "sensor_fault"] and "cable" in last.reason
    assert not changes(results, "shock") and not any(r.judgement.signs for r in judged(results))
    assert "cable" in say(judged(results)[-1].judgement.reason)


def test_one_spike_is_no_fault_and_standstill_does_not_end_one():
    crackle, quiet = Crackle(), np.random.default_rng(0).normal(0, 0.05, 1000).astype(np.float32)
    spiked = quiet + np.float32(3) * (np.arange(1000) == 500)
    assert crackle.check(spiked, 10_000, still=False) and not crackle.raised
    for frame, still in [(spiked, False)] * 2 + [(quiet, True)] * 2 * CRACKLE_FRAMES:
        crackle.check(frame, 10_000, still)
    assert crackle.raised
    for _ in range(CRACKLE_FRAMES):
        crackle.check(quiet, 10_000, still=False)
    assert not crackle.raised


@pytest.mark.parametrize("rate_hz", [4_000, 10_000, 51_200])
@pytest.mark.parametrize("fault", ["outer_race", "ball", "nut", "guide", "coupling"])
def test_simulated_faults_and_shocks_are_no_spikes(fault, rate_hz):
    for machine in range(4):
        blows = {"fault": fault, "fault_db": 6, "backlash_g": 3, "crash_s": 1.55}
        track = simulate_track(seconds=2, rate_hz=rate_hz, machine=machine, **blows)
        assert not any(spoilt(track.accel_g, rate_hz))
