"""Position from an MTConnect agent."""

import http.client
import math
import statistics
import urllib.request
from collections import deque
from datetime import UTC, datetime
from typing import NamedTuple
from urllib.parse import quote, urlencode
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from drivers.errors import DeviceError
from drivers.position import clock
from drivers.position.link import ControllerLink
from drivers.position.readings import QUICK_S, ReadingBuffer, is_free, number
from drivers.position.settings import ControllerEnable, MtconnectSettings

POLL_S = 0.1
TIMEOUT_S = 1.0
LARGEST_REPLY = 8 * 2**20
MOST_OBSERVATIONS = 1000
# An adapter's scan is taken to lie between these, and to be the longer until it is measured.
QUICKEST_SCAN_S, SLOWEST_SCAN_S = 0.2, 1.2
# A scan that is later than this is taken to have found no change.
LATE_SCAN_S = 0.5
# A step of the agent's clock that is smaller than this passes for a delay.
STEP_S = 0.1
COORDINATES = ("x", "y", "z")


class Refused(OSError):
    """The agent answered with an error of its own."""

    def __init__(self, code: str) -> None:
        super().__init__(f"error {code[:40]!r}")
        self.code = code


class Observation(NamedTuple):
    sequence: int
    id: str
    name: str | None
    kind: str
    stamp_s: float
    value: str


class Reply(NamedTuple):
    instance: str
    next_sequence: int
    buffer_size: int
    observations: list[Observation]


def _observation(element: Element) -> Observation:
    stamp = datetime.fromisoformat(element.attrib["timestamp"])
    return Observation(
        int(element.attrib["sequence"]),
        element.attrib["dataItemId"],
        element.get("name"),
        # The namespace carries the version.
        element.tag.rpartition("}")[2],
        stamp.replace(tzinfo=stamp.tzinfo or UTC).timestamp(),
        (element.text or "").strip(),
    )


class ScanInterval:
    """The time between an adapter's scans, which shows while the axis moves."""

    def __init__(self, stated_s: float | None) -> None:
        self._stated_s = stated_s
        self._waits: deque[float] = deque([SLOWEST_SCAN_S] * 2, maxlen=15)
        self._last_s = -math.inf

    def changed(self, stamp_s: float) -> None:
        # A longer wait was a standstill.
        if 0 < stamp_s - self._last_s < 1.5 * SLOWEST_SCAN_S:
            self._waits.append(stamp_s - self._last_s)
        self._last_s = stamp_s

    @property
    def seconds(self) -> float:
        measured_s = statistics.median(self._waits)
        return self._stated_s or min(max(measured_s, QUICKEST_SCAN_S), SLOWEST_SCAN_S)


