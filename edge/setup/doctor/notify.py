"""The notifications' URLs and, on request, a test message to each."""

import stat
from collections.abc import Iterator

from edge.config import Config
from edge.errors import UsageError
from edge.setup.doctor.result import Check


def check_notify(config: Config, send: bool) -> Iterator[Check]:
    if not config.notify:
        detail, remedy = "nobody is sent a message", "set [notify] urls_file"
        yield (
            Check("notify", "failed", detail, remedy)
            if send
            else Check("notify", "skipped", f"{detail}; for that, {remedy}")
        )
        return

    from edge.notify.news import Notification
    from edge.notify.receivers import SendError, read_receivers

    path, machine = config.notify.urls_file, config.machine.name
    try:
        receivers = read_receivers(path)
    except UsageError as error:
        yield Check.failure("notify", error, "correct notify.urls_file")
        return
    if path.stat().st_mode & stat.S_IROTH:
        detail = f"every user of this PC can read the secrets in {path}"
        yield Check("notify", "warning", detail, "give it to the service's user, with mode 600")
    if not send:
        names = ", ".join(each.name for each in receivers)
        yield Check("notify", "ok", f"{names}; --notify sends a test")
        return
    test = Notification(
        f"{machine}: a test from feedmon",
        f"This is only a test. Messages about {machine} (axis {', '.join(config.axes)}) come here.",
    )
    for receiver in receivers:
        try:
            trouble: object = receiver.send(test)
        except SendError as error:
            trouble = error
        if trouble:
            yield Check.failure("notify", trouble, "check its URL")
        else:
            yield Check("notify", "ok", f"a test was sent to {receiver.name}")
