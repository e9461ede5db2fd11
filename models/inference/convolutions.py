"""Convolutions on signals that are laid out as [batch, time, channels].

In that layout a whole batch is one matrix with a column for each channel, so mixing channels is one
large product, and the libraries' own convolutions need not reorder it.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

# Outputs for each short Fourier transform. Longer tiles cost more to transform than they save.
TILE = 16


def pad(x: Tensor, margin: int) -> Tensor:
    """Zeros before and after each window. Unlike F.pad, it writes the result only once."""
    zeros = x.new_zeros((x.size(0), margin, x.size(2)))
    return torch.cat([zeros, x, zeros], dim=1)


class Direct(nn.Module):
    """For short or strided kernels. Each window is a picture of one row."""

    def __init__(self, weight: Tensor, bias: Tensor, stride: int = 1) -> None:
        super().__init__()
        self.weight = weight[:, :, None].contiguous(memory_format=torch.channels_last)
        self.bias = bias.data
        self.stride = stride
        self.margin = weight.shape[2] // 2

    def forward(self, x: Tensor) -> Tensor:
        pictures = x.unsqueeze(1).permute(0, 3, 1, 2)
        y = F.conv2d(pictures, self.weight, self.bias, [1, self.stride], [0, self.margin])
        return y.squeeze(2).transpose(1, 2)


class Spectral(nn.Module):
    """Overlap-save with a short real Fourier transform, written as three products.

    Each frequency needs three real products in place of one for each tap, which halves the
    arithmetic of an 11-tap kernel, transforms included. It gives [time in tile, tile, channels].
    """

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.margin = weight.shape[2] // 2
        self.tile = TILE
        self.span = span = TILE + 2 * self.margin
        # Frequencies half a bin off the usual ones all come in conjugate pairs, so none is a
        # special case. The wrap-around changes sign, but overlap-save drops that part anyway.
        frequencies = (torch.arange(span // 2, dtype=torch.float64) + 0.5) * (2 * math.pi / span)
        # A complex product takes four real ones. As three phases, a third of a turn apart, it takes
        # three: all else in the product of three cosines cancels between the phases.
        phases = torch.arange(3, dtype=torch.float64)[:, None, None] * (2 * math.pi / 3)
        angles = frequencies[:, None] * torch.arange(span)
        ahead, behind = (angles + phases).cos().flatten(0, 1), (angles - phases).cos().flatten(0, 1)
        mix = torch.einsum("fk,oik->fio", behind[:, : weight.shape[2]], weight.double())
        self.analyse, self.mix = ahead.float(), mix.float().contiguous()
        self.synthesise = (behind[:, :TILE].t() * (8 / 3 / span)).float().contiguous()
        # As a spectrum, it needs no pass of its own.
        self.bias = self.analyse.sum(1)[:, None, None] * behind[:, :1, None].float() * bias

    def forward(self, x: Tensor) -> Tensor:
        tiles = pad(x, self.margin).unfold(1, self.span, self.tile).permute(3, 0, 1, 2)
        spectra = torch.mm(self.analyse, tiles.reshape(self.span, -1))
        mixed = torch.baddbmm(self.bias, spectra.view(self.mix.size(0), -1, x.size(2)), self.mix)
        return torch.mm(self.synthesise, mixed.flatten(1)).view(self.tile, -1, x.size(2))


class Stem(nn.Module):
    """Convolution, ReLU and max-pool by 2. Even and odd outputs are computed apart, so that pooling
    is a maximum of two contiguous blocks."""

    def __init__(self, weight: Tensor, bias: Tensor, stride: int) -> None:
        super().__init__()
        taps = weight[:, 0]
        self.even, self.odd = F.pad(taps, (0, stride)).t(), F.pad(taps, (stride, 0)).t()
        self.bias = bias.data
        self.margin = weight.shape[2] // 2
        self.step = 2 * stride

    def forward(self, windows: Tensor) -> Tensor:
        padded = F.pad(windows, [self.margin, self.margin])
        patches = padded.unfold(1, self.even.size(0), self.step).flatten(0, 1)
        pooled = torch.mm(patches, self.even).clamp_min_(torch.mm(patches, self.odd))
        return pooled.add_(self.bias).relu_().view(windows.size(0), -1, self.even.size(1))
