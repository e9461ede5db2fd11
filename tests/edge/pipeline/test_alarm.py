import random
from datetime import timedelta
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.config.settings import DebounceSettings
from edge.pipeline.alarm import DAQ_AWAY_S, AxisAlarm
from edge.pipeline.alarm_state import Acknowledgement, AlarmState, PublicState
from edge.pipeline.results import SkippedMove
from edge.pipeline.sensor import AxisStatus
from edge.text import moment
from models import reasons
from models.diagnosis.judgement import Judgement
from models.stroke import Travel
from models.verdicts import FAULTS, PARTS, VERDICTS
from tests.edge.pipeline.rig import changes

WORDS = {word[0]: word for word in VERDICTS}
HOUR = 3600
START = moment(1.8e9)
WHOLE = (25, 525)


def worded(text):
    return reasons.WORDED.of(text=text)


def fresh(**settings):
    return AxisAlarm("x", DebounceSettings(**settings), START)


def at(alarm, seconds):
    return alarm.advance(seconds, START + timedelta(seconds=seconds))


def vote(alarm, letters, direction="+", rpm=600, mm=WHOLE, baseline="b", move=None, **fields):
    stroke = SimpleNamespace(direction=direction, rpm=rpm, travel=mm and Travel(*mm), moves=())
    return [
        change
        for letter in letters
        for change in alarm.vote(stroke, Judgement(WORDS[letter], rpm, **fields), baseline, move)
    ]


def restarted(alarm, **settings):
    later = fresh(**settings)
    later.restore(AlarmState.model_validate_json(alarm.stored.model_dump_json()))
    return later


def ack(alarm, action, time=START):
    given = Acknowledgement(action=action, by="Ana", note=None, time=time)
    return alarm.acknowledge(alarm.state, alarm.stored.since, given)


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
        ("oio" + "oii", "uua" + "aac"),
    ],
)
def test_the_state_follows_the_documented_rules(strokes, expected):
    assert states(strokes) == expected


def test_with_latching_off_a_part_clears_like_abnormal():
    assert states("ooo" + "h" * 10, latch=False) == "uuo" + "o" * 9 + "h"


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
    alarm = fresh()
    for direction in order:
        vote(alarm, fault[0] if direction == "+" else "h", direction)
    assert alarm.state == fault


def test_a_pit_is_not_outvoted_by_moves_that_miss_it():
    alarm = fresh()
    for _ in range(3):
        vote(alarm, "a", location_mm=450)
        vote(alarm, "h" * 8, mm=(25, 175))
    assert alarm.state == "abnormal"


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


def test_the_component_is_named_only_when_the_strokes_single_it_out():
    def raised(*votes):
        alarm = fresh()
        events = [event for fields in votes for event in vote(alarm, "a", **fields)]
        assert len(events) == 1
        return alarm.public["component"], alarm.public["candidates"]

    nut, guide, both = (
        {"component": "nut"},
        {"component": "guide"},
        {"candidates": ("bearing", "nut")},
    )
    assert raised(nut, nut, nut) == ("nut", [])
    assert raised(both, nut, both) == (None, ["bearing", "nut"])
    assert raised(both, nut, both, nut, nut) == ("nut", [])
    assert raised(nut, nut, nut, guide, guide, guide) == (None, ["nut", "guide"])


def test_an_alarm_holds_the_moves_of_the_strokes_that_voted_together():
    alarm = fresh()
    found = vote(alarm, "h", rpm=600) + vote(alarm, "h", rpm=680)
    for number, rpm in enumerate((690, 690, 650), 1):
        found += vote(alarm, "o", rpm=rpm, move=number)
    assert [change.moves for change in found] == [(1, 2, 3)]


@pytest.mark.parametrize("seed", range(40))
def test_two_faint_faults_give_one_alarm_and_at_most_one_change(seed):
    rng, alarm, found = random.Random(seed), fresh(), []
    for number in range(100):
        found += vote(alarm, rng.choice("ooiich"), "+-"[number % 2])
    raised = [state for state in changes(found, "state") if state in FAULTS]
    assert len(raised) <= 2 and raised[-1] == "compound"


def test_an_alarm_that_strokes_disagree_on_names_no_part_in_its_reason():
    (change,) = vote(fresh(), "oai", reason=worded("inner-race line"))
    assert (change.after, "race" in change.reason) == ("abnormal", False)


