"""Findings in a maintenance engineer's words, for every view and notification.

They are plain text, with commands between backticks.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from edge.condition.clocks import Clock, counted
from edge.messages import SEVERITIES, Acknowledgement, Damage, Finding, Severity, Shock, Sisters
from edge.summary import PastEvent, Repair
from models import reasons
from models.thresholds import SAME_PLACE_MM
from models.verdicts import COMPONENT_WORDS, FAULTS, Component, Part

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
_STATUSES = {"sensor_fault": "Sensor fault", "no_data": "No samples"}
# Two tests of one axis differ by less than this ratio, which is 2 dB.
_ROUGHER = 1.26
# It takes this many to raise a finding again.
_ENOUGH_STROKES = 6


class Fact(NamedTuple):
    label: str
    value: str
    detail: str = ""


def sentence(text: str) -> str:
    text = text[:1].upper() + text[1:]
    return text if not text or text.endswith((".", "?", "!")) else f"{text}."


def lowered(text: str) -> str:
    return text[:1].lower() + text[1:]


def sentences(*texts: str | None) -> str:
    return " ".join(dict.fromkeys(sentence(text) for text in texts if text))


def listed(names: Sequence[str], last_word: str = "and") -> str:
    *others, last = names
    return f"{', '.join(others)} {last_word} {last}" if others else last


def component_name(component: Component) -> str:
    return "fixed bearing" if component == "bearing" else component.replace("_", " ")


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


def evidence(finding: Finding) -> str:
    """From its own reason, since a stroke's evidence is of the fault that leads in it."""
    return sentence((finding.reason or "").partition(";")[0])


def urgency(finding: Finding) -> tuple[float, ...]:
    """Sorts the most urgent first, whether or not a component is named."""
    due_s = finding.outlook.earliest.timestamp() if finding.outlook else 1e12
    return -SEVERITIES.index(finding.severity), due_s, -(finding.growth_db or 0)


def in_g(level_g: float | None) -> str:
    """To two figures, or three where the first is a 1."""
    if level_g is None or level_g <= 0:
        return "not measured" if level_g is None else "0 g"
    return f"{level_g:.{max(0, 1 - math.floor(math.log10(level_g / 2)))}f} g"


def ratio(db: float) -> str:
    times = 10 ** (min(db, 120) / 20)
    return f"{times:.{int(times < 10)}f} times"


def growth(finding: Finding) -> Fact:
    """Of its own impacts."""
    if (db := finding.growth_db) is None:
        return Fact("Growth", "Not measured", "run the test cycle to measure its growth")
    now = f"impacts of {in_g(finding.impacts_g)}" if finding.impacts_g else "impacts"
    if finding.trend == "quiet":
        loudest = f"it had grown {finding.highest_db:.0f} dB; " if finding.highest_db else ""
        smooth = "a spall gets quieter as it wears smooth, and the damage is still there"
        return Fact("Growth", "Gone quiet", loudest + smooth)
    known = finding.reason_code == reasons.KNOWN_DAMAGE.code
    grown = f"{now}, {ratio(db)} as strong as {'when commissioned' if known else 'at its onset'}"
    # Rounded down, or it would seem to have reached a severity that it has not.
    up = f"Up {int(db)} dB" if db >= 1 else ""
    if finding.trend == "too_early":
        early = "too early to tell how fast"
        return Fact("Growth", *((up, f"{grown}; {early}") if up else ("Too early to tell", now)))
    pace = "steady for now"
    if finding.trend == "growing":
        days = finding.doubling_days
        pace = f"doubling every {_duration(days)}" if days else "growing"
    return Fact("Growth", f"{up}, {pace}" if up else pace.capitalize(), grown if up else now)


def outlook(finding: Finding, clock: Clock) -> Fact | None:
    if not (due := finding.outlook):
        return None
    first, last = (clock.day(each.timestamp()) for each in (due.earliest, due.latest))
    when = f"on {last}" if first == last else f"between {first} and {last}"
    if due.earliest.timestamp() <= clock.now:
        when = f"by {last}" if due.latest.timestamp() > clock.now else "any day now"
    caveat = "at this rate. It is no remaining life: damage can speed up at any time"
    return Fact("Outlook", f"{due.severity.capitalize()} {when}", caveat)


