"""Every check, in the order that a signal meets its subject."""

from collections.abc import Callable, Iterator
from pathlib import Path

from drivers.errors import InputError
from drivers.settings import NidaqSettings, UsbSettings
from edge.config import Config, load_config
from edge.errors import UsageError
from edge.service.state_dir import daemon_running
from edge.setup.doctor.broker import check_broker
from edge.setup.doctor.cycle import check_program
from edge.setup.doctor.notify import check_notify
from edge.setup.doctor.pc import check_daq, check_disk, check_gpu, check_models, check_usb
from edge.setup.doctor.result import Check
from edge.setup.doctor.signals import check_judging, check_signals


def run_checks(
    path: Path | None,
    seconds: float,
    open_grbl: bool,
    tell: Callable[[str], None],
    notify: bool = False,
) -> Iterator[Check]:
    if path is None:
        yield Check("configuration", "skipped", "give --config to check sensors, model and broker")
        # No axis is known to need either, so what is not installed is not mentioned.
        if (daq := list(check_daq(None, ())))[0].result == "ok":
            yield from daq
        if (usb := check_usb(())).result == "ok":
            yield usb
        yield check_gpu("auto")
        return
    try:
        config = load_config(path)
        config.sources()
    except (UsageError, InputError) as error:
        yield Check.failure("configuration", error, "correct the file; see docs/configuration.md")
        return
    axes = ", ".join(config.axes)
    yield Check("configuration", "ok", f"machine {config.machine.name}, axes {axes}")

    for name, settings in config.axes.items():
        yield from check_program(name, settings)

    state_dir = config.machine.state_dir
    try:
        running = daemon_running(state_dir)
    except OSError as error:
        # Opening a port that a daemon may be reading would steal its lines.
        detail = f"cannot tell whether it runs: {state_dir}: {error.strerror}"
        yield Check("service", "failed", detail, "check machine.state_dir, or use sudo")
    else:
        yield Check("service", "ok", "running" if running else "not running")
        reachable = list(config.axes)
        for checks, needing in _check_drivers(config, running):
            yield from checks
            for axis in needing if checks[0].result == "failed" else ():
                reachable.remove(axis)
                yield Check("signal", "skipped", f"see {checks[0].name} above", axis=axis)
        if reachable:
            tell(f"Listening for {seconds:g} s{'' if running else ', once the sensors settle'}.")
            yield from check_signals(config, reachable, seconds, open_grbl)
        yield from check_judging(config, running)
    yield from check_models(config)
    yield check_gpu(config.inference.device)
    yield from check_broker(config)
    yield from check_notify(config, notify)
    yield check_disk(config)


def _check_drivers(config: Config, running: bool) -> Iterator[tuple[list[Check], list[str]]]:
    """The checks of each driver that is needed, and the axes that need it."""
    sources = {name: axis.source for name, axis in config.axes.items()}
    daq = {name: each for name, each in sources.items() if isinstance(each, NidaqSettings)}
    for server in dict.fromkeys(source.server for source in daq.values()):
        served = {name: source for name, source in daq.items() if source.server == server}
        yield list(check_daq(server, list(served.values()))), list(served)
    usb = {name: each for name, each in sources.items() if isinstance(each, UsbSettings)}
    # A sound input that the service holds is not listed.
    if usb and not running:
        yield [check_usb(list(usb.values()))], list(usb)
