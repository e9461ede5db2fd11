from dataclasses import replace

import numpy as np
import pytest

from drivers.block import Block, Gap, Track
from drivers.files.manifest import read_manifest
from drivers.replay import ReplaySource
from edge.config.settings import GateSettings
from edge.pipeline.buffer import ExtractedStroke
from edge.pipeline.extractor import StrokeExtractor
from edge.pipeline.sensor import AxisStatus
from edge.sentences import say
from tests.edge.pipeline.rig import (
    RATE,
    blocks,
    changed,
    changes,
    judged,
    make_pipeline,
    move,
    noise,
    play,
    rest,
    round_trips,
    span,
    travel,
    verdicts,
)

LENGTH = 3 * RATE
SECONDS = np.arange(LENGTH) / RATE
# An IEPE input with no sensor: it hits the rail, decays, and leaves the converter's noise.
PULLED = np.minimum(100 * np.exp(-SECONDS / 0.32), 50) + noise(LENGTH, 5e-4)
FAULTS = {
    "zeros": (np.zeros(LENGTH), "flat"),
    "open input": (noise(LENGTH, 5e-4), "flat"),
    "stuck": (np.full(LENGTH, 1.25), "stuck"),
    "clipped": (noise(LENGTH, 3).clip(-5, 5), "clipped"),
    "clipped on one side": (noise(LENGTH, 3).clip(None, 5), "clipped"),
    "nan": (np.full(LENGTH, np.nan), "finite"),
    "infinite": (np.full(LENGTH, -np.inf), "finite"),
    "absurd": (noise(LENGTH, 1e30), "finite"),
    "settling": (20 * np.exp(-SECONDS) + noise(LENGTH), "settling"),
    "pulled": (PULLED, "cable"),
}


@pytest.mark.parametrize(("samples", "cause"), FAULTS.values(), ids=FAULTS)
def test_a_fault_sets_the_status_names_its_cause_and_makes_the_stroke_unknown(samples, cause):
    results = play(changed(round_trips(1), span(2, 5), samples))
    assert changes(results, "status") == ["ok", "sensor_fault", "ok"]
    assert verdicts(results) == ["unknown", "healthy"]
    spoilt = judged(results)[0]
    assert cause in say(spoilt.judgement.reason)
    assert np.isfinite(spoilt.stroke.accel_g).all()


@pytest.mark.parametrize("at_s", [38.0, 42.0, 42.8], ids=["moving", "near the end", "at rest"])
@pytest.mark.parametrize("floor_g", [0, 5e-4], ids=["zeros", "open input"])
def test_a_pulled_cable_shows_within_1_5_s_and_a_raised_alarm_stays(at_s, floor_g):
    track = round_trips(5)
    track = replace(track, accel_g=track.accel_g * 10, range_g=50.0)
    track = changed(track, span(at_s), noise(len(track.accel_g[span(at_s)]), floor_g))
    if floor_g:
        track = changed(track, span(at_s, at_s + 3), PULLED)
    pipeline = make_pipeline()
    (seen_s,) = (
        (block.index + len(block)) / RATE
        for block in blocks(track)
        if "sensor_fault" in changes(pipeline.push([block]), "status")
    )
    assert at_s < seen_s <= at_s + 1.5
    assert (pipeline["x"].alarm.status, pipeline["x"].alarm.state) == ("sensor_fault", "outer_race")


def test_healthy_lapses_on_a_sensor_fault_and_has_to_be_shown_anew():
    results = play(changed(round_trips(6), span(38, 41), 0))
    assert changes(results, "state") == ["healthy", "unknown", "healthy"]
    assert [each.state for each in judged(results)][6:] == ["unknown"] * 5 + ["healthy"]


@pytest.mark.parametrize(
    "quiet",
    [noise(10 * RATE, 1e-4), noise(10 * RATE, 5e-4).round(3), noise(10 * RATE, 3e-3).round(2) + 1],
    ids=["noise", "coarse steps", "two or three levels"],
)
def test_a_machine_that_is_switched_off_is_no_sensor_fault(quiet):
    for position in (np.zeros(len(quiet)), np.full(len(quiet), np.nan)):
        assert "sensor_fault" not in changes(play(Track(quiet, position)), "status")


