"""HDF5, which MATLAB's version 7.3 is too."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np

from drivers.files.formats.arrays import table_of
from drivers.files.formats.mat_limits import SizeLimit
from drivers.files.table import Table


def open_hdf5(path: Path) -> Table:
    return table_of(load_hdf5(path))


def load_hdf5(path: Path) -> dict[str, Any]:
    with h5py.File(path) as file:
        # All is measured before any samples are unpacked.
        _load(file, 0, SizeLimit(), read=False)
        variables = _load(file, 0, SizeLimit(), read=True)
    return variables if isinstance(variables, dict) else {}


def _load(node: Any, depth: int, budget: SizeLimit, read: bool) -> object:
    budget.count(depth, getattr(node, "nbytes", 0))
    if "MATLAB_object_decode" in node.attrs or "MATLAB_sparse" in node.attrs:
        return None
    if isinstance(node, h5py.Group):
        return _load_group(node, depth, budget, read)
    if not isinstance(node, h5py.Dataset) or "MATLAB_empty" in node.attrs:
        return None
    if node.external or node.is_virtual:
        return None
    if h5py.check_ref_dtype(node.dtype):
        budget.count(depth, 0, node.size)
        return [_load(node.file[each], depth + 1, budget, read) for each in np.ravel(node) if each]
    if read and node.attrs.get("MATLAB_class") == b"char":
        return np.asarray(node, "<u2").tobytes().decode("utf-16-le", "replace")
    return node[()] if read else None


def _load_group(group: Any, depth: int, budget: SizeLimit, read: bool) -> object:
    # Names with a # are MATLAB's own bookkeeping, and other links may lead to other files.
    own = [
        n for n in group if n[0] != "#" and isinstance(group.get(n, getlink=True), h5py.HardLink)
    ]
    fields = {name: _load(group[name], depth + 1, budget, read) for name in own}
    lists = [each for each in fields.values() if isinstance(each, list)]
    if depth and lists and all("MATLAB_class" not in group[name].attrs for name in fields):
        # An array of structures is stored as a list for each field.
        return [dict(zip(fields, row, strict=True)) for row in zip(*lists, strict=True)]
    # A data set's attributes stand beside it, under a name that starts with its own.
    beside = {
        f"{name}@": _attributes(group[name]) for name in own if isinstance(fields[name], np.ndarray)
    }
    return _attributes(group) | beside | fields


def _attributes(node: Any) -> dict[str, object]:
    values = {name: node.attrs[name] for name in node.attrs if not name.startswith("MATLAB_")}
    return {name: value for name, value in values.items() if np.size(value) == 1}
