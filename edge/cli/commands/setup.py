"""Commands that set a machine up."""

import json
import logging
import shlex
import signal
import sys
import threading
import time
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from edge.cli.options import BearingOption, ConfigOption, OptionalConfig, positive
from edge.errors import ServiceError, UsageError
from edge.sentences import say
from models.physics.cycle import ROUND_TRIPS


def init(
    folder: Annotated[
        Path, typer.Argument(help="Where to write. /etc/feedmon on a machine's PC.")
    ] = Path(),
    source: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="EXAMPLE|FILE",
            help="With no position signal: usb or nidaq. Else encoder, trigger, serial, mtconnect, "
            "three-axes, replay, sim, or your own file. Default: usb with --travel or "
            "--program, else encoder.",
        ),
    ] = None,
    travels: Annotated[
        list[str] | None,
        typer.Option(
            "--travel",
            metavar="AXIS=MIN:MAX",
            help="An axis and its free travel in machine coordinates, in mm. Can be repeated.",
        ),
    ] = None,
    program: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Your own warm-up program, as the test cycle."),
    ] = None,
    lathe: Annotated[
        bool, typer.Option("--lathe", help="It is a lathe, and X is given as a diameter.")
    ] = False,
    one_sensor: Annotated[
        bool, typer.Option("--one-sensor", help="All axes share the device's first channel.")
    ] = False,
    devices: Annotated[
        list[str] | None,
        typer.Option(
            "--device",
            metavar="NAME",
            help="A USB device's name, or an NI module. Once, or once for each --travel.",
        ),
    ] = None,
    name: Annotated[str | None, typer.Option(help="The machine. Default: the host name.")] = None,
    broker: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Such as mqtts://broker.plant:8883. Default: none."),
    ] = None,
    bearing: BearingOption = None,
    lead_mm: Annotated[
        float | None, typer.Option(callback=positive, help="Travel for one turn of the screw.")
    ] = None,
    state_dir: Annotated[
        Path | None,
        typer.Option(help="Default: /var/lib/feedmon for a folder in /etc, else FOLDER/state."),
    ] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Any other key. Can be repeated."),
    ] = None,
    user: Annotated[
        str | None, typer.Option(help="Runs the service. Default: feedmon under sudo, else you.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace files that differ, keeping a copy.")
    ] = False,
) -> None:
    """Write feedmon.toml and a systemd unit that fit this install. It asks no questions."""
    from edge.setup.init.run import Wishes, initialise

    source = source or ("usb" if travels or program else "encoder")
    axes = bearing, lead_mm, travels or [], program, lathe, one_sensor, devices or []
    wishes = Wishes(source, name, broker, *axes, state_dir, assignments or [], user)
    try:
        for line in initialise(folder, wishes, force):
            print(line)
    except PermissionError as error:
        raise ServiceError(f"no access to {error.filename}: run this with sudo") from None


def doctor(
    config: OptionalConfig = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    seconds: Annotated[
        float,
        typer.Option(
            "--seconds",
            callback=positive,
            help="How long to listen. Move the axes meanwhile, to check position and speed.",
        ),
    ] = 3.0,
    open_grbl: Annotated[
        bool, typer.Option("--open-grbl", help="Also check GRBL ports. That can reset the board.")
    ] = False,
    notify: Annotated[
        bool, typer.Option("--notify", help="Send a test message to each notification URL.")
    ] = False,
) -> None:
    """Check the installation, and say how to mend what fails. Without --config: this PC alone."""
    from edge.setup.doctor.checks import run_checks

    if notify and not config:
        raise UsageError("--notify needs the URLs: give --config")
    # Whatever the drivers would log is in the checks.
    logging.getLogger("drivers").setLevel(logging.ERROR)

    def tell(news: str) -> None:
        print(news, file=sys.stderr)

    checks = []
    for check in run_checks(config, seconds, open_grbl, tell, notify):
        checks.append(check)
        if not as_json:
            print(check, flush=True)
    failed = [check for check in checks if check.result == "failed"]
    if as_json:
        print(json.dumps({"ok": not failed, "checks": [asdict(check) for check in checks]}))
    if failed:
        names = ", ".join(dict.fromkeys(check.name for check in failed))
        error = UsageError if failed[0].name == "configuration" else ServiceError
        raise error(f"failed: {names}; follow each remedy, then run doctor again")


