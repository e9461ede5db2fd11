import random
from dataclasses import replace
from datetime import timedelta
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.condition.findings import MOST_FINDINGS
from models import reasons
from models.diagnosis.judgement import Judgement
from models.verdicts import FAULTS, VERDICTS
from tests.edge import made
from tests.edge.condition.rig import (
    BOTH_WAYS,
    HOUR,
    NUT,
    ONE_WAY,
    PIT,
    START,
    ack,
    at,
    fresh,
    healthy,
    message,
    named,
    restarted,
    size,
    told,
    vote,
)
from tests.edge.pipeline.rig import changes, signs_of


def states(letters, **settings):
    """The first letter of the state after each stroke."""
    alarm = fresh(**settings)
    return "".join((vote(alarm, letter), alarm.state[0])[1] for letter in letters)


@pytest.mark.parametrize(
    ("strokes", "expected"),
    [
        ("hhh", "uuh"),
        ("hhohhh", "uuuuuh"),
        ("huhuuh", "uuuuuh"),
        ("hhh" + "uuu" + "hhh", "uuh" + "hhu" + "uuh"),
        ("hhhohoho", "uuhhhhho"),
        ("hhhohhohho", "uuhhhhhhhh"),
        ("ououuuuo", "uuuuuuuo"),
        ("oia", "uua"),
        ("aoo" + "o", "uua" + "o"),
        ("aaa" + "h" * 10, "uua" + "a" * 9 + "h"),
        ("aaa" + "h" * 9 + "a" + "h" * 9, "uua" + "a" * 19),
        ("ooo" + "h" * 30, "uuo" + "o" * 30),
        ("ooo" + "aaaaa", "uuo" + "ooooo"),
        ("ooo" + "iii" + "ooooo", "uuo" + "ooc" + "ccccc"),
        ("ccc" + "ooooo", "uuc" + "ccccc"),
        ("oio" + "oii", "uua" + "ooc"),
    ],
)
def test_the_state_follows_the_documented_rules(strokes, expected):
    assert states(strokes) == expected


@given(
    usual=st.sampled_from(VERDICTS),
    odd=st.sampled_from(VERDICTS),
    before=st.integers(3, 20),
    latch=st.booleans(),
)
def test_one_odd_stroke_never_changes_the_state(usual, odd, before, latch):
    run = states(usual[0] * before + odd[0] + usual[0] * 15, latch=latch)
    assert set(run[2:]) == {usual[0]}


@given(fault=st.sampled_from(FAULTS), order=st.permutations(["+"] * 3 + ["-"] * 30))
def test_a_fault_in_one_direction_is_not_outvoted(fault, order):
    alarm = fresh(BOTH_WAYS)
    for direction in order:
        vote(alarm, fault[0] if direction == "+" else "h", direction)
    assert alarm.state == fault


def test_a_pit_is_not_outvoted_by_moves_that_miss_it():
    alarm = fresh()
    for _ in range(3):
        vote(alarm, "a", **PIT)
        vote(alarm, "h" * 8, mm=(25, 175))
    assert [each.span_mm for each in alarm.findings] == [(450, 450)]


def test_faults_at_any_speeds_add_up_and_only_health_at_their_speed_speaks_against_them():
    alarm = fresh()
    for rpm in (600, 900, 1200):
        vote(alarm, "o", rpm=rpm)
    assert alarm.state == "outer_race"
    for healthy_rpm, state in ((400, "abnormal"), (950, "healthy")):
        alarm = fresh()
        for _ in range(3):
            vote(alarm, "hhhh", rpm=healthy_rpm)
            vote(alarm, "a", rpm=1000)
        assert alarm.state == state


BOTH = {"candidates": ("bearing", "nut"), "order": 12.76}


