"""From a stored model to a network that is ready to run. Importing this does not import torch."""

import logging
from typing import Literal

from models.errors import ModelError
from models.inference.network import Network
from models.modelfile import Model
from models.startup import loading

Device = Literal["auto", "cpu", "cuda"]
log = logging.getLogger(__name__)


@loading()
def load_network(model: Model, device: Device = "auto", threads: int = 1) -> Network:
    """Warmed up and ready. PyTorch has one number of `threads` for the whole process."""
    import torch

    from models.inference.cpu import CpuNetwork
    from models.inference.cuda import GuardedNetwork

    torch.set_num_threads(threads)
    on_gpu = device != "cpu" and torch.cuda.is_available()
    if device == "cuda" and not on_gpu:
        cause = "finds no GPU" if torch.version.cuda else "was built without CUDA"
        raise ModelError(
            f'the device is set to "cuda", but this PyTorch {cause}: '
            'set it to "auto", or see the CUDA part of the install guide'
        )
    network: Network = GuardedNetwork(model) if on_gpu else CpuNetwork(model)
    log.info("model %s runs as frozen TorchScript on %s", model.id, network.device)
    return network
