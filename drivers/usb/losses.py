"""Counts dropped samples. A sound card says only that there were some, a sound server nothing.

What is missing shows in the times of the samples: those after it are all late by its length.
"""

import math
import statistics
from collections import deque
from collections.abc import Iterator

from drivers.position.clock import Offset
from drivers.usb.device import AudioBuffer

# Blocks that come this much later than their samples account for are in doubt.
LATE_S = 0.15
# A busy PC catches up in this time. Where samples are missing, the blocks stay late.
CATCH_UP_S = 0.5
# A sound server loses whole periods, usually of 20 ms or so. On a busy PC its times stray by 4 ms.
SLIP_S = 0.005
# Recent blocks show how well it times them: few enough that the clocks have not drifted apart.
RECENT, FEWEST = 20, 5


class LossCounter:
    """Holds late blocks back until it is known whether a gap goes before them."""

    def __init__(self, rate_hz: float, through_server: bool) -> None:
        self._rate_hz, self._through_server = rate_hz, through_server
        self._offset = Offset()
        # Host time minus signal time, when nothing is late.
        self._offset_s = math.inf
        self._frames = 0
        self._held: list[AudioBuffer] = []
        # The same for each recent block, and the least of the held ones.
        self._recent_s: deque[float] = deque(maxlen=RECENT)
        self._least_s = math.inf

    def push(self, chunk: AudioBuffer) -> Iterator[tuple[AudioBuffer, int, float]]:
        """Each chunk that is ready, the frames lost before it, and the host time of its end."""
        self._frames += chunk.dropped + len(chunk.samples)
        self._offset_s = self._offset.update(chunk.sampled_s, self._frames / self._rate_hz)
        self._held.append(chunk)
        self._least_s = min(self._least_s, chunk.sampled_s - self._frames / self._rate_hz)
        on_time_s, allowed_s = self._expected()
        late_s = self._least_s - on_time_s
        doubtful = late_s > allowed_s or any(each.overflowed for each in self._held)
        if doubtful and chunk.sampled_s - self._held[0].sampled_s < CATCH_UP_S:
            return
        unseen = max(1, round(late_s * self._rate_hz)) if doubtful else 0
        self._frames += unseen
        held, self._held, self._least_s = self._held, [], math.inf
        frames = self._frames - sum(each.dropped + len(each.samples) for each in held)
        for each in held:
            frames += each.dropped + len(each.samples)
            lost = each.dropped + (unseen if each is held[0] else each.overflowed)
            self._recent_s.append(each.sampled_s - frames / self._rate_hz)
            yield each, lost, self._offset_s + frames / self._rate_hz

    def _expected(self) -> tuple[float, float]:
        """The offset of a block that is on time, and by how much one may stray from that."""
        if not self._through_server or len(self._recent_s) < FEWEST:
            return self._offset_s, LATE_S
        least_s = min(self._recent_s)
        scatter_s = statistics.quantiles(self._recent_s)[-1] - least_s
        return least_s, min(SLIP_S + 3 * scatter_s, LATE_S)
