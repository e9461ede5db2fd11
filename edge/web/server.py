"""`feedmon web`: one thread follows the broker, and others serve the page."""

import ipaddress
import logging
import resource
import socket
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from waitress import create_server, wasyncore  # type: ignore[import-untyped]

from edge.config import Config
from edge.console.views import take_over_process
from edge.errors import ServiceError, UsageError
from edge.subscriber.heard import Heard
from edge.subscriber.plant import present
from edge.subscriber.subscription import ConnectionChange, Subscription
from edge.web.app import make_app
from edge.web.kept import KeptMessages, kept_path
from edge.web.local import LocalAxes
from edge.web.plant import ServedPlant

LOOPBACK = "127.0.0.1"
# A browser that is looking asks every 0.4 s, so one that is silent for so long can reconnect.
MOST_CONNECTIONS, _IDLE_S = 4000, 20
_LISTEN_S, _CATCH_UP_LISTENS = 0.1, 20
_UP = ConnectionChange(up=True)


@dataclass(frozen=True)
class ServedPage:
    url: str
    plant: ServedPlant
    threads: list[Future[None]]

    def check(self) -> None:
        """Raises what has ended a thread, for the page must not go on without it."""
        for thread in self.threads:
            if thread.done():
                thread.result()


def run_web(
    subscription: Subscription,
    config: Config | None,
    port: int,
    address: str,
    host_names: Sequence[str],
) -> None:
    stop, told = take_over_process(), None
    with serve_page(subscription, config, port, address, host_names) as page:
        alone = config and not config.has_broker
        what = "This machine, with no broker," if alone else f"The plant on {subscription.url}"
        print(f"{what} is at {page.url}", flush=True)
        if not ipaddress.ip_address(address).is_loopback:
            print("It has no login: whoever can reach this PC can read it.", flush=True)
        while not stop.wait(0.2):
            page.check()
            if told != (trouble := page.plant.trouble and subscription.trouble):
                told = trouble
                print(f"feedmon: {trouble or 'broker back'}", file=sys.stderr, flush=True)


@contextmanager
def serve_page(
    subscription: Subscription,
    config: Config | None,
    port: int,
    address: str = LOOPBACK,
    host_names: Sequence[str] = (),
    demo: str | None = None,
) -> Iterator[ServedPage]:
    """Port 0 takes a free one. It serves whether or not the broker is there.

    A demo's page says that it is one, shows `demo` until its axis is heard, and keeps nothing.
    """
    local = LocalAxes(config) if config else None
    own = [
        key for key in (local.keys if local and demo is None else ()) if subscription.wants(key[0])
    ]
    expected = [*own, *((machine, "") for machine in subscription.machines)]
    kept = KeptMessages(kept_path(subscription.settings)) if demo is None else None
    plant = ServedPlant(expected, local, kept, needs_broker=not config or config.has_broker)
    plant.recall(subscription.wants, present())
    subscription.unwanted = ("stroke", "event")
    names = {name.lower() for name in (*host_names, socket.gethostname())}
    app, halt = make_app(plant, names, demo), threading.Event()
    # It warns whenever two browsers ask at the same moment.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    channels: dict[int, Any] = {}
    with _listen(address, port) as sock, ThreadPoolExecutor(2) as pool:
        limits = {"connection_limit": _most_connections(), "max_request_body_size": 1024}
        # select() takes no more than 1,024.
        limits |= {"channel_timeout": _IDLE_S, "cleanup_interval": 5, "asyncore_use_poll": True}
        server = create_server(app, channels, sockets=[sock], ident="feedmon", **limits)
        host = socket.gethostname() if ipaddress.ip_address(address).is_unspecified else address
        url = f"http://{f'[{host}]' if ':' in host else host}:{sock.getsockname()[1]}/"
        threads = [pool.submit(server.run), pool.submit(_follow, subscription, plant, halt)]
        try:
            yield ServedPage(url, plant, threads)
        finally:
            halt.set()
            server.task_dispatcher.shutdown()
            # On the server's own thread, whose loop ends with its last socket.
            server.trigger.pull_trigger(lambda: wasyncore.close_all(channels))


def _most_connections() -> int:
    """Each takes a file descriptor, and some must be left for files."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = max(soft, min(2 * MOST_CONNECTIONS, hard))
    resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    return min(MOST_CONNECTIONS, allowed * 3 // 4)


def _listen(address: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ipaddress.ip_address(address).version == 6 else socket.AF_INET
    except ValueError:
        raise UsageError(
            f"--address {address} is not an IP address: give one of this PC's, or 0.0.0.0 for all"
        ) from None
    try:
        return socket.create_server((address, port), family=family)
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise ServiceError(
            f"cannot serve the page on {address}:{port} ({cause}): change --port or --address"
        ) from None


def _follow(subscription: Subscription, plant: ServedPlant, halt: threading.Event) -> None:
    with closing(subscription), closing(plant):
        while not halt.is_set():
            news = subscription.listen(_LISTEN_S)
            # The link is told once the states are in, or every axis would flash up as silent.
            if _UP in news:
                for _ in range(_CATCH_UP_LISTENS):
                    plant.take((n for n in news if n != _UP), plant.trouble, present())
                    news = subscription.listen(_LISTEN_S)
                    if not any(
                        isinstance(n, Heard) and n.retained and n.leaf != "summary" for n in news
                    ):
                        break
                news += [_UP] * (subscription.trouble is None)
            plant.take(news, subscription.trouble, present())