@pytest.mark.parametrize(
    ("signs", "expected", "kinds"),
    [
        ([NUT] * 3, ["nut"], ["state"]),
        ([BOTH, NUT, BOTH], ["bearing nut"], ["state"]),
        ([{}, {}, NUT], [""], ["state"]),
        ([BOTH, NUT, BOTH, NUT, NUT], ["nut"], ["state", "finding"]),
        ([NUT] * 3 + [BOTH] * 9 + [{}] * 9, ["nut"], ["state"]),
        ([NUT] * 3 + [BOTH | {"order": 25.5}] * 5, ["nut"], ["state"]),
        ([NUT] * 3 + [BOTH | {"order": 8.3}] * 3, ["nut", "bearing nut"], ["state", "finding"]),
        ([NUT] * 3 + [{"component": "guide"}] * 3, ["nut", "guide"], ["state", "finding"]),
        ([PIT] * 3 + [PIT | {"span_mm": (460, 460)}] * 5, ["screw"], ["state"]),
        ([PIT] * 3 + [PIT | {"span_mm": (90, 90)}] * 3, ["screw"] * 2, ["state", "finding"]),
    ],
)
def test_a_finding_names_only_what_enough_strokes_single_out(signs, expected, kinds):
    alarm = fresh()
    found = [change for sign in signs for change in vote(alarm, "a", **sign)]
    assert (named(alarm), [change.kind for change in found]) == (expected, kinds)


@pytest.mark.parametrize(("nut_db", "worst"), [(2, "bearing"), (20, "nut")])
def test_a_nut_that_fails_after_an_acknowledged_bearing_is_a_second_finding(nut_db, worst):
    alarm = fresh()
    vote(alarm, "ooo", growth_db=3)
    ack(alarm, "acknowledged", note="Bearing ordered")
    added, *others = vote(alarm, "aaa", growth_db=nut_db, **NUT)
    assert (added.kind, added.finding.component, added.finding.ack) == ("finding", "nut", None)
    state = message(alarm)
    notes = {each.component: each.ack and each.ack.note for each in state.findings}
    assert (notes, state.ack) == ({"bearing": "Bearing ordered", "nut": None}, None)
    if worst == "bearing":
        assert (state.state, state.component, others) == ("outer_race", "bearing", [])
    else:
        assert (state.state, state.component, state.severity) == ("abnormal", "nut", "severe")
        assert told(others) == [
            ("state", "outer_race", "abnormal"),
            ("severity", "slight", "severe"),
        ]
        assert state.findings[1].severity == "slight"


def test_a_stroke_may_show_several_findings_each_with_its_own_severity():
    alarm, stroke = fresh(), SimpleNamespace(direction="+", rpm=600, travel=None)
    signs = signs_of("outer_race") + signs_of("abnormal", **NUT)
    judgement = Judgement("outer_race", 600, signs=signs)

    def size_of(order, span_mm):
        return size(8 if order else 2)

    found = [change for _ in range(3) for change in alarm.vote(stroke, judgement, size_of)[0]]
    assert [(c.kind, c.finding.component, c.finding.severity, c.finding.seq) for c in found] == [
        ("state", "nut", "moderate", 1),
        ("finding", "bearing", "slight", 2),
    ]


def test_one_finding_can_be_ended_while_another_stays():
    alarm = fresh()
    vote(alarm, "ooo"), vote(alarm, "aaa", **NUT)
    found = ack(alarm, "repaired", alarm.findings[:1])
    assert told(found) == [("ack", "outer_race", "repaired"), ("state", "outer_race", "abnormal")]
    assert (named(alarm), message(alarm).ack) == (["nut"], None)
    assert told(ack(alarm, "dismissed"))[-1] == ("state", "abnormal", "unknown")
    assert message(alarm).ack.action == "dismissed"


def test_a_finding_that_has_narrowed_is_no_longer_the_one_that_was_seen():
    alarm = fresh()
    vote(alarm, "aaa", **BOTH)
    ack(alarm, "acknowledged", note="Bearing ordered")
    seen = alarm.findings
    vote(alarm, "aaa", **NUT)
    assert ack(alarm, "dismissed", seen) == []
    assert [(each.id, each.ack) for each in alarm.findings] == [(seen[0].id, None)]