def _duration(days: float) -> str:
    return counted(days, "day") if days >= 2 else counted(max(1, 24 * days), "hour")


def among_sisters(sisters: Sisters) -> str:
    others, db = counted(sisters.count, "sister"), sisters.above_db or 0
    if abs(db) < 1:
        return f"level with its {others}"
    return f"{abs(db):.0f} dB {'rougher' if db > 0 else 'smoother'} than its {others}"


def is_rougher(repair: Repair, now_g: float | None = None) -> bool:
    """Than before the repair. With `now_g`: and it still is."""
    if repair.other_damage or not (repair.before_g and repair.after_g):
        return False
    level_g = min(repair.after_g, now_g or math.inf)
    return level_g > max(
        repair.before_g, _ROUGHER * min(repair.before_g, repair.healthy_g or math.inf)
    )


def outcome(repair: Repair) -> tuple[str, str]:
    """Whether it worked, and what to do."""
    if not (repair.strokes or repair.after_g):
        return "Not tested since the repair", "Run the test cycle"
    levels = f"{in_g(repair.after_g)}, against {in_g(repair.before_g)} before"
    if is_rougher(repair):
        return (
            f"The axis is rougher since the repair: {levels}",
            "Have the fitting, the preload and the alignment checked. "
            "A new bearing does get quieter as it runs in",
        )
    if repair.again:
        return (
            f"Damage was found after the repair: {name_of(repair.again)}",
            "Have the work checked",
        )
    if repair.strokes < _ENOUGH_STROKES:
        return "Too few strokes since the repair to tell", "Run the whole test cycle"
    if repair.other_damage:
        return "What was repaired is no longer heard, but other damage remained", ""
    if 3 * repair.faulty >= repair.strokes:
        some = f"{repair.faulty:,} of {counted(repair.strokes, 'stroke')}"
        return f"Signs of damage in {some} since the repair", "Run it in, and test it again"
    if not repair.healthy_g and _ROUGHER * (repair.after_g or 0) > (repair.before_g or math.inf):
        return (
            f"No damage is heard since the repair, but the axis is no quieter: {levels}",
            "Watch it",
        )
    if repair.healthy_g and (repair.after_g or 0) > _ROUGHER * repair.healthy_g:
        was = f"{in_g(repair.after_g)}, against {in_g(repair.healthy_g)}"
        return (
            f"The damage is gone, but the axis is rougher than before it began: {was}",
            "Run it in, and test it again",
        )
    return "The repair worked" + f": {levels}" * bool(repair.after_g and repair.before_g), ""


def shock_words(shock: Shock) -> str:
    size = "" if shock.peak_g is None else f" of {shock.peak_g:.0f} g"
    where = "" if shock.position_mm is None else f" at {shock.position_mm:z.0f} mm"
    return f"Shock{size}{where}"


def ack_words(ack: Acknowledgement) -> str:
    """Without its note."""
    done = "Marked as repaired" if ack.action == "repaired" else ack.action.capitalize()
    return f"{done} by {ack.by}"


def is_alarm(event: PastEvent) -> bool:
    return event.kind in ("state", "finding") and event.to in FAULTS


def event_words(event: PastEvent) -> str:
    """Without its reason or its note."""
    names = "; ".join(f"{name_of(each)} {place_of(each)}".rstrip() for each in event.damage)
    if event.ack:
        return ack_words(event.ack) + f": {names}" * bool(names)
    if event.shock:
        return shock_words(event.shock)
    if is_alarm(event):
        return f"{'Alarm' if event.kind == 'state' else 'Finding'}: {names or 'cause not clear'}"
    return _STATUSES.get(event.to or "", f"{event.kind.capitalize()}: {event.to}")
