"""Live samples from a USB sensor, carried through unplugging."""

import logging
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing

import numpy as np

from drivers.block import Block, Gap, SourceKind, SourceProblems, Track
from drivers.calibration import calibration_in_name
from drivers.errors import DeviceError, InputError
from drivers.position import clock
from drivers.position.sample_clock import BLOCKS_A_SECOND, SampleClock
from drivers.usb.device import GONE, NO_START, AudioBuffer, SoundInput
from drivers.usb.losses import LossCounter
from drivers.usb.settings import UsbSettings

log = logging.getLogger(__name__)

DROPPED = "USB sensor dropped samples"
STEP_S = 1 / BLOCKS_A_SECOND
# The longest that a device may take to open and give its first block, and then each other one.
START_S, SILENCE_S = 15.0, 1.5
RETRY_S = 2.0


class UsbSource:
    """The axes on one device."""

    kind: SourceKind = "usb"
    paced = True

    def __init__(self, axes: Mapping[str, UsbSettings]) -> None:
        self.axes = tuple(axes)
        self.problems = SourceProblems(None, {})
        self._settings = dict(axes)
        self._first = next(iter(axes.values()))
        self._samples = SampleClock(dict.fromkeys(axes, False), self._first.rate_hz)
        self._name: str | None = None
        self._opened = False
        self._closed = threading.Event()

    def open(self) -> None:
        """A missing library or a wrong setting is an error. A device that is away is waited for."""
        if self._opened:
            return
        self._opened = True
        try:
            with closing(self._connect()) as device:
                if report := device.report(START_S):
                    self._full_scales(report["name"])
        except DeviceError as error:
            self._report(error)

    def close(self) -> None:
        """`blocks` frees the device, within a block's time."""
        self._closed.set()

    def blocks(self) -> Iterator[Block]:
        self._samples.start()
        while not self._closed.is_set():
            try:
                with closing(self._connect()) as device:
                    yield from self._acquire(device)
            except DeviceError as error:
                self._report(error)
                reason = NO_START if str(error).startswith(NO_START) else GONE
                yield from self._samples.away(reason, RETRY_S, self._closed)

    def _connect(self) -> SoundInput:
        channels = max(settings.channel for settings in self._settings.values())
        return SoundInput(self._first.device, self._first.rate_hz, channels)

    def _report(self, error: DeviceError) -> None:
        if str(error) != self.problems.device:
            log.warning("%s", error)
        self.problems = SourceProblems(str(error), {})

    def _acquire(self, device: SoundInput) -> Iterator[Block]:
        full_scales: dict[str, float] = {}
        frames, deadline_s = 0, clock.now() + START_S
        while not self._closed.is_set():
            if not full_scales and (report := device.report(STEP_S)):
                full_scales = self._full_scales(report["name"])
                # ALSA puts a card's address in its name.
                losses = LossCounter(self._first.rate_hz, "(hw:" not in report["name"])
            chunk = device.read(STEP_S) if full_scales else None
            if chunk is None:
                if clock.now() > deadline_s:
                    raise device.gone("no samples came")
                if self._samples.index and not frames:
                    yield self._samples.lost(GONE)
                continue
            for ready, lost, end_s in losses.push(chunk):
                if self._samples.index and not frames:
                    yield self._samples.lost(GONE, end_s - STEP_S)
                if self.problems.device:
                    log.info("the USB sensor of %s is back", ", ".join(self.axes))
                    self.problems = SourceProblems(None, {})
                tracks = {axis: self._track(axis, ready, full_scales, frames) for axis in self.axes}
                yield self._samples.block(tracks, end_s, Gap(DROPPED, lost) if lost else None)
                frames += len(ready.samples)
            deadline_s = clock.now() + SILENCE_S

    def _track(
        self, axis: str, chunk: AudioBuffer, full_scales: dict[str, float], frames: int
    ) -> Track:
        settings, range_g = self._settings[axis], full_scales[axis]
        accel_g = chunk.samples[:, settings.channel - 1] * np.float32(range_g)
        return Track(
            accel_g, range_g=range_g, settling=frames < settings.settle_s * settings.rate_hz
        )

    def _full_scales(self, name: str) -> dict[str, float]:
        """In g. Read at every opening, since another sensor may have been plugged in."""
        scales = {axis: _full_scale_g(axis, each, name) for axis, each in self._settings.items()}
        calibration = calibration_in_name(name)
        channels = {each.channel for each in self._settings.values()}
        if calibration and not calibration.in_volts and len(channels) > 1:
            raise InputError(
                f"both channels of {name!r} are one sensor; "
                f"give {', '.join(self.axes)} the same channel, or each a device of its own"
            )
        if name != self._name:
            ranges = ", ".join(f"{axis} up to {range_g:.3g} g" for axis, range_g in scales.items())
            log.info("%r hears %s", name, ranges)
        self._name = name
        return scales


def _full_scale_g(axis: str, settings: UsbSettings, name: str) -> float:
    calibration = calibration_in_name(name)
    if calibration is None:
        if settings.full_scale_g is None:
            raise InputError(
                f"the name {name!r} carries no calibration; "
                f"set axes.{axis}.source.full_scale_g to the acceleration at which it clips"
            )
        return settings.full_scale_g
    if settings.channel > len(calibration.full_scales):
        raise InputError(f"{name!r} has two channels; set axes.{axis}.source.channel to 1 or 2")
    per_g = settings.sensitivity_mv_per_g / 1000 if calibration.in_volts else 1.0
    return calibration.full_scales[settings.channel - 1] / per_g


def usb_sources(axes: Mapping[str, UsbSettings]) -> list[UsbSource]:
    devices: dict[str, dict[str, UsbSettings]] = {}
    for axis, settings in axes.items():
        sharing = devices.setdefault(settings.device.casefold(), {})
        for other, theirs in sharing.items():
            if theirs.rate_hz != settings.rate_hz:
                raise InputError(
                    f"axes {other} and {axis} name one USB device; give them the same rate_hz, "
                    "or tell two devices apart by their serial numbers"
                )
        sharing[axis] = settings
    return [UsbSource(group) for group in devices.values()]
