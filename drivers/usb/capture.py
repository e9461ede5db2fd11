"""A program that reads one sound input: `capture.py [DEVICE RATE CHANNELS]`.

It runs as a process of its own. PortAudio sees a replugged device only by closing every stream
that it has, and a call on a vanished one may never return.

It prints a line of JSON: the inputs that it sees, and the one that it opened or why it did not.
Blocks follow, each a `HEADER` and interleaved 32-bit floats.
"""

import json
import os
import queue
import signal
import struct
import sys
import time
from typing import Any, NoReturn

# When the block's last frame was sampled, its frames, the frames dropped here before it, and
# whether the sound card has dropped some too.
HEADER = struct.Struct("<dIQ?")
BLOCKS_A_SECOND = 10
# How long the reader may be busy elsewhere before samples are lost.
BUFFER_S = 10
SILENCE_S = 10


def _say(**report: object) -> None:
    print(json.dumps(report), flush=True)


def _end(**report: object) -> NoReturn:
    _say(**report)
    # Without PortAudio's own clean-up, which can hang.
    os._exit(0)


def _capture(wanted: str | None, rate_hz: int, channels: int) -> None:
    try:
        import sounddevice  # type: ignore[import-untyped]
    except (ImportError, OSError) as error:
        _end(fault="library", detail=str(error))
    except Exception as error:  # Its PortAudioError, which cannot be imported either.
        _end(fault="start", detail=str(error))
    inputs = [each for each in sounddevice.query_devices() if each["max_input_channels"]]
    names = [each["name"] for each in inputs]
    if wanted is None:
        _end(inputs=names)
    found = [each for each in inputs if each["name"] == wanted] or [
        each for each in inputs if wanted.casefold() in each["name"].casefold()
    ]
    # With a sound server, one sensor is listed once for each way to reach it. ALSA's is first.
    found = [each for each in found if each["hostapi"] == min(e["hostapi"] for e in found)]
    if len(found) != 1:
        _end(fault="several" if found else "absent", inputs=[e["name"] for e in found] or names)
    (device,) = found
    if channels > device["max_input_channels"]:
        _end(fault="channel", detail=device["max_input_channels"])
    # Asked for one channel, a sound server would mix the two.
    channels = min(max(channels, 2), device["max_input_channels"])
    blocks: queue.Queue[bytes] = queue.Queue(BUFFER_S * BLOCKS_A_SECOND)
    dropped, overflowed = 0, False

    def take(samples: Any, frames: int, times: Any, status: Any) -> None:
        nonlocal dropped, overflowed
        overflowed |= status.input_overflow
        try:
            # PortAudio's clock may be the wall's, so only its differences are used.
            age_s = times.currentTime - times.inputBufferAdcTime - frames / rate_hz
            header = HEADER.pack(time.monotonic() - age_s, frames, dropped, overflowed)
            blocks.put_nowait(header + bytes(samples))
            dropped, overflowed = 0, False
        except queue.Full:
            dropped += frames

    try:
        size = rate_hz // BLOCKS_A_SECOND
        stream = sounddevice.RawInputStream(
            rate_hz, size, device["index"], channels, "float32", latency=0.5, callback=take
        )
        stream.start()
    except sounddevice.PortAudioError as error:
        _end(fault="rate" if "sample rate" in str(error).lower() else "busy", detail=str(error))
    _say(name=device["name"], channels=channels)
    signal.alarm(0)
    try:
        while True:
            sys.stdout.buffer.write(blocks.get(timeout=SILENCE_S))
            sys.stdout.buffer.flush()
    finally:
        # The reader has gone, or the device.
        os._exit(0)


if __name__ == "__main__":
    # Ctrl-C and systemd signal the reader too, which ends this process when it is ready to.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    # Should the reader die while PortAudio hangs in opening, this ends it.
    signal.alarm(60)
    part, rate, count = sys.argv[1:] or (None, 0, 0)
    _capture(part, int(rate), int(count))
