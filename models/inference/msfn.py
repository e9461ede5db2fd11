"""MSFN's inference form: the function of models.networks.msfn in few, large operations.

Each class is built from its namesake in a folded network. Signals are [batch, time, channels].
The classes are written in the subset of Python that TorchScript compiles.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from models.inference.convolutions import TILE, Direct, Spectral, Stem
from models.modelfile import ModelInfo
from models.networks.msfn import VARIANCE_FLOOR


def fits(info: ModelInfo) -> bool:
    """Whole tiles at the last stage, and attention matrices small enough to be worth it."""
    plain = info.arch == "msfn" and not info.settings.get("ablation")
    return plain and info.window % (32 * TILE) == 0 and info.window <= 4096


def _transposed(weight: Tensor) -> Tensor:
    """Left as a view, it makes cuBLAS take two kernels for a small product."""
    return weight.flatten(1).t().contiguous()


class Excitations(nn.Module):
    """One layer of all the groups' excitations, as a product for each window.

    cuBLAS does those in half the time of one product for the batch.
    """

    def __init__(self, layers: list[nn.Linear], gain: float = 1.0) -> None:
        super().__init__()
        self.weights = gain * torch.stack([_transposed(each.weight) for each in layers])[:, None]
        self.biases = torch.stack([each.bias for each in layers])[:, None, None]

    def forward(self, batch: int) -> tuple[list[Tensor], list[Tensor]]:
        """Each group's weights, and its outputs, which start as the biases."""
        weights = self.weights.expand(-1, batch, -1, -1)
        return list(weights.unbind()), list(self.biases.repeat(1, batch, 1, 1).unbind())


class MSE(nn.Module):
    """The chain of groups has most of the network's operations, so each step does several jobs.

    Within it signals are [channels, batch, time], so that a group is contiguous.
    """

    def __init__(self, block: Any, length: int) -> None:
        super().__init__()
        self.widen, self.widen_bias = block.widen.weight[..., 0], block.widen.bias[:, None]
        self.restore, self.restore_bias = _transposed(block.restore.weight), block.restore.bias.data
        self.groups = [
            torch.cat([conv.weight.flatten(1), conv.bias[:, None]], dim=1) for conv in block.convs
        ]
        self.down = Excitations([each.down for each in block.excites], 1 / length)
        self.up = Excitations([each.up for each in block.excites])

    def forward(self, x: Tensor) -> Tensor:
        count, batch, length = len(self.groups), x.size(0), x.size(1)
        width = self.widen.size(0) // count
        padded = x.new_zeros((count, width, batch, 1, length + 2))
        # A group's output overwrites its input, between the same zeros.
        outputs = padded[..., 1:-1]
        widened = torch.addmm(self.widen_bias, self.widen, x.flatten(0, 1).t())
        torch.clamp_min(widened.view_as(outputs), 0, out=outputs)
        # The last row stays at one, and carries the bias through the product.
        columns = x.new_ones((3 * width + 1, batch * length))
        product = x.new_empty((width, batch * length))
        # Views that end in [time, batch, 1, channel], so that the loop needs none of its own.
        stacked = columns[:-1].view(width, 3, batch, 1, length).permute(1, 4, 2, 3, 0)
        convolved = product.view(width, batch, 1, length).transpose(0, 3)
        shifts = padded.unfold(4, length, 1).permute(0, 4, 5, 2, 3, 1).unbind()
        (downs, hidden), (ups, scales) = self.down(batch), self.up(batch)
        stacked.copy_(shifts[0])
        for i, output in enumerate(outputs.transpose(1, 4).unbind()):
            if i > 0:
                torch.addcmul(shifts[i], shifts[i - 1], scales[i - 1], out=stacked)
            torch.mm(self.groups[i], columns, out=product)
            total = torch.clamp_min(convolved, 0, out=output).sum(0)
            scales[i].baddbmm_(hidden[i].baddbmm_(total, downs[i]).relu_(), ups[i]).sigmoid_()
        # The weights are fewer than the samples, so they take the scales.
        scaled = self.restore * torch.cat(scales, dim=2).mT
        signals = outputs.view(-1, batch, length).permute(1, 2, 0)
        return torch.bmm(signals, scaled).add_(self.restore_bias)


class CTD(nn.Module):
    def __init__(self, block: Any, length: int) -> None:
        super().__init__()
        self.weight, self.bias = _transposed(block.conv.weight), block.conv.bias.data
        self.mean = torch.full((length,), 1 / length)
        self.down, self.down_bias = _transposed(block.share.down.weight), block.share.down.bias.data
        self.up, self.up_bias = _transposed(block.share.up.weight), block.share.up.bias.data

    def forward(self, x: Tensor) -> Tensor:
        mixed = torch.matmul(x, self.weight).add_(self.bias)
        level = torch.matmul(self.mean, mixed.softmax(2).mul_(mixed).abs_())
        hidden = torch.mm(level, self.down).add_(self.down_bias).relu_()
        share = torch.mm(hidden, self.up).add_(self.up_bias).sigmoid_()
        threshold = level.mul_(share).unsqueeze(1)
        # A soft threshold removes just what clipping would keep.
        return x.sub_(x.clamp(-threshold, threshold))


