"""The network, side by side with its peers."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

from edge.lab.bench import peers
from edge.lab.bench.timing import Spread, race
from models.inference.cuda import BATCH as GPU_BATCH
from models.inference.load import load_network
from models.inference.network import Network
from models.inference.script import WithFeatures, inference_form
from models.modelfile import Model
from models.networks.build import to_module
from models.stroke import Samples

OURS, EAGER, COMPILED = "feedmon", "eager PyTorch", "torch.compile"
# These run feedmon's own folded network, so they are no rivals.
FOLDED = {
    "TorchScript, folded": peers.torchscript_folded,
    "ONNX Runtime, folded": peers.onnx_runtime_folded,
}
PEERS: dict[str, Callable[[Model], peers.Runner]] = {
    EAGER: peers.eager,
    COMPILED: peers.compiled,
    "ONNX Runtime": peers.onnx_runtime,
    **FOLDED,
}
BATCHES = (1, 4, 8, 16, 24, 48)
_SGEMM_SIDE = 768


@dataclass(frozen=True)
class RuntimeTimes:
    batch_1_ms: Spread
    # At the largest of the daemon's batches.
    daemon_batch_ms_per_window: Spread
    best_batch: int
    best_ms_per_window: Spread
    # Against eager PyTorch.
    largest_logit_error: float


@dataclass(frozen=True)
class NetworkTimes:
    daemon_batches: list[int]
    daemon_ms_per_window: Spread
    runtimes: dict[str, RuntimeTimes]
    not_measured: dict[str, str]
    # The daemon's speed over that of others. The best peer runs the unmodified network.
    times_eager_batch_1: Spread
    best_peer: str
    times_best_peer: Spread
    # Multiplications and additions in convolutions and matrix products.
    trained_mflop_per_window: float
    executed_mflop_per_window: float
    sgemm_gflop_s: Spread
    sgemm_percent: Spread


@dataclass(frozen=True)
class GpuTimes:
    name: str
    batch: int
    # By the wall clock, from NumPy in to NumPy out.
    batch_ms: Spread
    batch_p99_ms: float
    # Against the CPU.
    largest_logit_error: float


def _mflop(module: torch.nn.Module, windows: Samples) -> float:
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        module(torch.from_numpy(windows[:1]))
    return round(float(counter.get_total_flops()) / 1e6, 1)


def prepare_peers(
    model: Model, windows: Samples, names: Sequence[str], say: Callable[[str], None]
) -> tuple[dict[str, peers.Runner], dict[str, str]]:
    """The peers that run, warmed up, and why the others do not."""
    runners, missing = {}, {}
    for name in names:
        slow = " (minutes the first time; --no-compile leaves it out)" if name == COMPILED else ""
        say(f"Preparing {name}{slow}")
        try:
            runner = PEERS[name](model)
            for batch in BATCHES:
                runner(windows[:batch])
            runners[name] = runner
        except peers.Unavailable as error:
            missing[name] = str(error)
    return runners, missing


def time_networks(
    model: Model,
    network: Network,
    windows: Samples,
    daemon_batches: list[int],
    others: Mapping[str, peers.Runner],
    missing: dict[str, str],
    rounds: int,
) -> NetworkTimes:
    runners: dict[str, peers.Runner] = {OURS: lambda batch: network(batch).logits, **others}
    entries = [(name, batch) for name in runners for batch in {*BATCHES, max(daemon_batches)}]
    matrix = torch.randn(_SGEMM_SIDE, _SGEMM_SIDE)
    daemon_s, sgemm_s, *seconds = map(
        np.array,
        race(
            [
                lambda: [network(windows[:batch]) for batch in daemon_batches],
                lambda: matrix @ matrix,
                *(partial(runners[name], windows[:batch]) for name, batch in entries),
            ],
            rounds,
        ),
    )
    ms = {entry: 1e3 * times / entry[1] for entry, times in zip(entries, seconds, strict=True)}
    best = {name: min(BATCHES, key=lambda b: np.median(ms[name, b])) for name in runners}
    peer = min(others.keys() - FOLDED.keys(), key=lambda name: np.median(ms[name, best[name]]))
    daemon_ms = 1e3 * daemon_s / sum(daemon_batches)
    sgemm = 2 * _SGEMM_SIDE**3 / sgemm_s / 1e9
    executed = _mflop(inference_form(model), windows)
    logits = {name: run(windows[: BATCHES[-1]]) for name, run in runners.items()}
    return NetworkTimes(
        daemon_batches=daemon_batches,
        daemon_ms_per_window=Spread.of(daemon_ms),
        runtimes={
            name: RuntimeTimes(
                Spread.of(ms[name, 1]),
                Spread.of(ms[name, max(daemon_batches)]),
                batch,
                Spread.of(ms[name, batch]),
                float(np.abs(logits[name] - logits[EAGER]).max()),
            )
            for name, batch in best.items()
        },
        not_measured=missing,
        times_eager_batch_1=Spread.of(ms[EAGER, 1] / daemon_ms),
        best_peer=peer,
        times_best_peer=Spread.of(ms[peer, best[peer]] / daemon_ms),
        trained_mflop_per_window=_mflop(WithFeatures(to_module(model)), windows),
        executed_mflop_per_window=executed,
        sgemm_gflop_s=Spread.of(sgemm),
        sgemm_percent=Spread.of(100 * executed / daemon_ms / sgemm),
    )


def time_gpu(model: Model, on_cpu: Network, windows: Samples) -> GpuTimes | None:
    """None where the daemon would not run on a GPU."""
    if not torch.cuda.is_available():
        return None
    network, batch, ms = load_network(model, "cuda"), windows[:GPU_BATCH], []
    for _ in range(1000):
        began = time.perf_counter()
        output = network(batch)
        ms.append(1e3 * (time.perf_counter() - began))
        if network.fallback_reason:
            return None
    error = float(np.abs(output.logits - on_cpu(batch).logits).max())
    p99 = round(float(np.percentile(ms, 99)), 3)
    return GpuTimes(torch.cuda.get_device_name(), GPU_BATCH, Spread.of(ms), p99, error)
