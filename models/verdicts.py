"""The words of a judgement. Light enough for any command to import."""

from typing import Literal, get_args

Verdict = Literal["healthy", "inner_race", "outer_race", "ball", "compound", "abnormal", "unknown"]

VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
# What to replace.
Component = Literal[
    "bearing", "far_bearing", "nut", "screw", "guide", "coupling", "motor", "belt", "cover"
]
COMPONENTS: tuple[Component, ...] = get_args(Component)
COMPONENT_WORDS: dict[Component, str] = {
    "bearing": "the fixed bearing",
    "far_bearing": "the bearing at the screw's far end",
    "nut": "the ball nut",
    "screw": "the ball screw",
    "guide": "a guide carriage or its rail",
    "coupling": "the motor coupling",
    "motor": "the motor's bearings",
    "belt": "the drive belt or its pulleys",
    "cover": "a way cover",
}
# For PLCs and historians. A register that was never written reads 0, which must not be `healthy`.
CODES: dict[Verdict, int] = {
    "unknown": 0,
    "healthy": 1,
    "abnormal": 2,
    "inner_race": 3,
    "outer_race": 4,
    "ball": 5,
    "compound": 6,
}

# Of a bearing.
Part = Literal["inner_race", "outer_race", "ball"]
# Verdicts that name a damaged part.
PARTS: tuple[Verdict, ...] = ("inner_race", "outer_race", "ball", "compound")
FAULTS: tuple[Verdict, ...] = (*PARTS, "abnormal")


def parts_of(verdict: Verdict) -> tuple[Part, ...]:
    if verdict == "compound":
        return ("inner_race", "outer_race")
    return tuple(part for part in get_args(Part) if part == verdict)


# What the person said at a commissioning: an inspected noise, known damage, or another sensor.
Accepted = Literal["noise", "damage", "sensor"]
