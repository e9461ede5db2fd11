import uuid
from contextlib import closing

import numpy as np
import pytest

from edge.condition.clocks import DAY_S
from edge.condition.stored import StoredCondition
from edge.history import reader
from edge.history.database import open_to_write
from edge.history.reader import read_history
from edge.history.records import AxisRecord
from edge.history.summariser import SENT_POINTS, Life
from edge.history.transaction import StrokeEntry, Transaction, thin, write
from edge.history.trend import TrendPoint
from edge.summary import MOST_SUMMARY_BYTES, SummaryMessage
from edge.text import moment
from tests.edge import made

START = 20_000 * DAY_S + 6 * 3600
BLANK = TrendPoint._make([None] * len(TrendPoint._fields))._replace(
    strokes=1, verdict="healthy", direction="+", rpm=600.0, rms_g=0.05, level_g=0.05, outer_db=0.0
)
FAULTY = {"verdict": "outer_race", "outer_db": 20.0}
STROKE = made.stroke()


class Stored:
    def __init__(self, folder):
        self.folder, self._batch, self.last_day = folder, Transaction(), 0

    def test(self, days, **fields):
        for day in days:
            point = BLANK._replace(time=START + day * DAY_S, **fields)
            self._batch.strokes.append(StrokeEntry("x", point, STROKE))
            self.last_day = max(self.last_day, day)

    def event(self, day, **fields):
        self._batch.events.append(made.event(time=moment(START + day * DAY_S), **fields))

    def ack(self, day, action, note=None, **finding):
        ack = {"action": action, "by": "Ana", "note": note, "time": moment(START + day * DAY_S)}
        self.event(
            day, kind="ack", before="ball", after=action, ack=ack, finding=made.finding(**finding)
        )

    def summary(self, past_days=None, thinned=False, **state):
        with closing(open_to_write(self.folder)) as db:
            write(db, self._batch)
            while thinned and thin(db, 1e12, 1e12, 1e12):
                pass
        self._batch = Transaction()
        now = {"time": moment(START + (self.last_day + 0.5) * DAY_S), "since": moment(START)}
        state = made.state(**now | state)
        record = AxisRecord(condition=StoredCondition(since=state.since), state=state)
        with read_history(self.folder) as history:
            sent = Life(history, record, state, past_days).sendable().payload()
        assert len(sent.encode()) <= MOST_SUMMARY_BYTES
        return SummaryMessage.model_validate_json(sent)


@pytest.fixture
def stored(tmp_path):
    return Stored(tmp_path)


def days_of(times):
    return np.round((np.array(times) - START) / DAY_S, 1).tolist()


def test_ten_years_keep_an_onset_a_gap_and_each_of_the_last_days(stored):
    stored.test([*range(500), *range(530, 777), *range(790, 3650)])
    stored.test(range(777, 790), **FAULTY)
    stored.test([1500.01], **FAULTY)
    curves = stored.summary(thinned=True).curves
    days, outer_db = days_of(curves.times), curves.values["outer_db"]
    assert len(days) == SENT_POINTS
    assert days[-30:] == list(range(3620, 3650))
    assert [outer_db[days.index(day) + step] for day in (777, 1500) for step in (-1, 0)] == [
        0,
        20,
    ] * 2
    (after_gap,) = curves.breaks
    assert days[after_gap - 1] < 500 and days[after_gap] >= 530


def test_a_weekend_is_no_gap_in_a_curve_but_is_not_drawn_green(stored):
    stored.event(0)
    stored.test(day for day in range(26) if day % 7 < 5)
    summary = stored.summary()
    assert not summary.curves.breaks
    assert days_of(summary.periods["healthy"]) == [[0, 5.1], [7, 12.1], [14, 19.1], [21, 25.5]]


def test_tests_months_apart_are_not_joined(stored):
    stored.test([0, 100, 200])
    assert stored.summary().curves.breaks == [1, 2]


@pytest.mark.parametrize("step", [1e-4, 1])
def test_a_fault_in_one_direction_is_not_diluted_by_the_other(stored, step):
    for number in range(40):
        stored.test([number * step], **FAULTY)
        stored.test([number * step + 5e-5], direction="-")
    assert set(stored.summary().curves.values["outer_db"]) == {20}


