"""What this PC has: its drivers and devices, room for the history, the models and a GPU."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from drivers.errors import DriverError
from drivers.settings import NidaqSettings, UsbSettings
from edge.config import Config
from edge.errors import UsageError
from edge.setup.doctor.result import Check
from models.errors import ModelError
from models.inference.load import load_network
from models.modelfile import load_model
from models.shipped import SHIPPED_MODEL


def check_daq(server: str | None, sources: Sequence[NidaqSettings]) -> Iterator[Check]:
    from drivers.nidaq.daq import Daq

    try:
        with closing(Daq(server)) as daq:
            version, devices = daq.survey()
    except DriverError as error:
        yield Check.failure("driver", error, "reinstall NI-DAQmx")
        yield Check("devices", "skipped", "needs the driver")
        return
    yield Check("driver", "ok", f"NI-DAQmx {version}" + (f" at {server}" if server else ""))
    wanted = {name.partition("/")[0] for source in sources for name in source.inputs}
    seen = f"the driver sees {', '.join(devices) or 'no device'}"
    missing = sorted(name for name in wanted if name.lower() not in map(str.lower, devices))
    if missing or not devices:
        yield Check(
            "devices",
            "failed",
            f"{', '.join(missing)} not found: {seen}" if missing else seen,
            "use one of those names, or check power and cable. A device that NI's Linux driver "
            "does not support is just absent, from `nilsdev` too. Add an Ethernet chassis with "
            "`nidaqmxconfig --add-net-dev ADDRESS --reserve`",
        )
    else:
        yield Check("devices", "ok", seen)


def check_usb(sources: Sequence[UsbSettings]) -> Check:
    from drivers.usb.device import STEP, input_names

    try:
        names = input_names()
    except DriverError as error:
        return Check.failure("usb", error, "install PortAudio")
    listed = ", ".join(map(repr, names))
    seen = f"the free sound inputs are {listed}" if names else "no sound input is free"
    missing = [
        device
        for device in dict.fromkeys(source.device for source in sources)
        if not any(device.casefold() in name.casefold() for name in names)
    ]
    if missing:
        detail = f"{', '.join(map(repr, missing))} not found: {seen}"
        return Check("usb", "failed", detail, f"give text from one of those names, or {STEP}")
    return Check("usb", "ok", seen)


LEAST_MB = 50


def _used_mb(folder: Path) -> float:
    used = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            # The daemon may be deleting old captures.
            with suppress(OSError):
                used += Path(parent, name).stat().st_size
    return used / 1e6


def check_disk(config: Config) -> Check:
    folder = config.machine.state_dir.absolute()
    # The daemon creates the folder, so its nearest parent stands in for it until then.
    place = next(path for path in (folder, *folder.parents) if os.access(path, os.F_OK))
    if not place.is_dir() or not os.access(place, os.W_OK | os.X_OK):
        remedy = "run doctor with sudo if the service owns it, or change machine.state_dir"
        return Check("disk", "failed", f"this user cannot write to {place}", remedy)
    free_mb = shutil.disk_usage(place).free / 1e6
    needed_mb = max(0.0, config.history.quota_mb - _used_mb(folder))
    detail = f"{free_mb:,.0f} MB free at {folder}; the history may grow by {needed_mb:,.0f} MB"
    if free_mb < LEAST_MB:
        return Check("disk", "failed", detail, "free some space, or move machine.state_dir")
    if free_mb < needed_mb:
        return Check("disk", "warning", detail, "free some space, or lower history.quota_mb")
    return Check("disk", "ok", detail)


NVIDIA_DRIVER = Path("/proc/driver/nvidia/version")


def check_models(config: Config) -> Iterator[Check]:
    from edge.judges import load_judges

    # A missing GPU is the next check's to report, and a daemon may be using the one that is there.
    inference = config.inference.model_copy(update={"device": "cpu"})
    on_cpu = config.model_copy(update={"inference": inference})
    for axis, settings in config.axes.items():
        problems: dict[str, str | None] = {}
        try:
            judge = load_judges(on_cpu, [axis], problems.__setitem__)[axis]
        except (ModelError, UsageError, OSError) as error:
            yield Check.failure("model", error, "install feedmon again", axis)
            continue
        if problem := problems[axis]:
            check = Check.failure("model", problem, "commission again", axis)
            yield replace(check, result="warning") if judge.commissioned else check
        elif judge.commissioned:
            detail = f"{judge.model_id}, commissioned {judge.commissioned_at}"
            yield Check("model", "ok", detail, axis=axis)
        else:
            remedy = "run `feedmon commission` while the axis is healthy"
            yield Check("model", "warning", f"{judge.model_id}, not commissioned", remedy, axis)
        if settings.orders is None:
            detail = "its orders are not known, so damage is found but no race is named"
            yield Check("bearing", "warning", detail, f"give them in axes.{axis}.bearing", axis)


def check_gpu(device: str) -> Check:
    import torch

    if device == "cpu":
        return Check("gpu", "ok", "not used, since inference.device is cpu")
    if torch.cuda.is_available():
        # PyTorch also finds a card that it has no code for, or that has no memory left.
        if cause := load_network(load_model(SHIPPED_MODEL), "cuda").fallback_reason:
            remedy = 'check nvidia-smi and the PyTorch build, or set inference.device = "cpu"'
            detail = f"the network does not run on it ({cause}), so the CPU is used"
            return Check("gpu", "failed" if device == "cuda" else "warning", detail, remedy)
        return Check("gpu", "ok", f"the network runs on {torch.cuda.get_device_name()}")
    if device != "cuda" and not NVIDIA_DRIVER.exists():
        return Check("gpu", "ok", "none; the CPU is used")
    detail, remedy = (
        ("PyTorch finds no GPU", "check NVIDIA's driver with nvidia-smi")
        if torch.version.cuda
        else ("this PyTorch was built without CUDA", "install its CUDA build: see docs/install.md")
    )
    remedy += ', or set inference.device = "cpu"'
    return Check("gpu", "failed" if device == "cuda" else "warning", detail, remedy)
