"""Dropout that is quick on processors."""

import torch
from torch import Tensor, nn


def random_int16(like: Tensor) -> Tensor:
    """Uniform 16-bit integers in the shape of `like`. One draw of the generator, which is the slow part, gives four."""
    words = torch.empty((like.numel() + 3) // 4, dtype=torch.int64, device=like.device).random_(-(1 << 63), None)
    return words.view(torch.int16)[: like.numel()].view(like.shape)


class Dropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        if not self.training or self.p == 0:
            return input
        if input.device.type != "cpu" or self.p == 1:
            return super().forward(input)
        kept = random_int16(input).to(torch.float32).ge_(self.p * 65536 - 32768)
        return input * kept.div_(1 - self.p).to(input.dtype)
