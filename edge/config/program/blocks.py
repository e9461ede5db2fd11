"""The lines of a G-code file, without their comments."""

import re
from pathlib import Path
from typing import NamedTuple

MAX_BYTES = 1_000_000
MAX_LINE = 1000
_COMMENT = re.compile(r"\([^)]*\)?|;.*")


class Block(NamedTuple):
    line: int
    # Its N number.
    label: int | None
    # In capitals, with no spaces.
    code: str

    def refused(self, why: str) -> ValueError:
        return ValueError(f"line {self.line}: {why}")


def read_blocks(path: Path) -> list[Block]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ValueError(f"{error.strerror}: copy the control's program there") from None
    if len(data) > MAX_BYTES:
        raise ValueError("it is over 1 MB, which no warm-up program is")
    # Only comments have other letters than ASCII. Punched-tape leaders leave NULs.
    text = data.decode("utf-8-sig", "replace").replace("\0", "")
    blocks = []
    for number, line in enumerate(re.split(r"\r*\n|\r", text), 1):
        if len(line) > MAX_LINE:
            raise ValueError(f"line {number}: it has over {MAX_LINE} characters")
        code = re.sub(r"[\s\x00-\x1f]", "", _COMMENT.sub("", line)).upper()
        # A block after a slash is taken to run, as it does with block delete off.
        found = re.fullmatch(r"%.*|/?(?:N(\d{1,9}))?(.*)", code, re.ASCII)
        assert found
        if found[1] or found[2]:
            blocks.append(Block(number, int(found[1]) if found[1] else None, found[2] or ""))
    return blocks