@pytest.mark.parametrize(
    ("healthy", "restart", "ends"),
    [
        ({"mm": (25, 175)}, False, False),
        ({"mm": (400, 500)}, False, True),
        # An encoder's 450 mm is somewhere else after a restart.
        ({"mm": (400, 500)}, True, False),
        ({"mm": (-300, 200)}, True, True),
        ({}, False, True),
        ({"baseline": None}, False, False),
        ({"baseline": "learnt anew"}, False, False),
        ({"rpm": 900}, False, False),
        ({"direction": "-"}, False, False),
    ],
)
def test_only_strokes_that_cover_the_cause_end_an_alarm(healthy, restart, ends):
    alarm = fresh()
    vote(alarm, "aaa", location_mm=450)
    alarm = restarted(alarm) if restart else alarm
    vote(alarm, "h" * 30, **healthy)
    assert alarm.state == ("healthy" if ends else "abnormal")


def test_a_change_along_the_whole_travel_is_not_cleared_by_part_of_it():
    alarm = fresh()
    vote(alarm, "aaa")
    assert vote(alarm, "h" * 30, mm=(25, 300)) == []


def healthy():
    alarm = fresh()
    vote(alarm, "hhh")
    return alarm


@pytest.mark.parametrize(
    ("moves", "fields", "blind"),
    [
        ([WHOLE] * 3, {"rpm": 450, "obstacle": "speed"}, True),
        ([(25, 375)] * 3, {"obstacle": "cutting"}, True),
        ([(25, 90), (200, 300), (50, 400)], {"obstacle": "sensor"}, True),
        ([None] * 3, {}, True),
        ([None] * 9, {"obstacle": "machine_off"}, False),
        ([(25, 200)] * 9, {"rpm": 200, "obstacle": "speed"}, False),
        ([WHOLE] * 9, {"rpm": 200, "obstacle": "cutting"}, False),
        ([WHOLE, (100, 525), (25, 450)] * 3, {"obstacle": "cutting"}, False),
    ],
)
def test_an_unjudged_test_cycle_takes_healthy_away_and_production_does_not(moves, fields, blind):
    alarm = healthy()
    found = [
        change for mm in moves for change in vote(alarm, "u", mm=mm, reason=worded("why"), **fields)
    ]
    assert [(c.after, c.reason) for c in found] == [("unknown", "why")] * blind
    assert alarm.stored.blind == ("why" if blind else None)


def test_so_does_a_test_cycle_whose_moves_are_all_skipped():
    alarm = healthy()
    found = [
        c for _ in range(3) for c in alarm.skip(SkippedMove("x", "not_enabled", Travel(0, 550)))
    ]
    assert changes(found, "state") == ["unknown"] and "enable signal" in found[0].reason


def test_a_daq_that_stays_away_takes_healthy_away_and_a_dropout_does_not():
    alarm = healthy()
    alarm.report(AxisStatus("no_data", worded("unplugged")))
    assert at(alarm, DAQ_AWAY_S - 1) == []
    assert [(c.after, c.reason) for c in at(alarm, DAQ_AWAY_S)] == [("unknown", "unplugged")]


def test_healthy_lapses_after_72_hours_unjudged_but_a_fault_does_not():
    sound, faulty = healthy(), fresh()
    vote(faulty, "aaa")
    assert at(sound, 71.9 * HOUR) + vote(sound, "u") == []
    assert changes(at(sound, 72 * HOUR), "state") == ["unknown"]
    assert at(faulty, 1000 * HOUR) + faulty.lapse("sensor") == []


def test_time_switched_off_counts_even_if_the_clock_is_set_right_only_later():
    alarm = restarted(healthy())
    assert alarm.advance(0, START) == []
    assert changes(alarm.advance(60, START + timedelta(hours=73)), "state") == ["unknown"]


def test_a_repair_ends_a_latched_fault_at_the_time_that_it_was_given():
    alarm, given = fresh(), START + timedelta(hours=1)
    vote(alarm, "ooooo", growth_db=20)
    at(alarm, 50 * HOUR)
    found = ack(alarm, "repaired", given)
    assert [(c.kind, c.after, c.time) for c in found] == [
        ("ack", "repaired", given),
        ("state", "unknown", given),
    ]
    assert (vote(alarm, "oo"), alarm.stored.severity, alarm.stored.since) == ([], None, given)


@given(strokes=st.text("hhoia", max_size=30), split=st.integers(0, 30))
def test_a_restart_changes_nothing(strokes, split):
    original = fresh()
    vote(original, strokes[:split], growth_db=7)
    later = restarted(original)
    assert later.public == original.public
    assert vote(later, strokes[split:], growth_db=16) == vote(
        original, strokes[split:], growth_db=16
    )


