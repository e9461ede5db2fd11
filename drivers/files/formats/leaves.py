"""Nested structures, cells and groups, flattened into their arrays, numbers and texts."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from drivers.files.stated import is_unit_key

_NAME_FIELDS = ("name", "label")
_SAMPLE_FIELDS = ("data", "values", "y", "samples", "signal")


class Leaf(NamedTuple):
    # The structures that it lies in, as `outer.inner(2)`.
    group: str
    name: str
    value: Any
    unit: str | None = None
    # Its name comes from a text beside it, and need not be unique.
    labelled: bool = False


def leaves_of(group: str, name: str, value: object) -> Iterator[Leaf]:
    path = ".".join(filter(None, (group, name)))
    # A subclass is how SciPy gives an object or a function.
    if isinstance(value, np.generic | int | float) or type(value) in (np.ndarray, np.memmap):
        array = np.squeeze(np.asarray(value))
        if array.dtype.names:
            value = {field: array[field] for field in array.dtype.names}
        elif array.dtype.kind == "O":
            value = list(array.flat)
        elif not array.ndim and array.dtype.kind in "iuf":
            yield Leaf(group, name, array.item())
        elif not array.ndim and array.dtype.kind in "US":
            value = array.item()
        elif array.size > 1 and array.dtype.kind in "biufcM":
            yield Leaf(group, name, array.T if len(array) < array.shape[-1] else array)
    match value:
        case str():
            yield Leaf(group, name, value)
        case bytes():
            yield Leaf(group, name, value.decode(errors="replace"))
        case [str() | bytes() as text]:
            yield from leaves_of(group, name, text)
        case {"x_values": dict() as along, "y_values": {"quantity": dict()} as samples}:
            yield from _testlab(path, along, samples)
        case [str(label), np.ndarray() as samples]:
            yield from (leaf._replace(labelled=True) for leaf in leaves_of(path, label, samples))
        case list():
            for number, inner in enumerate(value, 1):
                yield from leaves_of(group, f"{name}({number})", inner)
        case dict():
            yield from _fields(path, value)


def _fields(path: str, structure: dict[str, object]) -> Iterator[Leaf]:
    """A structure such as {Name, Unit, Data} describes its samples."""
    texts = {key.casefold(): text for key, text in structure.items() if isinstance(text, str)}
    name = next((texts[key] for key in _NAME_FIELDS if key in texts), None)
    unit = next((text for key, text in texts.items() if is_unit_key(key)), None)
    for key, inner in structure.items():
        for leaf in leaves_of(path, key, inner):
            described = path and leaf.group == path and key.casefold() in _SAMPLE_FIELDS
            if described:
                leaf = leaf._replace(name=name or key, unit=unit or None, labelled=bool(name))
            yield leaf


def _testlab(path: str, along: dict[str, Any], samples: dict[str, Any]) -> Iterator[Leaf]:
    """Simcenter Testlab stores SI units, with the factor to the unit that it names."""
    quantity = samples["quantity"]
    plain = {
        "values": samples.get("values"),
        "unit": quantity.get("label"),
        "scale_factor": quantity.get("unit_transformation", {}).get("factor"),
        "x_increment": along.get("increment"),
        "x_unit": along.get("quantity", {}).get("label"),
    }
    yield from _fields(f"{path}.y_values".lstrip("."), plain)
