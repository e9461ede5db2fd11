from dataclasses import replace

import numpy as np
import pytest
from scipy import signal

from edge.sentences import say
from models.physics.bearing import Orders
from models.stroke import RATE_HZ
from models.verdicts import PARTS
from tests.models.diagnosis.axis import (
    BEARING,
    baseline_of,
    judge,
    strokes,
    unplaced,
    verdicts,
    with_impacts,
    with_samples,
)

PRELOADED = Orders(8.3, 9.7, 3.2)


@pytest.mark.parametrize("commissioned", [True, False])
@pytest.mark.parametrize("fault", [None, *PARTS])
def test_the_lines_alone_name_each_part(fault, commissioned):
    found = verdicts(judge(commissioned=commissioned), strokes(fault=fault, fault_db=3))
    assert found == [fault or ("healthy" if commissioned else "unknown")] * 2


def test_with_no_baseline_a_healthy_stroke_is_unknown_and_keeps_its_figures():
    found = judge(commissioned=False).judge(strokes()[0])
    assert (found.verdict, found.evidence_verdict) == ("unknown", "unknown")
    assert (found.reason.code, found.obstacle) == ("nothing_found", "baseline")
    assert found.evidence.order is None and found.spectrum and found.profile


def test_evidence_is_set_against_the_baseline():
    healthy, faulty = (judge().judge(strokes(fault=f)[0]) for f in (None, "outer_race"))
    assert abs(healthy.evidence.rms_db) < 1 and healthy.evidence.outer_db < 5
    assert faulty.evidence.outer_db > 15 > 6 > faulty.evidence.inner_db
    assert faulty.evidence.rms_db == pytest.approx(3, abs=1)
    assert faulty.evidence.kurtosis_db > 1
    assert faulty.evidence.summary.startswith("outer-race line")
    spectrum = faulty.spectrum
    tallest = spectrum.orders[(spectrum.now_db - spectrum.baseline_db).argmax()] / BEARING.outer
    assert tallest == pytest.approx(round(tallest), abs=0.04)


def test_growth_follows_the_fault_after_its_line_has_saturated():
    growth = [
        judge().judge(strokes(moves=1, fault="outer_race", fault_db=db)[0]).growth_db
        for db in (0, 10, 20)
    ]
    assert np.diff(growth) == pytest.approx([9, 10], abs=2)


@pytest.mark.parametrize("fault", ["outer_race", "inner_race"])
@pytest.mark.parametrize("slip", [0.002, 0.015])
def test_the_close_orders_of_a_preloaded_pair_are_told_apart(fault, slip):
    faulty = strokes(PRELOADED, fault=fault, modulation=0.1, slip=slip)
    assert verdicts(judge(orders=PRELOADED), faulty) == [fault] * 2


@pytest.mark.parametrize("error", [-0.06, -0.03, 0.03, 0.06])
@pytest.mark.parametrize("fault", ["outer_race", "inner_race", "ball"])
def test_the_true_speed_is_found_under_a_misstated_one(fault, error):
    judgement = judge().judge(unplaced(strokes(moves=1, fault=fault, fault_db=3)[0], error))
    assert judgement.verdict == fault
    assert judgement.rpm == pytest.approx(600, rel=0.015)


def test_no_part_is_named_where_nothing_confirms_the_speed():
    stroke = unplaced(strokes(moves=1)[0])
    noise = with_samples(stroke, np.random.default_rng(0).normal(0, 0.05, len(stroke.accel_g)))
    judgement = judge().judge(with_impacts(noise, 10 * BEARING.outer * 1.05, 0.6))
    assert judgement.verdict == "abnormal"
    assert "speed" in say(judgement.reason)


@pytest.mark.parametrize(("depth", "verdict"), [(0.03, "healthy"), (0.2, "abnormal")])
def test_one_line_that_is_new_and_deep_is_evidence_too(depth, verdict):
    stroke = strokes(moves=1)[0]
    swell = 1 + depth * np.cos(2 * np.pi * 7.4 * stroke.position_mm / 10)
    assert judge().judge(with_samples(stroke, swell * stroke.accel_g)).verdict == verdict


def test_order_tracking_keeps_the_line_when_the_speed_wavers():
    stroke = strokes(moves=1, fault="outer_race", fault_db=-3)[0]
    even = np.arange(len(stroke.accel_g))
    warped = (even + 180 * np.sin(2 * np.pi * even / even[-1] * 2)).round().astype(int)
    wavering = replace(
        with_samples(stroke, stroke.accel_g[warped]), position_mm=stroke.position_mm[warped]
    )
    tracked = judge().judge(wavering).evidence.outer_db
    untracked = judge().judge(replace(wavering, position_mm=stroke.position_mm)).evidence.outer_db
    assert tracked > max(12, untracked + 5)


def test_a_knock_once_a_turn_is_no_bearing_fault_though_a_harmonic_lies_on_its_order():
    orders = Orders(7.05, 8.95, 4.1)
    judgement = judge(orders=orders).judge(with_impacts(strokes(orders, moves=1)[0], 10, 1.5))
    assert judgement.verdict == "abnormal"


