"""Prints the tables of docs/accuracy.md. The real recordings are in FEEDMON_DATA."""

from typing import Annotated

import typer

from benchmarks.accuracy import components, real, simulated, slow, speeds
from benchmarks.accuracy.trial import OPINIONS, Judges

TRIALS = {
    trial.__name__: trial
    for trial in (
        real.hit,
        real.cwru,
        real.ims,
        real.mfpt,
        simulated.production,
        simulated.preloaded,
        components.components,
        components.real_bearings,
        components.no_orders,
        speeds.one_speed,
        speeds.sweeps,
        speeds.rapids,
        speeds.healthy_rapids,
        slow.growing,
        slow.healthy_year,
        slow.shocks,
    )
}


def main(
    names: Annotated[list[str] | None, typer.Argument(help=", ".join(TRIALS))] = None,
) -> None:
    for name in names or TRIALS:
        print(f"\n{name}\n\n| | {' | '.join(OPINIONS)} |\n|---|---|---|---|")
        for words, figures in TRIALS[name](Judges()):
            print(f"| {words} | {' | '.join(map(str, figures))} |", flush=True)


typer.run(main)
