"""Commands that run the daemon, or speak to it."""

import getpass
import os
import signal
import threading
from dataclasses import replace
from typing import Annotated

import typer

from edge.cli.commands.views import WEB_PORT, PortOption
from edge.cli.options import (
    AxisOption,
    ChannelOption,
    ConfigOption,
    FilesArgument,
    RateOption,
    RpmOption,
    UnitOption,
    recordings_from,
)
from edge.errors import ServiceError, UsageError
from models.startup import loading


def demo(
    web: Annotated[
        bool, typer.Option("--web", help="Serve the live page too, until you stop it.")
    ] = False,
    port: PortOption = WEB_PORT,
) -> None:
    """Watch a simulated axis develop a fault. Needs no hardware, broker or configuration."""
    from edge.demo import run_demo

    run_demo(port if web else None)


def run(
    config: ConfigOption,
    files: FilesArgument = None,
    replay: Annotated[
        bool,
        typer.Option(
            "--replay",
            help="Play FILE... in place of the source, as <name>-replay with its own history.",
        ),
    ] = False,
    rpm: RpmOption = None,
    axis: AxisOption = None,
    pace: Annotated[
        float | None,
        typer.Option("--pace", min=0, help="Of --replay: 1 is real time. Default: flat out."),
    ] = None,
    rate: RateOption = None,
    unit: UnitOption = None,
    channel: ChannelOption = None,
    notify: Annotated[
        bool, typer.Option("--notify", help="Notify people of a replay or a simulation too.")
    ] = False,
) -> None:
    """Monitor the machine, publish over MQTT and notify people."""
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        # From a thread, because the interrupted code may be holding the event's lock.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())

    from edge.config import load_config
    from edge.service.systemd import start_logging

    if replay and not files:
        raise UsageError("--replay needs a recording: give --replay FILE...")
    if not replay and any((files, rpm, axis, pace is not None, rate, unit, channel)):
        raise UsageError("files and their options apply only to a replay: add --replay")
    settings = load_config(config)
    if notify and not settings.notify:
        raise UsageError(f"--notify has nobody to tell: set [notify] urls_file in {config}")
    sources = None
    if replay:
        from drivers.replay import ReplaySource

        recordings = recordings_from(files, rpm, None, rate, unit, channel)
        axis = settings.pick_axis(axis)
        has_cycle = settings.axes[axis].cycle is not None
        recordings = [replace(each, has_cycle=has_cycle) for each in recordings]
        sources = [ReplaySource(recordings, axis, pace or 0.0)]
    start_logging()

    with loading():
        from edge.service.daemon import run_daemon

    run_daemon(settings, stop, sources, replay=replay, notify_trials=notify)


def ack(
    config: ConfigOption,
    axis: AxisOption = None,
    finding: Annotated[
        str | None,
        typer.Option(
            "--finding", metavar="ID", help="Only this finding: its id, or its component, as `nut`."
        ),
    ] = None,
    by: Annotated[
        str | None, typer.Option("--by", metavar="NAME", help="Who saw it. Default: your login.")
    ] = None,
    note: Annotated[str | None, typer.Option("--note", help="What was found or planned.")] = None,
    repaired: Annotated[
        bool, typer.Option("--repaired", help="End the alarm: it was repaired.")
    ] = False,
    dismiss: Annotated[
        bool, typer.Option("--dismiss", help="End the alarm: it was false.")
    ] = False,
    replay: Annotated[
        bool, typer.Option("--replay", help="The alarm is one of `run --replay`.")
    ] = False,
) -> None:
    """Record that an axis's findings were seen, or end them."""
    from edge.config import load_config
    from edge.messages import Action
    from edge.service.state_dir import (
        acknowledge,
        await_daemon,
        current_history,
        pick_stored_axis,
    )

    if repaired and dismiss:
        raise UsageError("both --repaired and --dismiss were given: use one or the other")
    action: Action = "repaired" if repaired else "dismissed" if dismiss else "acknowledged"
    settings = load_config(config)
    by = by or os.environ.get("SUDO_USER") or getpass.getuser()
    with current_history(settings, replay=replay) as history:
        axis = pick_stored_axis(settings, history, axis)
        record = history.records().get(axis)
        request = acknowledge(history, axis, action, by, note, finding)
    recorded = await_daemon(history.folder, request)
    if recorded is False:
        raise ServiceError(f"the alarm of axis {axis} changed meanwhile: look at it and try again")
    for each in record.state.findings if record else ():
        done = action if each.id in request.findings else "stays as it was"
        print(f"Axis {axis}: {each.name} {done} (finding {each.id}).")
    if recorded is None:
        print("The service will publish this when it next runs.")
    if repaired:
        print("Run the axis in, then teach feedmon its sound with `feedmon commission`.")
    elif not dismiss:
        print("The alarm stays raised. End it with --repaired or --dismiss.")
