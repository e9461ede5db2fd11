"""The cost of ten years of one axis: python -m benchmarks.report_life [FOLDER].

Every hour has strokes in each direction, and the controller is off twice a day. A fault grows in
the last month. The folder, if given, keeps the history and the page.
"""

import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import deque
from contextlib import closing
from pathlib import Path

from benchmarks.histories import DAY_S, HOUR_S, AxisHistory, judged_strokes, write_config
from edge.history.reader import read_history
from edge.history.summariser import Life
from edge.history.transaction import Transaction, write
from edge.text import moment
from tests.edge import made

HOURS, FAULT_DAYS = 87_600, 30
LIMIT_S, LIMIT_MB = 3, 300


def build(folder: Path) -> None:
    start, healthy = time.time() - FAULT_DAYS * DAY_S, judged_strokes(moves=6)
    growing = judged_strokes(moves=30, fault="outer_race", fault_db=-14, growth_db_per_min=5)
    history = AxisHistory("x", start)
    history.run(start, DAY_S, healthy * 8)
    for day in range(1, FAULT_DAYS):
        history.run(start + day * DAY_S, DAY_S, growing[day // 2 * 2 :][:2] * 36, kept=2)
    history.save(folder)
    with closing(sqlite3.connect(folder / "history.db")) as db:
        rows = db.execute("SELECT * FROM hours WHERE verdict = 'healthy' GROUP BY direction")
        first, marks = rows.fetchall(), ", ".join("?" * len(rows.description))
        hours = range(HOURS, 24, -1)
        older = ((r[0], r[1] - n, r[2], r[3] - HOUR_S * n, *r[4:]) for n in hours for r in first)
        db.executemany(f"INSERT INTO hours VALUES ({marks})", older)
        changes = deque(
            made.event(kind="status", before=was, after=now, time=moment(start - HOUR_S * n))
            for n in hours[::12]
            for was, now in (("ok", "no_position"), ("no_position", "ok"))
        )
        nights = {("x", start - HOUR_S * n): start - HOUR_S * (n - 11) for n in hours[::12]}
        write(db, Transaction(events=changes, monitored=nights))


def measure(folder: Path) -> bool:
    if not (folder / "history.db").exists():
        subprocess.run([sys.executable, "-m", __spec__.name, folder, "build"], check=True)
    page, config = folder / "report.html", write_config(folder, "vmc-07", "x")
    command = [Path(sys.executable).with_name("feedmon"), "report", "-c", config, "--out", page]
    started = time.perf_counter()
    # The shell's `time` would do, if it told the memory. A fork would count ours too.
    used = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)[2]
    seconds, peak_mb = time.perf_counter() - started, used.ru_maxrss / 1024
    print(
        f"report: {seconds:.1f} s ({used.ru_utime + used.ru_stime:.1f} s of CPU), {peak_mb:.0f} MB"
    )
    print(f"page: {page.stat().st_size / 1e6:.1f} MB")
    past_days: dict = {}
    for which in ("first of a day", "each later one"):
        started = time.process_time()
        with read_history(folder) as history:
            record = history.records()["x"]
            size = len(Life(history, record, record.state, past_days).sendable().payload())
        print(
            f"summary, {which}: {time.process_time() - started:.2f} s of CPU, {size / 1e3:.0f} kB"
        )
    return seconds < LIMIT_S and peak_mb < LIMIT_MB


if __name__ == "__main__":
    if sys.argv[2:]:
        sys.exit(build(Path(sys.argv[1])))
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not measure(Path(sys.argv[1] if sys.argv[1:] else scratch)))
