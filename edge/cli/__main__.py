"""The `feedmon` process: signals, pipes and the locale. It imports little, to be ready early."""

import gc
import io
import os
import signal
import sys
from contextlib import suppress
from types import FrameType
from typing import NoReturn


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _on_signal)
    if sys.getfilesystemencoding() == "ascii":
        # Names, paths and messages all go beyond ASCII, and only a new process can change this.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")

    from edge.cli import app

    try:
        app.main()
    except KeyboardInterrupt:
        _die_of(signal.SIGINT)
    except BrokenPipeError:
        _die_of(signal.SIGPIPE)
    except SystemExit as end:
        # Typer turns a closed pipe into status 1.
        if isinstance(end.__context__, BrokenPipeError):
            _die_of(signal.SIGPIPE)
        if isinstance(end.__context__, OSError):
            # If it was the output that failed, Python would try again and report it again.
            with suppress(OSError):
                print(end="", flush=True)
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        raise
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        # Python's last searches for garbage take a third of a second once PyTorch is loaded.
        gc.freeze()


def _on_signal(number: int, frame: FrameType | None) -> None:
    """Commands may tidy up after Ctrl-C, but a library that is half imported cannot."""
    while frame and "importlib._bootstrap" not in frame.f_code.co_filename:
        frame = frame.f_back
    if number == signal.SIGINT and frame is None:
        raise KeyboardInterrupt
    _die_of(number)


def _die_of(number: int) -> NoReturn:
    """By the signal itself, which is what a shell expects."""
    # If it is not loaded yet, nothing has been written.
    if remove := getattr(sys.modules.get("models.files"), "remove_unfinished", None):
        remove()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)


if __name__ == "__main__":
    main()
