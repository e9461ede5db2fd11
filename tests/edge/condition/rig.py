"""An alarm that is given verdicts as letters, with no signal behind them."""

from datetime import timedelta
from types import SimpleNamespace

import numpy as np

from edge.condition.findings import subject
from edge.condition.setup import TestSetup
from edge.condition.stored import StoredCondition
from edge.config.settings import DebounceSettings
from edge.messages import Acknowledgement
from edge.pipeline.alarm import AxisAlarm
from edge.text import moment
from models import reasons
from models.diagnosis.judgement import Judgement
from models.impact_size import Size
from models.stroke import PooledRapids, Travel
from models.verdicts import VERDICTS
from tests.edge import made
from tests.edge.pipeline.rig import signs_of

WORDS = {word[0]: word for word in VERDICTS}
HOUR = 3600
START = moment(1.8e9)
WHOLE = (25, 525)
ONE_WAY = TestSetup("learnt", "cycle", frozenset("+"), 500)
BOTH_WAYS = TestSetup("learnt", "cycle", frozenset("+-"), 500)
NUT = {"component": "nut", "order": 12.76}
PIT = {"component": "screw", "span_mm": (450, 450)}
RAPIDS = PooledRapids(np.zeros(1), np.zeros(1), 1e4, 2400, moves=(), measures=())


def fresh(setup=ONE_WAY, **settings):
    return AxisAlarm("x", DebounceSettings(**settings), START, setup)


def healthy(setup=ONE_WAY, **settings):
    alarm = fresh(setup, **settings)
    for direction in setup.directions:
        vote(alarm, "hhh", direction)
    assert alarm.state == "healthy"
    return alarm


def at(alarm, seconds):
    return alarm.advance(seconds, START + timedelta(seconds=seconds))


def size(db):
    return Size("lines", 0.01 * 10 ** (db / 20), db)


def vote(alarm, letters, way="+", rpm=600, mm=WHOLE, move=None, obstacle=None, growth_db=0, **sign):
    def size_of(order, span_mm):
        return size(growth_db) if order == sign.get("order") else None

    stroke = SimpleNamespace(direction=way, rpm=rpm, travel=mm and Travel(*mm))
    found = []
    for verdict in map(WORDS.get, letters):
        reason = reasons.UNCONFIRMED if verdict == "unknown" else None
        judgement = Judgement(
            verdict, rpm, reason, obstacle=obstacle, signs=signs_of(verdict, **sign)
        )
        found += alarm.vote(RAPIDS if way == "rapids" else stroke, judgement, size_of, move)[0]
    return found


def restarted(alarm, setup=None, **settings):
    """With the events of its start."""
    later = fresh(setup or alarm.setup, **settings)
    later.time = alarm.time
    later.restore(StoredCondition.model_validate_json(alarm.snapshot().model_dump_json()))
    return later, later.set_up(later.setup)


def ack(alarm, action, findings=None, time=START, note=None):
    seen = {each.id: subject(each) for each in findings or alarm.findings}
    return alarm.acknowledge(seen, Acknowledgement(action=action, by="Ana", note=note, time=time))


def told(changes):
    return [(change.kind, change.before, change.after) for change in changes]


def named(alarm):
    return [each.part or " ".join(each.components) for each in alarm.findings]


def message(alarm):
    return made.state(**alarm.public())
