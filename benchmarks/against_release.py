"""Every command's cost beside version 0.2.0's: python -m benchmarks.against_release [--rounds N].

The two take turns and are timed in CPU time, so the ratios hold on a busy PC. It needs the git
history and mosquitto, and prints the tables of docs/performance.md.
"""

import argparse
import compileall
import os
import shutil
import subprocess
import sys
import tempfile
import urllib.request
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from statistics import median

import numpy as np
import soundfile

from benchmarks.memory import RATE_HZ, write_csv, write_wav
from edge.lab.bench.tables import table
from edge.lab.bench.timing import processor
from tests.edge.broker import Broker, free_port, mosquitto, wait_for
from tests.simulated import simulate_track

RELEASE, SIZES = "efa99da", (1, 10)
HERE, PACKAGES = Path(__file__).parents[1], ("drivers", "models", "edge")
# Prints the pipeline's ms of CPU time for a second of judged travel, whenever it is asked.
PIPELINE = """
import sys
from edge.judges import shipped_judge
from edge.lab.bench import axis, stages
from models.diagnosis.judge import Judge
shipped = shipped_judge(None)
judge = Judge(shipped.model, shipped.network, axis.MECHANICS, axis.baseline())
blocks = axis.recorded(moves=4)
for _ in sys.stdin:
    print(stages.time_pipeline(judge, blocks, 3).total_ms_per_window.median * 47 / 5, flush=True)
"""
# A child's peak memory starts at its parent's, so a small process stands in between.
MEASURED = """
import os, signal, sys
child = os.posix_spawn(sys.executable, [sys.executable, *sys.argv[1:]], os.environ)
signal.signal(signal.SIGTERM, lambda number, _: os.kill(child, number))
_, status, usage = os.wait4(child, 0)
with open("cost", "w") as file:
    print(status, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, file=file)
"""
AXIS = """
[axes.a{}]
bearing = "6205"
lead_mm = 10
source = {{ driver = "sim", pace = 0, moves = 30, fault = "outer_race", onset_s = 120 }}
"""


def python(tree, *arguments, **options):
    environment = os.environ | {"PYTHONPATH": str(tree), "OMP_NUM_THREADS": "1"}
    options = {"cwd": tree, "stdout": subprocess.PIPE, "text": True} | options
    return subprocess.Popen([sys.executable, *arguments], env=environment, **options)


def install(folder):
    """Both as pip leaves them, with their bytecode."""
    old, new = folder / "old", folder / "new"
    old.mkdir()
    archive = subprocess.run(["git", "archive", RELEASE], cwd=HERE, capture_output=True, check=True)
    subprocess.run(["tar", "x"], cwd=old, input=archive.stdout, check=True)
    for package in PACKAGES:
        shutil.copytree(HERE / package, new / package)
        for tree in (old, new):
            compileall.compile_dir(tree / package, quiet=1)
    return old, new


def pipeline_ms(trees):
    old, new = (python(tree, "-c", PIPELINE, stdin=subprocess.PIPE) for tree in trees)

    def ask(process):
        print(file=process.stdin, flush=True)
        return float(process.stdout.readline())

    with old, new:
        return [(ask(old), ask(new)) for _ in range(9)]


def write_inputs(folder, size):
    folder.mkdir()
    write_wav(folder / "run.wav", 10 * size)
    write_csv(folder / "run.csv", 30 * size)
    rows = ["file,rpm,label,specimen"]
    for number in range(4 * size):
        fault = "outer_race" if number % 2 else None
        track = simulate_track(stroke_mm=2000, seconds=8, fault=fault, seed=number)
        soundfile.write(folder / f"{number}.wav", track.accel_g[-5 * RATE_HZ :], RATE_HZ, "FLOAT")
        rows.append(f"{number}.wav,600,{fault or 'healthy'},s{number}")
    (folder / "manifest.csv").write_text("\n".join(rows))


