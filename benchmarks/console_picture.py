"""Draws docs/images/console.svg from the demo: `python -m benchmarks.console_picture`."""

import io
import re
import threading
from collections import deque
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI

from edge.console.screen import Screen
from edge.demo import TITLE, demo_ticks

PICTURE = Path(__file__).parents[1] / "docs/images/console.svg"
WIDTH, HEIGHT = 90, 20


def main():
    with demo_ticks(threading.Event(), strokes_after_alarm=7) as (ticks, _):
        (last,) = deque(ticks, maxlen=1)
    console = Console(file=io.StringIO(), record=True, width=WIDTH, color_system="truecolor")
    console.print(Screen(TITLE, "").draw(last.plant, last.log, last.now, WIDTH, HEIGHT), end="\n")
    svg = console.export_svg(title="feedmon demo", theme=MONOKAI, unique_id="console")
    PICTURE.parent.mkdir(exist_ok=True)
    # Rich would have the viewer fetch a font.
    PICTURE.write_text(re.sub(r"@font-face \{.*?\}\s*", "", svg, flags=re.DOTALL))
    print(f"Wrote {PICTURE}")


if __name__ == "__main__":
    main()