def cycle(
    config: OptionalConfig = None,
    dialect: Annotated[
        str,
        typer.Option(
            help="linuxcnc, fanuc, haas, siemens, heidenhain, grbl, or table for any other. "
            "For a lathe: linuxcnc-lathe, fanuc-lathe, haas-lathe or table-lathe."
        ),
    ] = "linuxcnc",
    inches: Annotated[
        bool, typer.Option("--inches", help="Write the program in inches. Limits stay in mm.")
    ] = False,
    called: Annotated[
        bool, typer.Option("--subprogram", help="Write it to be called from a warm-up program.")
    ] = False,
    number: Annotated[
        int | None, typer.Option(help="Its number on a Fanuc or Haas. Default: 8000.")
    ] = None,
    z_top_mm: Annotated[
        float | None,
        typer.Option(help="Z's upper limit in machine coordinates, if Z has no cycle table."),
    ] = None,
    axes: Annotated[
        list[str] | None,
        typer.Option("--axis", metavar="NAME", help="Only this axis. Can be repeated."),
    ] = None,
    signal_on: Annotated[
        str | None, typer.Option(metavar="M-CODE", help="Sets the enable or trigger line.")
    ] = None,
    signal_off: Annotated[str | None, typer.Option(metavar="M-CODE", help="Clears it.")] = None,
    signal_is_spare: Annotated[
        bool, typer.Option("--signal-is-spare", help="You vouch that they drive nothing else.")
    ] = False,
    min_mm: Annotated[
        float | None, typer.Option(help="With no cycle table: the low limit of travel.")
    ] = None,
    max_mm: Annotated[
        float | None, typer.Option(help="With no cycle table: the high limit.")
    ] = None,
    letter: Annotated[
        str | None, typer.Option(help="With no cycle table: X, Y or Z, if the name does not say.")
    ] = None,
    feed: Annotated[
        int | None,
        typer.Option(min=60, max=120_000, help="With no cycle table: mm/min. Default: 6000."),
    ] = None,
    trips: Annotated[
        int, typer.Option(min=1, max=1000, help="With no cycle table: round trips.")
    ] = ROUND_TRIPS,
    work_offset: Annotated[
        str | None,
        typer.Option(metavar="G59", help="With no cycle table: the limits' coordinates."),
    ] = None,
) -> None:
    """Print the daily test cycle. Nothing is sent to the machine."""
    from edge.config import load_config
    from edge.setup.cycle.dialects import Table, choose_dialect
    from edge.setup.cycle.plan import CycleOptions, plan_tests
    from edge.setup.cycle.program import write_program
    from edge.setup.cycle.table import write_table

    chosen = choose_dialect(dialect, inches, work_offset, called, number)
    options = CycleOptions(
        axes or [],
        min_mm,
        max_mm,
        letter,
        feed,
        trips,
        signal_on,
        signal_off,
        signal_is_spare,
        z_top_mm,
    )
    plan = plan_tests(load_config(config) if config else None, options, chosen)
    print((write_table if isinstance(chosen, Table) else write_program)(plan))
    for caution in plan.cautions():
        print(caution, file=sys.stderr)


def record(
    config: ConfigOption,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", metavar="FILE", help="Default: MACHINE-DATE-TIME.tdms."),
    ] = None,
    axis: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this axis, and those on its clock.")
    ] = None,
    seconds: Annotated[
        float | None,
        typer.Option("--seconds", callback=positive, help="How long. Default: until Ctrl-C."),
    ] = None,
) -> None:
    """Save every axis's vibration and position. The service may be running."""
    from drivers.files.writer import SUFFIX
    from edge.config import load_config
    from edge.setup.listening import Tally
    from edge.setup.progress import progress
    from edge.setup.recorder import record_sources

    settings = load_config(config)
    out = out or Path(f"{settings.machine.name}-{time.strftime('%Y%m%d-%H%M%S')}{SUFFIX}")
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())

    def describe(name: str, tally: Tally) -> str:
        gaps = "".join(f", {count} × gap ({why})" for why, count in tally.gaps.items())
        trouble = f"; {say(tally.condition.reason)}" if tally.condition.reason else ""
        return f"Axis {name}: {tally.seconds:.1f} s, {tally.moves()}{gaps}{trouble}"

    with progress() as show:

        def tell(tallies: dict[str, Tally]) -> None:
            show([*(describe(*each) for each in tallies.items()), "Ctrl-C ends the recording."])

        paths, tallies = record_sources(settings, axis, out, seconds, stop, tell)
    for name, tally in tallies.items():
        print(describe(name, tally))
    for path in dict.fromkeys(paths.values()):
        words = ["feedmon", "analyze", str(path), "--config", str(config)]
        if len(settings.axes) > 1:
            words += ["--axis", axis or next(name for name in paths if paths[name] == path)]
        size = f"{path.stat().st_size / 1e6:.1f} MB"
        print(f"Saved {path} ({size}). Judge it with: {shlex.join(words)}")
