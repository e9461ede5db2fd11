"""Files that run a model without feedmon."""

import io
import json

import torch
from torch import Tensor, nn

from models.errors import ModelError
from models.features.network_inputs import FLOOR
from models.inference.script import compiling, folded
from models.modelfile import Model

# The metadata's name: an extra file in TorchScript, a metadata property in ONNX.
METADATA = "feedmon.json"


class _Standardize(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        # Taking off the first sample removes a sensor's offset before any sum can round it.
        x = x - x[:, :, :1]
        x = x - x.mean(2, keepdim=True)
        return x / ((x * x).mean(2, keepdim=True).sqrt() + FLOOR)


class _Standalone(nn.Module):
    """Ordinary layers only, unlike the inference form, so that any runtime or device takes it."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        raw = model.info.preprocessing == "standardize"
        self.prepare = _Standardize() if raw else nn.Identity()
        self.network = folded(model)
        self.window = model.info.window

    def forward(self, windows: Tensor) -> Tensor:
        # Stating the length makes any other an error, where convolutions would accept it.
        x = windows.reshape(windows.shape[0], 1, self.window)
        logits: Tensor = self.network(self.prepare(x))
        return logits


def describe_input(model: Model) -> str:
    info = model.info
    shape = f"float32 [batch, 1, {info.window}]"
    if info.preprocessing == "standardize":
        return f"{shape}: raw vibration at {info.rate_hz:g} Hz; the file standardizes it itself"
    return (
        f"{shape}: order envelopes, NOT raw vibration. feedmon computes them outside the network, "
        "from the speed and the bearing's orders; raw windows give meaningless answers"
    )


def _metadata(model: Model) -> str:
    info = model.info.model_dump(mode="json")
    return json.dumps({"id": model.id, "input": describe_input(model), **info})


def to_torchscript(model: Model) -> bytes:
    file = io.BytesIO()
    with compiling():
        example = torch.zeros(2, 1, model.info.window)
        traced = torch.jit.trace(_Standalone(model).eval(), example, check_trace=False)
        torch.jit.save(torch.jit.freeze(traced), file, _extra_files={METADATA: _metadata(model)})
    return file.getvalue()


def module_to_onnx(module: nn.Module, window: int) -> bytes:
    """Any network from [batch, 1, window] to logits."""
    file = io.BytesIO()
    with compiling():
        torch.onnx.export(
            module.eval(),
            (torch.zeros(2, 1, window),),
            file,  # type: ignore[arg-type]
            input_names=["windows"],
            output_names=["logits"],
            dynamic_axes={"windows": {0: "batch"}, "logits": {0: "batch"}},
            opset_version=17,
            # The tracing exporter takes a tenth of the time and needs no further package.
            dynamo=False,
        )
    return file.getvalue()


def to_onnx(model: Model) -> bytes:
    try:
        import onnx
    except ImportError:
        raise ModelError(
            "the export needs the package onnx: run `pip install onnx` in feedmon's environment"
        ) from None
    graph = onnx.load_from_string(module_to_onnx(_Standalone(model), model.info.window))
    graph.metadata_props.add(key=METADATA, value=_metadata(model))
    return bytes(graph.SerializeToString())
