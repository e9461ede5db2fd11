"""Every reason that feedmon gives, as a code. Their sentences are in edge/sentences.py."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Reason:
    code: str
    # The figures and names that its sentence gives.
    values: Mapping[str, float | str | Sequence[str] | None] = field(
        default_factory=dict, hash=False
    )
    # What it qualifies.
    cause: "Reason | None" = None

    def of(self, **values: float | str | Sequence[str] | None) -> "Reason":
        plain = {
            k: v if isinstance(v, str | Sequence | None) else float(v) for k, v in values.items()
        }
        return Reason(self.code, plain)

    def about(self, cause: "Reason | None") -> "Reason":
        return Reason(self.code, self.values, cause)


# Damage.
COMPONENT_DAMAGED = Reason("component_damaged")
WORN_STRETCH = Reason("worn_stretch")
PIT = Reason("pit")
CLACK = Reason("clack")
AT_ONE_PLACE = Reason("at_one_place")
FITS_SEVERAL = Reason("fits_several")
FITS_SEVERAL_IN_PART = Reason("fits_several_in_part")
NEW_IMPACTS = Reason("new_impacts")
NEW_RHYTHM = Reason("new_rhythm")
IRREGULAR_IMPACTS = Reason("irregular_impacts")
LOUDER = Reason("louder")
RMS_UP = Reason("rms_up")
SPEED_UNCONFIRMED = Reason("speed_unconfirmed")
PARTS_ALIKE = Reason("parts_alike")
DRIVE_RATE = Reason("drive_rate")
STROKES_DISAGREE = Reason("strokes_disagree")
PART_DAMAGED = Reason("part_damaged")
COMPONENT_BLAMED = Reason("component_blamed")
RAISED_EARLIER = Reason("raised_earlier")
KNOWN_DAMAGE = Reason("known_damage")

# A stroke that could not be judged.
SPEED_NOT_COMMISSIONED = Reason("speed_not_commissioned")
OTHER_PROGRAM = Reason("other_program")
NO_BASELINE = Reason("no_baseline")
NOTHING_FOUND = Reason("nothing_found")
DAMAGED_BASELINE = Reason("damaged_baseline")
TONE = Reason("tone")
TOO_QUIET = Reason("too_quiet")
LOOSE_SENSOR = Reason("loose_sensor")
FALLEN_SENSOR = Reason("fallen_sensor")
CUTTER_RATE = Reason("cutter_rate")
LOUD_MOVE = Reason("loud_move")
KNOCK = Reason("knock")
HEARD_AT_REST = Reason("heard_at_rest")
KNOCK_UNPLACED = Reason("knock_unplaced")
SPINDLE = Reason("spindle")
CROSS_TALK = Reason("cross_talk")
UNCONFIRMED = Reason("unconfirmed")
UNFAMILIAR = Reason("unfamiliar")

# The sensor.
NOT_FINITE = Reason("not_finite")
FLAT = Reason("flat")
SILENT = Reason("silent")
STUCK = Reason("stuck")
CLIPPED = Reason("clipped")
DRIFTING = Reason("drifting")
CRACKLING = Reason("crackling")
STARTING = Reason("starting")
NO_VIBRATION = Reason("no_vibration")

# The monitoring of an axis.
NO_SAMPLES = Reason("no_samples")
DAQ_FAULT = Reason("daq_fault")
NO_POSITION = Reason("position_unavailable")
POSITION_SILENT = Reason("position_silent")
AXIS_STOPPED = Reason("axis_stopped")
NOT_JUDGED_LATELY = Reason("not_judged_lately")
CYCLE_NOT_HEARD = Reason("cycle_not_heard")
CLOCK_BEHIND = Reason("clock_behind")
NOT_STORED = Reason("not_stored")
NOW_LIVE = Reason("now_live")
ENDED_BY_PERSON = Reason("ended_by_person")
SHOCK = Reason("shock")

# Why an axis is `healthy`, or is not yet.
NO_DAMAGE = Reason("no_damage")
NOT_COMMISSIONED = Reason("not_commissioned")
NOT_TESTED = Reason("not_tested")
TOO_FEW_TESTS = Reason("too_few_tests")
CYCLE_CHANGED = Reason("cycle_changed")

# A test cycle whose moves were all skipped, by the key in `skipped`.
SKIPPED = {
    code: Reason(code)
    for code in ("too_short", "too_fast", "unsteady", "not_enabled", "half_heard", "no_position")
}

# Changes that are too small for an alarm, by their code in `notices`.
NOTICES = {
    code: Reason(code)
    for code in (
        "rising_impacts",
        "rising_level",
        "louder_today",
        "backlash",
        "misalignment",
        "preload",
        "quieter_sensor",
    )
}