@pytest.mark.parametrize("commissioned", [True, False])
@pytest.mark.parametrize("says", ["healthy", "outer_race", "ball"])
def test_signal_generators_never_get_a_part_named(commissioned, says):
    stroke = unplaced(strokes(moves=1)[0])
    time_s = np.arange(len(stroke.accel_g)) / RATE_HZ
    signals = [np.random.default_rng(0).standard_normal(len(time_s))]
    signals.append(signal.chirp(time_s, 10, 5, 4900))
    for hz in (5 * BEARING.outer, 10 * BEARING.inner, 50, 1000):
        signals += [np.sin(2 * np.pi * hz * time_s), signal.square(2 * np.pi * hz * time_s)]
    found = verdicts(
        judge(says, commissioned=commissioned), [with_samples(stroke, 0.1 * s) for s in signals]
    )
    assert not set(found) & set(PARTS)
    assert set(found[1:]) == {"unknown"}


def test_a_sensors_own_noise_says_that_nothing_turns():
    stroke = unplaced(strokes(moves=1)[0])
    noise = np.random.default_rng(0).normal(0, 0.003, len(stroke.accel_g))
    axis = judge(commissioned=False)
    assert axis.judge(with_samples(stroke, noise)).obstacle == "machine_off"
    assert axis.judge(with_samples(stroke, stroke.accel_g / 20)).obstacle == "baseline"


def test_silence_is_not_healthy():
    stroke = strokes(moves=1)[0]
    assert judge().judge(with_samples(stroke, 0 * stroke.accel_g)).verdict == "unknown"
    assert "mounting" in say(judge().judge(with_samples(stroke, stroke.accel_g / 10)).reason)


@pytest.mark.parametrize("rate_hz", [6_000, 10_240, 51_200])
def test_a_baseline_serves_a_device_of_another_rate(rate_hz):
    faulty = strokes(moves=1, fault="inner_race", fault_db=6, rate_hz=rate_hz)
    assert verdicts(judge(), faulty) == ["inner_race"]


SMALL = Orders(3.053, 4.947, 1.997)


def with_drive(stroke, rates_hz, peak_g):
    for hz in rates_hz:
        stroke = with_impacts(stroke, hz, peak_g, ring_hz=4000)
    return stroke


@pytest.mark.parametrize("peak_g", [0.3, 2])
@pytest.mark.parametrize("rates_hz", [(100, 52.5), (100,), (52.5,), (105,), (100, 105, 300)])
@pytest.mark.parametrize("placed", [True, False])
def test_a_drives_interference_names_no_part_and_is_learnt_as_normal(rates_hz, peak_g, placed):
    heard = [
        with_drive(s, rates_hz, peak_g) for s in strokes(SMALL, 4, feed_mm_s=250, stroke_mm=800)
    ]
    heard = heard if placed else [unplaced(stroke) for stroke in heard]
    axis = judge("ball", SMALL, commissioned=False)
    assert not set(verdicts(axis, heard)) & set(PARTS)
    axis = judge(orders=SMALL)
    axis.baseline = baseline_of(heard[:2], SMALL)
    assert verdicts(axis, heard[2:]) == ["healthy"] * 2


@pytest.mark.parametrize("fault", ["outer_race", "inner_race", "ball"])
@pytest.mark.parametrize("placed", [True, False])
def test_real_damage_is_named_beside_it_even_at_its_rate(fault, placed):
    faulty = strokes(SMALL, feed_mm_s=250, fault=fault, fault_db=6, slip=0)
    faulty = [with_drive(s if placed else unplaced(s), (100, 52.5), 0.3) for s in faulty]
    assert verdicts(judge(orders=SMALL, commissioned=False), faulty) == [fault] * 2


def test_an_outer_race_that_would_strike_at_twice_the_mains_is_not_named_from_that_alone():
    stroke = strokes(moves=1, feed_mm_s=1000 / BEARING.outer)[0]
    judgement = judge(commissioned=False).judge(with_drive(stroke, [100], 2))
    assert judgement.verdict == "unknown" and "interference" in say(judgement.reason)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("placed", [True, False])
@pytest.mark.parametrize("orders", [Orders(8.60, 11.38, 3.5), Orders(8.5, 11.5, 3.2)])
def test_an_inner_faults_own_sidebands_are_no_second_fault(orders, placed, seed):
    def found(fault):
        faulty = strokes(
            orders, seed=seed, feed_mm_s=96.2, fault=fault, fault_db=12, modulation=1, slip=0.001
        )
        axis = judge(orders=orders, commissioned=False)
        return verdicts(axis, faulty if placed else map(unplaced, faulty))

    assert found("inner_race") == ["inner_race"] * 2
    assert found("compound") == ["compound"] * 2


@pytest.mark.parametrize("sharpness", [8, 20, 60])
def test_nor_are_those_of_a_narrow_load_zone(sharpness):
    orders = Orders(8.60, 11.38, 3.5)
    stroke = unplaced(strokes(orders, moves=1, feed_mm_s=96.17)[0])
    turns = np.arange(len(stroke.accel_g)) / RATE_HZ * stroke.rpm / 60
    impacts = with_impacts(stroke, orders.inner * stroke.rpm / 60, 3).accel_g - stroke.accel_g
    load = np.exp(sharpness / 4 * (np.cos(2 * np.pi * turns) - 1)) + 0.1
    faulty = with_samples(stroke, stroke.accel_g + impacts * load)
    assert judge(orders=orders, commissioned=False).judge(faulty).verdict == "inner_race"
