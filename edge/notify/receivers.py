"""The URLs, and sending to one. They are secrets, so no error or log line has any of their text."""

import hashlib
import logging
import re
from pathlib import Path

from apprise import Apprise, AppriseAsset, NotifyBase, NotifyFormat, NotifyType

from edge.errors import ServiceError, UsageError
from edge.notify.news import Notification

MAX_URLS, MAX_CHARACTERS = 32, 100_000
# All that is repeated of Apprise's log, whose other words may be a token or a topic.
_CAUSE = re.compile(
    r"error=(?P<status>\d{3})\b|\((?P<reply>[45]\d\d), b|(?P<words>Connection refused|timed out"
    r"|Name or service not known|failure in name resolution|is unreachable|No route to host"
    r"|certificate verify failed|STARTTLS extension not supported|unexpectedly closed)"
)


class SendError(ServiceError):
    """Nobody got it."""


class Receiver:
    def __init__(self, url: str, line: int) -> None:
        asset = AppriseAsset()
        # Without these, a chat shows Apprise's name and fetches its pictures.
        asset.app_id = asset.app_desc = "feedmon"
        asset.app_url = asset.image_url_mask = asset.image_url_logo = ""
        service = Apprise.instantiate(url, asset)
        if not isinstance(service, NotifyBase):
            raise UsageError(
                f"line {line} of notify.urls_file is no URL that Apprise can use; "
                "see docs/notifications.md for their forms"
            )
        self.name = f"{service.service_name} on line {line}"
        # It is stored, so guessing a password from it has to be slow.
        self.id = hashlib.scrypt(url.encode(), salt=b"feedmon", n=2**14, r=8, p=1, dklen=8).hex()
        self.most_characters: int = service.body_maxlen
        self._service = service

    def send(self, notification: Notification) -> str | None:
        """Returns what to mend if only some of the URL's recipients got it.

        That counts as sent, or one mistyped address would have the others told again and again.
        """
        reached: list[object] = []
        self._service.mark_delivered = lambda key, per_message=False: reached.append(key)  # type: ignore[method-assign]
        with Apprise(self._service).notify(
            notification.body,
            notification.title,
            NotifyType.FAILURE if notification.alarm else NotifyType.WARNING,
            NotifyFormat.TEXT,
            log_level=logging.DEBUG,
        ) as result:
            if result:
                return None
            found = _CAUSE.search("\n".join(entry.message for entry in result.logs()))
        code = found and (found["status"] or found["reply"])
        cause = f" (it answered {code})" if code else f" ({found[0].lower()})" if found else ""
        if reached:
            return f"{self.name} did not reach every recipient{cause}; check their addresses"
        raise SendError(f"{self.name} did not take the message{cause}; check it and its URL")


def read_receivers(path: Path) -> list[Receiver]:
    for library in ("apprise", "urllib3"):
        logging.getLogger(library).propagate = False
    # It gives the cause of a failure only at this level.
    logging.getLogger("apprise").setLevel(logging.DEBUG)
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_CHARACTERS + 1)
    except OSError as error:
        raise UsageError(
            f"notify.urls_file cannot be read ({error.strerror}); "
            "it must name a file that this user can read"
        ) from None
    except UnicodeDecodeError:
        raise UsageError("notify.urls_file is not UTF-8 text; save it as UTF-8") from None
    lines = (line.strip() for line in text.splitlines())
    urls = {url: number for number, url in enumerate(lines, 1) if url and url[0] != "#"}
    if not 0 < len(urls) <= MAX_URLS or len(text) > MAX_CHARACTERS:
        raise UsageError(
            f"notify.urls_file holds no URL, or too much; give 1 to {MAX_URLS}, one a line"
        )
    return [Receiver(url, line) for url, line in urls.items()]
