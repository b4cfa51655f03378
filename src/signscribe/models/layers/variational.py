"""The stochastic layers of Voskou et al. (2021): Gaussian weights, and local winner-takes-all."""

import math
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn

from signscribe.models.layers.dropout import random_int16
from signscribe.models.layers.packing import Packing

_SHARPNESS = 10
_INFERENCE_TEMPERATURE = 0.01
_VALUES_IN_CACHE = 1 << 18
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
        return _PriorDivergence.apply(self.weight, self.weight_rho) + _PriorDivergence.apply(self.bias, self.bias_rho)

    def _posteriors(self) -> tuple[tuple[Tensor, Tensor], ...]:
        return (self.weight, self.weight_rho), (self.bias, self.bias_rho)


class _PriorDivergence(torch.autograd.Function):
    """Its gradient is written out, which takes a third of the passes over the weights that autograd would."""

    @staticmethod
    def forward(ctx: Any, mean: Tensor, raw: Tensor) -> Tensor:
        scale = posterior_scale(raw)
        ctx.save_for_backward(mean, raw, scale)
        return (scale.log().addcmul_(scale, scale, value=-0.5).addcmul_(mean, mean, value=-0.5).add_(0.5)).sum().neg()

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor]:
        """μ, and (σ - 1/σ) dσ/dρ."""
        (mean, raw, scale), [given] = ctx.saved_tensors, gradients
        return mean * given, scale.reciprocal().sub_(scale).mul_((_SHARPNESS * raw).sigmoid_()).mul_(-given)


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
            passed, divergence = _Competition.apply(blocks, self.temperature)
            packing.divergences.append(divergence)
            return passed.flatten(1)
        noise = _gumbel(random_int16(blocks)) if self.seed is None else self._fixed_noise(blocks, packing)
        # A sharp softmax and not an argmax, so that a rounding error cannot swap a winner outright.
        return (blocks * _softmax(noise.add_(blocks), _INFERENCE_TEMPERATURE).to(blocks.dtype)).flatten(1)

    def _fixed_noise(self, blocks: Tensor, packing: Packing) -> Tensor:
        key = (self.seed, packing.samples, blocks.shape[1:], blocks.device)
        if self._table is None or self._table[0] != key:
            generator = torch.Generator().manual_seed(self.seed or 0)
            shape = (packing.samples * _NOISE_PERIOD, *blocks.shape[1:])
            self._table = key, _gumbel(torch.randint(-32768, 32768, shape, generator=generator)).to(blocks.device)
        sample = packing.flat_index // (packing.rows // packing.samples * packing.length)
        position = packing.steps % _NOISE_PERIOD
        return self._table[1].index_select(0, sample * _NOISE_PERIOD + position)


class _Competition(torch.autograd.Function):
    """The winners' output and their KL in training, a cacheful of tokens at a time.

    Left to autograd, these formulas make some twenty tensors of the layer's whole size, and fetching fresh memory for
    them takes longer than the arithmetic.
    """

    @staticmethod
    def forward(ctx: Any, blocks: Tensor, temperature: float) -> tuple[Tensor, Tensor]:
        shares, passed = torch.empty_like(blocks), torch.empty_like(blocks)
        competitors = blocks.shape[1]
        divergence = blocks.new_full((), blocks.numel() / competitors * math.log(competitors), dtype=torch.float32)
        for units, own_shares, own_passed in _in_chunks(blocks, shares, passed):
            log_chance = units.float().log_softmax(dim=1)
            divergence += log_chance.exp().mul_(log_chance).sum()
            own_shares.copy_(_gumbel(random_int16(units)).add_(units).div_(temperature).softmax(dim=1))
            torch.mul(units, own_shares, out=own_passed)
        ctx.save_for_backward(blocks, shares)
        ctx.temperature = temperature
        return passed, divergence

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        """With shares s, chances p and the output's gradient g: gs + (gsh - s Σ gsh)/τ + p (ln p - Σ p ln p) dKL."""
        (blocks, shares), (of_passed, of_divergence) = ctx.saved_tensors, gradients
        of_blocks = torch.empty_like(blocks)
        for units, own_shares, given, result in _in_chunks(blocks, shares, of_passed, of_blocks):
            direct = given.float() * own_shares
            through_shares = direct * units
            through_shares.addcmul_(own_shares, through_shares.sum(dim=1, keepdim=True), value=-1)
            log_chance = units.float().log_softmax(dim=1)
            chance = log_chance.exp()
            entropy = log_chance.mul_(chance)
            entropy.addcmul_(chance, entropy.sum(dim=1, keepdim=True), value=-1)
            result.copy_(direct.add_(through_shares, alpha=1 / ctx.temperature).addcmul_(entropy, of_divergence))
        return of_blocks, None


def _in_chunks(*tensors: Tensor) -> Iterator[tuple[Tensor, ...]]:
    first = tensors[0]
    rows = max(1, _VALUES_IN_CACHE // math.prod(first.shape[1:]) if first.is_cpu else len(first))
    return zip(*(tensor.split(rows) for tensor in tensors), strict=True)


def _softmax(scores: Tensor, temperature: float) -> Tensor:
    """Over the competitors. The floor keeps out subnormal numbers, which would slow this and the next layer."""
    shares = scores.sub_(scores.detach().amax(dim=1, keepdim=True)).div_(temperature).clamp_(min=-25).exp()
    return shares / shares.sum(dim=1, keepdim=True)


def _gumbel(integers: Tensor) -> Tensor:
    """-ln(-ln r), for r uniform in (0, 1) from signed 16-bit integers."""
    return integers.to(torch.float32).add_(32768.5).div_(65536).log_().neg_().log_().neg_()
