"""Taking up what an earlier run published and could not store, from the broker's copy."""

from edge.condition.coverage import Coverage
from edge.condition.findings import Update
from edge.condition.remarks import reason_of
from edge.condition.stored import StoredCondition
from edge.messages import Remark, Severity, StateMessage, grade
from edge.pipeline.results import Change
from models.verdicts import Verdict


def take_back(
    stored: StoredCondition, copy: StateMessage, known_seq: int, sent: bool
) -> tuple[list[Change], Severity | None]:
    """The events after `known_seq` that the disk lacks, and the severity that has been told.

    This run's own events move up behind them, unless they have been `sent`. A copy can raise an
    alarm, and never ends one.
    """
    own, worst = stored.state, stored.findings.worst
    severity = worst.severity if worst else None
    spoke = sent or (stored.seq > known_seq and stored.since > copy.since)
    missed = max(0, copy.seq - stored.seq) if sent else copy.seq - known_seq
    stored.seq += missed
    for finding in stored.findings.raised:
        finding.seq += missed * (finding.seq > known_seq and not sent)
    updates = list(filter(None, map(stored.findings.take_back, copy.findings)))
    changes = [_missed(update, own, copy, first=not n) for n, update in enumerate(updates)]
    if spoke:
        return changes, severity
    # The events that the MES has must lead to the state that it will now see.
    if own != copy.state:
        stored.state, stored.since, stored.ended = copy.state, copy.since, None
    if copy.state != "healthy":
        stored.coverage, stored.reason = Coverage(), None
    if copy.state == "unknown" and copy.reason:
        stored.reason = Remark(code=copy.reason_code, text=copy.reason)
    return changes, max(severity, copy.severity, key=grade)


def _missed(update: Update, before: Verdict, copy: StateMessage, first: bool) -> Change:
    finding, added = update.finding.public, update.how == "added"
    why = reason_of(finding)
    return Change(
        copy.axis,
        "state" if first and before != copy.state else "finding",
        before,
        copy.state,
        why.text,
        why.code,
        finding.seq if added else copy.seq,
        finding.since if added else copy.time,
        copy.severity,
        finding=finding,
        missed=True,
    )
