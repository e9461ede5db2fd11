"""The experiments of docs/papers.md. Each is one `feedmon evaluate` command on FEEDMON_DATA.

python -m benchmarks.papers --list
python -m benchmarks.papers 'loads-*' --out results.jsonl
python -m benchmarks.papers --full --jobs 4
"""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

NOISE = "--snr 10,5,0,-5,-10"
NINE_CLASSES = "cwru --classes specimen --only specimen=*007,*014,*021 --only file=B*,IR*,ORat6*"
RANDOM_HIT = "hit --only rpm=600 --protocol random"
RANDOM_CWRU = "cwru48k --classes specimen --model-rate 48000 --protocol random"
LOADS = f"{NINE_CLASSES} --only load=1,2,3 --protocol load"
SPEEDS = "hit --protocol speed --train-on 900,1200"
# The rate that `cwru` was recorded at.
OWN_RATE = "--model-rate 12000"
# At -5 dB this is far from both chance and 100%, so an ablation has room to show.
NOISY = f"{NINE_CLASSES} --only load=2,3 --protocol load --train-on 2 --augment noise --anneal"
ABLATIONS = ("res2net", "no-ctd", "no-lrfw", "fixed-dsca", "cbam")


class Experiment(NamedTuple):
    # The data set's folder, then options.
    text: str
    # What a CPU can afford.
    epochs: int | None = None
    seeds: int = 5


EXPERIMENTS = {
    "random-hit-msfn": Experiment(f"{RANDOM_HIT} --method msfn", 15),
    "random-cwru48k-msfn": Experiment(f"{RANDOM_CWRU} --method msfn", 12),
    "random-cwru48k-scalogram": Experiment(f"{RANDOM_CWRU} --method scalogram", 6),
    "loads-msfn": Experiment(f"{LOADS} --method msfn {NOISE}", 10, 1),
    "loads-msfn-across": Experiment(f"{LOADS} --method msfn --across-loads {OWN_RATE}", 15),
    "loads-msfn-across-10k": Experiment(f"{LOADS} --method msfn --across-loads", 15, 1),
    "loads-scalogram": Experiment(f"{LOADS} --method scalogram {NOISE}", 10, 1),
    "loads-scalogram-across": Experiment(
        f"{LOADS} --method scalogram --across-loads {OWN_RATE}", 6
    ),
    "loads-forest": Experiment(f"{LOADS} --method forest {NOISE}"),
    "speeds-msfn": Experiment(f"{SPEEDS} --method msfn", 10),
    "speeds-msfn-across": Experiment(f"{SPEEDS} --method msfn --across-loads", 10),
    "speeds-forest": Experiment(f"{SPEEDS} --method forest"),
    **{
        f"specimens-{data}-{method}": Experiment(f"{data} --bearing 6205 --method {method}", *cost)
        for data, afforded in (("hit", (4, 5)), ("cwru", (3, 1)))
        for method, cost in (
            ("msfn", afforded),
            ("scalogram", afforded),
            ("forest", (None, 5)),
            ("commissioned", (None, 1)),
        )
    },
    "noise-msfn": Experiment(f"{NOISY} --method msfn {NOISE}", 8),
    "noise-scalogram": Experiment(f"{NOISY} --method scalogram {NOISE}", 8),
    **{
        f"ablation-{name}": Experiment(f"{NOISY} --method msfn --ablation {name} {NOISE}", 8)
        for name in ABLATIONS
    },
}


def arguments(name: str, full: bool) -> list[str]:
    text, epochs, seeds = EXPERIMENTS[name]
    folder, *options = text.split()
    if epochs and full:
        seeds = 5
    elif epochs:
        options += ["--epochs", str(epochs)]
    manifest = Path(os.environ.get("FEEDMON_DATA", "data"), folder, "manifest.csv")
    return ["evaluate", "--manifest", str(manifest), *options, "--seeds", str(seeds)]


def run(name: str, full: bool, jobs: int) -> dict[str, Any]:
    program = [sys.executable, "-c", "from edge.cli.app import main; main()"]
    shares = {
        "OMP_NUM_THREADS": str(max(1, (os.cpu_count() or 1) // jobs)),
        # By default CUDA has only eight queues, so streams would wait for one another.
        "CUDA_DEVICE_MAX_CONNECTIONS": "32",
    }
    command = arguments(name, full)
    done = subprocess.run(
        [*program, *command, "--json"], stdout=subprocess.PIPE, env=shares | dict(os.environ)
    )
    evaluation = json.loads(done.stdout) if done.returncode == 0 else {}
    return {"name": name, "command": command} | evaluation


def summary(result: dict[str, Any]) -> str:
    if "scores" not in result:
        return f"{result['name']}: FAILED"
    steps = sum(training["steps"] for training in result["trainings"])
    lines = {"": f"{result['name']}: {steps} steps, {result['seconds']:.0f} s, {result['device']}"}
    for score in result["scores"]:
        reader = f"{score['reader']} {score['unit']}"
        if score["snr_db"] is not None:
            lines[reader] += f", {score['snr_db']:+g} dB {score['accuracy']:.1%}"
            continue
        spread = "" if score["spread"] is None else f" ±{100 * score['spread']:.2f}"
        count = score["count"] // len(result["seeds"])
        lines[reader] = f"  {reader}: {score['accuracy']:.2%}{spread} of {count}"
    return "\n".join(lines.values())


def main(
    patterns: Annotated[list[str] | None, typer.Argument(help="Names; * matches any text.")] = None,
    full: Annotated[bool, typer.Option(help="Five seeds and up to 50 epochs, for a GPU.")] = False,
    jobs: Annotated[int, typer.Option(min=1, help="Commands at a time.")] = 1,
    out: Annotated[
        Path | None, typer.Option(help="Keeps each whole result. What it has is not run again.")
    ] = None,
    only_list: Annotated[bool, typer.Option("--list", help="Print the commands only.")] = False,
) -> None:
    names = dict.fromkeys(n for p in patterns or ["*"] for n in EXPERIMENTS if fnmatchcase(n, p))
    if not names:
        raise typer.BadParameter("no experiment has such a name: see --list")
    if only_list:
        for name in names:
            print(f"{name}: feedmon {shlex.join(arguments(name, full))}")
        return
    for result in map(json.loads, out.read_text().splitlines() if out and out.exists() else []):
        if result["name"] in names and result["command"] == arguments(result["name"], full):
            print(summary(result))
            del names[result["name"]]
    failed = False
    with ThreadPoolExecutor(jobs) as pool:
        for future in as_completed([pool.submit(run, name, full, jobs) for name in names]):
            result = future.result()
            print(summary(result), flush=True)
            failed |= "scores" not in result
            if out and "scores" in result:
                with out.open("a") as file:
                    print(json.dumps(result), file=file)
    raise typer.Exit(failed)


if __name__ == "__main__":
    typer.run(main)
