"""One opening of a sound input, through a process that can always be ended."""

import json
import os
import re
import select
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drivers.errors import DeviceError, DriverError, InputError
from drivers.usb import capture

# Short and fixed, since gaps are counted by it.
GONE = "USB sensor unplugged or in use"
NO_START = "the sound system cannot start"
CARDS = Path("/proc/asound/cards")
STEP = "check its cable, that this user is in the audio group, and that no other program has it"


class AudioBuffer(NamedTuple):
    """Samples as they came, by frame and channel, with full scale at 1."""

    samples: NDArray[np.float32]
    # The host's time at the last of them.
    sampled_s: float
    # Frames known to be missing before them, and whether some more are.
    dropped: int
    overflowed: bool


class SoundInput:
    """Nothing here waits for longer than it is told to."""

    def __init__(self, *arguments: object) -> None:
        self._wanted = arguments[0] if arguments else None
        try:
            # -P keeps this folder's modules from hiding others.
            command = [sys.executable, "-P", capture.__file__, *map(str, arguments)]
            self._process = subprocess.Popen(
                command,
                0,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        except OSError as error:
            raise DeviceError(f"cannot start a process ({error.strerror}); free memory") from error
        assert self._process.stdout is not None
        self._pipe = self._process.stdout
        self._pending = bytearray()
        self._channels = 0

    def report(self, wait_s: float) -> dict[str, Any] | None:
        """The process's first line, once it has come."""
        while b"\n" not in self._pending:
            if not self._fill(wait_s):
                return None
        line, _, rest = self._pending.partition(b"\n")
        report: dict[str, Any] = json.loads(line)
        # PortAudio leaves out a card that is busy, so it may not have seen both.
        if self._wanted and len(cards := _cards_named(str(self._wanted))) > 1:
            report = {"fault": "several", "inputs": cards}
        if "fault" in report:
            raise self._error(report)
        self._pending, self._channels = rest, report.get("channels", 0)
        return report

    def read(self, wait_s: float) -> AudioBuffer | None:
        """None after `wait_s` with nothing new."""
        head = capture.HEADER
        while True:
            if len(self._pending) >= head.size:
                sampled_s, frames, dropped, overflowed = head.unpack_from(self._pending)
                end = head.size + 4 * frames * self._channels
                if len(self._pending) >= end:
                    samples = np.frombuffer(self._pending[head.size : end], np.float32)
                    del self._pending[:end]
                    return AudioBuffer(samples.reshape(frames, -1), sampled_s, dropped, overflowed)
            if not self._fill(wait_s):
                return None

    def gone(self, detail: str) -> DeviceError:
        return DeviceError(f"{GONE} ({self._wanted!r}: {detail}); {STEP}")

    def close(self) -> None:
        self._process.kill()
        # One that is stuck in the kernel must not hold the daemon up.
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(5)
        self._pipe.close()

    def _fill(self, wait_s: float) -> bool:
        waiting = select.poll()
        waiting.register(self._pipe, select.POLLIN)
        if not waiting.poll(1000 * wait_s):
            return False
        if not (data := os.read(self._pipe.fileno(), 2**16)):
            raise self.gone("its stream ended")
        self._pending += data
        return True

    def _error(self, report: dict[str, Any]) -> DriverError:
        device, detail = f"USB device {self._wanted!r}", report.get("detail")
        names = ", ".join(map(repr, report.get("inputs", []))) or "none"
        match report["fault"]:
            case "library":
                return DriverError(
                    f"USB sensors cannot be read ({detail}); "
                    "install PortAudio: sudo apt install libportaudio2"
                )
            case "start":
                return DeviceError(
                    f"{NO_START} ({detail}); a PortAudio newer than 19.7 needs a running "
                    "PulseAudio: use the distribution's libportaudio2, or start one for this user"
                )
            case "several":
                return InputError(
                    f"{device} fits {names}; give more of the name, such as its serial"
                )
            case "channel":
                return InputError(f"{device} has {detail} channels; lower source.channel")
            case "rate":
                return InputError(
                    f"{device} cannot sample at this rate; try rate_hz = 48000 or 44100"
                )
            case "absent":
                return self.gone(f"not among the free inputs, which are {names}")
        return self.gone(str(detail))


def _cards_named(wanted: str) -> list[str]:
    try:
        names = re.findall(r"^ *\d+ \[.*?\]: USB-Audio - (.*)", CARDS.read_text("latin-1"), re.M)
    except OSError:
        return []
    return [name for name in names if wanted.casefold() in name.casefold()]


def input_names(wait_s: float = 30.0) -> list[str]:
    """The sound inputs that this user could open now."""
    with closing(SoundInput()) as listing:
        if report := listing.report(wait_s):
            return list(report["inputs"])
    raise DeviceError("the sound system does not answer; restart it, or this PC")