def test_an_alarm_holds_the_moves_of_the_strokes_that_voted_together():
    alarm = fresh()
    found = vote(alarm, "h", rpm=600) + vote(alarm, "h", rpm=680)
    for number, rpm in enumerate((690, 690, 650), 1):
        found += vote(alarm, "o", rpm=rpm, move=number)
    assert [change.moves for change in found] == [(1, 2, 3)]


@pytest.mark.parametrize("seed", range(40))
def test_two_faint_faults_of_a_bearing_end_as_two_findings(seed):
    rng, alarm = random.Random(seed), fresh(BOTH_WAYS)
    for number in range(100):
        vote(alarm, rng.choice("ooiich"), "+-"[number % 2])
    assert (alarm.state, sorted(named(alarm))) == ("compound", ["inner_race", "outer_race"])


def test_races_of_two_bearings_are_not_compound():
    alarm = fresh()
    vote(alarm, "ooo"), vote(alarm, "iii", component="far_bearing")
    assert (alarm.state, len(alarm.findings)) == ("outer_race", 2)


def test_an_alarm_that_strokes_disagree_on_names_no_part_in_its_reason():
    (change,) = vote(fresh(), "oib")
    assert (change.after, change.reason_code) == ("abnormal", reasons.COMPONENT_BLAMED.code)


@pytest.mark.parametrize("sign", [NUT, PIT, BOTH, {"span_mm": (450, 450)}])
@pytest.mark.parametrize("latch", [True, False])
def test_a_finding_that_names_anything_ends_only_on_a_persons_word(sign, latch):
    alarm = fresh(latch=latch)
    vote(alarm, "aaa", **sign), vote(alarm, "h" * 30)
    assert alarm.state == ("abnormal" if latch else "healthy")


@pytest.mark.parametrize(
    ("strokes", "setup", "ends"),
    [
        ({}, {}, True),
        ({"mm": (25, 300)}, {}, False),
        ({"way": "-"}, {}, False),
        ({"way": "rapids"}, {}, False),
        ({}, {"baseline": "learnt anew"}, False),
        ({}, {"cycle": "moved"}, False),
    ],
)
@pytest.mark.parametrize("sign", [{}, PIT])
def test_strokes_end_one_only_as_the_same_test_that_showed_it(sign, strokes, setup, ends):
    alarm = fresh(latch=False)
    vote(alarm, "aaa", **sign)
    alarm, _ = restarted(alarm, replace(ONE_WAY, **setup), latch=False)
    vote(alarm, "h" * 30, **strokes)
    assert alarm.state == ("healthy" if ends else "abnormal")


@pytest.mark.parametrize(
    ("cycle", "places"), [("", [(-300, -300)]), ("cycle", [(450, 450), (-300, -300)])]
)
def test_a_pit_whose_position_is_counted_anew_is_still_one_finding(cycle, places):
    alarm = fresh(replace(ONE_WAY, cycle=cycle))
    vote(alarm, "aaa", **PIT)
    alarm, _ = restarted(alarm)
    vote(alarm, "a" * 5, component="screw", span_mm=(-300, -300))
    assert [each.span_mm for each in alarm.findings] == places


def test_the_number_of_findings_is_bounded():
    alarm = fresh()
    for at_mm in range(0, 5000, 100):
        vote(alarm, "aaa", component="screw", span_mm=(at_mm, at_mm))
    assert len(alarm.findings) == MOST_FINDINGS
    assert max(each.to_mm for each in alarm.findings) == 4900


def test_a_repair_ends_a_latched_fault_at_the_time_that_it_was_given():
    alarm, given = fresh(), START + timedelta(hours=1)
    vote(alarm, "ooooo", growth_db=20)
    at(alarm, 50 * HOUR)
    found = ack(alarm, "repaired", time=given)
    assert [(c.kind, c.after, c.time) for c in found] == [
        ("ack", "repaired", given),
        ("state", "unknown", given),
    ]
    assert (vote(alarm, "oo"), alarm.severity, message(alarm).since) == ([], None, given)


