"""A made-up plant on a broker, for the page's tests, benchmark and picture."""

import math
import time
from typing import Any

from paho.mqtt.client import Client, MQTTMessageInfo

from edge.messages import Message
from edge.summary import SummaryMessage
from edge.text import moment, timestamp
from models.verdicts import COMPONENTS
from tests.edge import made

HOUR_S, DAY_S = 3600, 86_400
_LINES = (*COMPONENTS[:6], "outer", "inner", "ball", "cage", "rms")


def ago(seconds: float) -> str:
    return timestamp(moment(time.time() - seconds))


def heading(name: str) -> dict[str, str]:
    return {"time": ago(0)} | dict(zip(("machine", "axis"), name.split("/"), strict=False))


class MadeUpPlant:
    """An `axis` is `machine/axis`."""

    def __init__(self, client: Client) -> None:
        self.client = client

    def send(self, name: str, message: Message) -> MQTTMessageInfo:
        retain = message.leaf in ("status", "state", "summary")
        return self.client.publish(f"feedmon/{name}/{message.leaf}", message.payload(), 1, retain)

    def status(self, machine: str, **fields: Any) -> MQTTMessageInfo:
        return self.send(machine, made.status(**heading(machine) | {"heartbeat_s": 600} | fields))

    def state(self, axis: str, state: str = "healthy", **fields: Any) -> MQTTMessageInfo:
        usual = {"since": ago(90 * DAY_S), "last_judged": ago(3 * HOUR_S), "heartbeat_s": 600}
        usual |= {"level_g": 0.05, "type": "VF-2"}
        return self.send(axis, made.state(state=state, **heading(axis) | usual | fields))

    def stroke(self, axis: str, verdict: str = "healthy", **fields: Any) -> MQTTMessageInfo:
        usual = {"rpm": 600, "evidence": made.evidence()}
        return self.send(axis, made.stroke(verdict=verdict, **heading(axis) | usual | fields))

    def summary(self, axis: str, days: int = 90, **fields: Any) -> MQTTMessageInfo:
        """With a quiet point a day, unless `values` has others."""
        times = [round(time.time() - 3 * HOUR_S - day * DAY_S) for day in range(days)][::-1]
        quiet = [round(0.5 + 0.4 * math.sin(day * day), 1) for day in range(days)]
        values = {f"{name}_db": quiet for name in _LINES} | {"level_g": [0.05] * days}
        curves = {"times": times, "values": values | fields.pop("values", {})}
        state = made.sent(made.state(**heading(axis)))
        return self.send(axis, SummaryMessage.model_validate(state | {"curves": curves} | fields))

    def healthy(self, machines: int, days: int = 0) -> list[str]:
        """Returns their axes, once the broker has them all."""
        axes = [f"vmc-{number:02}/{axis}" for number in range(1, machines + 1) for axis in "xyz"]
        for axis in axes[::3]:
            self.status(axis[:-2], axes=list("xyz"))
        for axis in axes if days else ():
            self.summary(axis, days)
        [self.state(axis) for axis in axes][-1].wait_for_publish(60)
        return axes

    def grow(self, axis: str, days: int, doubling_days: float, **named: Any) -> None:
        """A fault that was found so many days ago."""
        grown = [round(6 * (days - day) / doubling_days, 1) for day in range(90)][::-1]
        growth_db = [db if db >= 0 else None for db in grown]
        signs_db = [round(max(0.5, 9 + db), 1) for db in grown]
        levels_g = [round(0.05 * math.hypot(1, 0.15 * 10 ** (db / 20)), 4) for db in grown]
        steps = min(2, int(grown[-1] // 6))
        severity, *worse = ("slight", "moderate", "severe")[steps:]
        due_s = (6 * (steps + 1) - grown[-1]) / 6 * doubling_days * DAY_S
        outlook = worse and {
            "severity": worse[0],
            "earliest": ago(-0.7 * due_s),
            "latest": ago(-1.5 * due_s),
        }
        finding = made.finding(
            since=ago(days * DAY_S + 3 * HOUR_S),
            severity=severity,
            growth_db=grown[-1],
            impacts_g=0.0075 * 10 ** (grown[-1] / 20),
            trend="growing",
            doubling_days=doubling_days,
            outlook=outlook or None,
            **named,
        )
        loud = dict.fromkeys(f"{name}_db" for name in finding.components)
        loud |= {"outer_db": None} if finding.part else {}
        values = dict.fromkeys(loud, signs_db) | {"growth_db": growth_db, "level_g": levels_g}
        since = finding.since.timestamp()
        periods = {"healthy": [(since - 90 * DAY_S, since)], severity: [(since, time.time())]}
        self.summary(axis, values=values, periods=periods, verdicts=[finding.verdict] * 10)
        told = {"severity": severity, "since": finding.since, "level_g": levels_g[-1]}
        self.state(axis, finding.verdict, findings=[finding], **told)

    def troubles(self) -> None:
        """One of each kind, among machines 1 to 20."""
        ack = {"action": "acknowledged", "by": "Ana", "note": "bearing ordered", "time": ago(DAY_S)}
        self.grow("vmc-07/x", 30, 12, component="bearing", part="outer_race", ack=ack)
        self.grow("vmc-12/z", 20, 14, component="nut")
        reason = "the rate fits both; run the test cycle over the whole travel to tell them apart"
        self.grow("vmc-03/y", 24, 40, candidates=["far_bearing", "screw"], reason=reason)
        flat = "signal flat; check the sensor cable"
        self.state("vmc-18/y", "unknown", status="sensor_fault", reason=flat)
        sisters = {"count": 19, "median_g": 0.05, "above_db": 12.0, "stands_out": True}
        self.state("vmc-09/x", level_g=0.2, sisters=sisters)
        self.state("vmc-15/z", shock={"time": ago(2 * DAY_S), "peak_g": 43, "position_mm": -212})
        self.state("vmc-20/z", "unknown", commissioned=False, reason_code="nothing_found")
