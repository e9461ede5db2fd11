from datetime import timedelta

import pytest

from edge.condition import words
from edge.condition.clocks import DAY_S, Calendar, Recordings
from edge.condition.summary import OFFLINE, condition_of
from edge.summary import Repair, SummaryMessage
from tests.edge import made
from tests.edge.condition import rig

NOW = Calendar(made.TIME.timestamp())
REPAIRED = {"action": "repaired", "by": "Ana", "note": None, "time": made.TIME}


def days(count):
    return made.TIME + timedelta(days=count)


def condition(absence=None, clock=NOW, repairs=(), **fields):
    summary = SummaryMessage(**vars(made.state(**fields)), repairs=repairs)
    return condition_of(summary, clock, absence)


def of_alarm(alarm):
    return condition(**alarm.public() | {"status": "ok"})


@pytest.mark.parametrize(
    ("fields", "concern"),
    [
        ({}, "healthy"),
        ({"absence": OFFLINE}, "unwatched"),
        ({"status": "sensor_fault"}, "unwatched"),
        ({"status": "no_data"}, "unwatched"),
        ({"status": "no_position"}, "unknown"),
        ({"state": "unknown", "blind": True}, "unwatched"),
        ({"state": "unknown", "reason_code": "not_judged_lately"}, "unwatched"),
        ({"unconfirmed": {}}, "notice"),
        ({"notices": [{"code": "backlash", "text": "it grows; measure it"}]}, "notice"),
    ],
)
def test_only_an_axis_that_is_watched_and_quiet_is_told_to_do_nothing(fields, concern):
    found = condition(**fields)
    assert found.concern == concern
    assert ("Nothing" in found.advice) == (concern == "healthy")


def test_a_blind_axis_gives_its_reason_and_hides_no_alarm():
    reason = "the sensor rings; check its mounting"
    assert "check its mounting" in condition(state="unknown", blind=True, reason=reason).advice
    found = condition(state="ball", severity="moderate", blind=True, reason=reason)
    assert (found.concern, found.absence.tag) == ("moderate", "blind")


@pytest.mark.parametrize(("age", "concern"), [(6.9, "notice"), (7.1, "healthy")])
def test_a_shock_is_told_for_a_week(age, concern):
    shock = {"time": days(-age), "peak_g": 43.2, "position_mm": 120}
    found = condition(shock=shock)
    assert found.concern == concern
    assert found.headline.startswith("Shock of 43 g at 120 mm") == (concern == "notice")
    assert bool(condition(shock=shock, absence=OFFLINE).notices) == (concern == "notice")


def test_with_no_baseline_it_says_what_was_not_found_and_what_one_would_add():
    fields = {"state": "unknown", "commissioned": False, "reason_code": "nothing_found"}
    found = condition(**fields)
    assert (found.concern, found.headline) == ("unknown", "No bearing fault was found")
    assert "A baseline adds" in found.advice and "feedmon commission" in found.advice
    assert "--baseline" in condition(clock=Recordings(["a.wav"]), **fields).advice
    assert "No bearing fault" not in condition(state="unknown", commissioned=False).headline


def test_an_alarm_s_life_is_told_at_each_step():
    alarm = rig.healthy()
    rig.vote(alarm, "i")
    assert of_alarm(alarm).headline == "The latest strokes show damage: inner race"
    rig.vote(alarm, "ii")
    rig.ack(alarm, "acknowledged", note="Bearing ordered")
    rig.vote(alarm, "aaa", **rig.NUT)
    both = of_alarm(alarm)
    assert both.tag == "inner race, slight +1"
    assert [each.ack and each.ack.note for each in both.findings] == ["Bearing ordered", None]
    rig.ack(alarm, "repaired")
    assert of_alarm(alarm).headline == "Repaired, and not tested since"
    rig.vote(alarm, "h")
    assert "too few to be sure" in of_alarm(alarm).headline


def test_an_axis_that_stands_out_from_its_sisters_is_not_green():
    found = condition(sisters={"count": 4, "median_g": 0.05, "above_db": 12, "stands_out": True})
    assert (found.concern, found.headline) == (
        "notice",
        "The axis is 12 dB rougher than its 4 sisters",
    )


