"""A program's blocks in the order that they run: subprograms, repeats and counted loops."""

import operator
import re
from collections.abc import Iterator, Sequence

from edge.config.program.blocks import Block

MAX_BLOCKS_RUN = 20_000
MAX_DEPTH = 10
NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)"
_VARIABLE = r"#(?:\d+|<\w+>)"
_NAME = r"O(?:0*(\d+)|<([^>]+)>)"
_COMPARISONS = {
    "LT": operator.lt,
    "LE": operator.le,
    "GT": operator.gt,
    "GE": operator.ge,
    "EQ": operator.eq,
    "NE": operator.ne,
}


class Flow:
    def __init__(self, blocks: Sequence[Block]) -> None:
        self._blocks = blocks
        self._variables: dict[str, float] = {}
        self._count = 0
        self._ended = False
        # Where each block stands, by its code and by its N number.
        self._places: dict[str | int | None, list[int]] = {}
        for at, block in enumerate(blocks):
            for key in _plain(block.code), block.label:
                self._places.setdefault(key, []).append(at)

    def __iter__(self) -> Iterator[Block]:
        """With each variable's value in its place."""
        first = _plain(self._blocks[0].code) if self._blocks else ""
        # The file may be a subprogram itself.
        uncalled = first.endswith("SUB") and f"{first[:-3]}CALL" not in self._places
        return self._run(int(uncalled), len(self._blocks), 0)

    def _run(self, at: int, stop: int, depth: int) -> Iterator[Block]:
        while at < stop and not self._ended:
            block = self._blocks[at]
            code = _plain(block.code)
            self._step(block, depth)
            if re.fullmatch(r"M99|M17|RET|O.+ENDSUB", code):
                return
            if found := re.fullmatch(r"(O.+?)(SUB|REPEAT|WHILE)(\[.*\])?", code):
                end = self._find(block, f"{found[1]}END{found[2]}", at)
                yield from self._loop(at, end, found[2], found[3] or "", depth)
                at = end
            elif found := re.fullmatch(r"WHILE(\[.*\])DO(\d)", code):
                end = self._find(block, f"END{found[2]}", at)
                yield from self._loop(at, end, "WHILE", found[1], depth)
                at = end
            elif found := re.fullmatch(r"(O.+)CALL", code):
                start = self._find(block, f"{found[1]}SUB")
                yield from self._run(start + 1, len(self._blocks), depth + 1)
            elif found := re.fullmatch(rf"({_VARIABLE})=(.+)", code):
                self._variables[found[1]] = self._value(block, found[2])
            elif re.search(r"M9[78](?!\d)", code):
                yield from self._call(block, depth)
            elif not re.fullmatch(_NAME, code):
                yield block._replace(code=self._filled(block, code))
                self._ended = bool(re.search(r"M0*(2|30)(?!\d)", code))
            at += 1

    def _step(self, block: Block, depth: int) -> None:
        self._count += 1
        if depth > MAX_DEPTH:
            raise block.refused(f"calls and loops lie over {MAX_DEPTH} deep")
        if self._count > MAX_BLOCKS_RUN:
            raise block.refused(f"the program has not ended after {MAX_BLOCKS_RUN:,} blocks")

    def _loop(self, at: int, end: int, kind: str, condition: str, depth: int) -> Iterator[Block]:
        block, turns = self._blocks[at], 0

        def goes_on() -> bool:
            if kind == "REPEAT":
                return turns < self._value(block, condition)
            if not (found := re.fullmatch(rf"\[(.+)({'|'.join(_COMPARISONS)})(.+)\]", condition)):
                raise block.refused("only a loop that counts, as [#1 LT 5], is read")
            left, right = self._value(block, found[1]), self._value(block, found[3])
            return bool(_COMPARISONS[found[2]](left, right))

        while kind != "SUB" and not self._ended and goes_on():
            self._step(block, depth)
            yield from self._run(at + 1, end, depth + 1)
            turns += 1

    def _call(self, block: Block, depth: int) -> Iterator[Block]:
        code = self._filled(block, block.code)
        if not (found := re.fullmatch(r"M(9[78])P(\d{1,8})\.?(?:[LK](\d+)\.?)?", code)):
            raise block.refused("only a call such as M98 P1000 L5, on a line of its own, is read")
        number, times = int(found[2]), int(found[3] or 1)
        # A Fanuc puts the count before a number of four digits.
        if found[1] == "98" and f"O{number}" not in self._places and number > 9999:
            times, number = divmod(number, 10_000)
        start = self._find(block, number if found[1] == "97" else f"O{number}")
        for _ in range(times):
            self._step(block, depth)
            yield from self._run(start, len(self._blocks), depth + 1)

    def _find(self, block: Block, wanted: str | int, after: int = -1) -> int:
        if (at := next((n for n in self._places.get(wanted, ()) if n > after), None)) is None:
            name = f"N{wanted}" if isinstance(wanted, int) else ascii(wanted[:30])[1:-1]
            raise block.refused(f"{name} is not in this file: add it, after the program's end")
        return at

    def _filled(self, block: Block, code: str) -> str:
        def value(found: re.Match[str]) -> str:
            return f"{self._value(block, found[0]):f}".rstrip("0")

        return re.sub(rf"(?<=[A-Z])-?(?:{_VARIABLE}|\[[^][]*\])", value, code)

    def _value(self, block: Block, text: str) -> float:
        """Of a sum of numbers and variables."""
        if text.startswith("-["):
            return -self._value(block, text[1:])
        text = text.removeprefix("[").removesuffix("]")
        terms = re.findall(rf"([-+]?)({_VARIABLE}|{NUMBER})", text)
        if not terms or "".join(map("".join, terms)) != text:
            raise block.refused("only sums of numbers and variables are read")
        total = 0.0
        for sign, term in terms:
            if term[0] == "#" and term not in self._variables:
                raise block.refused(f"{term[:30]} is not set in this program")
            value = self._variables[term] if term[0] == "#" else float(term)
            total += -value if sign == "-" else value
        return total


def _plain(code: str) -> str:
    """O0100 is O100."""
    return re.sub(r"^O0+(?=\d)", "O", code)
