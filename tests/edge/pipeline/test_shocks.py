import uuid
from dataclasses import replace

import numpy as np
import pytest

from drivers.files.manifest import read_manifest
from drivers.replay import ReplaySource
from edge.pipeline.outgoing import event_message
from edge.pipeline.results import Change
from tests.edge.pipeline.rig import (
    RATE,
    blocks,
    changed,
    changes,
    make_pipeline,
    move,
    span,
    travel,
)
from tests.simulated import simulate_track


def shocks(track, rate=10_000):
    """Each with the time at which it came out."""
    pipeline, found = make_pipeline(), []
    for block in blocks(track, rate=rate):
        now_s = (block.index + len(block)) / rate
        found += [(now_s, each) for each in pipeline.push([block]) if isinstance(each, Change)]
    found += [(now_s, each) for each in pipeline.finish() if isinstance(each, Change)]
    return [(at_s, each) for at_s, each in found if each.kind == "shock"]


@pytest.mark.parametrize(("crash_s", "at_mm"), [(0.3, 0), (3.05, 250), (6.3, 550), (12.68, 0)])
def test_a_crash_is_one_event_within_a_second_with_its_peak_place_and_samples(crash_s, at_mm):
    [(at_s, shock)] = shocks(simulate_track(moves=2, crash_s=crash_s, crash_g=40))
    event = event_message("m", "sim", shock, uuid.uuid4())
    assert at_s - crash_s < 1
    assert event.peak_g == pytest.approx(40, rel=0.15)
    assert event.position_mm == pytest.approx(at_mm, abs=1)
    assert np.abs(shock.moves[0].track.accel_g).max() > 34


def test_a_one_sided_blow_counts_and_so_does_one_that_clips_a_small_sensor():
    track = travel(move(300))
    pulse = 45 * np.sin(np.linspace(0, np.pi, 50))
    hit = changed(track, slice(RATE, RATE + 50), pulse)
    assert len(shocks(hit, RATE)) == 1
    assert len(shocks(replace(hit, accel_g=hit.accel_g.clip(-10, 10), range_g=10.0), RATE)) == 1


@pytest.mark.parametrize(
    "settings",
    [
        {"programme": "production", "moves": 45, "level_g": 0.15},
        {"moves": 4, "backlash_g": 8},
        {"moves": 2, "fault": "outer_race", "fault_db": 42},
    ],
    ids=["tool changes", "hard reversals", "wrecked bearing"],
)
def test_other_blows_are_no_crash(settings):
    assert shocks(simulate_track(**settings)) == []


def test_neither_is_a_spike_or_a_pulled_cable():
    track = replace(travel(move(300)), range_g=50.0)
    assert shocks(changed(track, RATE, 40), RATE) == []
    assert shocks(changed(track, span(1.05), 50), RATE) == []


def test_a_crash_changes_no_state():
    track = simulate_track(moves=8, crash_s=42.9)
    results = list(make_pipeline().play(blocks(track, rate=10_000)))
    assert (changes(results, "state"), changes(results, "shock")) == (["healthy"], [None])


def test_real_recordings_of_damaged_bearings_have_no_crash_in_them(data):
    source = ReplaySource(read_manifest(data / "mfpt/manifest.csv"), "x")
    assert changes(make_pipeline().play(source.blocks()), "shock") == []
