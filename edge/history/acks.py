"""Acknowledgements travel from `feedmon ack` to the daemon as files in the state folder.

The daemon deletes a file once its event is on disk, so a crash neither loses nor repeats one.
"""

import json
import uuid
from datetime import datetime
from pathlib import Path
from typing import Literal

from edge.messages import Acknowledgement, finding_id
from models.files import replacing
from models.verdicts import parts_of


class Ack(Acknowledgement):
    version: Literal[2] = 2
    id: uuid.UUID
    axis: str
    # By id, the subject of each finding as the person saw it. A later one is not theirs to end.
    findings: dict[str, str | None]

    @property
    def given(self) -> Acknowledgement:
        return Acknowledgement(action=self.action, by=self.by, note=self.note, time=self.time)

    def event_id(self, number: int) -> uuid.UUID:
        """There is an event for each finding."""
        return uuid.uuid5(self.id, str(number)) if number else self.id


def waiting_files(folder: Path) -> list[Path]:
    """Oldest first."""
    return sorted(folder.glob(f"ack-{'[0-9]' * 6}-*.json"))


def read_ack(path: Path) -> Ack | None:
    """None if it is gone, damaged, or of a later version."""
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] == 1:
            # It named an alarm by its state and start, as that alarm's findings now are.
            since, parts = datetime.fromisoformat(stored["since"]), parts_of(stored["state"])
            ids = (finding_id(stored["axis"], since, part) for part in parts or (None,))
            stored |= {"version": 2, "findings": dict.fromkeys(ids)}
        return Ack.model_validate(stored)
    except (OSError, ValueError, LookupError, TypeError):
        return None


def leave_ack(folder: Path, ack: Ack) -> None:
    # Numbered after those that wait, not by the clock, which can step.
    files = waiting_files(folder)
    place = int(files[-1].name.split("-")[1]) + 1 if files else 0
    with replacing(folder / f"ack-{place:06}-{ack.id}.json") as partial:
        partial.write_text(ack.model_dump_json(), encoding="utf-8")
        partial.chmod(0o644)  # The daemon is another user.