def commands(inputs, size):
    """In an order in which each has what it needs. One that would run on comes with its end."""
    config, port = "--config feedmon.toml", free_port()
    wav = f"analyze {inputs}/run.wav --bearing 6205 --rpm 600"
    manifest = f"--manifest {inputs}/manifest.csv"

    def first_line(process):
        assert process.stdout.readline()
        process.stdout.close()

    def first_page(_):
        def page():
            with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/") as answer:
                return answer.read()

        wait_for(page)

    yield "`analyze`, WAV of 10 s", wav, None
    yield "the same, with `--report`", f"{wav} --report run.html", None
    yield "`analyze`, CSV of 30 s", f"analyze {inputs}/run.csv --bearing 6205 --lead-mm 10", None
    yield "`init`, one axis", "init written --from feedmon.toml", None
    yield "`cycle`, 8 trips", f"cycle --min-mm -560 --max-mm 0 --letter X --trips {8 * size}", None
    yield "`commission`, one axis", f"commission {config}", None
    yield "`doctor`, one axis", f"doctor {config}", None
    yield "`run`, 30 strokes of one axis", f"run {config}", None
    yield "`tail`, to its first line", f"tail {config} --json", first_line
    yield "`web`, to its first page", f"web {config} --port {port}", first_page
    yield "`report` of that run", f"report {config} --out report.html", None
    yield "`ack`", f"ack {config} --axis a0", None
    yield "`record`, 18 s", f"record {config} --axis a0 --seconds {18 * size} --out a.tdms", None
    yield "`evaluate`, 4 files", f"evaluate {manifest} --bearing 6205 --method shipped", None
    yield "`train`, 4 files, one epoch", f"train {manifest} --epochs 1 --out m.safetensors", None
    if size == 1:
        yield "`export`", "export", None
        yield "`demo`", "demo", None
        yield "`--help`", "--help", None


def cost(tree, site, command, end):
    """Seconds of CPU time, and the peak in MB."""
    with (site / "log").open("w") as log:
        options = {"cwd": site, "stderr": log} | ({} if end else {"stdout": log})
        with python(tree, "-c", MEASURED, "-m", "edge.cli", *command.split(), **options) as process:
            if end:
                end(process)
                process.terminate()
    status, cpu_s, peak_mb = map(float, (site / "cost").read_text().split())
    if status and not end:
        raise SystemExit(f"{tree.name}: {command}\n{(site / 'log').read_text()}")
    return cpu_s, peak_mb


def one_round(trees, folder, size):
    sites = [Path(tempfile.mkdtemp(dir=folder)) for _ in trees]
    with Broker(mosquitto(), folder) as broker:
        for number, site in enumerate(sites):
            head = f'machine.name = "m{number}"\nmqtt.url = "{broker.url}"\n'
            (site / "feedmon.toml").write_text(head + "".join(map(AXIS.format, range(size))))
        for name, command, end in commands(folder / f"inputs{size}", size):
            yield name, [cost(*each, command, end) for each in zip(trees, sites, strict=True)]


def cells(pairs):
    """Then, now, and the ratio within a round."""
    old, new = np.median(pairs, axis=0)
    return f"{old:.2f}", f"{new:.2f}", f"{median(now / then for then, now in pairs):.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds, costs = parser.parse_args().rounds, defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as scratch:
        trees = install(folder := Path(scratch))
        travel = cells(pipeline_ms(trees))
        for size in SIZES:
            write_inputs(folder / f"inputs{size}", size)
            for _ in range(rounds):
                for name, pair in one_round(trees, folder, size):
                    costs[name][size].append(pair)
                    print(f"×{size} {name}: {pair[0][0]:.2f}, {pair[1][0]:.2f}", file=sys.stderr)
    rows = [("CPU s", "0.2.0", "now", "ratio", "×10: 0.2.0", "now", "ratio", "peak MB")]
    for name, sizes in costs.items():
        small, *large = (np.array(pairs) for pairs in sizes.values())
        ten_times = cells(large[0][:, :, 0]) if large else ("", "", "")
        peak_mb = [small, *large][-1][:, 1, 1].max()
        rows.append((name, *cells(small[:, :, 0]), *ten_times, f"{peak_mb:.0f}"))
    print(f"{processor()}, medians of {rounds} rounds.\n\n{table(rows)}\n")
    print(table([("CPU ms", "0.2.0", "now", "ratio"), ("a second of judged travel", *travel)]))


if __name__ == "__main__":
    main()
