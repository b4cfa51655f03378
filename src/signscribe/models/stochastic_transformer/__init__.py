"""The Stochastic Transformer of Voskou et al. (2021), with the flow fusion of arXiv 2309.01860."""

from signscribe.models.stochastic_transformer.configuration_stochastic_transformer import StochasticTransformerConfig
from signscribe.models.stochastic_transformer.modeling_stochastic_transformer import (
    StochasticTransformerForConditionalGeneration,
)

__all__ = ["StochasticTransformerConfig", "StochasticTransformerForConditionalGeneration"]
