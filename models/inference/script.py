"""From a stored model to frozen TorchScript."""

import copy
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, reduce
from typing import Any, cast

import torch
from torch import Tensor, nn

from models.inference import msfn
from models.inference.fold import fold
from models.modelfile import Model
from models.networks.build import to_module

# [batch, window] to logits and pooled features.
Script = Callable[[Tensor], tuple[Tensor, Tensor]]

_COMPILED: dict[type, nn.Module] = {}
_COMPILER = threading.Lock()


class WithFeatures(nn.Module):
    """Any network as it was trained, with the inputs and outputs of a `Script`."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network

    def forward(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        features = self.network.features(windows.unsqueeze(1))
        return self.network.classify(features), features


@contextmanager
def compiling() -> Iterator[None]:
    """PyTorch's notices about tracing and deprecation are nothing that a user can act on."""
    with _COMPILER, torch.no_grad(), warnings.catch_warnings(action="ignore"):
        yield


@contextmanager
def running() -> Iterator[None]:
    """The profiling executor finds nothing to gain here, and stalls the first calls looking."""
    with torch.inference_mode(), torch.jit.optimized_execution(False):  # type: ignore[attr-defined]
        yield


def folded(model: Model) -> nn.Module:
    return fold(to_module(model)).requires_grad_(False)


def inference_form(model: Model, device: str = "cpu") -> nn.Module:
    network = folded(model).to(device)
    if not msfn.fits(model.info):
        return WithFeatures(network).eval()
    with torch.device(device):
        return msfn.MSFN(network, model.info.window).eval()


def freeze(model: Model, device: str = "cpu") -> Script:
    with compiling():
        form = inference_form(model, device)
        if isinstance(form, msfn.MSFN):
            return _Overlapped(form) if device == "cuda" else _frozen(form)
        return traced(form, model.info.window, device)


def traced(form: nn.Module, window: int, device: str = "cpu") -> Script:
    example = torch.zeros(2, window, device=device)
    return cast(Script, torch.jit.freeze(torch.jit.trace(form, example, check_trace=False)))


def _frozen(module: nn.Module) -> Callable[..., Any]:
    """Each class is compiled and frozen once, with its weights left as attributes.

    All models then share one graph, which would otherwise take most of a model's time to load
    and half of its memory.
    """
    values = {
        f"{path}.{name}".lstrip("."): value
        for path, part in module.named_modules()
        for name, value in vars(part).items()
        if not name.startswith("_") and name != "training"
    }
    if type(module) not in _COMPILED:
        _COMPILED[type(module)] = torch.jit.freeze(torch.jit.script(module), list(values))
    script = copy.deepcopy(_COMPILED[type(module)])
    for dotted, value in values.items():
        *path, name = dotted.split(".")
        setattr(reduce(getattr, path, script), name, value)
    return script


@cache
def shared_stream(use: str) -> torch.cuda.Stream:
    """One for each use, for all models.

    PyTorch deals streams from a small pool, and whoever destroys a graph frees its stream's cuBLAS
    workspace. Training takes from the pool of low priority, so it never gets one of these.
    """
    return torch.cuda.Stream(priority=-1)


class _Overlapped:
    """MSFN in pieces, so that each head runs on a second stream beside the next backbone."""

    def __init__(self, form: msfn.MSFN) -> None:
        self._stem, self._fuse = _frozen(form.stem), _frozen(form.fuse)
        stages = zip(form.backbones, form.heads, strict=True)
        self._stages = [(_frozen(backbone), _frozen(head)) for backbone, head in stages]
        self._side = shared_stream("heads")

    def __call__(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        main = torch.cuda.current_stream()
        # All are kept, or the main stream would reuse memory that a head is still reading.
        signals, taps = [self._stem(windows)], []
        for backbone, head in self._stages:
            signals.append(backbone(signals[-1]))
            self._side.wait_stream(main)
            with torch.cuda.stream(self._side):
                taps.append(head(signals[-1]))
        main.wait_stream(self._side)
        output: tuple[Tensor, Tensor] = self._fuse(taps)
        return output