def test_a_copy_raises_an_alarm_that_only_a_person_ends_and_never_ends_one():
    sound, faulty = healthy(), fresh()
    vote(faulty, "aaa")
    assert sound.recover(PublicState(state="abnormal", since=START, seq=9), 1) == []
    vote(sound, "aaa" + "h" * 30)
    assert (sound.state, sound.stored.seq) == ("abnormal", 9)
    (change,) = faulty.recover(PublicState(state="healthy", since=START, seq=9), 1)
    assert (change.before, change.after, change.seq) == ("healthy", "abnormal", 10)


def test_severity_comes_with_the_alarm_then_only_worsens():
    alarm = fresh()
    (raised,) = vote(alarm, "ooo", growth_db=5.9)
    assert (raised.kind, raised.severity) == ("state", "slight")
    assert vote(alarm, "o", growth_db=40) + vote(alarm, "oo", growth_db=2) == []
    assert changes(vote(alarm, "ooo", growth_db=6), "severity") == ["moderate"]
    assert changes(vote(alarm, "ooo", growth_db=15), "severity") == ["severe"]
    assert vote(alarm, "ooohhh", growth_db=0) == []
    assert alarm.stored.severity == "severe"


def test_only_a_raised_fault_with_a_growth_has_a_severity():
    alarm = fresh()
    vote(alarm, "aa", growth_db=20)
    assert alarm.stored.severity is None
    vote(alarm, "a" + "h" * 10, growth_db=20)
    assert (alarm.state, alarm.stored.severity) == ("healthy", None)
    vote(alarm, "ooo")
    assert (alarm.state, alarm.stored.severity) == ("outer_race", None)


def rank(state):
    return (state in FAULTS) + (state in PARTS) + (state == "compound")


@pytest.mark.parametrize("seed", range(60))
def test_any_run_of_strokes_restarts_clock_steps_and_acknowledgements_keeps_the_principles(seed):
    rng, alarm, events = random.Random(seed), fresh(), []
    clock_s, wall, baseline, raised_by = 0.0, START, "first", None
    healthy_strokes = unjudged_s = 0
    for _ in range(400):
        before, seen, found = alarm.state, alarm.stored.ack, []
        step = rng.choices(["strokes", "wait", "restart", "clock", "ack", "baseline", "sensor"],
                           [20, 2, 2, 1, 1, 0.3, 1])[0]  # fmt: skip
        if step == "strokes":
            letters = rng.choice(["h" * 12, "hhh", "hhh", "h", "uuu", "aaa", "a", "o", "oic"])
            mm = rng.choice([WHOLE, WHOLE, (25, 175)])
            found = vote(alarm, letters, rng.choice("+-"), rng.choice([600, 900]), mm, baseline)
            healthy_strokes += letters.count("h")
            unjudged_s = 0 if "h" in letters else unjudged_s
        elif step == "wait":
            seconds = rng.choice([60, 40 * HOUR])
            clock_s, unjudged_s = clock_s + seconds, unjudged_s + seconds
            wall += timedelta(seconds=seconds)
        elif step == "restart":
            alarm, clock_s = restarted(alarm), 0.0
        elif step == "clock":
            wall += timedelta(days=400)
        elif step == "ack":
            found = ack(alarm, rng.choice(["acknowledged", "repaired"]), wall)
        elif step == "baseline":
            baseline = rng.choice([None, f"at {len(events)}"])
        else:
            found = alarm.report(AxisStatus("sensor_fault", worded("flat")))
            assert alarm.state != "healthy"
            found += alarm.report(AxisStatus("ok"))
        found += alarm.advance(clock_s, wall)
        events += found

        if before in FAULTS and step != "ack" and rank(alarm.state) < rank(before):
            assert (before, alarm.state, step) == ("abnormal", "healthy", "strokes")
            assert baseline == raised_by and healthy_strokes >= 10
        if before in PARTS and alarm.state in PARTS:
            assert alarm.state in (before, "compound")
        if seen and alarm.state == before and not found:
            assert alarm.stored.ack == seen
        if alarm.state == "healthy":
            assert unjudged_s < 72 * HOUR and not alarm.stored.blind
        if before not in FAULTS and alarm.state in FAULTS:
            raised_by, healthy_strokes = baseline, 0
    assert [event.seq for event in events] == list(range(1, len(events) + 1))
    told = [event for event in events if event.kind == "state"]
    assert [event.before for event in told] == ["unknown", *(event.after for event in told[:-1])]
