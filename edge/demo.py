"""`feedmon demo`: a broker, the real daemon on a simulated axis, and a feed from them."""

import asyncio
import logging
import socket
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path

from amqtt.broker import Broker

from edge.config import Config
from edge.console.views import Tick, follow, has_screen, show_lines, show_screen, take_over_process
from edge.errors import ServiceError
from edge.subscriber.subscription import Subscription

TITLE = "feedmon demo: a simulated axis develops a bearing fault"
# The daily test cycle, whose strokes take 6 s, at four times its real pace.
SOURCE = {
    "driver": "sim",
    "pace": 4.0,
    "fault": "outer_race",
    "onset_s": 40.0,
    "fault_db": -12.0,
    "growth_db_per_min": 9.0,
    "growth_limit_db": 18.0,
}
_HEALTHY_STROKES = 6
_STARTING = "Commissioning the demo's axis: learning how it runs while it is healthy..."
_LOOPBACK = "127.0.0.1"
_GIVE_UP_S = 300


def run_demo(web_port: int | None) -> None:
    stop = take_over_process()
    # Piped, it ends by itself, unless someone may be looking at its page.
    strokes = None if has_screen() or web_port is not None else 1
    with demo_ticks(stop, strokes, web_port) as (ticks, url):
        if has_screen():
            title = f"feedmon demo, with a simulated axis: open {url}" if url else TITLE
            show_screen(ticks, title, _STARTING)
        else:
            page = f" Its page is at {url}" if url else ""
            print(f"{TITLE}, at {SOURCE['pace']:g} times real time.{page}")
            print(_STARTING, flush=True)
            show_lines(ticks)
    if not stop.is_set():
        print(
            "Next: `feedmon analyze` judges your recordings, and `feedmon init` sets up a machine."
        )


@contextmanager
def demo_ticks(
    stop: threading.Event, strokes_after_alarm: int | None = None, web_port: int | None = None
) -> Iterator[tuple[Iterator[Tick], str | None]]:
    """Runs until `stop` is set, or for so many strokes after the alarm. Leaves nothing behind.

    Gives the ticks, and the page's URL if it has a port.
    """
    # The console shows all that matters, and a log line would tear it.
    logging.getLogger().addHandler(logging.NullHandler())
    with ExitStack() as parts:
        folder = parts.enter_context(tempfile.TemporaryDirectory(prefix="feedmon-demo-"))
        config = _config(parts.enter_context(embedded_broker()), Path(folder))
        subscription = parts.enter_context(Subscription(config.mqtt, [], remember=False))
        url = None
        if web_port is not None:
            from edge.web.server import serve_page

            own = Subscription(config.mqtt, [], remember=False)
            url = parts.enter_context(serve_page(own, config, web_port, demo=_STARTING)).url
        halt = threading.Event()
        daemon = parts.enter_context(ThreadPoolExecutor(1)).submit(_run_daemon, config, halt)
        parts.callback(halt.set)
        ticks = follow(subscription, until=lambda _: stop.is_set())
        yield _watched(ticks, daemon, strokes_after_alarm), url


def _watched(ticks: Iterator[Tick], daemon: Future[None], strokes: int | None) -> Iterator[Tick]:
    raised, deadline = False, time.monotonic() + _GIVE_UP_S
    for tick in ticks:
        yield tick
        if daemon.done():
            return daemon.result()
        if raised and strokes is not None:
            strokes -= sum(entry.is_stroke for entry in tick.entries)
            if strokes <= 0:
                return None
        raised |= any(each.condition.findings for each in tick.plant.axes(tick.now).values())
        if not raised and strokes is not None and time.monotonic() > deadline:
            raise ServiceError(f"no alarm in {_GIVE_UP_S} s; check that this PC is not overloaded")
    return None


def _run_daemon(config: Config, halt: threading.Event) -> None:
    # Imported here, so that the console is up while PyTorch loads.
    from drivers.sim.source import simulate
    from edge.judges import commissioning_path, origin_of
    from edge.pipeline.buffer import ExtractedStroke
    from edge.pipeline.extractor import extract_strokes
    from edge.service.daemon import run_daemon
    from models.diagnosis.commissioning import save_commissioning
    from models.diagnosis.learning import commission

    axis = config.axes["x"]
    running = simulate("x", axis.mechanics.orders, moves=_HEALTHY_STROKES, seed=1)
    found = extract_strokes(running, "x", axis.lead_mm)
    learnt = commission([e.stroke for e in found if isinstance(e, ExtractedStroke)], axis.mechanics)
    save_commissioning(replace(learnt, origin=origin_of(axis)), commissioning_path(config, "x"))
    if not halt.is_set():
        run_daemon(config, halt)


def _config(url: str, folder: Path) -> Config:
    tables = {
        "machine": {"name": "demo"},
        # The embedded broker speaks no other version.
        "mqtt": {"url": url, "protocol": "3.1.1", "heartbeat_s": 1},
        "axes": {"x": {"bearing": "6205", "lead_mm": 10, "source": SOURCE}},
    }
    return Config.model_validate(tables, context={"folder": folder})


class _ClosingBroker(Broker):  # type: ignore[misc]
    """As it stops, amqtt leaves open the connection of a client that has not yet logged in."""

    async def stream_connected(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, listener_name: str
    ) -> None:
        with closing(writer):
            await super().stream_connected(reader, writer, listener_name)


@contextmanager
def embedded_broker() -> Iterator[str]:
    """On loopback, in a thread of this process. Gives its URL."""
    with socket.create_server((_LOOPBACK, 0)) as probe:
        address = f"{_LOOPBACK}:{probe.getsockname()[1]}"
    started, stop = threading.Event(), threading.Event()

    async def serve() -> None:
        plugins = {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}}
        listener = {"type": "tcp", "bind": address}
        broker = _ClosingBroker({"listeners": {"default": listener}, "plugins": plugins})
        await broker.start()
        started.set()
        await asyncio.to_thread(stop.wait)
        await broker.shutdown()

    with ThreadPoolExecutor(1) as thread:
        serving = thread.submit(asyncio.run, serve())
        serving.add_done_callback(lambda _: started.set())
        try:
            started.wait()
            if serving.done():
                raise ServiceError(f"the demo's broker failed ({serving.exception()}); try again")
            yield f"mqtt://{address}"
        finally:
            stop.set()
