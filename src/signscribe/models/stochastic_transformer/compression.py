"""Rounding weights as coarsely as their posterior allows (Voskou et al. 2021), and packing them."""

import math
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn

from signscribe.errors import SignscribeError
from signscribe.models.layers.quantized import PackedMatrix
from signscribe.models.layers.variational import VariationalLinear, posterior_scale
from signscribe.models.stochastic_transformer.modeling_stochastic_transformer import (
    StochasticTransformerForConditionalGeneration,
)


def fractional_bits(scale: Tensor) -> int:
    """B: the mean over weights, rounded up, of how many t in 1..23 have 2σ < 2^-t."""
    counts = sum((2 * scale < 2.0**-t).sum().item() for t in range(1, 24))
    return math.ceil(counts / scale.numel())


@torch.no_grad()
def compressed(model: Any, extra_bits: int = 0) -> Any:
    """A copy with variational matrices rounded to multiples of 2^-(B + extra_bits), and all others to 8 bits."""
    if not isinstance(model, StochasticTransformerForConditionalGeneration):
        raise SignscribeError(
            f"Only a Stochastic Transformer can be compressed, not a {model.config.model_type} model."
        )
    if model.config.packed_bits:
        raise SignscribeError("This model is compressed already.")
    small, bits = deepcopy(model).cpu(), {}
    for name, layer in list(small.named_modules()):
        if isinstance(layer, VariationalLinear):
            precision = fractional_bits(posterior_scale(layer.weight_rho)) + extra_bits
            step = torch.full((len(layer.weight), 1), 2.0**-precision)
        elif isinstance(layer, nn.Linear | nn.Embedding):
            step = layer.weight.abs().amax(dim=1, keepdim=True).clamp(min=1e-12) / 127
        else:
            continue
        packed = PackedMatrix.rounded(layer.weight, step, getattr(layer, "bias", None))
        small.set_submodule(name, packed)
        bits[name] = packed.bits
    small.config.packed_bits = bits
    return small


def mean_weight_bytes(model: Any) -> int:
    """The size in 32-bit floats of what inference needs, which leaves out the posterior scales."""
    return 4 * sum(parameter.numel() for name, parameter in model.named_parameters() if not name.endswith("_rho"))
