"""`feedmon analyze`."""

import sys
import time
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edge.cli.options import (
    AxisOption,
    BearingOption,
    ChannelOption,
    FilesArgument,
    LeadOption,
    ManifestOption,
    OptionalConfig,
    RateOption,
    RpmOption,
    UnitOption,
    recordings_from,
)
from edge.errors import UsageError
from models.startup import loading
from models.verdicts import FAULTS

if TYPE_CHECKING:
    from drivers.files.recording import Recording
    from edge.config import Config
    from edge.pipeline.axis import AxisSetup


def analyze(
    files: FilesArgument = None,
    rpm: RpmOption = None,
    manifest: ManifestOption = None,
    config: OptionalConfig = None,
    axis: AxisOption = None,
    bearing: BearingOption = None,
    lead_mm: LeadOption = None,
    baseline: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE",
            help="Learn from this healthy running, for this run only. Repeatable.",
        ),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Accept a --baseline that looks damaged.")
    ] = False,
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Judge with this model file.")
    ] = None,
    rate: RateOption = None,
    unit: UnitOption = None,
    channel: ChannelOption = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print one stroke message a line.")
    ] = False,
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Also write a row for each stroke.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Also write a report.")
    ] = None,
) -> None:
    """Judge recordings as the daemon would. Nothing stored is changed."""
    if config and (bearing or lead_mm):
        raise UsageError("--config already gives the bearing and the lead: leave those options out")
    recordings = recordings_from(files, rpm, manifest, rate, unit, channel)
    # A manifest may be all that gives a file's speed.
    listed = {each.path.resolve(): each for each in recordings} if manifest else {}
    named = recordings_from(baseline, rpm, None, rate, unit, channel) if baseline else []
    healthy = [listed.get(each.path.resolve(), each) for each in named]
    if faulty := next((each for each in healthy if each.label in FAULTS), None):
        raise UsageError(f"--baseline: {faulty.path} is labelled {faulty.label}, not healthy")

    with loading():
        from drivers.replay import ReplaySource
        from edge.config import load_config

    settings = load_config(config) if config else None
    machine = settings.machine.name if settings else "recording"
    axis = settings.pick_axis(axis) if settings else axis or "x"
    has_cycle = bool(settings and settings.axes[axis].cycle)

    def opened(files: "list[Recording]") -> ReplaySource:
        source = ReplaySource([replace(each, has_cycle=has_cycle) for each in files], axis)
        source.open()
        return source

    source, healthy_source = opened(recordings), opened(healthy) if healthy else None

    # Only now, so that bad input is refused before PyTorch loads.
    with loading():
        from edge.cli.table import StrokeTable
        from edge.pipeline.outgoing import stroke_message
        from edge.pipeline.pipeline import Pipeline
        from edge.pipeline.results import JudgedStroke
        from edge.text import moment

        setup = _setup(settings, axis, bearing, lead_mm, model)
    if healthy_source:
        from edge.commissioning.temporary import learn_baseline

        setup.judge.use_baseline(learn_baseline(healthy_source.blocks(), axis, setup, force))
    pipeline = Pipeline({axis: setup}, lambda: moment(time.time()))
    table = StrokeTable(sys.stderr if as_json else sys.stdout, setup.gate, rows=not as_json)
    with ExitStack() as outputs:
        add_row = analysis = None
        if csv:
            from edge.report.sheet import open_sheet, stroke_row

            add_row = outputs.enter_context(open_sheet(csv))
        if report:
            from edge.report.analysis import Analysis
            from edge.report.shell.html import check_page_path

            check_page_path(report)
            dated = all(each.time for each in recordings)
            analysis = outputs.enter_context(closing(Analysis(machine, pipeline[axis], dated)))
        for result in pipeline.play(table.measuring(source.blocks())):
            table.add(result)
            if analysis:
                analysis.add(result)
            if isinstance(result, JudgedStroke):
                message = stroke_message(machine, source.kind, result)
                if as_json:
                    print(message.payload(), flush=True)
                if add_row:
                    add_row(stroke_row(message))
        table.close(pipeline[axis])
        if report and analysis:
            from edge.report.page import report_page
            from edge.report.shell.html import write_page

            write_page(report, report_page(analysis.report()))
    for path in filter(None, (csv, report)):
        print(f"Wrote {path}", file=sys.stderr)


def _setup(
    config: "Config | None",
    axis: str,
    bearing: str | None,
    lead_mm: float | None,
    model: Path | None,
) -> "AxisSetup":
    from edge.judges import load_judges, shipped_judge
    from edge.pipeline.axis import AxisSetup
    from models.physics.catalogue import find_bearing

    if config is None:
        return AxisSetup(shipped_judge(find_bearing(bearing) if bearing else None, model), lead_mm)
    own = config.axes[axis]
    if model:
        own = own.model_copy(update={"model": model})
    judges = load_judges(config.model_copy(update={"axes": {axis: own}}))
    return AxisSetup.from_config(axis, own, judges[axis])
