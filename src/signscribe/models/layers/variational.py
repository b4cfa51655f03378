"""The stochastic layers of Voskou et al. (2021): Gaussian weights, and local winner-takes-all."""

import math

import torch
from torch import Tensor, nn

from signscribe.models.layers.dropout import random_int16
from signscribe.models.layers.packing import Packing

_SHARPNESS = 10
_INFERENCE_TEMPERATURE = 0.01
_NOISE_PERIOD = 256
"""The fixed noise repeats after this many positions, which bounds its table."""


def posterior_scale(raw: Tensor) -> Tensor:
    """σ = ln(1 + e^(10ρ)) / 10."""
    return nn.functional.softplus(raw, beta=_SHARPNESS)


class VariationalLinear(nn.Module):
    """Training draws W = μ + σε once a pass, for the whole batch. Inference uses μ, which is `weight` and `bias`."""

    def __init__(self, in_features: int, out_features: int) -> None:
        super().__init__()
        self.weight, self.weight_rho = (nn.Parameter(torch.empty(out_features, in_features)) for _ in range(2))
        self.bias, self.bias_rho = (nn.Parameter(torch.empty(out_features)) for _ in range(2))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        fan_in = self.weight.shape[1]
        bound = math.sqrt(6 / (1.0005 * fan_in))
        nn.init.uniform_(self.weight, -bound, bound)
        nn.init.uniform_(self.bias, -0.1 / math.sqrt(fan_in), 0.1 / math.sqrt(fan_in))
        nn.init.constant_(self.weight_rho, -0.125)
        nn.init.constant_(self.bias_rho, -0.5)

    def forward(self, hidden: Tensor) -> Tensor:
        if not self.training:
            return nn.functional.linear(hidden, self.weight, self.bias)
        weight, bias = (mean.addcmul(posterior_scale(raw), torch.randn_like(mean)) for mean, raw in self._posteriors())
        return nn.functional.linear(hidden, weight, bias)

    def divergence(self) -> Tensor:
        """KL(N(μ, σ²) ‖ N(0, 1)) = Σ (μ² + σ² - 1)/2 - ln σ, over weights and biases."""
        terms = []
        for mean, raw in self._posteriors():
            mean, scale = mean.flatten(), posterior_scale(raw).flatten()
            terms.append((mean.square().sum() + scale.square().sum() - len(mean)) / 2 - scale.log().sum())
        return terms[0] + terms[1]

    def _posteriors(self) -> tuple[tuple[Tensor, Tensor], ...]:
        return (self.weight, self.weight_rho), (self.bias, self.bias_rho)


class LocalWinnerTakesAll(nn.Module):
    """In each block of units, y = h ⊙ softmax((h + g)/τ) with Gumbel noise g: one winner passes, by chance softmax(h).

    A block's units lie width/competitors apart, so that the softmax runs over whole rows of memory.

    Attributes:
        seed: fixes the noise at inference as a function of the sample and the position. A clip then gets the same
            noise alone, in any batch and from a cache. With None, it comes from torch's global generator.
    """

    def __init__(self, competitors: int = 4, temperature: float = 1.67, seed: int | None = 0) -> None:
        super().__init__()
        self.competitors, self.temperature, self.seed = competitors, temperature, seed
        self._table: tuple[object, Tensor] | None = None

    def forward(self, hidden: Tensor, packing: Packing) -> Tensor:
        """(tokens, width) to the same. Training adds KL(softmax(h) ‖ uniform) to `packing.divergences`."""
        blocks = hidden.unflatten(1, (self.competitors, -1))
        if self.training:
            log_chance = blocks.log_softmax(dim=1)
            uniform = blocks.numel() / self.competitors * math.log(self.competitors)
            packing.divergences.append((log_chance.exp() * log_chance).sum(dtype=torch.float32) + uniform)
            shares = (_gumbel(random_int16(blocks)).add_(blocks) / self.temperature).softmax(dim=1)
        else:
            noise = _gumbel(random_int16(blocks)) if self.seed is None else self._fixed_noise(blocks, packing)
            # A sharp softmax and not an argmax, so that a rounding error cannot swap a winner outright.
            shares = noise.add_(blocks).div_(_INFERENCE_TEMPERATURE).softmax(dim=1)
            shares = nn.functional.threshold(shares, 1e-9, 0.0)  # subnormal numbers would slow the next layer
        return (blocks * shares.to(blocks.dtype)).flatten(1)

    def _fixed_noise(self, blocks: Tensor, packing: Packing) -> Tensor:
        key = (self.seed, packing.samples, blocks.shape[1:], blocks.device)
        if self._table is None or self._table[0] != key:
            generator = torch.Generator().manual_seed(self.seed or 0)
            shape = (packing.samples * _NOISE_PERIOD, *blocks.shape[1:])
            self._table = key, _gumbel(torch.randint(-32768, 32768, shape, generator=generator)).to(blocks.device)
        sample = packing.flat_index // (packing.rows // packing.samples * packing.length)
        position = (packing.flat_index % packing.length + packing.offset) % _NOISE_PERIOD
        return self._table[1].index_select(0, sample * _NOISE_PERIOD + position)


def _gumbel(integers: Tensor) -> Tensor:
    """-ln(-ln r), for r uniform in (0, 1) from signed 16-bit integers."""
    return integers.to(torch.float32).add_(32768.5).div_(65536).log_().neg_().log_().neg_()
