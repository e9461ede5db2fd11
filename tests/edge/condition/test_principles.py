"""Seeded lives of an axis. The test keeps its own account, and checks each step against it."""

import random
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise

import pytest

from edge.condition.findings import subject
from edge.messages import SEVERITIES
from edge.pipeline.sensor import AxisStatus
from models import reasons
from models.verdicts import FAULTS, parts_of
from tests.edge.condition.rig import (
    BOTH_WAYS,
    HOUR,
    NUT,
    PIT,
    START,
    WHOLE,
    ack,
    fresh,
    message,
    restarted,
    vote,
)

FAULTY = [
    ("a", {}),
    ("a", NUT),
    ("a", PIT),
    ("a", {"candidates": ("bearing", "nut"), "order": 12.76}),
    ("a", {"louder_db": 7}),
    ("o", {}),
    ("i", {"component": "far_bearing"}),
    ("c", {}),
]
STEPS = {"cycle": 12, "strokes": 6, "fault": 3, "rapids": 3, "wait": 4, "restart": 2, "ack": 3}
STEPS |= {"commission": 1, "edit": 0.5, "sensor": 1, "clock": 0.3, "lost_write": 0.5}


class Life:
    def __init__(self, seed):
        self.rng, self.latch = random.Random(seed), seed % 4 > 0
        self.alarm, self.events = fresh(BOTH_WAYS, latch=self.latch), []
        self.clock_s, self.wall = 0.0, START
        # By direction: the seconds since a healthy test stroke that still counts.
        self.tested_s = {}
        # What the person has ended in this step, and the setup that each finding last showed under.
        self.ended, self.shown_under = set(), {}

    def cycle(self):
        self.tested_s = {"+": 0, "-": 0}
        return [c for way in "+-" * 4 for c in vote(self.alarm, "h", way)]

    def strokes(self):
        way, letters = self.rng.choice("+-"), self.rng.choice(["hhh", "uuu", "h"])
        mm = self.rng.choice([WHOLE, (25, 175)])
        if mm == WHOLE and "h" in letters:
            self.tested_s[way] = 0
        return vote(self.alarm, letters, way, self.rng.choice([600, 900]), mm)

    def fault(self, way=None):
        letter, sign = self.rng.choice(FAULTY)
        growth_db = None if way else self.rng.choice([2, 2, 8, 20])
        letters, way = letter * self.rng.choice([1, 3, 5]), way or self.rng.choice("+-")
        found = vote(self.alarm, letters, way, growth_db=growth_db, **sign)
        for finding in self.alarm.findings:
            self.shown_under.setdefault(finding.id, set()).add(self.alarm.setup.key)
        return found

    def rapids(self):
        if self.rng.random() < 0.1:
            return self.fault("rapids")
        before, found = self.alarm.state, vote(self.alarm, "hhhh", "rapids")
        assert self.alarm.state == before
        return found

    def wait(self):
        seconds = self.rng.choice([60, 20 * HOUR, 40 * HOUR])
        self.clock_s, self.wall = self.clock_s + seconds, self.wall + timedelta(seconds=seconds)
        self.tested_s = {way: age_s + seconds for way, age_s in self.tested_s.items()}
        return []

    def clock(self):
        self.wall += timedelta(days=400)
        return []

    def restart(self, setup=None):
        (self.alarm, found), self.clock_s = restarted(self.alarm, setup, latch=self.latch), 0.0
        return found

    def edit(self):
        self.tested_s = {}
        return self.restart(replace(self.alarm.setup, cycle=f"at {self.rng.random()}"))

    def commission(self):
        baseline = self.rng.choice([None, *[f"at {self.rng.random()}"] * 3])
        return self.alarm.set_up(replace(self.alarm.setup, baseline=baseline))

    def ack(self):
        findings = self.alarm.findings
        meant = self.rng.choice([findings, findings[-1:]])
        action = self.rng.choice(["acknowledged", "repaired", "dismissed"])
        if meant and action != "acknowledged":
            self.ended, self.tested_s = {each.id for each in meant}, {}
        return ack(self.alarm, action, meant, self.wall)

    def sensor(self):
        self.tested_s = {}
        found = self.alarm.report(AxisStatus("sensor_fault", reasons.FLAT))
        return found + self.alarm.report(AxisStatus("ok"))

    def lost_write(self):
        """What a fault led to is published, and the next start has only the broker's copy of it."""
        stored, _ = restarted(self.alarm, latch=self.latch)
        found, copy = self.fault(), message(self.alarm)
        self.alarm, self.clock_s = stored, 0.0
        if copy.seq > stored.seq:
            assert all(change.missed for change in stored.recover(copy, stored.seq))
            assert [(f.id, f.severity, subject(f)) for f in stored.findings] == [
                (f.id, f.severity, subject(f)) for f in copy.findings
            ]
        return found

    def step(self):
        (name,) = self.rng.choices(list(STEPS), STEPS.values())
        before, self.ended = self.alarm.findings, set()
        found = getattr(self, name)()
        found += self.alarm.advance(self.clock_s, self.wall)
        self.events += found
        return name, before, found


def check_health(life, state):
    if state.state == "healthy":
        assert life.alarm.setup.baseline and not (state.findings or state.blind)
        assert life.tested_s.keys() == {"+", "-"} and max(life.tested_s.values()) < 72 * HOUR


def check_findings(life, state, step, before, found):
    now = {each.id: each for each in state.findings}
    assert not life.ended & now.keys()
    for was in before:
        if not (finding := now.pop(was.id, None)):
            by_test = step in ("cycle", "strokes") and not (life.latch and subject(was))
            assert was.id in life.ended or (
                by_test and life.alarm.setup.key in life.shown_under[was.id]
            )
            continue
        assert (was.part or finding.part, was.component or finding.component) == (
            finding.part,
            finding.component,
        )
        assert finding.since == was.since
        assert SEVERITIES.index(finding.severity) >= SEVERITIES.index(was.severity)
        if (subject(finding), finding.severity) != (subject(was), was.severity):
            now[was.id] = finding
        elif step != "ack":
            assert finding.ack == was.ack
    # Each new or changed one has its event.
    assert now.keys() <= {change.finding.id for change in found if change.finding}


def check_state(state):
    assert (state.state in FAULTS) == bool(state.findings)
    if state.findings:
        worst = state.findings[0]
        assert state.severity == max((f.severity for f in state.findings), key=SEVERITIES.index)
        assert (state.component, state.candidates) == (worst.component, worst.candidates)
        assert worst.part in (parts_of(state.state) or (None,))
        assert not state.ack or all(each.ack for each in state.findings)
    assert state.reason and state.reason_code


@pytest.mark.parametrize("seed", range(60))
def test_any_life_of_an_axis_keeps_the_principles(seed):
    life, states = Life(seed), set()
    for _ in range(250):
        step, before, found = life.step()
        state = message(life.alarm)
        states.add(state.state)
        check_health(life, state)
        check_findings(life, state, step, before, found)
        check_state(state)
    assert {"healthy", "unknown"} < states
    assert [event.seq for event in life.events] == list(range(1, len(life.events) + 1))
    told = [event for event in life.events if event.kind == "state"]
    assert all(one.after == later.before for one, later in pairwise(told))
    assert told[-1].after == life.alarm.state
