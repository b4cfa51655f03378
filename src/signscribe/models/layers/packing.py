"""Sequences without their padding.

Half of a real batch is padding. Layers therefore work on the real positions alone, as one (tokens, width) matrix, and
only attention and convolution see the padded form. Padding then cannot enter a statistic or a loss.
"""

import math
from collections.abc import Iterator
from copy import copy
from functools import cached_property

import torch
from torch import Tensor


class Packing:
    """Where the real positions lie in a batch of `rows` sequences of `length` steps.

    Attributes:
        mask: (rows, length), true at real positions, or None if all are real.
        offset: the position of the first step, which is not 0 when decoding from a cache.
        samples: how many copies of the batch lie one after another along the rows.
        divergences: the KL terms that stochastic layers have incurred on these positions.
    """

    def __init__(self, like: Tensor, mask: Tensor | None = None, offset: int = 0, samples: int = 1) -> None:
        self.rows, self.length = like.shape[:2]
        self.device, self.offset, self.samples = like.device, offset, samples
        self.index = None if mask is None else mask.flatten().nonzero().squeeze(1)
        if self.index is not None and len(self.index) == self.rows * self.length:
            self.index = mask = None
        self.mask = None if mask is None else mask.bool()
        self.divergences: list[Tensor] = []

    def pack(self, padded: Tensor) -> Tensor:
        """(rows, length, ...) to (tokens, ...)."""
        flat = padded.flatten(0, 1)
        return flat if self.index is None else flat.index_select(0, self.index)

    def unpack(self, packed: Tensor) -> Tensor:
        """(tokens, ...) to (rows, length, ...), with zeros as padding."""
        if self.index is not None:
            packed = packed.new_zeros(self.rows * self.length, *packed.shape[1:]).index_copy_(0, self.index, packed)
        return packed.unflatten(0, (self.rows, self.length))

    @cached_property
    def flat_index(self) -> Tensor:
        """(tokens,): row × length + step."""
        return torch.arange(self.rows * self.length, device=self.device) if self.index is None else self.index

    @property
    def row_index(self) -> Tensor:
        """(tokens,): the row of each."""
        return self.flat_index // self.length

    @property
    def steps(self) -> Tensor:
        """(tokens,): the position of each in its sequence."""
        return self.offset + self.flat_index % self.length

    @cached_property
    def lengths(self) -> Tensor:
        """(rows,): the real positions of each."""
        return torch.full((self.rows,), self.length, device=self.device) if self.mask is None else self.mask.sum(dim=1)

    def spaced(self, gap: int) -> Tensor:
        """(tokens,): their places if the rows lay one after another, `gap` apart."""
        return torch.arange(len(self.flat_index), device=self.device) + gap * self.row_index

    def split(self, tokens: int) -> Iterator["Packing"]:
        """For layers that treat each position alone: the places of so many tokens at a time."""
        for index in self.flat_index.split(tokens):
            part = copy(self)
            part.index = part.flat_index = index
            yield part

    def sinusoids(self, width: int) -> Tensor:
        """(tokens, width): Vaswani's positions, sine on even channels and cosine on odd ones."""
        steps = torch.arange(self.offset, self.offset + self.length, device=self.device)
        angles = steps[:, None] * torch.exp(torch.arange(0, width, 2, device=self.device) * (-math.log(1e4) / width))
        return torch.stack([angles.sin(), angles.cos()], dim=2).flatten(1)[self.flat_index % self.length, :width]
