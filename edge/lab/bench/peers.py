"""What a user would run in place of feedmon's inference form. Each runs on one thread."""

from collections.abc import Callable

import torch
from torch import nn

from models.inference.export import module_to_onnx
from models.inference.script import WithFeatures, compiling, folded, running, traced
from models.modelfile import Model
from models.networks.build import to_module
from models.stroke import Samples

# Windows to logits.
Runner = Callable[[Samples], Samples]


class Unavailable(Exception):
    """This PC cannot run the peer. The message says what would let it."""


def _runner(module: Callable[[torch.Tensor], torch.Tensor]) -> Runner:
    def run(windows: Samples) -> Samples:
        with torch.inference_mode():
            return module(torch.from_numpy(windows[:, None])).numpy()

    return run


def eager(model: Model) -> Runner:
    return _runner(to_module(model))


def torchscript_folded(model: Model) -> Runner:
    """What feedmon would run without its hand-written form."""
    with compiling():
        script = traced(WithFeatures(folded(model)).eval(), model.info.window)

    def run(windows: Samples) -> Samples:
        with running():
            return script(torch.from_numpy(windows))[0].numpy()

    return run


def compiled(model: Model) -> Runner:
    """It compiles on first use: once for batch 1, and once for all larger batches."""
    # Freezing lets the compiler fold batch norm and pack the weights, as it should for inference.
    run = _runner(torch.compile(to_module(model), options={"freezing": True}))

    def guarded(windows: Samples) -> Samples:
        try:
            with compiling():
                return run(windows)
        except RuntimeError as error:
            cause = str(error).partition("\n")[0][:100]
            raise Unavailable(f"it needs a working C++ compiler ({cause})") from None

    return guarded


def _session(module: nn.Module, window: int) -> Runner:
    try:
        import onnx  # noqa: F401  the exporter needs it
        import onnxruntime
    except ImportError:
        raise Unavailable("install feedmon's `bench` extra: onnx and onnxruntime") from None
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    graph = module_to_onnx(module, window)
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    return lambda windows: session.run(None, {"windows": windows[:, None]})[0]


def onnx_runtime(model: Model) -> Runner:
    return _session(to_module(model), model.info.window)


def onnx_runtime_folded(model: Model) -> Runner:
    """What `feedmon export --format onnx` gives."""
    return _session(folded(model), model.info.window)
