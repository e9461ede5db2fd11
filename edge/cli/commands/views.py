"""Commands that show what was found."""

import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from edge.cli.options import ConfigOption, OptionalConfig, positive
from edge.errors import UsageError

WEB_PORT = 8377

UrlOption = Annotated[
    str | None,
    typer.Option("--url", metavar="URL", help="The broker. Default: mqtt://127.0.0.1:1883."),
]
PrefixOption = Annotated[
    str | None, typer.Option(help="The topic prefix, with --url. Default: feedmon.")
]
MachinesOption = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Only this machine. May be repeated.")
]
PortOption = Annotated[
    int, typer.Option("--port", min=0, max=65535, help="Of the page. 0 takes a free one.")
]


def tail(
    config: OptionalConfig = None,
    url: UrlOption = None,
    prefix: PrefixOption = None,
    machine: MachinesOption = None,
    every: Annotated[
        bool, typer.Option("--all", help="With --config: every machine on its broker.")
    ] = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print a line of JSON a message.")
    ] = False,
) -> None:
    """Watch one machine, or all of them, live."""
    from edge.console.views import run_tail
    from edge.subscriber.choice import choose_subscription

    run_tail(choose_subscription(config, url, prefix, machine or [], every), as_json)


def web(
    config: OptionalConfig = None,
    url: UrlOption = None,
    prefix: PrefixOption = None,
    machine: MachinesOption = None,
    port: PortOption = WEB_PORT,
    address: Annotated[
        str, typer.Option(metavar="IP", help="Listen here. 0.0.0.0 lets other PCs and phones in.")
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Another name that browsers use. May be repeated."),
    ] = None,
) -> None:
    """Show the plant's axes in a browser, live."""
    from edge.config import load_config
    from edge.subscriber.choice import choose_subscription
    from edge.web.server import run_web

    subscription = choose_subscription(config, url, prefix, machine or [], every=not machine)
    run_web(subscription, load_config(config) if config else None, port, address, allow_host or [])


def report(
    config: ConfigOption,
    out: Annotated[
        Path | None, typer.Option("--out", metavar="FILE.html", help="Write the page here.")
    ] = None,
    csv: Annotated[
        Path | None,
        typer.Option("--csv", metavar="FILE.csv", help="Write the history for a spreadsheet."),
    ] = None,
    axis: Annotated[
        str | None, typer.Option("--axis", metavar="NAME", help="Only this axis.")
    ] = None,
    days: Annotated[
        float | None, typer.Option(callback=positive, help="Draw only the last so many days.")
    ] = None,
    replay: Annotated[
        bool, typer.Option("--replay", help="Use the history that `run --replay` keeps.")
    ] = False,
    repair: Annotated[
        bool, typer.Option("--repair", help="Make the page of the last repair's before and after.")
    ] = False,
) -> None:
    """Show each axis's condition and its evidence on one page, or export the history."""
    if not (out or csv):
        raise UsageError("nothing to write: give --out FILE.html, --csv FILE.csv, or both")

    from edge.config import load_config
    from edge.history.database import history_folder
    from edge.history.reader import read_history
    from edge.report.page import repair_page, report_page
    from edge.report.sheet import write_history
    from edge.report.shell.html import check_page_path, write_page
    from edge.report.stored import stored_report
    from edge.service.state_dir import current_history, daemon_running, pick_stored_axis

    if out:
        check_page_path(out)
    settings = load_config(config)
    machine = settings.machine.name + ("-replay" if replay else "")
    with current_history(settings, replay=replay) as history:
        # An alarm is shown even once its axis has left the configuration.
        alarms = [a for a, r in history.records().items() if r.live and r.state.findings]
        axes = list(dict.fromkeys([*settings.axes, *alarms]))
        axes = [pick_stored_axis(settings, history, axis)] if axis else axes
        replayed = set(axes) - history.records().keys() if not replay else set()
        if replayed:
            with read_history(history_folder(history.folder, replay=True)) as other:
                replayed &= other.records().keys()
        if replayed:
            names = ", ".join(sorted(replayed))
            print(f"Axis {names} has only the history of a replay: add --replay", file=sys.stderr)
        if csv:
            write_history(history, machine, axes, csv)
            print(f"Wrote {csv}")
        if out:
            running = daemon_running(history.folder)
            content = stored_report(history, machine, axes, time.time(), days, running, replayed)
            if repair and not any(each.summary and each.summary.repairs for each in content.axes):
                raise UsageError("no repair is recorded: `feedmon ack --repaired` records one")
            write_page(out, (repair_page if repair else report_page)(content))
            print(f"Wrote {out}")