def test_a_quiet_recording_with_no_position_is_never_healthy():
    results = play(Track(noise(10 * RATE, 3e-4)), rpm=600)
    assert (changes(results, "status"), verdicts(results)) == (["ok"], ["unknown"] * 2)


@pytest.mark.parametrize("flaw", [0, np.tile([50, 50, -50, -50], 128)], ids=["dropout", "knock"])
def test_a_brief_flaw_spoils_its_stroke_but_changes_no_status(flaw):
    results = play(changed(round_trips(1), span(3.03, 3.08), flaw))
    assert (changes(results, "status"), verdicts(results)) == (["ok"], ["unknown", "healthy"])


def test_an_offset_or_the_axis_own_acceleration_is_no_drift():
    speeds = np.concatenate([move(2000, 1000, ramp_mm=50), move(-2000, 1000, ramp_mm=50)])
    track = travel(speeds)
    accel = np.gradient(np.gradient(track.position_mm)) * RATE**2 / 9807
    results = play(replace(track, accel_g=track.accel_g + accel.astype(np.float32) + 2.5))
    assert changes(results, "status") == ["ok"]
    assert "unknown" not in verdicts(results)


def test_clipping_in_every_move_does_not_flap_in_the_dwells():
    track = travel(move(550), rest(5), move(-550))
    loud = np.where(np.gradient(track.position_mm) != 0, 100, 1) * track.accel_g
    results = play(replace(track, accel_g=loud.clip(-5, 5).astype(np.float32)))
    assert changes(results, "status") == ["ok", "sensor_fault"]


def test_settling_after_a_start_is_no_fault_and_is_not_judged():
    started = [
        replace(block, tracks={"x": replace(block.tracks["x"], settling=block.index < 3 * RATE)})
        for block in blocks(changed(round_trips(1), span(0, 3), PULLED))
    ]
    results = list(make_pipeline().play(started))
    assert (changes(results, "status"), verdicts(results)) == (["ok"], ["unknown", "healthy"])


def test_lost_position_sets_its_status_and_is_not_standing_still():
    track = travel(rest(3), move(550), rest(3))
    track.position_mm[span(2, 10)] = np.nan
    results = play(track)
    assert (changes(results, "status"), verdicts(results)) == (["ok", "no_position", "ok"], [])


def test_a_silent_source_ends_its_stroke_and_reads_no_data_until_it_is_back():
    pipeline, (*before, back) = make_pipeline(), list(blocks(travel(move(550))))[:41]
    pipeline.push(before)
    assert pipeline.starve("x", 1.0) == []
    results = pipeline.starve("x", 2.0) + pipeline.starve("x", 2.5)
    assert (changes(results, "status"), verdicts(results)) == (["no_data"], ["healthy"])
    assert changes(pipeline.push([back]), "status") == ["ok"]


def test_a_device_that_is_away_gives_its_reason():
    nothing = {"x": Track(noise(0), np.zeros(0))}
    pipeline = make_pipeline()
    pipeline.push([Block(1024 * n, RATE, nothing, Gap("DAQ unplugged", 1024)) for n in range(25)])
    assert (pipeline["x"].alarm.status, pipeline["x"].alarm.reason) == (
        "no_data",
        "DAQ unplugged; check the device and its cable",
    )


def test_no_check_fires_on_any_real_recording(data):
    manifests = sorted(data.glob("*/manifest.csv"))
    assert manifests
    for manifest in manifests:
        recordings, extractor = read_manifest(manifest), StrokeExtractor("x", None, GateSettings())
        faults, conditions = {}, []
        for block in ReplaySource(recordings, "x").blocks():
            for _, event in extractor.push(block):
                if isinstance(event, ExtractedStroke):
                    faults[event.file] = faults.get(event.file) or event.fault
                elif isinstance(event, AxisStatus):
                    conditions.append(event.status)
        assert len(faults) == len(recordings)
        assert {file: fault for file, fault in faults.items() if fault} == {}
        assert conditions == ["ok"]
