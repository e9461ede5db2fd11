"""Prints the tables of docs/accuracy.md. The real recordings are in FEEDMON_DATA."""

from typing import Annotated

import typer

from benchmarks.accuracy import components, false_alarms, left_out, real, simulated, slow, speeds
from benchmarks.accuracy.trial import Judges
from models import thresholds

TRIALS = {
    trial.__name__: trial
    for trial in (
        real.hit,
        real.cwru,
        real.ims,
        real.mfpt,
        real.other_rigs,
        left_out.left_out,
        false_alarms.false_alarms,
        simulated.production,
        simulated.preloaded,
        components.components,
        components.drive_and_cover,
        components.real_bearings,
        components.no_orders,
        speeds.whole_cycle,
        speeds.one_speed,
        speeds.sweeps,
        speeds.rapids,
        speeds.pit_in_rapids,
        speeds.healthy_rapids,
        slow.growing,
        slow.healthy_year,
        slow.shocks,
    )
}


def main(
    names: Annotated[list[str] | None, typer.Argument(help=", ".join(TRIALS))] = None,
    network: Annotated[bool, typer.Option(help="Count the network's log-odds.")] = True,
) -> None:
    if not network:
        thresholds.NETWORK_WEIGHT = 0
    for name in names or TRIALS:
        print(f"\n{name}\n\n| | |\n|---|---|")
        for words, figure in TRIALS[name](Judges()):
            print(f"| {words} | {figure} |", flush=True)


typer.run(main)
