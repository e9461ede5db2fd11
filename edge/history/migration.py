"""An axis's record as an earlier release stored it, in today's form.

Those had one alarm for the axis. It becomes a finding for each part that it named. What raised it
was not stored in full, so only a person ends it, unless strokes show it again.
"""

from statistics import median
from typing import Any

from edge.condition.coverage import Coverage, HealthyRun
from edge.condition.findings import Findings, RaisedFinding
from edge.condition.stored import StoredCondition
from edge.messages import Remark, StateMessage

Json = dict[str, Any]


def migrated(record: Json) -> Json:
    if "version" not in record:
        record = _from_version_1(record)
    return _from_version_2(record) if record["version"] == 2 else record


def _from_version_1(old: Json) -> Json:
    state, debounce = old["state"], old["pipeline"]
    alarm: Json = {name: old[name] for name in ("since", "seq", "reason", "last_judged", "ack")} | {
        "state": state["state"],
        "severity": debounce["severity"],
        "growth_db": max(
            (db for p in debounce["points"] for db in p["growth_db"][-1:]), default=None
        ),
        "last_healthy": old["last_judged"],
        "groups": [],
        "blind": None,
    }
    return old | {"version": 2, "alarm": alarm, "sure_time": state["time"]}


def _from_version_2(old: Json) -> Json:
    alarm = old["alarm"]
    # Its own reason, where the message may have had that of the monitoring.
    told = StateMessage.model_validate(old["state"] | alarm | {"status": "ok", "blind": False})
    raised = [RaisedFinding.of(each) for each in told.findings]
    places_mm = [vote["location_mm"] for group in alarm["groups"] for vote in group["votes"]]
    causes = (group["cause"] for group in alarm["groups"] if group["cause"])
    places_mm += [c["span_mm"][0] for c in causes if c["span_mm"] and len(set(c["span_mm"])) == 1]
    if told.state == "abnormal" and (places_mm := [mm for mm in places_mm if mm is not None]):
        raised[0].from_mm = raised[0].to_mm = median(places_mm)
    coverage = Coverage()
    if told.state == "healthy":
        run = HealthyRun(strokes=1, time=alarm["last_healthy"] or told.since)
        coverage = Coverage(earned=True, runs={"steady": run})
    condition = StoredCondition(
        state=told.state,
        since=told.since,
        seq=told.seq,
        findings=Findings(raised=raised),
        coverage=coverage,
        notices=old.get("notices", {"baseline": told.commissioned_at}),
        reason=None if raised else _remark(told.reason),
        blind=_remark(alarm["blind"]),
        ended=None if raised else told.ack,
        last_judged=told.last_judged,
        growth_db=None if raised else told.growth_db,
    )
    monitoring = {name: old["state"][name] for name in ("status", "reason")}
    findings = {"findings": [each.public for each in raised], "blind": bool(alarm["blind"])}
    return old | {
        "version": 3,
        "condition": condition,
        "state": told.model_copy(update=monitoring | findings),
    }


def _remark(text: str | None) -> Remark | None:
    return Remark(code=None, text=text) if text else None
