"""A GRU or Transformer encoder-decoder on frames of keypoints."""

from typing import Any

from torch import Tensor, nn

from signscribe.models.keypoint_seq2seq.configuration_keypoint_seq2seq import KeypointSeq2SeqConfig
from signscribe.models.layers.cache import DecoderCache
from signscribe.models.layers.convolution import ConvolutionBlock
from signscribe.models.layers.packing import Packing
from signscribe.models.layers.recurrent import GRUDecoder, GRUEncoder
from signscribe.models.layers.transformer import AttentionWeights, StackSettings, TransformerStack
from signscribe.models.seq2seq import EncoderOutput, SignSeq2SeqModel, SignSeq2SeqOutput, check_features


def _stack_settings(config: Any) -> StackSettings:
    width, heads = config.hidden_size, config.num_attention_heads
    return StackSettings(width, heads, config.intermediate_size, config.dropout, 0.0, config.norm_first)


class KeypointEncoder(nn.Module):
    main_input_name = "input_features"

    def __init__(self, config: Any) -> None:
        super().__init__()
        self.input_size, width = config.input_size, config.hidden_size
        projected = config.architecture == "transformer" or config.convolution_layers > 0
        self.projection = nn.Linear(config.input_size, width) if projected else nn.Identity()
        self.convolutions = nn.ModuleList(
            ConvolutionBlock(width, config.convolution_kernel_size, config.dropout)
            for _ in range(config.convolution_layers)
        )
        self.stack: nn.Module
        if config.architecture == "transformer":
            self.stack = TransformerStack(_stack_settings(config), config.encoder_layers)
        else:
            size = width if projected else config.input_size
            self.stack = GRUEncoder(size, width, config.encoder_layers, config.bidirectional, config.dropout)

    def forward(
        self,
        input_features: Tensor,
        attention_mask: Tensor | None = None,
        output_attentions: bool | None = None,
        **_: Any,
    ) -> EncoderOutput:
        check_features("input_features", input_features, self.input_size)
        packing = Packing(input_features, attention_mask)
        hidden = self.projection(packing.pack(input_features).to(next(self.parameters()).dtype))
        for block in self.convolutions:
            hidden = block(hidden, packing)
        weights = AttentionWeights([], []) if output_attentions else None
        hidden = self.stack(hidden, packing, weights=weights)
        return EncoderOutput(packing.unpack(hidden), packing.mask, tuple(weights.own) if weights else None)


class KeypointSeq2SeqForConditionalGeneration(SignSeq2SeqModel):
    config_class = KeypointSeq2SeqConfig

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        width = config.hidden_size
        self.encoder = KeypointEncoder(config)
        self.embedding = nn.Embedding(config.vocab_size, width)
        self.decoder: nn.Module
        if config.architecture == "transformer":
            self.decoder = TransformerStack(_stack_settings(config), config.decoder_layers, decoder=True)
        else:
            self.decoder = GRUDecoder(
                config.architecture,
                config.luong_score,
                width,
                config.decoder_layers,
                config.bidirectional,
                config.dropout,
            )
        self.lm_head = nn.Linear(width, config.vocab_size)
        self.post_init()

    def forward(
        self,
        input_features: Tensor | None = None,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        decoder_input_ids: Tensor | None = None,
        encoder_outputs: EncoderOutput | None = None,
        cache: DecoderCache | None = None,
        **kwargs: Any,
    ) -> SignSeq2SeqOutput:
        """With `output_attentions=True`, `cross_attentions` has (batch, heads, tokens, frames) for each layer.

        Args:
            input_features: (batch, frames, input_size).
            attention_mask: (batch, frames), 1 on real frames, with the padding last.
            labels: (batch, tokens), padded with -100.
        """
        if encoder_outputs is None:
            encoder_outputs = self.encoder(input_features, attention_mask, kwargs.get("output_attentions"))
        return self._decode(encoder_outputs, labels, decoder_input_ids, cache, **kwargs)
