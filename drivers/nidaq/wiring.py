"""One axis's track, made from the DAQ's inputs and from its controller's readings."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drivers.block import Track
from drivers.nidaq.settings import NidaqSettings
from drivers.position.encoder import Encoder
from drivers.position.fit import Fit
from drivers.position.readings import ReadingBuffer
from drivers.position.settings import (
    ControllerEnable,
    EncoderSettings,
    LineEnable,
    TriggerSettings,
)
from drivers.position.trigger import Trigger

# By physical channel. The array of an input that was away is short, and holds the last samples.
Inputs = Mapping[str, NDArray[Any]]


def _levels(values: NDArray[Any], threshold_v: float) -> NDArray[np.bool_]:
    return values > (threshold_v if values.dtype.kind == "f" else 0)


def _padded(values: NDArray[Any], count: int, missing: float) -> NDArray[Any]:
    if len(values) == count:
        return values
    return np.concatenate([np.full(count - len(values), missing, values.dtype), values])


class Wiring:
    def __init__(self, axis: str, settings: NidaqSettings, buffer: ReadingBuffer | None) -> None:
        self._axis, self._settings = axis, settings
        position = settings.position
        self._encoder = Encoder(position) if isinstance(position, EncoderSettings) else None
        self._fit = Fit(buffer) if buffer else None
        self._trigger: Trigger | None = None
        self._samples = 0

    def restart(self) -> None:
        """The tasks have started anew."""
        self._samples, self._trigger = 0, None
        for part in (self._encoder, self._fit):
            if part is not None:
                part.restart()

    def track(self, inputs: Inputs, rate_hz: float, end_s: float) -> Track:
        """`end_s` is the host time of the last sample."""
        settings, position, enable = self._settings, self._settings.position, self._settings.enable
        accel_g = inputs[settings.channel].astype(np.float32)
        count = len(accel_g)
        position_mm = error_mm = enabled = None
        if isinstance(position, EncoderSettings):
            position_mm = self._counted(inputs[position.counter], count)
        elif isinstance(position, TriggerSettings):
            position_mm, error_mm = self._triggered(position, inputs, accel_g, rate_hz)
        elif self._fit is not None:
            position_mm, error_mm, free = self._fit.follow(end_s, count / rate_hz, count)
            enabled = free if isinstance(enable, ControllerEnable) else None
        if isinstance(enable, LineEnable):
            high = _levels(inputs[enable.line], enable.threshold_v)
            enabled = _padded(high == (enable.active == "high"), count, False)
        settling = self._samples < settings.settle_s * rate_hz
        self._samples += count
        return Track(accel_g, position_mm, error_mm, enabled, settings.range_g, settling)

    def _counted(self, raw: NDArray[np.uint32], count: int) -> NDArray[np.float64]:
        assert self._encoder is not None
        if len(raw) < count:
            self._encoder.restart()
        return _padded(self._encoder.position_mm(raw), count, np.nan)

    def _triggered(
        self,
        settings: TriggerSettings,
        inputs: Inputs,
        accel_g: NDArray[np.float32],
        rate_hz: float,
    ) -> tuple[NDArray[np.float64], NDArray[np.float32]]:
        count = len(accel_g)
        line, backward = (
            None if name is None else _levels(inputs[name], settings.threshold_v)
            for name in (settings.line, settings.direction_line)
        )
        assert line is not None
        if len(line) < count or (backward is not None and len(backward) < count):
            self._trigger = None
            return np.full(count, np.nan), np.full(count, np.inf, np.float32)
        self._trigger = self._trigger or Trigger(self._axis, settings, rate_hz)
        return self._trigger.follow(line, backward, accel_g)
