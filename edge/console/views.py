"""The three ways to show what is heard: a live screen, plain lines and JSON lines."""

import io
import json
import math
import os
import select
import signal
import sys
import termios
import threading
import tty
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime

from edge.console.log import Entry, Log, joined
from edge.console.rows import Row, rows_of
from edge.subscriber.heard import Heard
from edge.subscriber.plant import Now, Plant, present
from edge.subscriber.subscription import ConnectionChange, Ignored, News, Subscription

_TICK_S = 0.1
_REDRAW_S = 0.25


@dataclass(frozen=True)
class Tick:
    plant: Plant
    log: Log
    now: Now
    news: list[News]
    entries: list[Entry]


def run_tail(subscription: Subscription, as_json: bool) -> None:
    with subscription:
        stop = take_over_process()
        ticks = follow(subscription, until=lambda _: stop.is_set())
        if as_json:
            show_json(ticks)
        elif has_screen():
            waiting = f"Nothing heard on {subscription.topics} yet. Is `feedmon run` running?"
            show_screen(ticks, f"feedmon  {subscription.url}", waiting)
        else:
            show_lines(ticks)


def follow(subscription: Subscription, until: Callable[[Tick], bool]) -> Iterator[Tick]:
    plant, log = Plant(), Log()
    while True:
        news, now = subscription.listen(_TICK_S), present()
        for item in news:
            plant.take(item, now)
        entries = [entry for item in news if (entry := log.take(item, now.wall_s))]
        yield (tick := Tick(plant, log, now, news, entries))
        if until(tick):
            return


def take_over_process() -> threading.Event:
    """Returns an event that signals set, so that the terminal is always put back in order."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: stop.set())
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    return stop


def has_screen() -> bool:
    return sys.stdout.isatty() and os.environ.get("TERM") not in ("dumb", "unknown")


def show_screen(ticks: Iterator[Tick], title: str, waiting: str) -> None:
    from rich.console import Console

    from edge.console.screen import Screen

    console = Console(force_terminal=True)
    screen = Screen(title, waiting, unicode=console.encoding.startswith("utf"))
    drawn_s = 0.0
    with _keyboard() as pressed, console.screen() as display:
        for tick in ticks:
            keys = pressed()
            if b"q" in keys.lower():
                return
            screen.offset += keys.count(b"[B") - keys.count(b"[A")
            screen.offset += (keys.count(b"[6~") - keys.count(b"[5~")) * screen.rows_shown
            if b"[H" in keys or b"[1~" in keys:
                screen.offset = 0
            if keys or tick.now.steady_s - drawn_s >= _REDRAW_S:
                display.update(screen.draw(tick.plant, tick.log, tick.now, *console.size))
                drawn_s = tick.now.steady_s


def show_lines(ticks: Iterator[Tick]) -> None:
    """Every stroke and event, and each axis whenever what can be said of it changes."""
    shown: dict[str, object] = {}
    for tick in ticks:
        _report_ignored(tick.news)
        for entry in tick.entries:
            kind = "stroke" if entry.is_stroke else "event"
            _print_line(entry.time_s, entry.name, f"{kind:6} {entry.text}")
        rows = rows_of(tick.plant, tick.now) if tick.plant.linked else []
        before, shown = shown, {row.name: _news_of(row) for row in rows}
        for row in rows:
            if before.get(row.name) != shown[row.name]:
                status = "" if row.status == "-" else f"status {row.status}"
                about = joined(status, *(each.strip(" .") for each in row.details))
                _print_line(tick.now.wall_s, row.name, f"state  {row.state:10} {about}".rstrip())
        sys.stdout.flush()


def _news_of(row: Row) -> object:
    condition = row.shown.condition
    return row.state, row.status, condition.tag, [each.id for each in condition.findings]


def show_json(ticks: Iterator[Tick]) -> None:
    for tick in ticks:
        _report_ignored(tick.news)
        for item in tick.news:
            if isinstance(item, Heard) and item.message:
                # As it was sent, with the fields of a newer release too.
                fields = json.loads(item.payload, parse_float=_finite, parse_constant=_finite)
                print(json.dumps(fields | {"topic": item.topic, "retained": item.retained}))
            elif isinstance(item, ConnectionChange):
                print(f"feedmon: broker {'back' if item.up else 'lost'}", file=sys.stderr)
        sys.stdout.flush()


def _finite(text: str) -> float | None:
    return number if math.isfinite(number := float(text)) else None


def _print_line(time_s: float, name: str, text: str) -> None:
    print(f"{datetime.fromtimestamp(time_s):%Y-%m-%d %H:%M:%S} {name} {text}")


def _report_ignored(news: list[News]) -> None:
    for item in news:
        if isinstance(item, Ignored):
            print(f"feedmon: ignored a message on {item.topic}: {item.why}", file=sys.stderr)


@contextmanager
def _keyboard() -> Iterator[Callable[[], bytes]]:
    """Gives a function that returns the keys pressed since its last call."""
    with ExitStack() as restore:
        # A background job that touched the terminal's settings would be stopped.
        ours = sys.stdin.isatty() and _in_foreground()
        if ours:
            settings = termios.tcgetattr(sys.stdin)
            restore.callback(termios.tcsetattr, sys.stdin, termios.TCSADRAIN, settings)
            tty.setcbreak(sys.stdin)
        yield lambda: os.read(0, 1024) if ours and select.select([0], [], [], 0)[0] else b""


def _in_foreground() -> bool:
    try:
        return os.tcgetpgrp(0) == os.getpgrp()
    except OSError:
        return True  # Not our controlling terminal, so job control does not apply.
