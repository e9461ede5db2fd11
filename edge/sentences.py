"""Each reason in words: the cause, then after a semicolon what to do."""

from typing import Any, overload

from models import reasons
from models.reasons import Reason
from models.verdicts import COMPONENT_WORDS

SENTENCES = {
    # Damage.
    reasons.COMPONENT_DAMAGED: (
        "impacts from {component}, {order:.2f} a turn; inspect it, and plan the repair"
    ),
    reasons.WORN_STRETCH: (
        "impacts from {component} between {low:.0f} and {high:.0f} mm; inspect it there"
    ),
    reasons.PIT: "a pit in the ball screw at {mm:.0f} mm; inspect it there",
    reasons.CLACK: "a single clack on every pass at {mm:.0f} mm; inspect the way covers there",
    reasons.AT_ONE_PLACE: (
        "a knock on every pass at {mm:.0f} mm; inspect the screw, rails and covers there"
    ),
    reasons.FITS_SEVERAL: (
        "impacts at {order:.2f}× shaft speed fit {components}; "
        "listen at each: the damaged one is loudest"
    ),
    reasons.FITS_SEVERAL_IN_PART: (
        "impacts at {order:.2f}× shaft speed, not yet heard over the whole travel, "
        "fit {components}; run the test cycle: a worn screw is heard only where it is worn"
    ),
    reasons.NEW_IMPACTS: (
        "repeating impacts at {order:.2f}× shaft speed fit no described component; "
        "listen at both bearings, the nut and the carriages, or describe them in the configuration"
    ),
    reasons.NEW_RHYTHM: (
        "the vibration swells and fades at {order:.2f}× shaft speed; inspect the axis"
    ),
    reasons.IRREGULAR_IMPACTS: (
        "impacts at no steady rate; look for dirt, looseness and lack of grease"
    ),
    reasons.LOUDER: (
        "vibration {db:.0f} dB over baseline; check the lubrication, the covers and the load"
    ),
    reasons.RMS_UP: (
        "RMS {db:.0f} dB over baseline; look for anything loose, and check the servo's tuning"
    ),
    reasons.SPEED_UNCONFIRMED: (
        "impacts like bearing damage, but the signal does not confirm the speed; "
        "check the rpm, or give position"
    ),
    reasons.PARTS_ALIKE: (
        "bearing damage, at a rate that fits two of its parts; plan to replace the bearing"
    ),
    reasons.DRIVE_RATE: (
        "impacts at a rate that a drive's interference has too; "
        "check the sensor cable's shield and earth, then inspect the axis"
    ),
    reasons.STROKES_DISAGREE: (
        "signs of damage, in strokes that do not agree on a part; inspect the axis"
    ),
    reasons.PART_DAMAGED: "{evidence}; plan to replace the bearing",
    reasons.COMPONENT_BLAMED: (
        "several strokes show damage to {component}; inspect it, and plan the repair"
    ),
    reasons.RAISED_EARLIER: "damage was found earlier; see the report, and inspect the axis",
    reasons.KNOWN_DAMAGE: (
        "damage that was known at commissioning; watch its growth, and plan the repair"
    ),
    # A stroke that could not be judged.
    reasons.DAMAGED_BASELINE: (
        "nothing new is heard, but the baseline is of the damaged axis; "
        "once it is repaired, run `feedmon commission`"
    ),
    reasons.SPEED_NOT_COMMISSIONED: (
        "speed not commissioned: {rpm:.0f} rpm{way}; set the feed override to 100%, "
        "or add this speed with `feedmon commission --add`"
    ),
    reasons.OTHER_PROGRAM: (
        "the axis does not run at the speed that its `cycle` table implies, so the control seems "
        "to hold another program; load the one that fits the table, or put the table back"
    ),
    reasons.NO_BASELINE: "{cause}, and no baseline to say if that is new; run `feedmon commission`",
    reasons.NOTHING_FOUND: (
        "no bearing fault found, but weak faults and other damage show only against a baseline; "
        "run `feedmon commission`"
    ),
    reasons.TONE: "one steady tone drowns the vibration; check for interference",
    reasons.TOO_QUIET: "vibration {db:.0f} dB under its usual level; check the sensor's mounting",
    reasons.LOOSE_SENSOR: (
        "the sensor sounds muffled, as if it were loose or off; "
        "check its mounting, and if that is tight, inspect the axis"
    ),
    reasons.FALLEN_SENSOR: ("the sensor rings, as if it lay on sheet metal; check its mounting"),
    reasons.CUTTER_RATE: (
        "impacts at {hz:.0f} Hz, too fast for the bearing, as in cutting; "
        "run the test cycle with the spindle off"
    ),
    reasons.LOUD_MOVE: (
        "loud on a move that is not the test cycle, as in cutting; "
        "run the test cycle with the spindle off"
    ),
    reasons.KNOCK: "a knock at {mm:.0f} mm, not heard there before; run the test cycle again",
    reasons.HEARD_AT_REST: (
        "impacts at {hz:.0f} Hz that go on while the axis stands still; "
        "stop the spindle and the other axes, and check the sensor cable's shield"
    ),
    reasons.KNOCK_UNPLACED: (
        "a knock at one place, before the axis's position was known; run the test cycle"
    ),
    reasons.SPINDLE: (
        "impacts in rapids that do not follow the screw, as a spindle's; run the test cycle"
    ),
    reasons.CROSS_TALK: (
        "cross-talk: the impacts are louder on axis {axis}; run this axis by itself"
    ),
    reasons.UNCONFIRMED: "possible fault, too weak to confirm; run the test cycle again",
    reasons.UNFAMILIAR: (
        "unlike the recordings that the model was trained on; train it on this axis, "
        "or remove the `model` setting"
    ),
    # The sensor.
    reasons.NOT_FINITE: "samples are not finite numbers; check the DAQ module, or the file",
    reasons.FLAT: "signal flat; check the sensor cable and that IEPE power is on",
    reasons.SILENT: "signal flat while the axis moves; check the sensor cable and mounting",
    reasons.STUCK: "signal stuck at one value; check the sensor cable and the DAQ module",
    reasons.CLIPPED: "signal clipped; check the cable, or fit a less sensitive sensor",
    reasons.DRIFTING: "IEPE bias is settling; check for a loose or pulled sensor cable",
    reasons.CRACKLING: "electrical spikes in the signal; check the sensor cable and its connectors",
    reasons.STARTING: "waiting for the IEPE sensor to settle after the start",
    reasons.NO_VIBRATION: "no vibration; the machine is off, or the sensor is unplugged",
    # The monitoring of an axis.
    reasons.NO_SAMPLES: "no samples arrive; check the device and its cable",
    reasons.DAQ_FAULT: "{fault}; check the device and its cable",
    reasons.NO_POSITION: "position unavailable; check that the controller is on, and its link",
    reasons.POSITION_SILENT: (
        "the axis is heard moving, but its position does not follow; "
        "check the encoder or position link, and its cable"
    ),
    reasons.AXIS_STOPPED: (
        "monitoring of this axis has stopped ({error}); mend that, and restart the service"
    ),
    reasons.NOT_JUDGED_LATELY: (
        "no test cycle was found healthy for {hours:g} hours; run the test cycle to its end, "
        "with the spindle, coolant and conveyor off"
    ),
    reasons.CYCLE_NOT_HEARD: (
        "the test cycle has not been heard; run its program to the end, "
        "with the spindle, coolant and conveyor off"
    ),
    reasons.CLOCK_BEHIND: (
        "the PC's clock is behind, so the age of the last test is not known; "
        "set the clock, and run the test cycle"
    ),
    reasons.NOT_STORED: "the monitor cannot store what it finds; free space or mend the disk",
    reasons.NOW_LIVE: "the source is now live; run the test cycle",
    reasons.ENDED_BY_PERSON: "{action} by {by}",
    reasons.SHOCK: (
        "a shock of {g:.0f} g, as from a crash; inspect the axis, and run the test cycle"
    ),
    # Why an axis is `healthy`, or is not yet.
    reasons.NO_DAMAGE: "the test strokes show no damage",
    reasons.NOT_COMMISSIONED: (
        "the axis has no baseline, so only clear damage can be found; run `feedmon commission`"
    ),
    reasons.NOT_TESTED: "no stroke over the whole travel has been judged yet; run the test cycle",
    reasons.TOO_FEW_TESTS: (
        "too few healthy strokes in each direction to be sure; run the whole test cycle"
    ),
    reasons.CYCLE_CHANGED: "the test cycle's moves were changed; load the new program, and run it",
    # A test cycle whose moves were all skipped.
    reasons.SKIPPED["too_short"]: (
        "the test cycle's moves are too brief to judge; lower the feed or its override"
    ),
    reasons.SKIPPED["too_fast"]: (
        "the speed is too high to be true; check `lead_mm` and the position's scale"
    ),
    reasons.SKIPPED["unsteady"]: (
        "the test cycle's speed is not steady; leave the feed override alone while it runs"
    ),
    reasons.SKIPPED["not_enabled"]: (
        "the enable signal was off in the test cycle; check its wire and M-codes"
    ),
    reasons.SKIPPED["half_heard"]: (
        "the test cycle was begun, but too little of it was heard; run it again to its end, "
        "with the spindle, coolant and conveyor off"
    ),
    reasons.SKIPPED["no_position"]: "position was lost in the test cycle; check the position link",
    # Notices.
    reasons.NOTICES["rising_impacts"]: (
        "faint impacts have been growing for days; order spares, and watch the axis"
    ),
    reasons.NOTICES["rising_level"]: (
        "vibration has risen by {value:.0f} dB over days; check the lubrication"
    ),
    reasons.NOTICES["louder_today"]: (
        "vibration is {value:.0f} dB over baseline, with no impacts, as on a cold morning; "
        "run the test cycle again once the machine is warm"
    ),
    reasons.NOTICES["backlash"]: (
        "a knock at reversal has grown by {value:.0f} dB; measure the backlash"
    ),
    reasons.NOTICES["misalignment"]: (
        "the shaft's tones are {value:.0f} dB stronger; check the coupling and the alignment"
    ),
    reasons.NOTICES["preload"]: (
        "a resonance has moved by {value:+.0f}%; check the preload of bearings and nut"
    ),
    reasons.NOTICES["quieter_sensor"]: (
        "the sensor is {value:.0f} dB quieter; check its mounting and its cable"
    ),
}


@overload
def say(reason: Reason) -> str: ...
@overload
def say(reason: Reason | None) -> str | None: ...
def say(reason: Reason | None) -> str | None:
    if reason is None:
        return None
    values: dict[str, Any] = dict(reason.values)
    if "component" in values:
        values["component"] = COMPONENT_WORDS[values["component"]]
    if "components" in values:
        values["components"] = " or ".join(COMPONENT_WORDS[each] for each in values["components"])
    if "way" in values:
        values["way"] = f" in direction {values['way']}" if values["way"] else ""
    if reason.cause:
        values["cause"] = say(reason.cause).partition(";")[0]
    return SENTENCES[Reason(reason.code)].format(**values)
