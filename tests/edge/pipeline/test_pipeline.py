from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivers.block import Gap, Track
from edge.pipeline.axis import AxisSetup
from edge.pipeline.frames import resample
from edge.pipeline.pipeline import Pipeline
from edge.pipeline.results import JudgedStroke
from models.features.crosstalk import COMPARED_SAMPLES
from tests.edge.pipeline.rig import (
    RATE,
    PeakJudge,
    PeakNetwork,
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


@cache
def eventful():
    """Two axes on one clock: long ramps, a reversal, a fault, a dead sensor and lost position."""
    x = travel(move(300, ramp_mm=60), move(-300), move(20), rest(1), move(300), move(-300), rest(3))
    x = changed(changed(x, span(5, 5.1), 1 + noise(1024)), span(9, 11), 0)
    x.position_mm[span(15.5)] = np.nan
    return {"x": x, "y": Track(noise(len(x.accel_g), seed=1))}


def outcome(sizes, group):
    judges = {name: PeakJudge() for name in "xy"}
    pipeline = Pipeline({name: AxisSetup(judge, 10.0) for name, judge in judges.items()})
    source = list(blocks(eventful(), sizes, rpm=600))
    results = [
        r for n in range(0, len(source), group) for r in pipeline.push(source[n : n + group])
    ]
    plain = [
        (r.axis, r.stroke.accel_g.tobytes(), r.stroke.rpm, r.judgement, r.state, r.clock_s)
        if isinstance(r, JudgedStroke)
        else (r.axis, r)
        for r in results + pipeline.finish()
    ]
    heard = [
        {name: samples.tobytes() for name, samples in neighbours.items()}
        for judge in judges.values()
        for neighbours in judge.neighbours
    ]
    return sorted(plain, key=lambda each: each[0]), heard


@cache
def usual_outcome():
    return outcome([1024], 1)


@given(
    sizes=st.lists(st.integers(1, 3_000) | st.integers(1, 200_000), max_size=5).map(
        lambda sizes: [*sizes, 701]
    ),
    group=st.integers(1, 30),
)
def test_any_cutting_into_blocks_gives_the_same_results(sizes, group):
    expected = usual_outcome()
    assert outcome(sizes, group) == expected
    assert len(expected[0]) > 12 and any(expected[1])


def test_violent_shocks_in_the_margins_change_nothing():
    track = round_trips(3)
    moving = np.gradient(track.position_mm) != 0
    margins = moving & (np.abs(track.position_mm - 275) > 250.05)
    shaken = changed(track, margins, noise(margins.sum(), 40).clip(-50, 50))
    calm, results = play(track), play(replace(shaken, range_g=50.0))
    assert verdicts(results) == ["healthy"] * 6
    assert (changes(results, "status"), changes(results, "state")) == (["ok"], ["healthy"])
    for one, other in zip(judged(calm), judged(results), strict=True):
        assert np.array_equal(one.stroke.accel_g, other.stroke.accel_g)


def test_a_stroke_is_followed_by_the_change_that_it_caused():
    track = round_trips(3)
    *_, stroke, alarm, _ = play(replace(track, accel_g=track.accel_g * 10))
    assert (stroke.state, alarm.after) == ("outer_race", "outer_race")
    assert alarm.judgement is stroke.judgement


def test_a_stroke_is_judged_within_a_quarter_second_of_the_stop():
    pipeline = make_pipeline()
    ends = [b.index + len(b) for b in blocks(travel(move(550))) if judged(pipeline.push([b]))]
    assert ends[0] / RATE - (0.5 + 5.6) < 0.25


def test_axes_that_share_a_network_share_its_batches():
    alone, together, track = PeakJudge(), PeakJudge(), travel(move(550))
    list(make_pipeline(judge=alone).play(blocks(track)))
    list(make_pipeline("x", "y", judge=together).play(blocks({"x": track, "y": track})))
    assert together.network.batches == [2 * size for size in alone.network.batches]


def test_a_new_judge_takes_over_without_losing_the_stroke_under_way():
    track = round_trips(1)
    pipeline, source = make_pipeline(), list(blocks(replace(track, accel_g=track.accel_g * 10)))
    results = [result for block in source[:100] for result in pipeline.push([block])]
    pipeline["x"].judge = PeakJudge(fault="ball")
    results += pipeline.play(source[100:])
    assert verdicts(results) == ["outer_race", "ball"]


def test_neighbours_are_the_other_axes_that_moved_with_a_sound_sensor():
    x, y = travel(move(300)), travel(move(300), seed=1)
    still = replace(y, position_mm=0 * y.position_mm)
    tracks = {"x": x, "y": y, "still": still, "dead": changed(y, span(2, 3), 0)}
    judge = PeakJudge()
    _, of_y, _ = judged(make_pipeline(*tracks, judge=judge).play(blocks(tracks)))
    assert list(judge.neighbours[0]) == ["y"]
    assert np.array_equal(judge.neighbours[0]["y"], resample(of_y.stroke.raw_g[-2 * RATE :], RATE))


def test_neighbours_on_another_source_are_aligned_by_their_newest_sample():
    x = travel(move(550))
    # It started 7 s earlier, at another rate, and hears the same knock.
    y = Track(noise(2 * (len(x.accel_g) + 7 * RATE)))
    ringing = 9 * (-0.9) ** (np.arange(40) // 3)
    x = changed(x, slice(5 * RATE, 5 * RATE + 40), ringing)
    y = changed(y, slice(24 * RATE, 24 * RATE + 40), ringing)
    judge = PeakJudge()
    pipeline = Pipeline({"x": AxisSetup(judge, 10.0), "y": AxisSetup(PeakJudge(), 10.0)})
    backlog = [*blocks(x), *blocks({"y": y}, [2048], 2 * RATE, index=2**33, rpm=600)]
    (stroke,) = (each.stroke for each in judged(pipeline.push(backlog)) if each.axis == "x")
    heard = judge.neighbours[0]["y"]
    assert len(heard) == COMPARED_SAMPLES
    assert heard.argmax() == pytest.approx(stroke.accel_g[-len(heard) :].argmax(), abs=1100)


@pytest.mark.parametrize(
    ("hours", "daq_away", "states"),
    [(60, False, []), (73, False, ["unknown", "healthy"]), (1, True, ["unknown", "healthy"])],
)
def test_a_shutdown_and_a_cold_start_raise_no_alarm(hours, daq_away, states):
    pipeline, warm = make_pipeline(), round_trips(3)
    assert changes(pipeline.push(list(blocks(warm))), "state") == ["healthy"]
    off = Track(noise(10 * RATE, 4e-4), np.full(10 * RATE, np.nan))
    results = pipeline.push(list(blocks(off, index=len(warm.accel_g))))
    if daq_away:
        # The caller's clock and the sample index both see the same break.
        results += pipeline.starve("x", hours * 1800) + pipeline.starve("x", hours * 3600)
    lost = hours * 3600 * RATE
    index = len(warm.accel_g) + len(off.accel_g) + lost
    cold = replace(warm, accel_g=warm.accel_g * 1.3)
    results += pipeline.play(blocks(cold, index=index, gap=Gap("off", lost)))
    assert changes(results, "status") == ["no_position", *["no_data"] * daq_away, "ok"]
    assert changes(results, "state") == states


def test_the_sample_index_is_safe_past_2_to_the_32():
    track = round_trips(1)
    early, late = judged(play(track)), judged(play(track, index=2**32 - 30_000))
    assert [each.stroke.windows for each in late] == [47, 47]
    assert [each.judgement for each in late] == [each.judgement for each in early]


@pytest.mark.parametrize("shared", [True, False])
def test_an_exception_from_one_axiss_network_stops_no_other(shared):
    class Choking(PeakNetwork):
        def __call__(self, windows):
            if np.abs(windows).max() > 0.5:
                raise RuntimeError("out of memory")
            return super().__call__(windows)

    network, sound = Choking(), round_trips(3)
    judges = {"x": PeakJudge(network), "y": PeakJudge(network if shared else None)}
    pipeline = Pipeline({name: AxisSetup(judge, 10.0) for name, judge in judges.items()})
    tracks = {"x": replace(sound, accel_g=10 * sound.accel_g), "y": sound}
    results = list(pipeline.play(blocks(tracks)))
    assert [each.axis for each in judged(results)] == ["y"] * 6
    assert (pipeline["x"].alarm.status, pipeline["y"].alarm.state) == ("no_data", "healthy")
    assert "out of memory" in pipeline["x"].alarm.reason
