"""Inference on the processor."""

import numpy as np
import torch

from models.inference.network import Output
from models.inference.script import freeze, running
from models.modelfile import Model
from models.stroke import Samples

# Larger batches spill out of the cache, and cost memory for no gain.
BATCH = {"msfn": 24, "scalogram": 4}


class CpuNetwork:
    device = "cpu"
    fallback_reason: str | None = None

    def __init__(self, model: Model) -> None:
        self._script = freeze(model)
        self._batch = BATCH[model.info.arch]
        # glibc holds on to twice the largest block that it has seen freed. Without this one, it
        # returns a batch's scratch memory after each call, and page faults cost a tenth more.
        np.empty(16 << 20, np.uint8)
        # The first call builds the interpreter's plan, and shows the output's shape.
        self._nothing = self(np.zeros((1, model.info.window), np.float32))[:0]

    def __call__(self, windows: Samples) -> Output:
        if not len(windows):
            return self._nothing
        if len(windows) > self._batch:
            # Equal shares, since a last batch of one or two windows costs as much as four.
            batches = np.array_split(windows, -(-len(windows) // self._batch))
            return Output.join(list(map(self, batches)))
        with running():
            logits, features = self._script(torch.from_numpy(windows.astype(np.float32)))
        return Output(logits.numpy(), features.numpy())
