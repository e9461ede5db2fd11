"""Findings in a maintenance engineer's words, for every view and notification.

They are plain text, with commands between backticks.
"""

from collections.abc import Sequence

from edge.messages import SEVERITIES, Acknowledgement, Damage, Finding, Severity, Shock
from models import reasons
from models.thresholds import SAME_PLACE_MM
from models.verdicts import COMPONENT_WORDS, Component, Part

PART_NAMES: dict[Part, str] = {
    "outer_race": "outer race",
    "inner_race": "inner race",
    "ball": "ball",
}
HOW_SOON: dict[Severity, str] = {
    "slight": "at the next planned stop",
    "moderate": "soon",
    "severe": "at the first chance",
}
_DAMAGE: dict[Part, str] = {
    "outer_race": "its outer race is damaged",
    "inner_race": "its inner race is damaged",
    "ball": "a ball or roller is damaged",
}
_PLANS: dict[Severity, str] = {
    "slight": "Order {spare}, and fit it at the next planned stop. Run the test cycle daily.",
    "moderate": "Order {spare}, and book a stop to fit it soon. Run the test cycle daily.",
    "severe": "Order {spare}, and fit it at the first chance, before the damage spreads.",
}
# What to order, and what to look at first.
_REPAIRS: dict[str, tuple[str, str]] = {
    "bearing": ("a bearing", ""),
    "far_bearing": ("a bearing", ""),
    "nut": ("a nut", "Check its lubrication first, and look at the screw's track for flaking."),
    "screw": ("a screw with its nut", "Wipe the track first, and look for chips or flaking."),
    "guide": ("a carriage", "Check the carriages' lubrication first, and look along the rails."),
    "coupling": ("a coupling", "Check first whether its clamping screws have only come loose."),
    "motor": ("the motor's bearings or a motor", "Listen at the motor first."),
    "belt": ("a belt", "Check its tension first, and look at its teeth and the pulleys."),
    "cover": ("a cover", "Look first for a bent or loose segment, and for trapped chips."),
}


def sentence(text: str) -> str:
    text = text[:1].upper() + text[1:]
    return text if not text or text.endswith((".", "?", "!")) else f"{text}."


def sentences(*texts: str | None) -> str:
    return " ".join(dict.fromkeys(sentence(text) for text in texts if text))


def listed(names: Sequence[str], last_word: str = "and") -> str:
    *others, last = names
    return f"{', '.join(others)} {last_word} {last}" if others else last


def component_name(component: Component) -> str:
    return "near bearing" if component == "bearing" else component.replace("_", " ")


def name_of(damage: Damage) -> str:
    """In a word or three, such as `outer race` or `nut or screw`."""
    part = PART_NAMES[damage.part] if damage.part else None
    if part and damage.component in (None, "bearing"):
        return part
    if not damage.components or len(damage.components) > 2:
        return part or "cause not clear"
    return ", ".join(filter(None, (" or ".join(map(component_name, damage.components)), part)))


def stretch_mm(damage: Damage) -> tuple[float, float] | None:
    """None for one place, whose ends drift a little apart from stroke to stroke."""
    if not (span_mm := damage.span_mm):
        return None
    worn = damage.reason_code == reasons.WORN_STRETCH.code
    return span_mm if worn or span_mm[1] - span_mm[0] > 2 * SAME_PLACE_MM else None


def place_of(damage: Damage) -> str:
    """Empty for damage that is heard all along the travel."""
    if ends_mm := stretch_mm(damage):
        return f"from {ends_mm[0]:z.0f} to {ends_mm[1]:z.0f} mm"
    return f"at {sum(damage.span_mm) / 2:z.0f} mm" if damage.span_mm else ""


def headline(damage: Damage) -> str:
    """What to replace, or to inspect."""
    where = f" {place_of(damage)}".rstrip()
    if damage.component:
        how = f"it is {'worn' if stretch_mm(damage) else 'damaged'}{where}"
        how = _DAMAGE[damage.part] if damage.part else how
        return f"Replace {COMPONENT_WORDS[damage.component]}: {how}"
    if len(damage.candidates) in (1, 2):
        which = listed([COMPONENT_WORDS[name] for name in damage.candidates])
        return f"Inspect {which}{where}" + ": the signs fit both" * (len(damage.candidates) - 1)
    if damage.candidates:
        return f"Something is damaged{where}, and the signs fit several components"
    if damage.part:
        return f"Replace the bearing: {_DAMAGE[damage.part]}"
    if where:
        return f"Something is wrong{where}"
    return "The vibration has changed, and the cause is not clear"


def advice(finding: Finding) -> str:
    """What to do about it, and how soon."""
    soon = HOW_SOON[finding.severity]
    if finding.component or (finding.part and not finding.candidates):
        spare, first = _REPAIRS[finding.component or "bearing"]
        return sentences(first, _PLANS[finding.severity].format(spare=spare))
    if finding.candidates:
        names = listed([COMPONENT_WORDS[name] for name in finding.candidates])
        which = "both" if len(finding.candidates) == 2 else names
        return sentences(f"Inspect {which} {soon}, before you order anything", finding.reason)
    if finding.span_mm:
        return (
            f"Inspect the screw and the rails there {soon}. "
            "It is no bearing, which would be heard all along the travel."
        )
    return sentences(f"Inspect the axis {soon}, and change nothing on this alone", finding.reason)


def urgency(finding: Finding) -> tuple[float, ...]:
    """Sorts the most urgent first, whether or not a component is named."""
    return -SEVERITIES.index(finding.severity), -(finding.growth_db or 0)


def shock_words(shock: Shock) -> str:
    size = "" if shock.peak_g is None else f" of {shock.peak_g:.0f} g"
    where = "" if shock.position_mm is None else f" at {shock.position_mm:z.0f} mm"
    return f"Shock{size}{where}"


def ack_words(ack: Acknowledgement) -> str:
    """Without its note."""
    done = "Marked as repaired" if ack.action == "repaired" else ack.action.capitalize()
    return f"{done} by {ack.by}"
