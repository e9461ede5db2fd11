"""Findings, repairs and events in a maintenance engineer's words."""

from collections import Counter
from collections.abc import Sequence

from edge.report.content import Event, Finding
from models.verdicts import COMPONENT_WORDS, FAULTS, PARTS, Component, Verdict

NAMES = {
    "healthy": "healthy",
    "outer_race": "outer race",
    "inner_race": "inner race",
    "ball": "ball",
    "compound": "several parts",
    "abnormal": "abnormal",
    "unknown": "unknown",
}
COMPONENT_NAMES: dict[Component, str] = {
    "bearing": "near bearing",
    "far_bearing": "far bearing",
    "nut": "nut",
    "screw": "screw",
    "guide": "guide",
    "coupling": "coupling",
    "motor": "motor",
    "belt": "belt",
    "cover": "cover",
}
# By status: what it is, and what to do.
TROUBLES = {
    "sensor_fault": ("the sensor is faulty", "Check the sensor and its cable."),
    "no_data": ("no samples are arriving", "Check the DAQ and its cable."),
    "no_position": ("there is no position", "Check that the controller is on, and its link."),
    "starting": ("the monitor is starting", "Wait for the sensor to settle."),
}

_HEADLINES = {
    "healthy": "No sign of damage",
    "outer_race": "The bearing's outer race is damaged",
    "inner_race": "The bearing's inner race is damaged",
    "ball": "A ball or roller of the bearing is damaged",
    "compound": "Several parts of the bearing are damaged",
    "abnormal": "The vibration has changed, and the cause is not clear",
    "unknown": "The condition is not known",
}
_DAMAGE = {
    "outer_race": "its outer race is damaged",
    "inner_race": "its inner race is damaged",
    "ball": "a ball or roller is damaged",
    "compound": "several of its parts are damaged",
}
_URGENCY = {
    None: "Order {part} and plan to change it soon. With no baseline, how far the damage has gone "
    "is uncertain.",
    "slight": "Order {part} and fit it at the next planned stop. Until then, run the test cycle "
    "daily and watch the growth.",
    "moderate": "Order {part} and book a stop to fit it soon. Run the test cycle daily until then.",
    "severe": "Order {part} and fit it at the first chance, before it damages the parts around it.",
}
# What to order, and what to look at first.
_REPAIRS: dict[Component, tuple[str, str]] = {
    "bearing": ("a bearing", ""),
    "far_bearing": ("a bearing", ""),
    "nut": ("a nut", "Check its lubrication first, and look at the screw's track for flaking."),
    "screw": (
        "a screw with its nut",
        "Wipe the track first, and look for chips, dents or flaking.",
    ),
    "guide": ("a carriage", "Check the carriages' lubrication first, and look along the rails."),
    "coupling": ("a coupling", "Check first whether its clamping screws have only come loose."),
    "motor": ("a set of motor bearings", "Listen at the motor first."),
    "belt": ("a belt", "Check its tension first, and look at its teeth and the pulleys."),
    "cover": ("a cover", "Look first for a bent or loose segment, and for trapped chips."),
}
_CHANGES = {
    ("status", "ok"): "Monitoring",
    ("status", "starting"): "Starting",
    ("status", "sensor_fault"): "Sensor fault",
    ("status", "no_data"): "No samples",
    ("status", "no_position"): "No position",
    ("ack", "repaired"): "Marked as repaired",
    ("ack", "dismissed"): "Dismissed",
    ("ack", "acknowledged"): "Acknowledged",
    ("commissioning", None): "Commissioned: a new baseline",
}


def sentence(text: str) -> str:
    text = text[:1].upper() + text[1:]
    return text if text.endswith((".", "?")) else f"{text}."


def tone_of(finding: Finding) -> str:
    """A class of the style sheet."""
    if finding.is_named:
        return "bad"
    return {"healthy": "good", "abnormal": "watch"}.get(finding.verdict, "none")


def name_of(finding: Finding) -> str:
    part = NAMES[finding.verdict]
    if finding.component is None or (finding.component == "bearing" and finding.verdict in PARTS):
        return part
    component = COMPONENT_NAMES[finding.component]
    return f"{component}, {part}" if finding.verdict in PARTS else component


def headline(finding: Finding) -> str:
    verdict, component, candidates, place_mm = finding
    where = "" if place_mm is None else f" at {place_mm:.0f} mm of the travel"
    if component:
        damage = _DAMAGE.get(verdict, f"it is damaged{where}")
        return f"Replace {COMPONENT_WORDS[component]}: {damage}"
    if len(candidates) == 2:
        return f"Inspect {_listed(candidates)}{where}: the signs fit both"
    if candidates:
        return f"Something is damaged{where}, and the signs fit several components"
    return f"Something is wrong{where}" if where else _HEADLINES[verdict]


def repair(finding: Finding, severity: str | None, reason: str | None) -> str:
    """What to do about a raised alarm."""
    if finding.candidates and not finding.component:
        which = "both" if len(finding.candidates) == 2 else _listed(finding.candidates)
        return f"Inspect {which} before you order a part. {sentence(reason) if reason else ''}"
    if finding.is_named:
        part, first = _REPAIRS[finding.component or "bearing"]
        return f"{first} {_URGENCY[severity].format(part=part)}".strip()
    if finding.location_mm is not None:
        return (
            f"Inspect the screw and the guideways where they bear at {finding.location_mm:.0f} mm. "
            "Do not change the bearing for this: a bearing fault would show all along the travel."
        )
    return (
        "Do not change the bearing on this alone. Check the lubrication, the coupling, the "
        "covers and the sensor's mounting, then run the test cycle again."
    )


def tally(verdicts: Sequence[Verdict], finding: Finding) -> str:
    names = NAMES | ({"abnormal": "faulty"} if finding.component else {})
    return ", ".join(f"{count} {names[word]}" for word, count in Counter(verdicts).most_common())


def describe(event: Event) -> str:
    if event.kind == "state":
        name = name_of(event.finding) if event.after in FAULTS else event.after
        return f"{'Alarm' if event.is_alarm else 'State'}: {name}"
    if event.kind == "shock":
        size = "" if event.peak_g is None else f" of {event.peak_g:.0f} g"
        where = "" if event.position_mm is None else f" at {event.position_mm:.0f} mm"
        return f"Shock{size}{where}"
    words = _CHANGES.get((event.kind, event.after), f"{event.kind.capitalize()}: {event.after}")
    return f"{words} by {event.by}" if event.by else words


def _listed(components: Sequence[Component]) -> str:
    *others, last = (COMPONENT_WORDS[name] for name in components)
    return f"{', '.join(others)} and {last}" if others else last
