"""MATLAB's files: versions 4 to 7 through SciPy, and version 7.3 through h5py."""

from pathlib import Path
from typing import Any

from scipy.io import loadmat, matlab

from drivers.files.formats.arrays import check_size, table_of
from drivers.files.formats.mat_limits import checked_variables
from drivers.files.table import Table, Unreadable


def open_mat(path: Path) -> Table:
    variables: dict[str, Any] = {}
    with path.open("rb") as stream:
        version = matlab.matfile_version(stream)[0]
        if version == 2:
            from drivers.files.formats.hdf5 import load_hdf5

            variables = load_hdf5(path)
        elif version == 1:
            for variable in checked_variables(stream):
                variables |= loadmat(variable, simplify_cells=True)
        else:
            check_size(path.stat().st_size)
            variables = loadmat(stream, simplify_cells=True)
    table = table_of({name: each for name, each in variables.items() if name[:2] != "__"})
    if not table.columns:
        raise Unreadable(
            "it holds no plain arrays, and only MATLAB can read a table, timetable or timeseries.\n"
            "Save plain arrays, as in: accel_g = TT{:,1}; fs = TT.Properties.SampleRate; "
            "save run.mat accel_g fs"
        )
    return table
