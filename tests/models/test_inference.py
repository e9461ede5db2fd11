import logging
from functools import cache
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from torch.nn import functional as F

from models.errors import ModelError
from models.features.network_inputs import standardize
from models.inference.convolutions import Spectral
from models.inference.cuda import GuardedNetwork
from models.inference.fold import fold
from models.inference.load import load_network
from models.inference.network import Output
from models.networks.build import to_module
from tests.models.untrained import SMALL, eager, untrained, windows


@cache
def small_network():
    return load_network(untrained(**SMALL), "cpu")


def assert_agrees(output, model, inputs):
    logits, features = eager(model, inputs)
    np.testing.assert_allclose(output.logits, logits, rtol=0, atol=1e-4)
    np.testing.assert_allclose(output.features, features, rtol=0, atol=1e-4)


def test_torchscript_agrees_with_the_eager_model():
    model, inputs = untrained(), windows(6)
    output = load_network(model, "cpu")(inputs)
    assert_agrees(output, model, inputs)
    # The comparison means something only if windows differ by far more than its tolerance.
    assert output.logits.std(axis=0).min() > 0.05


@pytest.mark.parametrize(
    "options",
    [
        {"c1": 6, "n": 1, "c2": 5, "branches": 1, "window": 512},
        {"c1": 8, "n": 3, "c2": 9, "branches": 12, "window": 1024},
        {**SMALL, "window": 1000},
        *(
            {**SMALL, "ablation": name}
            for name in ("res2net", "no-ctd", "no-lrfw", "fixed-dsca", "cbam")
        ),
        {"arch": "scalogram"},
    ],
    ids=str,
)
def test_so_does_every_other_kind_of_model(options):
    model = untrained(**options)
    inputs = windows(3, model.info.window)
    assert_agrees(load_network(model, "cpu")(inputs), model, inputs)


def test_loading_a_model_does_not_change_those_loaded_before():
    models = [untrained(**SMALL), untrained(**SMALL | {"n": 4}), untrained(**SMALL | {"c1": 6})]
    networks = [load_network(model, "cpu") for model in models]
    for network, model in zip(networks, models, strict=True):
        assert_agrees(network(windows(2)), model, windows(2))


def test_folding_leaves_no_batch_norm_and_half_the_weights():
    module = to_module(untrained())
    before = sum(parameter.numel() for parameter in module.parameters())
    fold(module)
    assert not any(isinstance(layer, torch.nn.BatchNorm1d) for layer in module.modules())
    assert sum(parameter.numel() for parameter in module.parameters()) < 0.62 * before


@pytest.mark.parametrize("kernel", [1, 3, 11, 25])
def test_the_spectral_convolution_equals_the_direct_one_up_to_the_edges(kernel):
    weight, bias, x = torch.randn(3, 3, kernel), torch.randn(3), torch.randn(2, 3, 48)
    tiles = Spectral(weight, bias)(x.mT.contiguous())
    spectral = tiles.transpose(0, 1).reshape(2, 48, 3).mT
    direct = F.conv1d(x, weight, bias, padding="same")
    torch.testing.assert_close(spectral, direct, atol=1e-4, rtol=0)


@pytest.mark.parametrize("count", [0, 1, 24, 25, 60])
def test_any_number_of_windows_comes_back_in_order(count):
    inputs = windows(60)
    output = small_network()(inputs[:count])
    assert (output.logits.shape, output.features.shape) == ((count, 5), (count, 16))
    np.testing.assert_allclose(output.logits, small_network()(inputs).logits[:count], atol=1e-4)


def test_overlapping_read_only_windows_are_taken_and_left_unchanged():
    signal = windows(1, 8192)[0]
    inputs = np.lib.stride_tricks.sliding_window_view(signal, 2048)[::1024]
    assert_agrees(small_network()(inputs), untrained(**SMALL), inputs.copy())
    np.testing.assert_array_equal(signal, windows(1, 8192)[0])


def test_a_bad_window_does_not_spoil_its_batch():
    inputs = windows(3)
    clean = small_network()(inputs)
    inputs[1] = np.nan
    np.testing.assert_array_equal(small_network()(inputs).logits[::2], clean.logits[::2])


def test_standardizing_survives_an_offset_and_a_flat_window():
    scaled = standardize(np.stack([windows(1)[0] * 1e-3 + 12, np.full(2048, 0.3, np.float32)]))
    assert scaled.dtype == np.float32
    assert (scaled[0].mean(), scaled[0].std()) == pytest.approx((0, 1), abs=1e-4)
    assert not scaled[1].any()


def test_without_a_gpu_auto_takes_the_cpu_and_cuda_is_refused(monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with caplog.at_level(logging.INFO):
        assert load_network(untrained(**SMALL)).device == "cpu"
    assert "TorchScript on cpu" in caplog.text
    with pytest.raises(ModelError, match='set it to "auto"'):
        load_network(untrained(**SMALL), "cuda")


def test_a_gpu_error_moves_to_the_cpu_once_and_loses_no_batch(caplog):
    model, inputs, gpu = untrained(**SMALL), windows(3), Mock(wraps=small_network())
    network = GuardedNetwork(model, lambda model: gpu)
    network(inputs)
    assert (network.device, network.fallback_reason) == ("cuda", None)
    assert gpu.call_args.args[0] is inputs
    gpu.side_effect = RuntimeError("CUDA error: unspecified launch failure\nFor debugging, ...")
    for _ in range(2):
        assert_agrees(network(inputs), model, inputs)
    assert network.device == "cpu"
    assert network.fallback_reason == "CUDA error: unspecified launch failure"
    assert caplog.text.count("now runs on the CPU") == 1


def test_a_gpu_that_fails_at_the_start_does_not_stop_the_start():
    def full(model):
        raise torch.OutOfMemoryError("CUDA out of memory.")

    network = GuardedNetwork(untrained(**SMALL), full)
    assert (network.device, network.fallback_reason) == ("cpu", "CUDA out of memory.")
    assert_agrees(network(windows(2)), untrained(**SMALL), windows(2))


def test_a_gpu_that_computes_wrongly_is_never_used():
    def wrong(inputs):
        return Output(small_network()(inputs).logits + 0.01, None)

    network = GuardedNetwork(untrained(**SMALL), lambda model: wrong)
    assert (network.device, network.fallback_reason) == ("cpu", "its logits differ from the CPU's")
    assert_agrees(network(windows(2)), untrained(**SMALL), windows(2))
