"""Matrices stored as packed integers, and unpacked when first used."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn


class PackedMatrix(nn.Module):
    """weight = (integer + lowest) × the row's step, with `bits` bits for each integer.

    It stands in for a linear layer, or, without a bias, for an embedding.
    """

    codes: Tensor
    step: Tensor
    lowest: Tensor

    def __init__(self, rows: int, columns: int, bits: int, is_embedding: bool) -> None:
        super().__init__()
        self.shape, self.bits = (rows, columns), bits
        self.register_buffer("codes", torch.zeros((rows * columns * bits + 7) // 8, dtype=torch.uint8))
        self.register_buffer("step", torch.ones(rows, 1))
        self.register_buffer("lowest", torch.zeros(1, dtype=torch.int32))
        self.bias = None if is_embedding else nn.Parameter(torch.zeros(rows))
        self._unpacked: Tensor | None = None

    @classmethod
    def rounded(cls, weight: Tensor, step: Tensor, bias: Tensor | None) -> "PackedMatrix":
        """Round `weight` to multiples of `step` (rows, 1), with halves going up."""
        integers = torch.floor(weight / step + 0.5).long()
        lowest = int(integers.min())
        offsets = (integers - lowest).flatten().cpu().numpy().astype("<u4")
        packed = cls(len(weight), weight.shape[1], max(int(offsets.max()).bit_length(), 1), bias is None)
        bits = np.unpackbits(offsets.view(np.uint8).reshape(-1, 4), axis=1, count=packed.bits, bitorder="little")
        packed.codes = torch.from_numpy(np.packbits(bits, bitorder="little"))
        packed.step, packed.lowest = step.detach().cpu().contiguous(), torch.tensor([lowest], dtype=torch.int32)
        packed.bias = None if bias is None else nn.Parameter(bias.detach().cpu().clone())
        return packed

    @property
    def weight(self) -> Tensor:
        if self._unpacked is None:
            count = self.shape[0] * self.shape[1] * self.bits
            bits = np.unpackbits(self.codes.cpu().numpy(), count=count, bitorder="little").reshape(-1, self.bits)
            integers = sum(bits[:, place].astype(np.int32) << place for place in range(self.bits))
            with torch.inference_mode(False):
                offsets = torch.as_tensor(integers, device=self.step.device).view(self.shape)
                self._unpacked = (offsets + self.lowest).to(self.step.dtype) * self.step
        return self._unpacked

    def forward(self, values: Tensor) -> Tensor:
        if self.bias is None:
            return nn.functional.embedding(values, self.weight)
        return nn.functional.linear(values, self.weight, self.bias)

    def _apply(self, *args: Any, **kwargs: Any) -> Any:
        self._unpacked = None  # it would stay behind on the old device
        return super()._apply(*args, **kwargs)

    def _load_from_state_dict(self, *args: Any, **kwargs: Any) -> None:
        self._unpacked = None
        super()._load_from_state_dict(*args, **kwargs)
