"""That the benchmark measures the right things. How fast they are is not tested."""

import json
import sys
from dataclasses import asdict

import pytest
import torch

from edge.lab.bench.measure import measure
from edge.lab.bench.networks import prepare_peers
from edge.lab.bench.tables import describe
from edge.lab.bench.timing import race
from tests.models.untrained import SMALL, untrained, windows


@pytest.fixture(scope="module")
def measured():
    model = untrained(preprocessing="order_envelope", **SMALL)
    return measure(model, rounds=1, compile_too=False, say=lambda text: None)


def test_every_runtime_computes_the_same_logits(measured):
    runtimes = measured.network.runtimes
    assert list(runtimes) == [
        "feedmon",
        "eager PyTorch",
        "ONNX Runtime",
        "TorchScript, folded",
        "ONNX Runtime, folded",
    ]
    assert max(runtime.largest_logit_error for runtime in runtimes.values()) < 1e-3
    assert measured.network.best_peer in ("eager PyTorch", "ONNX Runtime")


def test_the_daemon_sends_each_stroke_as_one_small_batch(measured):
    assert measured.network.daemon_batches == [5, 5]


def test_every_stage_is_reached_and_they_add_up_to_the_whole(measured):
    stages = [ms.median for ms in measured.pipeline.stages_ms_per_window.values()]
    assert min(stages) > 0
    assert sum(stages) == pytest.approx(measured.pipeline.total_ms_per_window.median, rel=0.01)


def test_the_tables_and_the_json_give_the_same_figures(measured):
    ratio = json.loads(json.dumps(asdict(measured), allow_nan=False))["network"]["times_best_peer"]
    (row,) = [line for line in describe(measured).splitlines() if "best peer" in line]
    assert f"{ratio['median']:.2f}" in row


def test_a_peer_that_cannot_run_is_named_with_its_remedy(monkeypatch):
    def no_compiler(windows):
        raise RuntimeError("No working C++ compiler found\nand a long story")

    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    monkeypatch.setattr(torch, "compile", lambda module, options: no_compiler)
    names = ["eager PyTorch", "torch.compile", "ONNX Runtime"]
    runners, missing = prepare_peers(untrained(**SMALL), windows(48), names, lambda text: None)
    assert list(runners) == ["eager PyTorch"]
    assert "`bench` extra" in missing["ONNX Runtime"]
    assert missing["torch.compile"].endswith("compiler found)")


def test_runs_take_turns_and_each_is_warmed_first():
    calls = []
    times = race([lambda: calls.append("a"), lambda: calls.append("b")], rounds=2)
    assert "".join(calls) == "aabbaabb"
    assert [len(each) for each in times] == [2, 2]
