from typing import Annotated

import typer

from edge.cli import options
from edge.errors import UsageError


def commission(
    config: options.ConfigOption,
    files: options.FilesArgument = None,
    axis: options.AxisOption = None,
    rpm: options.RpmOption = None,
    manifest: options.ManifestOption = None,
    rate: options.RateOption = None,
    unit: options.UnitOption = None,
    channel: options.ChannelOption = None,
    add: Annotated[
        bool, typer.Option("--add", help="Extend the commissioning, say with a cold start.")
    ] = False,
    force: Annotated[
        bool,
        typer.Option("--force", help="Accept running that looks damaged, if no alarm is raised."),
    ] = False,
    seconds: Annotated[
        float | None,
        typer.Option(
            callback=options.positive,
            help="Live: how long to listen once it moves. [default: the cycle, or 80]",
        ),
    ] = None,
    steps: Annotated[
        int, typer.Option(min=0, help="Also adapt the network to this axis, in so many steps.")
    ] = 0,
) -> None:
    """Learn the healthy axes, from recordings or, with none given, live."""
    from edge.config import load_config

    settings = load_config(config)
    recordings = []
    if files or manifest:
        recordings = options.recordings_from(files, rpm, manifest, rate, unit, channel)

    from edge.commissioning.run import choose_axes, commission_axes

    axes = choose_axes(settings, axis, recordings)
    lines, refusals = commission_axes(
        settings, axes, add=add, force=force, seconds=seconds, steps=steps
    )
    for line in lines:
        print(line)
    if refusals:
        raise UsageError("\n".join(map(str, refusals)))
