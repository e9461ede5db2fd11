"""JSON: a list of numbers, of rows or of records, at any depth, with the values beside it."""

import json
from contextlib import suppress
from pathlib import Path

import numpy as np

from drivers.files.encoding import open_text
from drivers.files.formats.arrays import table_of
from drivers.files.formats.mat_limits import SizeLimit
from drivers.files.table import Table, Unreadable

# As Python's objects, it takes up to ten times as much.
_MOST_BYTES = 100_000_000


def open_json(path: Path) -> Table:
    if path.stat().st_size > _MOST_BYTES:
        raise Unreadable("it is over 100 MB. Save it as CSV or WAV, which are streamed.")
    try:
        with open_text(path) as stream:
            content = _with_arrays(json.load(stream), 0, SizeLimit())
    except json.JSONDecodeError as error:
        raise Unreadable(
            f"it is not one whole JSON value, from line {error.lineno} on. Export it again, as CSV."
        ) from None
    return table_of(content if isinstance(content, dict) else {"": content})


def _with_arrays(value: object, depth: int, budget: SizeLimit) -> object:
    budget.count(depth, 0)
    match value:
        case dict():
            return {key: _with_arrays(each, depth + 1, budget) for key, each in value.items()}
        case [dict() as first, _, *_] if not any(isinstance(v, list) for v in first.values()):
            records = [each if isinstance(each, dict) else {} for each in value]
            columns = {key: [record.get(key) for record in records] for key in first}
            return _with_arrays(columns, depth, budget)
        case list():
            with suppress(ValueError, TypeError):
                return np.array(value, np.float64)
            return [
                _with_arrays(each, depth + 1, budget) for each in value if not isinstance(each, str)
            ]
    return value
