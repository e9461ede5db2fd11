"""The plant as the page shows it. One thread adds to it, and the server's threads read it."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import replace

from edge.condition.words import sentence
from edge.report.content import AxisReport
from edge.subscriber.plant import AxisKey, Now, Plant, ShownAxis
from edge.subscriber.subscription import News
from edge.web.kept import KeptMessages
from edge.web.local import LocalAxes


class ServedPlant:
    def __init__(
        self,
        expected: Iterable[AxisKey] = (),
        local: LocalAxes | None = None,
        kept: KeptMessages | None = None,
        needs_broker: bool = True,
    ) -> None:
        self._lock = threading.Lock()
        self._plant, self._local, self._kept = Plant(expected), local, kept
        self._plant.linked = False
        self._needs_broker = needs_broker
        self._trouble: str | None = "connecting to the broker"

    def recall(self, wanted: Callable[[str], bool], now: Now) -> None:
        """What an earlier run heard of those machines."""
        for heard in self._kept.load() if self._kept else ():
            if wanted(heard.machine):
                self._plant.take(heard, now)

    def close(self) -> None:
        if self._kept:
            self._kept.save()

    def take(self, news: Iterable[News], trouble: str | None, now: Now) -> None:
        """`trouble` is why the broker is not connected."""
        with self._lock:
            self._trouble = trouble
            self._needs_broker |= self._plant.linked
            held = list(filter(None, (self._plant.take(item, now) for item in news)))
        if self._kept:
            for heard in held:
                self._kept.keep(heard)
            self._kept.save(now.steady_s)

    @property
    def trouble(self) -> str | None:
        """One machine needs no broker."""
        return self._trouble if self._needs_broker else None

    @property
    def link(self) -> dict[str, object]:
        """For the head of every page."""
        troubles = filter(None, (self.trouble, self._kept.trouble if self._kept else None))
        word = "no link" if self.trouble else "live" if self._plant.linked else "this PC only"
        return {"link": word, "trouble": " ".join(map(sentence, troubles))}

    @property
    def ignored(self) -> int:
        return self._plant.ignored

    def axes(self, now: Now) -> dict[AxisKey, ShownAxis]:
        with self._lock:
            heard = self._plant.axes(now)
        return {key: self._better(key, shown, now) for key, shown in heard.items()}

    def report(self, key: AxisKey, now: Now) -> AxisReport:
        """With the condition that `axes` gives it, and its history."""
        with self._lock:
            heard = replace(self._plant.axis(key, now), summary=self._plant.summary(key))
        read = self._local and self._local.read(key, now, whole=True)
        shown = self._better(key, heard, now)
        summary, condition = shown.summary, shown.condition
        if read and read.trouble:
            condition = replace(condition, notices=[*condition.notices, sentence(read.trouble)])
        if not (read and read.summary and summary and read.summary.live == summary.live):
            return AxisReport(key[1], summary, condition)
        return AxisReport(key[1], summary, condition, read.kept, read.profiles)

    def _better(self, key: AxisKey, heard: ShownAxis, now: Now) -> ShownAxis:
        """This PC's own history speaks for an axis that the broker cannot vouch for."""
        if not (heard.unheard and self._local and (own := self._local.shown(key, now))):
            return heard
        # The broker's copy may have an alarm that the disk could not take.
        behind = heard.summary and own.summary and heard.summary.seq > own.summary.seq
        return heard if behind else own
