"""What a file's notes say of its rate, speed and unit, and how that meets the user's options."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from numbers import Real

from drivers.files.limits import check_rate, is_possible_rate, is_possible_rpm
from drivers.files.table import Stated, Unreadable
from drivers.files.units import SECONDS, VOLTS, G, is_unit, plain

# Such as ("Sample rate", "10.24 kHz") or ("fs", 10240.0).
Note = tuple[str, str | float]

# A nominal and a measured value may differ by this much.
_TOLERANCE = 0.01
_GROUPED = r"[1-9]\d{0,2}(?:[., '\u00a0\u202f]\d{3})+(?!\d)"
# These match the `plain` spelling of a key, with the unit of its value added.
_RATE = (
    r"(fs|sr|(sampl(e|ing)|scan)(rate|freq|frequency)|abtast(rate|frequenz)|rate(?=k?hz))"
    r"((in)?(?P<unit>k?)(hz|ss|sas|sps|samplessec|sampless))?"
)
_IN_TIME = rf"(?P<unit>{'|'.join(SECONDS)})?"
_X_AXIS = "x-?(axis)?"
_STEP = (
    rf"(dt|delta[tx]|{_X_AXIS}(delta|increment)|tinterval|timestep|sampl(e|ing)(interval|period))"
    + _IN_TIME
)
# Some programs mean the step by this, and others the recording's length.
_STEP_OR_LENGTH = rf"sampl(e|ing)time{_IN_TIME}"
_LONGEST_STEP_S = 0.1
# Free text may speak of any shaft, so less of it counts than of variables and properties.
_RPM_IN_TEXT = (
    r"(shaft|screw|motor|rotation(al)?|rotating|running)?"
    r"((speed)?(rpm)+|speed[1r]min)|drehzahl(rpm|[1u]min)?"
)
_RPM = r"(?!.*(spind|max)).*rpm"
_SENSITIVITY = "sensitivitymvg"
_UNIT = r"(y|vertical|engineering|amplitude|signal)?(units?(label|string)?|einheit)"
_ALONG = rf"{_X_AXIS}units?"
_FACTORS = SECONDS | {"k": 1000.0, "": 1.0}


def notes_in(lines: Iterable[str], separator: str) -> list[Note]:
    """Of lines such as `Sample rate: 10 kHz` and `Unit;g`."""
    point = r"\." if separator == "," else "[.,]"
    number = rf"{_GROUPED}(?:{point}\d+)?|\d+(?:{point}\d+)?(?:[eE][-+]?\d+)?"
    key = r'\b[^\W\d][^\d:=,;|"\t]{0,40}+'
    # The unit is only looked at, since it may be the next key.
    numbered = rf'({key})[\s:=,;|"]*+({number})(?![\d:/-])(?=[ ,;\t]?(1/min|[^\W\d][\w/]{{0,12}}|))'
    notes: list[Note] = []
    for line in lines:
        notes += [(name, f"{n} {unit}") for name, n, unit in re.findall(numbered, line)]
        name, *cells = re.split(r'[:=,;|"\t]+', line.strip('#% "\n'))
        if is_unit_key(name) or re.fullmatch(_ALONG, plain(name)):
            notes += [(name, cell) for cell in cells]
    return notes


def is_unit_key(key: str) -> bool:
    return bool(re.fullmatch(_UNIT, plain(key)))


def says_spectrum(notes: Iterable[Note]) -> bool:
    along = (plain(str(value)) for key, value in notes if re.fullmatch(_ALONG, plain(key)))
    return any(re.fullmatch("k?hz|cpm|orders?", unit) for unit in along)


def stated_in(notes: Sequence[Note], decimal: str = ".") -> Stated:
    def numbers(pattern: str, small: bool = False, kind: type = object) -> tuple[float, ...]:
        own = (note for note in notes if isinstance(note[1], kind))
        found = (n for note in own for n in _numbers(note, pattern, decimal, small))
        return tuple(dict.fromkeys(n for n in found if 0 < n < math.inf))

    steps_s = [n for n in numbers(_STEP_OR_LENGTH, small=True) if n < _LONGEST_STEP_S]
    rates_hz = numbers(_RATE) + tuple(map(rate_of, [*numbers(_STEP, small=True), *steps_s]))
    units = [str(value).strip() for key, value in notes if is_unit_key(key)]
    # A plain `rate` beside one of the others is something else, such as the shaft's.
    kinds = rates_hz, numbers("rate")
    possible = (tuple(filter(is_possible_rate, each)) for each in kinds)
    return Stated(
        # An impossible rate is kept only if there is no other, to say why one is asked for.
        next(filter(None, (*possible, *kinds)), ()),
        tuple(filter(is_possible_rpm, numbers(_RPM, kind=Real) + numbers(_RPM_IN_TEXT, kind=str))),
        tuple(unit for unit in dict.fromkeys(units) if plain(unit) in G | VOLTS or "/s" in unit),
        tuple(f"{n:g}mV/g" for n in numbers(_SENSITIVITY, small=True)),
    )


def _numbers(note: Note, pattern: str, decimal: str, small: bool) -> Iterator[float]:
    """Each way to read a note's number, if its key fits. A `small` one is under a thousand."""
    key, value = note
    parts = re.fullmatch(rf"\s*((?:{_GROUPED})?[\d.,]*(?:[eE][-+]?\d+)?)(.*)", str(value))
    if not parts or not re.match(r"\d", parts[1]):
        return
    digits, unit = parts[1], plain(parts[2])
    match = re.fullmatch(pattern, plain(key) + unit)
    if not match and not is_unit(unit):
        match = re.fullmatch(pattern, plain(key))
    if not match:
        return
    factor = _FACTORS[match.groupdict().get("unit") or ""]
    grouped = re.match(_GROUPED, digits) if isinstance(value, str) else None
    if grouped and not small and factor == 1:
        yield float(re.sub(r"\D", "", grouped[0]))
        if decimal not in grouped[0]:
            return
    if re.fullmatch(r"\d+[.,]?\d*([eE][-+]?\d+)?", digits):
        yield float(digits.replace(",", ".")) * factor


def rate_of(step_s: float) -> float:
    """A step is often written to six digits, which makes 10,240 Hz into 10,239.995."""
    rate_hz = 1 / step_s
    return round(rate_hz, 0 if abs(math.remainder(min(rate_hz, 1e9), 1)) < rate_hz * 3e-6 else 6)


def agree(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=_TOLERANCE)


def settle(stated: Sequence[float], given: float | None, option: str, unit: str) -> float | None:
    """The one value that the file and the user's option allow, if either gives any."""
    says = " or ".join(f"{value:g}" for value in stated[:6])
    if given is None:
        if all(agree(value, stated[0]) for value in stated):
            return next(iter(stated), None)
        raise Unreadable(f"it says {says} {unit}, and not which holds.\nChoose with {option}.")
    if stated and not any(agree(value, given) for value in stated):
        step = "Give one of those" if len(stated) > 1 else f"Leave {option} out"
        raise Unreadable(
            f"it says {says} {unit}, but {option} says {given:g}.\n"
            f"{step}, or correct the file if that is wrong."
        )
    return given


def settle_rate(stated: Sequence[float], given: float | None) -> float | None:
    """The option corrects what is impossible. It is never sent on to a rate that is too low."""
    possible = [rate_hz for rate_hz in stated if is_possible_rate(rate_hz)]
    if rates_hz := possible or ([given] if given else stated):
        check_rate(max(rates_hz))
    return settle(possible, given, "--rate", "Hz")
