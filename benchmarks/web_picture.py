"""The README's picture of the page, with a made-up plant: python -m benchmarks.web_picture."""

import io
import os
import shutil
import tempfile
from pathlib import Path
from unittest import mock

from PIL import Image, ImageOps

from benchmarks.plant import MadeUpPlant
from benchmarks.report_picture import save_picture
from edge.config.settings import MqttSettings
from edge.subscriber.subscription import Subscription
from edge.web.server import serve_page
from tests.edge.broker import Broker, Subscriber, mosquitto
from tests.edge.browser import chart, chromium, opened

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "web.png"
HEIGHT, DESKTOP, PHONE, EDGE = 1000, 1020, 390, 6


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        Broker(mosquitto(), Path(scratch)) as broker,
        Subscriber(broker.url) as sender,
        mock.patch.dict(os.environ, XDG_STATE_HOME=scratch),
        serve_page(Subscription(MqttSettings(url=broker.url), [], False), None, 0) as server,
        chromium(shutil.which("chromium")) as browser,
        opened(browser, server.url, viewport={"width": DESKTOP, "height": HEIGHT}) as page,
    ):
        plant = MadeUpPlant(sender.client)
        plant.healthy(20)
        page.get_by_role("button", name="60 healthy").wait_for()
        plant.troubles()
        plant.status("vmc-05", online=False)
        page.get_by_role("button", name="4 not watched").wait_for()
        shots = [page.screenshot()]
        page.set_viewport_size({"width": PHONE, "height": HEIGHT})
        page.locator(".card", has_text="ball nut").click()
        chart(page, "Growth")
        page.evaluate("scrollTo(0, 0)")
        shots.append(page.screenshot())
    picture = Image.new("RGB", (DESKTOP + PHONE + 2 * EDGE, HEIGHT))
    plant_shot, axis_shot = (Image.open(io.BytesIO(shot)) for shot in shots)
    picture.paste(plant_shot)
    picture.paste(ImageOps.expand(axis_shot, (EDGE, 0), "#1c2530"), (DESKTOP, 0))
    save_picture(picture, PICTURE)


if __name__ == "__main__":
    main()
