"""All the tasks of one source, from their start to the first fault of the analog one."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drivers.nidaq.daq import Daq
from drivers.nidaq.faults import MODULE_RUNNING, OVERRUN, Backoff, DaqFault
from drivers.nidaq.settings import NidaqSettings, module_of
from drivers.nidaq.tasks import AnalogTask, FollowerTask
from drivers.nidaq.wiring import Inputs
from drivers.position import clock
from drivers.position.sample_clock import BLOCKS_A_SECOND
from drivers.position.settings import EncoderSettings

log = logging.getLogger(__name__)


class Follower:
    """A task whose failure costs only the axes that use it. It rejoins while the rest run on."""

    def __init__(self, daq: Daq, inputs: EncoderSettings | list[str]) -> None:
        self._daq, self._inputs = daq, inputs
        self.names = [inputs.counter] if isinstance(inputs, EncoderSettings) else inputs
        self.modules = {module_of(name) for name in self.names}
        self._task: FollowerTask | None = None
        self._backoff = Backoff()
        self._started_s = self._retry_s = 0.0
        self.problem: str | None = None

    @property
    def reserved(self) -> bool:
        return self._task is not None

    def reserve(self, analog: AnalogTask, was_there: bool, joining: bool = False) -> None:
        """`joining`: another task of this session runs on its module."""
        self._started_s = clock.now()
        try:
            self._task = FollowerTask(self._daq, self._inputs, analog, was_there)
        except DaqFault as error:
            # Only starting afresh reserves all the module's tasks before any runs.
            if joining and error.fault is MODULE_RUNNING:
                raise
            self._drop(error)

    def start(self, running: AnalogTask | None = None) -> None:
        try:
            if self._task is not None:
                self._task.start(running)
        except DaqFault as error:
            self._drop(error)

    def read(self, count: int) -> Iterator[tuple[str, NDArray[np.uint32]]]:
        values = np.empty((len(self.names), 0), np.uint32)
        if self._task is not None:
            try:
                values = self._task.read(count)
            except DaqFault as error:
                # An overrun is this PC's doing, so the other tasks are suspect too.
                if error.fault is OVERRUN:
                    raise
                self._drop(error)
        if self.problem and values.size:
            log.info("%s is back", self.names[0])
            self.problem = None
        return zip(self.names, values, strict=True)

    def rejoin_if_due(self, analog: AnalogTask, others: Sequence["Follower"]) -> None:
        if self._task is None and clock.now() >= self._retry_s:
            joining = any(other.reserved and other.modules & self.modules for other in others)
            self.reserve(analog, was_there=True, joining=joining)
            self.start(analog)

    def close(self) -> None:
        if self._task is not None:
            self._task.close()
            self._task = None

    def _drop(self, error: DaqFault) -> None:
        self.close()
        if str(error) != self.problem:
            log.warning("%s", error)
        self.problem = str(error)
        ran_s = clock.now() - self._started_s
        self._retry_s = clock.now() + self._backoff.next_wait_s(error.fault, ran_s)


class Session:
    def __init__(self, daq: Daq, axes: Mapping[str, NidaqSettings], was_there: bool) -> None:
        sensors = list({each.channel: each for each in axes.values()}.values())
        lines = list(dict.fromkeys(line for sensor in sensors for line in sensor.lines))
        analog = [line for line in lines if "/ai" in line.lower()]
        # A chassis has one clock input for all its digital lines, so they make one task.
        digital = [line for line in lines if line not in analog]
        encoders = [s.position for s in sensors if isinstance(s.position, EncoderSettings)]
        self._rows = [sensor.channel for sensor in sensors] + analog
        self.followers = [Follower(daq, each) for each in {e.counter: e for e in encoders}.values()]
        if digital:
            self.followers.append(Follower(daq, digital))
        self._analog = AnalogTask(daq, sensors, analog, was_there)
        self.rate_hz = self._analog.rate_hz
        self.block = round(self.rate_hz / BLOCKS_A_SECOND)
        try:
            for follower in self.followers:
                follower.reserve(self._analog, was_there)
        except BaseException:
            self.close()
            raise

    def start(self) -> None:
        for follower in self.followers:
            follower.start()
        self._analog.start()

    def read(self) -> Inputs:
        inputs: dict[str, NDArray[Any]]
        inputs = dict(zip(self._rows, self._analog.read(self.block), strict=True))
        for follower in self.followers:
            inputs.update(follower.read(self.block))
            follower.rejoin_if_due(self._analog, self.followers)
        return inputs

    def close(self) -> None:
        self._analog.close()
        for follower in self.followers:
            follower.close()
