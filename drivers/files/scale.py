"""The factor from a channel's values to g, by what the file states and what `--unit` says."""

import math
import re
from contextlib import suppress

from drivers.files.channels import Channel
from drivers.files.limits import impossible_level_g
from drivers.files.stated import agree
from drivers.files.table import FULL_SCALE, Column, Floats, Unreadable, Unusable
from drivers.files.units import VOLTS, G, is_other_quantity, plain

_CHOICES = "g, mg, m/s^2, mm/s^2, in/s^2, or the sensor's sensitivity for volts, such as 100mV/g"


def check_quantity(channel: Channel) -> None:
    units = channel.units or channel.column.stated.units
    if units and all(map(is_other_quantity, units)):
        raise _no_acceleration(units[0])


def g_per_value(channel: Channel, option: str | None, usual: str | None, values: Floats) -> float:
    """A unit that would make these first `values` impossible is not believed."""
    column = channel.column
    units = channel.units or column.stated.units
    said = {G.get(plain(unit)) for unit in units or [usual]}
    own = said.pop() if len(said) == 1 else None
    if own and (level_g := impossible_level_g(values * own)):
        if option:
            return _parse(option, None)
        raise Unreadable(
            f"in {(units or [usual])[0]!r} its vibration would be {level_g:,.0f} g, which is "
            "impossible.\nGive its true unit, or what a value of 1 is: --unit mg, --unit 0.0005g."
        )
    if not units:
        return _factor(None, option or usual, column)
    if len({G.get(plain(unit)) or str(VOLTS.get(plain(unit))) for unit in units}) == 1:
        return _factor(units[0], option, column)
    for unit in units if option else ():
        with suppress(Unreadable):
            return _factor(unit, option, column)
    raise Unreadable(
        f"it gives the vibration both as {units[0]!r} and as {units[1]!r}.\n"
        "Say which holds with --unit, such as --unit g, or --unit 100mV/g for volts."
    )


def _factor(unit: str | None, option: str | None, column: Column) -> float:
    if is_other_quantity(unit):
        raise _no_acceleration(unit)
    if own := G.get(plain(unit)):
        # The option may name the unit of the numbers as they are stored.
        rights = own, own * column.factor
        if option and not any(agree(_parse(option, unit), each) for each in rights):
            calibrated = (
                f" with a full scale of {column.full_scale:.4g}g" if column.full_scale else ""
            )
            raise Unreadable(
                f"it is in {unit!r}{calibrated}, but --unit says {option!r}. Leave --unit out."
            )
        return own
    sensitivities = column.stated.sensitivities if plain(unit) in VOLTS else ()
    if option is None and len(sensitivities) != 1:
        raise _unknown(unit)
    factor = _parse(option or sensitivities[0], unit)
    if sensitivities and not any(agree(_parse(each, unit), factor) for each in sensitivities):
        raise Unreadable(
            f"it says {' or '.join(sensitivities[:6])}, but --unit says {option!r}.\n"
            "Give the file's sensitivity, or correct the file if that is wrong."
        )
    return factor


def _no_acceleration(unit: str | None) -> Unusable:
    return Unusable(
        f"the vibration channel is in {unit!r}, which is not an acceleration.\n"
        "Choose another with --channel, or export the acceleration."
    )


def _unknown(unit: str | None) -> Unreadable:
    if unit == FULL_SCALE:
        return Unreadable(
            "integer samples do not say how many g they stand for.\nGive full scale with "
            "--unit, such as --unit 50g; if it is not known, --unit 1g for every file will do."
        )
    if plain(unit) in VOLTS:
        return Unreadable(
            f"the vibration channel is in {unit!r}, so it takes the sensor's sensitivity.\n"
            "Give that with --unit, such as --unit 100mV/g."
        )
    found = f"is in {unit!r}, which is not a known unit" if unit else "has no unit"
    return Unreadable(f"the vibration channel {found}.\nGive --unit: {_CHOICES}.")


def _parse(option: str, stated: str | None) -> float:
    parts = re.fullmatch(r"\s*(\d*\.?\d+(?:[eE][-+]?\d+)?)?(.*)", option, re.DOTALL)
    assert parts, "the pattern matches any text"
    number, unit = float(parts[1] or 1), parts[2]
    volts, _, per = unit.partition("/")
    if 0 < number < math.inf:
        if plain(unit) in G:
            if plain(stated) in VOLTS and not parts[1]:
                raise Unreadable(
                    f"it is in {stated!r}, but --unit says {option!r}.\n"
                    "Give the sensor's sensitivity, such as --unit 100mV/g."
                )
            return number * G[plain(unit)]
        if parts[1] and plain(volts) in VOLTS and plain(per) in G:
            if stated == FULL_SCALE:
                raise _unknown(stated)
            return VOLTS.get(plain(stated), 1) / (number * VOLTS[plain(volts)]) * G[plain(per)]
    raise Unreadable(f"--unit {option!r} is not known.\nUse {_CHOICES}, or a scale such as 50g.")