@given(strokes=st.text("hhoia", max_size=30), split=st.integers(0, 30))
def test_a_restart_changes_nothing(strokes, split):
    original = fresh()
    vote(original, strokes[:split], growth_db=7)
    later, found = restarted(original)
    assert (later.public(), found) == (original.public(), [])
    rest = strokes[split:]
    assert vote(later, rest, growth_db=16) == vote(original, rest, growth_db=16)


def test_severity_comes_with_the_alarm_then_only_worsens():
    alarm = fresh()
    (raised,) = vote(alarm, "ooo", growth_db=5.9)
    assert (raised.kind, raised.severity) == ("state", "slight")
    assert vote(alarm, "o", growth_db=40) + vote(alarm, "oo", growth_db=2) == []
    assert changes(vote(alarm, "ooo", growth_db=6), "severity") == ["moderate"]
    assert changes(vote(alarm, "ooo", growth_db=15), "severity") == ["severe"]
    assert vote(alarm, "ooohhh", growth_db=0) == []
    assert alarm.severity == "severe"


def test_a_lesser_finding_that_worsens_is_told_without_lowering_the_axiss_severity():
    alarm = fresh()
    vote(alarm, "ooo", growth_db=20), vote(alarm, "aaa", growth_db=2, **NUT)
    (change,) = vote(alarm, "aa", growth_db=8, **NUT)
    assert (change.kind, change.severity, change.finding.severity) == (
        "finding",
        "severe",
        "moderate",
    )


def test_a_sign_that_is_not_yet_confirmed_is_told_until_a_test_stroke_follows_it():
    alarm = healthy()
    vote(alarm, "a", rpm=2000, **NUT)
    assert (alarm.state, message(alarm).unconfirmed.component) == ("healthy", "nut")
    vote(alarm, "h")
    assert message(alarm).unconfirmed is None


def test_one_cold_morning_is_a_notice_and_no_alarm():
    alarm = healthy()
    for day in (1, 2):
        at(alarm, day * 24 * HOUR)
        assert vote(alarm, "a" * 12, louder_db=7) == []
        assert [notice.code for notice in alarm.notices] == ["louder_today"]
        assert message(alarm).unconfirmed is None
        # It has warmed up.
        vote(alarm, "h")
        assert (alarm.state, alarm.notices) == ("healthy", [])


@pytest.mark.parametrize(
    ("louder_db", "hours", "raised"), [(7, 8, False), (7, 23, True), (12, 0, True)]
)
def test_the_same_on_the_next_day_or_a_large_jump_is_an_alarm(louder_db, hours, raised):
    alarm = healthy(BOTH_WAYS)
    vote(alarm, "aa", louder_db=louder_db)
    alarm, _ = restarted(alarm)
    at(alarm, hours * HOUR)
    vote(alarm, "hhh", "-"), vote(alarm, "aaa", louder_db=louder_db)
    assert alarm.state == ("abnormal" if raised else "healthy")


def test_a_copy_raises_an_alarm_that_only_a_person_ends_and_never_ends_one():
    sound, faulty, published = healthy(), fresh(), healthy()
    vote(faulty, "aaa")
    (raised,) = vote(published, "aaa")
    (missed,) = sound.recover(message(published), 1)
    assert missed.missed and (told([missed]), missed.seq) == (told([raised]), raised.seq)
    vote(sound, "h" * 30)
    assert (sound.findings, sound.seq) == (published.findings, published.seq)
    (change,) = faulty.recover(made.state(seq=9), 1)
    assert (change.before, change.after, change.seq) == ("healthy", "abnormal", 10)


def test_a_copy_that_comes_after_healthy_was_published_raises_the_alarm_again():
    sound, published = healthy(), healthy()
    vote(published, "ooo")
    missed, again = sound.recover(message(published), 1, sent=True)
    assert (missed.missed, again.missed) == (True, False)
    assert (told([again]), again.finding) == ([("state", "healthy", "outer_race")], missed.finding)
    assert again.seq > published.seq
