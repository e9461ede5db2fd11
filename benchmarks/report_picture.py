"""The manual's picture of the report: python -m benchmarks.report_picture.

It is a simulated axis, with each round trip taken as one day's test cycle.
"""

import io
import shutil
import tempfile
import time
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from benchmarks.histories import DAY_S, AxisHistory, judged_strokes
from edge.history.reader import read_history
from edge.report.page import report_page
from edge.report.stored import stored_report

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "report.png"
DAYS, WIDTH = 24, 960
FAULT = {"fault": "outer_race", "onset_s": 100, "fault_db": -12, "growth_db_per_min": 2.5}


def write_page(folder: Path) -> Path:
    now = time.time()
    strokes = judged_strokes(moves=2 * DAYS, **FAULT)
    history = AxisHistory("x", now - DAYS * DAY_S)
    history.run(now - DAYS * DAY_S, DAYS * DAY_S, strokes)
    history.save(folder, now=now)
    with read_history(folder) as stored:
        page = report_page(stored_report(stored, "demo", ["x"], now))
    (folder / "report.html").write_text(page, encoding="utf-8")
    return folder / "report.html"


def save_picture(picture: Image.Image, path: Path) -> None:
    picture.convert("RGB").save(path, optimize=True)
    print(f"Wrote {path}, {path.stat().st_size / 1000:.0f} kB")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": 800})
        page.goto(write_page(Path(scratch)).as_uri())
        page.evaluate("feedmonCharts.refresh()")
        # From the verdict down to the level.
        top = page.locator(".axis").bounding_box()
        last = page.locator(".chart", has_text="Level of the vibration").bounding_box()
        assert top and last
        top["height"] = last["y"] + last["height"] + 8 - top["y"]
        shot = page.screenshot(full_page=True, clip=top)
    save_picture(Image.open(io.BytesIO(shot)), PICTURE)


if __name__ == "__main__":
    main()
