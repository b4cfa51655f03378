"""The encoder of every keypoint model, and its settings."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from signscribe.errors import SignscribeError
from signscribe.models.base import SignConfig
from signscribe.models.layers.convolution import ConvolutionBlock
from signscribe.models.layers.packing import Packing
from signscribe.models.layers.parts import PartEncoders, View
from signscribe.models.layers.recurrent import GRUEncoder
from signscribe.models.layers.transformer import AttentionWeights, StackSettings, TransformerStack
from signscribe.models.seq2seq import EncoderOutput, check_features, check_heads


class KeypointEncoderConfig(SignConfig):
    """Args:
    architecture: `transformer`, or anything else for a GRU.
    input_size: features in a frame.
    part_sizes: how those divide among the parts, if each part is to have an encoder of its own.
    pool_hands: with `part_sizes`, read the hands as a pair with no left and right.
    shallow_parts: with `part_sizes`, each part's encoder has one layer in place of two.
    progress: tell each frame how far through its clip it is.
    convolution_layers: blocks of convolution over time in front of the GRU or Transformer.
    gated_convolutions: each frame scales what a convolution finds around it.
    bidirectional: whether the GRU also reads backwards.
    norm_first: whether the Transformer normalises before each sublayer, which trains with little warm-up.
    mixup: in training, each clip is blended with another by a share from Beta(mixup, mixup), and so is its loss.
    """

    architecture: str = "transformer"
    input_size: int = 248
    part_sizes: dict[str, int] | None = None
    pool_hands: bool = False
    shallow_parts: bool = False
    progress: bool = False
    hidden_size: int = 256
    encoder_layers: int | None = 1
    dropout: float | None = 0.1
    bidirectional: bool = True
    num_attention_heads: int = 8
    intermediate_size: int = 2048
    norm_first: bool = False
    convolution_layers: int = 0
    convolution_kernel_size: int = 5
    gated_convolutions: bool = False
    mixup: float = 0.0

    def __post_init__(self, **kwargs: Any) -> None:
        check_heads(self.hidden_size, self.num_attention_heads if self.architecture == "transformer" else 1)
        if self.convolution_kernel_size % 2 == 0:
            raise SignscribeError(f"convolution_kernel_size must be odd, not {self.convolution_kernel_size}.")
        if self.architecture != "transformer":  # a Transformer of no layers is a mere norm, but a GRU must have one
            self.encoder_layers = self.encoder_layers or 1
        if self.mixup < 0:
            raise SignscribeError(f"mixup cannot be negative, as {self.mixup} is.")
        super().__post_init__(**kwargs)


def stack_settings(config: Any) -> StackSettings:
    width, heads = config.hidden_size, config.num_attention_heads
    return StackSettings(width, heads, config.intermediate_size, config.dropout, 0.0, config.norm_first)


@dataclass(frozen=True)
class Blend:
    """Mixup (Zhang et al. 2018): each clip keeps `share` of itself, and takes the rest from the clip before it."""

    share: float

    @classmethod
    def draw(cls, model: Any, labels: Tensor | None) -> "Blend | None":
        strength = model.config.mixup
        if not (model.training and strength) or labels is None or len(labels) < 2:
            return None
        share = float(torch.distributions.Beta(strength, strength).sample())
        return cls(max(share, 1 - share))

    def frames(self, hidden: Tensor, packing: Packing) -> Tensor:
        """The other clip is stretched to this one's length."""
        lengths, rows = packing.lengths, packing.row_index
        other = (lengths.cumsum(0) - lengths)[rows - 1] + packing.steps * lengths[rows - 1] // lengths[rows]
        return hidden.lerp(hidden.index_select(0, other), 1 - self.share)

    def paired(self, labels: Tensor) -> tuple[Tensor, Tensor]:
        """Each clip's labels followed by the other clip's, and the share of each row."""
        both = torch.stack([labels, labels.roll(1, dims=0)], dim=1).flatten(0, 1)
        return both, torch.tensor([self.share, 1 - self.share] * len(labels), device=labels.device)

    def loss(self, own: Tensor, loss_of: Callable[[Tensor], Any], labels: Tensor) -> Tensor:
        return self.share * own + (1 - self.share) * loss_of(labels.roll(1, dims=0))


class KeypointEncoder(nn.Module):
    main_input_name = "input_features"

    def __init__(self, config: Any, view: View = "whole") -> None:
        super().__init__()
        self.input_size, width = config.input_size, config.hidden_size
        transformer = config.architecture == "transformer"
        projected = transformer or config.convolution_layers > 0 or config.part_sizes or config.progress
        self.projection: nn.Module = nn.Identity()
        if config.part_sizes:
            self.projection = PartEncoders(config.part_sizes, width, view, config.pool_hands, config.shallow_parts)
        elif projected:
            self.projection = nn.Linear(config.input_size, width)
        self.progress = nn.Linear(1, width, bias=False) if config.progress else None
        self.convolutions = nn.ModuleList(
            ConvolutionBlock(width, config.convolution_kernel_size, config.dropout, config.gated_convolutions)
            for _ in range(config.convolution_layers)
        )
        self.stack: nn.Module
        if transformer:
            layers = config.encoder_layers  # without attention, positions would only serve to memorise the clips
            self.stack = TransformerStack(stack_settings(config), layers, positions=layers > 0)
        else:
            size = width if projected else config.input_size
            self.stack = GRUEncoder(size, width, config.encoder_layers, config.bidirectional, config.dropout)
        self.output_size = width if transformer or not config.bidirectional else 2 * width

    def forward(
        self,
        input_features: Tensor,
        attention_mask: Tensor | None = None,
        output_attentions: bool | None = None,
        blend: Blend | None = None,
        **_: Any,
    ) -> EncoderOutput:
        check_features("input_features", input_features, self.input_size)
        packing = Packing(input_features, attention_mask)
        hidden, attentions = self.encode(packing.pack(input_features), packing, output_attentions, blend)
        return EncoderOutput(packing.unpack(hidden), packing.mask, attentions)

    def encode(
        self, frames: Tensor, packing: Packing, output_attentions: bool | None, blend: Blend | None
    ) -> tuple[Tensor, tuple[Tensor, ...] | None]:
        hidden = self.projection(frames.to(next(self.parameters()).dtype))
        if blend is not None:
            hidden = blend.frames(hidden, packing)
        if self.progress is not None:
            shares = (packing.steps + 0.5) / packing.lengths[packing.row_index]
            hidden = hidden + self.progress(shares[:, None].to(hidden.dtype) - 0.5)
        for block in self.convolutions:
            hidden = block(hidden, packing)
        weights = AttentionWeights([], []) if output_attentions else None
        return self.stack(hidden, packing, weights=weights), tuple(weights.own) if weights else None
