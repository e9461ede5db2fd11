"""When one receiver's next message is due. Times are seconds of a steady clock."""

from collections.abc import Collection

from edge.notify.news import News

# What happens together, as a crash does on three axes, goes in one message.
GATHER_S = 2.0
# A subject that keeps coming back waits this long, and four times longer for each further message
# that it has had within the hour.
REPEAT_S, _HOUR_S = 30.0, 3600.0
# The longer a receiver has been failing, the rarer the attempts: it may lock a wrong login out.
RETRY_S, _SLOWEST_RETRY_S, _RETRY_SHARE = 3.0, 300.0, 0.05


class Pace:
    def __init__(self) -> None:
        self._told: dict[str, list[float]] = {}
        self._ready_since: float | None = None
        self._failing_since: float | None = None
        self._retry_at = 0.0

    def is_due(self, waiting: Collection[News], now: float) -> bool:
        if not any(now >= self._held_until(news) for news in waiting):
            self._ready_since = None
            return False
        if self._ready_since is None:
            self._ready_since = now
        return now >= max(self._ready_since + GATHER_S, self._retry_at)

    def sent(self, told: Collection[News], now: float) -> None:
        self._ready_since = self._failing_since = None
        # A finding can only get worse a few times, and each time matters.
        for news in (each for each in told if each.kind != "finding"):
            earlier = self._told.get(news.subject, [])
            self._told[news.subject] = [*(t for t in earlier if now - t < _HOUR_S), now]

    def failed(self, now: float) -> None:
        if self._failing_since is None:
            self._failing_since = now
        wait_s = _RETRY_SHARE * (now - self._failing_since)
        self._retry_at = now + min(max(wait_s, RETRY_S), _SLOWEST_RETRY_S)

    def _held_until(self, news: News) -> float:
        times = self._told.get(news.subject)
        return times[-1] + min(REPEAT_S * 4 ** (len(times) - 1), _HOUR_S) if times else 0.0
