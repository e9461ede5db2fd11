"""Everything about an axis's condition that a restart must not forget."""

from pydantic import BaseModel

from edge.condition.coverage import Coverage
from edge.condition.findings import Findings
from edge.condition.notices import Notices
from edge.messages import Acknowledgement, Count, Remark, Shock, Time
from models.verdicts import Verdict


class StoredCondition(BaseModel):
    # As the events have told it.
    state: Verdict = "unknown"
    since: Time
    # Of the last event.
    seq: Count = 0
    findings: Findings = Findings()
    coverage: Coverage = Coverage()
    notices: Notices = Notices()
    # Why the axis is `healthy`, or is not.
    reason: Remark | None = None
    # Why the last test cycle could not be judged. None once a stroke has been.
    blind: Remark | None = None
    # The word that ended the last alarm, until the state next changes.
    ended: Acknowledgement | None = None
    shock: Shock | None = None
    last_judged: Time | None = None
    # Of the last healthy stroke.
    growth_db: float | None = None
    # Of the last few test strokes under this baseline.
    levels_g: list[float] = []
    # Of the last test stroke that was judged.
    test_rpm: float | None = None
    # The baseline whose known damage has been raised.
    known: str | None = None
    # The test cycle that `coverage` is of. None if an earlier release stored this.
    cycle: str | None = None