def test_strokes_count_with_no_baseline_and_not_in_cutting(stored):
    stored.test([0], verdict="unknown", level_g=0.07)
    stored.test([1], verdict="unknown", level_g=None, rms_g=9.0)
    assert stored.summary().curves.values["level_g"] == [0.07]


def test_the_level_reaches_back_to_strokes_that_were_stored_without_one(stored):
    stored.test([0], level_g=None, rms_g=0.1, rpm=1200.0)
    stored.test([1])
    assert stored.summary().curves.values["level_g"] == [0.0574, 0.05]


@pytest.mark.parametrize("singly", [3, 2000])
def test_what_is_remembered_of_past_days_changes_nothing(stored, monkeypatch, singly):
    monkeypatch.setattr(reader, "SINGLE_STROKES", singly)
    past_days = {}
    for days in (range(30), [29.1, 29.2], [30], [45]):
        stored.test(days, outer_db=float(days[0]))
        assert stored.summary(past_days).curves == stored.summary().curves
    assert len(stored.summary().curves.times) == 32


def test_a_repair_has_its_level_before_the_damage_before_the_repair_and_after(stored):
    stored.test(range(20))
    stored.test(range(20, 30), level_g=0.1, **FAULTY)
    for name in ("bearing", "nut"):
        stored.ack(
            29.5, "repaired", "both changed", component=name, since=moment(START + 20 * DAY_S)
        )
    stored.test(range(30, 70), level_g=0.04)
    stored.test(range(70, 80), level_g=0.3, **FAULTY)
    summary = stored.summary()
    (repair,), (event,) = summary.repairs, summary.events
    assert (repair.healthy_g, repair.before_g, repair.after_g, repair.faulty) == (
        0.05,
        0.1,
        0.04,
        0,
    )
    assert len(repair.findings) == len(event.damage) == 2
    assert days_of(summary.curves.times)[summary.curves.breaks[0]] == 30


@pytest.mark.parametrize(
    ("day", "other", "again"), [(1, True, None), (12, False, "nut"), (90, False, None)]
)
def test_a_repair_is_blamed_only_for_damage_that_began_soon_after_it(stored, day, other, again):
    stored.test(range(100))
    stored.ack(10.5, "repaired", since=moment(START))
    nut = made.finding(component="nut", since=moment(START + day * DAY_S))
    (repair,) = stored.summary(state="abnormal", findings=[nut]).repairs
    assert (repair.other_damage, repair.again and repair.again.component) == (other, again)


def test_a_trial_is_left_out_once_the_axis_is_live(stored):
    stored.test([0], **FAULTY)
    stored.event(0, source="sim", after="ball")
    stored.event(1, before="ball", after="unknown")
    stored.test([2])
    summary = stored.summary()
    assert (summary.curves.values["outer_db"], len(summary.events)) == ([0], 1)


def test_nightly_changes_and_a_storm_of_shocks_do_not_push_out_an_alarm(stored):
    stored.event(0, after="ball")
    for day in range(1, 100):
        stored.event(day, kind="status", before="ok", after="no_position")
        stored.event(day, kind="shock", before=None, after=None, peak_g=day)
    summary = stored.summary()
    assert [each.kind for each in summary.events] == ["state"] + ["shock"] * 10
    assert summary.events_left_out


@pytest.mark.parametrize("findings", [1, 16])
def test_the_longest_notes_leave_it_small_enough_and_are_never_cut(stored, findings):
    note = "軸" * 4000
    stored.test(range(400), components_db=(1.5,) * len(reader.MEASURES[7:]))
    for day in range(40):
        stored.ack(day, "repaired", note, id=uuid.uuid4().hex)
    ack = {"action": "acknowledged", "by": "Ana", "note": note, "time": made.TIME}
    summary = stored.summary(state="abnormal", ack=ack, findings=[made.finding(ack=ack)] * findings)
    assert summary.repairs[-1].ack.note == note
    assert len(summary.findings) == findings
    assert {each.ack.note for each in summary.events} <= {note}
