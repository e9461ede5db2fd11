"""Progress on standard error: in place on a terminal, and each new line once into a pipe."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.text import Text

from edge.text import printable

PIPE_EVERY_S = 5.0


@contextmanager
def progress() -> Iterator[Callable[[list[str]], None]]:
    """Gives a function that takes the latest lines, as often as the caller likes."""
    console = Console(stderr=True)
    if console.is_terminal:
        with console.status("Starting") as status:
            yield lambda lines: status.update(Text("\n".join(map(printable, lines))))
        return
    printed_s, printed = -math.inf, set[str]()

    def show(lines: list[str]) -> None:
        nonlocal printed_s
        news = [line for line in lines if line not in printed]
        if news and time.monotonic() - printed_s >= PIPE_EVERY_S:
            printed_s = time.monotonic()
            printed.update(news)
            print(*map(printable, news), sep="\n", file=sys.stderr, flush=True)

    yield show
