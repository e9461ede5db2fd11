"""Reasons as the messages carry them: a code with its sentence."""

from edge.messages import Damage, Remark
from edge.sentences import say
from models import reasons
from models.reasons import Reason


def said(reason: Reason) -> Remark:
    return Remark(code=reason.code, text=say(reason))


def remark(reason: Reason | None) -> Remark | None:
    return said(reason) if reason else None


def reason_of(damage: Damage) -> Remark:
    if damage.reason is None:
        return said(reasons.RAISED_EARLIER)
    return Remark(code=damage.reason_code, text=damage.reason)
