"""Rate, signal and position: heard at first hand, or through the daemon."""

import math
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

from drivers.block import Source, SourceProblems, problems_of
from drivers.errors import DriverError
from edge.config import Config
from edge.errors import ServiceError, UsageError
from edge.pipeline.sensor import QUIET_G
from edge.sentences import say
from edge.service.state_dir import current_history
from edge.setup.doctor.result import Check
from edge.setup.listening import Tally, listen, live_sources
from edge.text import timestamp
from models import reasons
from models.physics.cycle import ShopCycle
from models.stroke import RATE_HZ
from models.verdicts import FAULTS

# The sensor checks need this long to be sure of a fault.
LEAST_S = 2.5
MOVED_MM = 1.0
SKIP_REMEDIES = {
    "settling": "start the move a few seconds later, or listen longer with --seconds",
    "too_short": "listen to a whole move of the test cycle, with a longer --seconds; "
    "if the travel above is wrong, correct the position's scale",
    "too_fast": "check lead_mm and the position's scale",
    "unsteady": "move at a constant feed; for a serial or MTConnect position, raise latency_s",
    "not_enabled": "check that the enable signal is on during free travel, and its polarity",
    "no_position": "check the position link; for a trigger, feed_mm_min, stroke_mm and override",
}


def check_signals(
    config: Config, axes: Sequence[str], seconds: float, open_grbl: bool
) -> Iterator[Check]:
    """All sources at once, so that one run of the test cycle serves every axis."""
    try:
        sources = live_sources(config, axes)
    except DriverError as error:
        yield Check.failure("signal", error, "see the service's log")
        return
    unopened = set()
    for source in sources if not open_grbl else ():
        # Only a DAQ's own source has any. The service has opened its ports already.
        for axis, feed in getattr(source, "controllers", {}).items():
            if not feed.link.reconnects:
                feed.link.stop()
                unopened.add(axis)
    stop = threading.Event()
    with ThreadPoolExecutor(len(sources)) as pool:
        try:
            for checks in pool.map(
                lambda source: list(_check_source(config, source, seconds, stop, unopened)), sources
            ):
                yield from checks
        finally:
            stop.set()


def _check_source(
    config: Config, source: Source, seconds: float, stop: threading.Event, unopened: set[str]
) -> Iterator[Check]:
    tallies = {axis: Tally(config, axis) for axis in source.axes}
    problems = SourceProblems(None, {})
    try:
        with closing(source):
            source.open()
            for block in listen([source], max(seconds, LEAST_S), stop):
                problems = problems_of(source)
                for tally in tallies.values():
                    tally.add(block)
    except (DriverError, UsageError) as error:
        for axis in source.axes:
            yield Check("rate", "skipped", "needs a signal", axis=axis)
            yield Check.failure("signal", error, f"check [axes.{axis}.source]", axis)
            yield Check("position", "skipped", "needs a signal", axis=axis)
        return
    for axis, tally in tallies.items():
        tally.end()
        yield _rate(axis, tally, problems.device)
        yield _signal(axis, tally)
        if axis in unopened:
            detail = "opening the port can reset GRBL; add --open-grbl when the machine is idle"
            yield Check("position", "skipped", detail, axis=axis)
        elif tally.listening:
            yield _hearing(config, axis, tally)
        else:
            yield _position(axis, tally, problems.positions.get(axis))


def _rate(axis: str, tally: Tally, problem: str | None) -> Check:
    if tally.gaps:
        lost = f"samples were lost: {', '.join(tally.gaps)}"
        if problem:
            return Check.failure("rate", problem, "check the device", axis)
        return Check("rate", "warning", lost, "a gap ends a stroke; check what made them", axis)
    resampled = "" if tally.rate_hz == RATE_HZ else f", resampled to {RATE_HZ} Hz"
    return Check("rate", "ok", f"{tally.rate_hz:g} Hz{resampled}", axis=axis)