def test_a_botched_repair_is_not_green_until_the_axis_has_run_in():
    botched = Repair(ack=REPAIRED, healthy_g=0.05, before_g=0.08, after_g=0.16, strokes=6)
    found = condition(repairs=[botched], level_g=0.16)
    assert found.concern == "notice"
    assert found.headline == "The axis is rougher since the repair: 0.160 g, against 0.080 g before"
    assert condition(repairs=[botched], level_g=0.06).concern == "healthy"


@pytest.mark.parametrize(
    ("after", "said"),
    [
        ({}, "Not tested since"),
        ({"after_g": 0.05, "strokes": 6}, "The repair worked: 0.050 g, against 0.080 g before"),
        ({"after_g": 0.05, "strokes": 6, "faulty": 3}, "Signs of damage in 3 of 6 strokes"),
        ({"after_g": 0.05, "strokes": 2}, "Too few strokes"),
        ({"after_g": 0.085, "strokes": 6}, "The axis is rougher since"),
        ({"after_g": 0.05, "strokes": 60, "again": {"part": "ball"}}, "Damage was found after"),
        (
            {"after_g": 0.2, "strokes": 6, "faulty": 6, "other_damage": True},
            "What was repaired is no",
        ),
        ({"after_g": 0.075, "strokes": 6, "healthy_g": None}, "No damage is heard since"),
        ({"after_g": 0.075, "strokes": 6}, "The damage is gone, but the axis is rougher"),
    ],
)
def test_a_repair_worked_only_if_the_damage_and_the_noise_are_gone(after, said):
    repair = Repair(ack=REPAIRED, **{"healthy_g": 0.05, "before_g": 0.08} | after)
    assert words.outcome(repair)[0].startswith(said)


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({}, "Not measured"),
        ({"growth_db": 0}, "Too early to tell"),
        ({"growth_db": 17}, "Up 17 dB"),
        ({"growth_db": 0.4, "trend": "steady"}, "Steady for now"),
        (
            {"growth_db": 6, "trend": "growing", "doubling_days": 14.2},
            "Up 6 dB, doubling every 14 days",
        ),
        (
            {"growth_db": 6, "trend": "growing", "doubling_days": 0.5},
            "Up 6 dB, doubling every 12 hours",
        ),
    ],
)
def test_growth_is_told_as_far_as_it_is_known(fields, said):
    assert words.growth(made.finding(**fields)).value == said


def test_a_fault_that_has_gone_quiet_is_never_called_steady_or_better():
    said = " ".join(words.growth(made.finding(growth_db=3, highest_db=13, trend="quiet"))).lower()
    assert "13 db" in said and "still there" in said
    assert not any(word in said for word in ("steady", "better", "down"))


def test_an_outlook_gives_its_dates_and_says_that_it_is_no_remaining_life():
    finding = made.finding(outlook={"severity": "severe", "earliest": days(3), "latest": days(9)})
    first, last = (NOW.day(days(count).timestamp()) for count in (3, 9))
    said = [words.outlook(finding, Calendar(NOW.now + age * DAY_S)) for age in (0, 5, 10)]
    assert [each.value for each in said] == [
        f"Severe between {first} and {last}",
        f"Severe by {last}",
        "Severe any day now",
    ]
    assert "no remaining life" in said[0].detail


@pytest.mark.parametrize(
    ("files", "short"),
    [
        (["a/1.wav", "a/2.wav"], ["1", "2"]),
        ([f"hall2_vmc07_week{n}_x_axis_cold.wav" for n in (9, 10)], ["week9", "week10"]),
        (["monday/x.wav", "tuesday/x.wav"], ["monday", "tuesday"]),
        ([f"{c * 30}{'z' * 30}.wav" for c in "ab"], ["file 1", "file 2"]),
    ],
)
def test_long_file_names_stay_distinct_on_a_time_axis(files, short):
    assert [name for *_, name in Recordings(files).scale["files"]] == short
