"""The benchmark's results as Markdown, which reads well in a terminal too."""

from collections.abc import Sequence

from edge.lab.bench.measure import Measured
from edge.lab.bench.networks import GpuTimes, NetworkTimes
from edge.lab.bench.stages import PipelineTimes
from edge.lab.bench.timing import Spread


def table(rows: Sequence[Sequence[object]]) -> str:
    """The first row is the heading."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)


def _spread(spread: Spread, digits: int = 2) -> str:
    return f"{spread.median:.{digits}f} ({spread.p10:.{digits}f}-{spread.p90:.{digits}f})"


def _network(times: NetworkTimes) -> list[str]:
    sizes = "-".join(map(str, sorted({min(times.daemon_batches), max(times.daemon_batches)})))
    runtimes = [
        ("ms a window", "batch 1", "the daemon's batch", "best batch", "size", "logit error"),
        *(
            (
                name,
                _spread(runtime.batch_1_ms),
                _spread(runtime.daemon_batch_ms_per_window),
                _spread(runtime.best_ms_per_window),
                runtime.best_batch,
                f"{runtime.largest_logit_error:.0e}" if runtime.largest_logit_error else "",
            )
            for name, runtime in times.runtimes.items()
        ),
    ]
    daemon = [
        (f"The network as the daemon runs it (batches of {sizes})", ""),
        ("ms a window", _spread(times.daemon_ms_per_window)),
        ("times as fast as eager PyTorch at batch 1", _spread(times.times_eager_batch_1, 1)),
        (
            f"times as fast as the best peer, {times.best_peer}, at its best batch",
            _spread(times.times_best_peer),
        ),
        ("MFLOP a window, as trained", times.trained_mflop_per_window),
        ("MFLOP a window, as run", times.executed_mflop_per_window),
        ("this core's sgemm rate, GFLOP/s", _spread(times.sgemm_gflop_s, 0)),
        ("share of that rate reached, %", _spread(times.sgemm_percent, 0)),
    ]
    missing = [f"Not measured: {name}; {why}." for name, why in times.not_measured.items()]
    return [table(runtimes), *missing, table(daemon)]


def _pipeline(times: PipelineTimes, memory_mb: int) -> str:
    stages = {**times.stages_ms_per_window, "whole pipeline": times.total_ms_per_window}
    return table(
        [
            (f"One commissioned axis at {times.rate_hz:,.0f} Hz", ""),
            *((f"{stage}, ms a window", _spread(ms, 3)) for stage, ms in stages.items()),
            ("times the cost of its network", _spread(times.times_the_network)),
            ("% of a core while it runs the test cycle", _spread(times.core_percent)),
            ("peak resident memory, MB", memory_mb),
        ]
    )


def _gpu(times: GpuTimes | None) -> str:
    if times is None:
        return "GPU: not measured, since PyTorch can use none here."
    return table(
        [
            (times.name, ""),
            (f"ms for {times.batch} windows, transfers included", _spread(times.batch_ms)),
            ("99th percentile, ms", f"{times.batch_p99_ms:.2f}"),
            ("logit error against the CPU", f"{times.largest_logit_error:.0e}"),
        ]
    )


def describe(measured: Measured) -> str:
    heading = (
        f"{measured.processor}, one thread, PyTorch {measured.torch}.\n"
        f"Medians of {measured.rounds} rounds, with the 10th and 90th percentiles."
    )
    pipeline = _pipeline(measured.pipeline, measured.memory_mb)
    return "\n\n".join([heading, *_network(measured.network), pipeline, _gpu(measured.gpu)])
