from typing import Annotated

import typer

from edge.cli import options
from edge.errors import UsageError
from models.startup import loading
from models.verdicts import Accepted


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
        typer.Option("--force", help="Accept a noise that you have inspected, such as a cover's."),
    ] = False,
    damaged: Annotated[
        bool, typer.Option("--damaged", help="The axis is damaged: follow that from here.")
    ] = False,
    new_sensor: Annotated[
        bool,
        typer.Option("--new-sensor", help="The sensor was changed or moved: carry the trend over."),
    ] = False,
    seconds: Annotated[
        float | None,
        typer.Option(
            callback=options.positive,
            help="Live: how long to listen once it moves. [default: the cycle, or 80]",
        ),
    ] = None,
) -> None:
    """Learn the healthy axes, from recordings or, with none given, live."""
    from edge.config import load_config

    if add and (damaged or new_sensor):
        raise UsageError("--damaged and --new-sensor make a new baseline: leave out --add")
    said: dict[Accepted, bool] = {"noise": force, "damage": damaged, "sensor": new_sensor}
    accepted = tuple(word for word, given in said.items() if given)
    settings = load_config(config)
    recordings = []
    if files or manifest:
        recordings = options.recordings_from(files, rpm, manifest, rate, unit, channel)

    with loading():
        from edge.commissioning.run import choose_axes, commission_axes

    axes = choose_axes(settings, axis, recordings)
    lines, refusals = commission_axes(settings, axes, add=add, accepted=accepted, seconds=seconds)
    for line in lines:
        print(line)
    if refusals:
        raise UsageError("\n".join(map(str, refusals)))