class DSCA(nn.Module):
    """Twice the block's output: whatever follows takes up the half.

    Both branches are worked out at once, with the places in time first and then the channels.
    """

    def __init__(self, block: Any, channels: int, length: int) -> None:
        super().__init__()
        smooths, biases, shares = [], [], []
        for branch, size in ((block.sequence, length), (block.channel, channels)):
            mean_share = 0.5 + float(branch.alpha) or 1e-12
            # The convolution's response to each unit impulse is its matrix.
            kernel = branch.conv.weight * mean_share
            smooths.append(F.conv1d(torch.eye(size)[:, None], kernel, padding="same")[:, 0])
            biases.append(branch.conv.bias.expand(size))
            shares.append(torch.full((size,), (0.5 + float(branch.omega)) / mean_share))
        self.smooth, self.bias = torch.block_diag(*smooths), torch.cat(biases)
        self.spread_share = torch.cat(shares)
        self.over_count = 1 / torch.tensor([channels] * length + [length] * channels)
        self.floor = torch.tensor(VARIANCE_FLOOR)

    def forward(self, x: Tensor) -> Tensor:
        # On the CPU, var_mean takes ten times as long as this.
        mean, square = self._means(x), self._means(x * x)
        spread = square.addcmul_(mean, mean, value=-1).relu_().add_(self.floor).sqrt_()
        mixed = mean.addcmul_(spread, self.spread_share)
        weights = torch.mm(mixed, self.smooth).add_(self.bias).sigmoid_()
        length = x.size(1)
        return (weights[:, :length, None] + weights[:, None, length:]).mul_(x)

    def _means(self, x: Tensor) -> Tensor:
        return torch.cat([x.sum(2), x.sum(1)], dim=1).mul_(self.over_count)


class Backbone(nn.Module):
    def __init__(self, stage: Any, length: int) -> None:
        super().__init__()
        self.down = Direct(stage.down.weight, stage.down.bias, stage.down.stride)
        self.extract = MSE(stage.s2d.extract, length)
        self.denoise = CTD(stage.s2d.denoise, length)

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.down(x).relu_()
        return y.add_(self.denoise(self.extract(y)))


class Head(nn.Module):
    def __init__(self, stage: Any, length: int, factor: int) -> None:
        super().__init__()
        (first, summed), weigh = stage.afe.enhance, stage.afe.weigh
        self.attend = DSCA(stage.attend, len(first.weight), length)
        self.first = Direct(first.weight / 2, first.bias)
        self.summed = Spectral(summed.weight, summed.bias)
        self.weigh = Spectral(weigh.weight / 2, weigh.bias)
        # A product is several times as fast as avg_pool1d.
        self.pool = torch.eye(TILE // factor).repeat_interleave(factor, dim=1) / factor

    def forward(self, x: Tensor) -> Tensor:
        x = self.attend(x)
        y: Tensor = self.summed(self.first(x).relu_()).relu_().mul_(self.weigh(x).sigmoid_())
        pooled = torch.mm(self.pool, y.flatten(1)).view(-1, y.size(1), y.size(2))
        return pooled.transpose(0, 1).reshape(x.size(0), -1, x.size(2))


class Fusion(nn.Module):
    def __init__(self, network: Any, length: int) -> None:
        super().__init__()
        self.attend = DSCA(network.attend, network.classify.in_features, length)
        self.weight, self.bias = _transposed(network.classify.weight), network.classify.bias.data

    def forward(self, taps: list[Tensor]) -> tuple[Tensor, Tensor]:
        features = self.attend(torch.cat(taps, dim=2)).mean(1).mul_(0.5)
        return torch.mm(features, self.weight).add_(self.bias), features


class MSFN(nn.Module):
    """[batch, window] to logits and pooled features."""

    def __init__(self, network: Any, window: int) -> None:
        super().__init__()
        lengths = (window // 8, window // 16, window // 32)
        stages = list(zip(network.stages, lengths, strict=True))
        self.stem = Stem(network.stem.weight, network.stem.bias, network.stem.stride)
        self.backbones = nn.ModuleList(Backbone(*stage) for stage in stages)
        self.heads = nn.ModuleList(Head(s, length, length // lengths[-1]) for s, length in stages)
        self.fuse = Fusion(network, lengths[-1])

    def forward(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        x = self.stem(windows)
        taps: list[Tensor] = []
        for backbone, head in zip(self.backbones, self.heads):  # noqa: B905  TorchScript's zip
            x = backbone(x)
            taps.append(head(x))
        output: tuple[Tensor, Tensor] = self.fuse(taps)
        return output
