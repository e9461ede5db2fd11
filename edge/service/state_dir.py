"""The state folder as other commands meet it: the daemon's lock, the history, acknowledgements."""

import fcntl
import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from edge.condition.findings import subject
from edge.config import Config
from edge.errors import ServiceError, UsageError
from edge.history.acks import Ack, leave_ack
from edge.history.database import history_folder
from edge.history.reader import History, read_history
from edge.history.records import TRIAL_SUFFIX
from edge.messages import MAX_NAME, MAX_NOTE, Action
from edge.mqtt.retained import fetch_copies
from edge.text import moment


def _take(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def hold(folder: Path) -> Iterator[None]:
    # The lock is on the folder itself, so it can be taken on a full or read-only disk.
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        deadline = time.monotonic() + 1
        # Another command's `daemon_running` holds the lock for a moment.
        while not _take(descriptor, fcntl.LOCK_EX):
            if time.monotonic() > deadline:
                raise ServiceError(
                    f"another feedmon is already running on {folder}; "
                    "stop it, or give this one its own machine.state_dir"
                )
            time.sleep(0.05)
        yield
    finally:
        os.close(descriptor)


def daemon_running(folder: Path) -> bool:
    try:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    except FileNotFoundError:
        return False
    try:
        return not _take(descriptor, fcntl.LOCK_SH)
    finally:
        os.close(descriptor)


@contextmanager
def current_history(config: Config, *, replay: bool = False) -> Iterator[History]:
    folder = history_folder(config.machine.state_dir, replay=replay)
    axes = [axis + suffix for axis in config.axes for suffix in ("", TRIAL_SUFFIX)]
    copies = {} if replay else fetch_copies(config.mqtt, config.machine.name, axes, folder)
    unstored = not copies and daemon_running(folder) and _cannot_be_written(folder)
    with read_history(folder, copies, unstored) as history:
        yield history


def pick_stored_axis(config: Config, history: History, name: str | None) -> str:
    """An axis that has left the configuration still has its history, and perhaps an alarm."""
    return name if name and name in history.records() else config.pick_axis(name)


def _cannot_be_written(folder: Path) -> bool:
    disk = os.statvfs(folder)
    return not disk.f_bavail or bool(disk.f_flag & os.ST_RDONLY)


def acknowledge(
    history: History, axis: str, action: Action, by: str, note: str | None, only: str | None = None
) -> Ack:
    """Leave an acknowledgement of the axis's findings for the daemon, or `only` of one."""
    for option, text, limit in (("--by", by, MAX_NAME), ("--note", note or "", MAX_NOTE)):
        if len(text) > limit:
            raise UsageError(f"{option} is over {limit} characters: shorten it")
    record = history.records().get(axis)
    if not (record and (raised := record.state.findings)):
        raise UsageError(
            f"axis {axis} has no alarm to acknowledge "
            f"(its state is {record.state.state if record else 'unknown'}): "
            "check --axis and --config, or add --replay for an alarm of a replay"
        )
    # Both races of a bearing answer to `bearing`.
    findings = [f for f in raised if only is None or only.lower() in (f.id, f.component, f.part)]
    if not findings:
        listed = ", ".join(f"{each.id} ({each.name})" for each in raised)
        raise UsageError(f"axis {axis} has no finding {only!r}: give --finding one of {listed}")
    ack = Ack(
        id=uuid.uuid4(),
        axis=axis,
        findings={each.id: subject(each) for each in findings},
        action=action,
        by=_text(by),
        note=_text(note) if note else None,
        time=moment(time.time()),
    )
    try:
        leave_ack(history.folder, ack)
    except OSError as error:
        step = "run this with sudo" if isinstance(error, PermissionError) else "mend the disk"
        raise ServiceError(
            f"axis {axis} is {record.state.state}, but {history.folder} cannot be written "
            f"({error.strerror}): {step}, and try again"
        ) from None
    return ack


def await_daemon(folder: Path, ack: Ack, timeout_s: float = 15.0) -> bool | None:
    """Whether a running daemon recorded it. None if it still waits."""
    deadline = time.monotonic() + timeout_s
    while any(folder.glob(f"ack-*-{ack.id}.json")):
        if time.monotonic() > deadline or not daemon_running(folder):
            return None
        time.sleep(0.1)
    with read_history(folder) as history:
        return any(event.id == ack.id for event in history.events(ack.axis))


def _text(argument: str) -> str:
    """An argument that is not valid UTF-8 would otherwise fail to be written."""
    return argument.encode(errors="replace").decode()