def _signal(axis: str, tally: Tally) -> Check:
    faults = tally.faults
    if tally.condition.status in ("sensor_fault", "no_data"):
        faults.insert(0, say(tally.condition.reason) or tally.condition.status)
    if faults or not tally.seconds:
        return Check.failure("signal", (faults or ["no samples"])[0], "check the source", axis)
    detail = f"up to {tally.loudest_g:.2g} g rms over {tally.seconds:.1f} s"
    if tally.loudest_g < QUIET_G:
        remedy = "a still machine and an open input look alike: tap the housing while doctor runs"
        return Check("signal", "warning", f"very quiet: {detail}", remedy, axis)
    return Check("signal", "ok", detail, axis=axis)


def _hearing(config: Config, axis: str, tally: Tally) -> Check:
    """For an axis with no position. Its test cycle is recognised only at its end."""
    if tally.rpms:
        return Check("position", "ok", f"heard the test cycle: {tally.moves()}", axis=axis)
    if tally.skipped:
        reason = tally.skipped.most_common(1)[0][0]
        check = Check.failure(
            "position", say(reasons.SKIPPED.get(reason)) or reason, "run it again", axis
        )
        return replace(check, result="warning")
    cycles = [each.cycle.for_axis(name) for name, each in config.axes.items() if each.cycle]
    # A shop's program holds the moves of all its axes.
    shops_s = max((each.seconds for each in cycles if isinstance(each, ShopCycle)), default=0)
    program_s = shops_s + sum(each.seconds for each in cycles if not isinstance(each, ShopCycle))
    if tally.seconds < program_s:
        wanted_s = 10 * math.ceil(program_s / 10) + 30
        detail = f"found by its sound; to check that, run the test cycle with --seconds {wanted_s}"
        return Check("position", "skipped", detail, axis=axis)
    return replace(
        Check.failure("position", say(reasons.CYCLE_NOT_HEARD), "", axis), result="warning"
    )


def _position(axis: str, tally: Tally, problem: str | None) -> Check:
    if problem:
        return Check.failure("position", problem, "check the link", axis)
    if tally.position_mm is None:
        return Check("position", "ok", "none, so the stated rpm is used", axis=axis)
    if math.isnan(tally.position_mm):
        remedy = (
            "check that the controller is on and reports at least once a second; for a serial "
            "port, baud and column; for a trigger, that it is low at rest and lasts stroke / feed"
        )
        return Check("position", "failed", "unavailable or stale", remedy, axis)
    enable = "" if tally.enabled is None else f"; enable is {'on' if tally.enabled else 'off'}"
    if tally.highest_mm - tally.lowest_mm < MOVED_MM:
        detail = f"still at {tally.position_mm:z.1f} mm{enable}; move it to check the scale"
        return Check("position", "ok", detail, axis=axis)
    detail = f"{tally.lowest_mm:z.1f} to {tally.highest_mm:z.1f} mm, {tally.moves()}{enable}"
    if tally.skipped and not tally.rpms:
        remedy = SKIP_REMEDIES[tally.skipped.most_common(1)[0][0]]
        return Check("position", "warning", detail, remedy, axis)
    return Check("position", "ok", detail, axis=axis)


def check_judging(config: Config, running: bool) -> Iterator[Check]:
    """A sensor can pass every check of its signal and still not hear the axis."""
    try:
        with current_history(config) as history:
            records = history.records()
    except (ServiceError, UsageError, OSError) as error:
        yield Check.failure("state", error, "run this as the service's user")
        return
    for axis in config.axes:
        if (record := records.get(axis)) is None:
            continue
        state = record.state
        if running and state.status in ("sensor_fault", "no_data", "no_position"):
            # It may show only while the axis moves.
            problem = f"the service's status is {state.status}: {state.reason}"
            yield Check.failure("state", problem, "see the service's log", axis)
        elif blind := record.condition.blind:
            problem = f"{state.state}, and the last test cycle was not judged: {blind.text}"
            check = Check.failure("state", problem, "find the cause", axis)
            yield replace(check, remedy=f"{check.remedy}; this ends when the service judges one")
        elif state.state in FAULTS:
            detail = f"alarm: {state.state} since {timestamp(state.since)}"
            yield Check("state", "warning", detail, "see what to do in `feedmon report`", axis)
        elif state.state == "unknown" and state.reason:
            check = Check.failure("state", f"unknown: {state.reason}", "run the test cycle", axis)
            yield replace(check, result="warning")
        else:
            yield Check("state", "ok", f"{state.state} since {timestamp(state.since)}", axis=axis)