class Agent(ControllerLink):
    """One axis's items. `/sample` gives every change since the last poll, each with its time."""

    def __init__(
        self, axis: str, settings: MtconnectSettings, enable: ControllerEnable | None
    ) -> None:
        super().__init__()
        self._settings, self._enable = settings, enable
        self._coordinate = settings.coordinate or axis.lower()
        self._scan = ScanInterval(settings.interval_s)
        self.buffer = ReadingBuffer(settings.latency_s)
        self.buffer.slow = self._scan.seconds > QUICK_S
        # What an agent that is not the standard's own turns out to need. See `_sample`.
        self._filters, self._overlap = True, 0
        # An agent is on the machine's network: never behind the office proxy, never redirected.
        self._opener = urllib.request.OpenerDirector()
        self._opener.add_handler(urllib.request.HTTPHandler())
        self._opener.add_handler(urllib.request.HTTPSHandler())

    def _listen(self) -> None:
        url = self._settings.url
        try:
            self._follow()
        except (OSError, http.client.HTTPException) as error:
            raise DeviceError(
                f"MTConnect agent {url}: {getattr(error, 'reason', error)}; "
                "check that the controller is on, and the url"
            ) from error
        except (ParseError, ValueError, LookupError) as error:
            raise DeviceError(
                f"{url} does not answer like an MTConnect agent; "
                f"check that {url.rstrip('/')}/current shows XML in a browser"
            ) from error

    def _get(self, request: str) -> Reply:
        url = f"{self._settings.url.rstrip('/').removesuffix('/current')}/{request}"
        with self._opener.open(url, timeout=TIMEOUT_S) as response:
            body = response.read(LARGEST_REPLY)
        if b"<MTConnectError" in body[:2048]:
            error = fromstring(body).find(".//*[@errorCode]")
            raise Refused("UNKNOWN" if error is None else error.attrib["errorCode"])
        if response.status != 200:
            raise OSError(f"HTTP status {response.status}")
        root = fromstring(body)
        header = root.find("{*}Header")
        if header is None:
            raise KeyError("Header")
        found = root.findall(".//{*}Samples/*") + root.findall(".//{*}Events/*")
        return Reply(
            header.attrib["instanceId"],
            int(header.attrib["nextSequence"]),
            int(header.get("bufferSize", MOST_OBSERVATIONS)),
            sorted(_observation(each) for each in found if "sequence" in each.attrib),
        )

    def _sample(self, last: Reply, path: str) -> Reply | None:
        """What came after `last`. None when the agent no longer holds that."""
        query: dict[str, object] = {
            "from": last.next_sequence - self._overlap,
            # An agent refuses a count above its buffer's size, which on a Haas is 333.
            "count": min(MOST_OBSERVATIONS, last.buffer_size),
        }
        query |= {"path": path} if self._filters else {}
        try:
            reply = self._get(f"sample?{urlencode(query, quote_via=quote)}")
        except Refused as error:
            if error.code != "OUT_OF_RANGE":
                if not self._filters:
                    raise
                self._filters = False
            elif self._overlap:
                self._overlap = 0
                return None
            else:
                # A Haas says that also of a sequence that is yet to come.
                self._overlap = 1
            return self._sample(last, path)
        new = [seen for seen in reply.observations if seen.sequence >= last.next_sequence]
        return reply._replace(observations=new)

    def _position_mm(self, seen: Observation) -> float:
        """A `PathPosition` holds X, Y and Z, though on a Haas only one."""
        values = seen.value.split()
        if len(values) != len(COORDINATES) or seen.kind != "PathPosition":
            return number(seen.value)
        if self._coordinate not in COORDINATES:
            raise DeviceError(
                f"MTConnect item {seen.id!r} holds X, Y and Z; "
                'say which with coordinate = "x", "y" or "z"'
            )
        return number(values[COORDINATES.index(self._coordinate)])

    def _find(self, reply: Reply, item: str) -> Observation:
        found = [seen for seen in reply.observations if seen.id == item] or [
            seen for seen in reply.observations if seen.name == item
        ]
        if len(found) == 1:
            return found[0]
        choices = found or [
            seen for seen in reply.observations if seen.kind in ("Position", "PathPosition")
        ]
        raise DeviceError(
            f"MTConnect agent {self._settings.url} has {len(found) or 'no'} items called {item!r}; "
            f"give an id from its /current, such as {sorted(s.id for s in choices)[:12]}"
        )

    def _follow(self) -> None:
        """Until stopped, or until the agent restarts and so must be asked afresh."""
        settings, enable = self._settings, self._enable
        reply = self._get("current")
        instance, offset = reply.instance, clock.Offset()
        position = self._find(reply, settings.item)
        signal = self._find(reply, str(enable.item)) if enable else None
        ids = " or ".join(f'@id="{seen.id}"' for seen in (position, signal) if seen)
        # The time stamp in `/current` may be days old, and says nothing of the agent's clock.
        position_mm, changed_s = self._position_mm(position), clock.now()
        free = is_free(enable, signal.value if signal else None)
        stayed_free, asked_s = free, changed_s

        while not self._stopped.wait(POLL_S):
            polled_s, asked_s = asked_s, clock.now()
            sample = self._sample(reply, f"//DataItem[{ids}]")
            arrival_s = clock.now()
            if sample is None or sample.instance != instance:
                self.buffer.add(asked_s, math.nan)
                return
            reply = sample
            for seen in reply.observations:
                if signal and seen.id == signal.id:
                    free = is_free(enable, seen.value)
                    stayed_free &= free
                elif seen.id == position.id:
                    position_mm, changed_s = self._position_mm(seen), arrival_s
                    # The agent stamps `UNAVAILABLE` by its own clock, not the adapter's.
                    if not math.isnan(position_mm):
                        changed_s = seen.stamp_s + offset.update(arrival_s, seen.stamp_s)
                        # The last poll would have brought it, so the agent's clock has gone back.
                        if changed_s < polled_s - settings.latency_s - STEP_S:
                            self.buffer.add(polled_s, math.nan)
                            offset = clock.Offset()
                            changed_s = seen.stamp_s + offset.update(arrival_s, seen.stamp_s)
                        self._scan.changed(seen.stamp_s)
                    self.buffer.add(changed_s, position_mm, stayed_free)
                    stayed_free = free
            self._working(settings.url)
            scan_s = self._scan.seconds
            self.buffer.slow = scan_s > QUICK_S
            # Only changes are reported, so a silence longer than a scan is standing still.
            settled_s = asked_s - scan_s - settings.latency_s
            if settled_s > changed_s + min(scan_s, LATE_SCAN_S):
                self.buffer.add(settled_s, position_mm, stayed_free)
                stayed_free = free
