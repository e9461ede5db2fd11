"""What `cycle`, `doctor` or `run` would refuse is refused before anything is written."""

from edge.config import Config
from edge.errors import UsageError
from edge.setup.cycle.dialects import Table, TableLathe
from edge.setup.cycle.plan import CycleOptions, plan_tests
from edge.setup.doctor.cycle import check_program


def check_usable(config: Config) -> None:
    config.sources()
    lathe = any(axis.cycle and axis.cycle.diameter is not None for axis in config.axes.values())
    for name, axis in config.axes.items():
        if axis.cycle and not axis.cycle.program:
            # Whether a signal's codes are spare depends on the control, which is not yet known.
            options = CycleOptions([name], signal_is_spare=True)
            plan_tests(config, options, TableLathe() if lathe else Table())
        for check in check_program(name, axis):
            if check.result == "failed":
                raise UsageError(f"the program, for axis {name}: {check.detail}; {check.remedy}")
