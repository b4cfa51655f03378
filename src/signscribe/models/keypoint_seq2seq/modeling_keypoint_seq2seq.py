"""A GRU or Transformer encoder-decoder on frames of keypoints."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from signscribe.models.keypoint_encoder import Blend, stack_settings
from signscribe.models.keypoint_seq2seq.configuration_keypoint_seq2seq import KeypointSeq2SeqConfig
from signscribe.models.keypoint_seq2seq.views import Readouts, ViewEncoders
from signscribe.models.layers.attention import Memory
from signscribe.models.layers.cache import DecoderCache
from signscribe.models.layers.packing import Packing
from signscribe.models.layers.recurrent import GRUDecoder
from signscribe.models.layers.transformer import AttentionWeights, TransformerStack
from signscribe.models.seq2seq import EncoderOutput, SignSeq2SeqModel, SignSeq2SeqOutput


class KeypointSeq2SeqForConditionalGeneration(SignSeq2SeqModel):
    config_class = KeypointSeq2SeqConfig

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        width = config.hidden_size
        self.encoder = ViewEncoders(config)
        self.embedding = nn.Embedding(config.vocab_size, width)
        self.decoder: nn.Module
        if config.architecture == "transformer":
            self.decoder = TransformerStack(stack_settings(config), config.decoder_layers, decoder=True)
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
        views = ["whole", *self.encoder.views] if config.extra_views is not None else []
        self.readouts = Readouts(config, views, self.encoder.output_size) if views else None
        self.vocabulary_layers = (*self.vocabulary_layers, *(f"readouts.outputs.{view}" for view in views))
        self.repetition: Tensor | None
        self.register_buffer("repetition", None, persistent=False)
        self.post_init()

    def count_recordings(self, labels: Sequence[Sequence[int]]) -> None:
        """Note how often the texts with each token were recorded, from the labels of all training clips.

        Training adds the logarithm to the logits (Menon et al. 2021), so the weights need not learn it. Where no text
        is repeated, that changes nothing.
        """
        recorded, distinct = (
            torch.tensor([token for text in texts for token in text]).bincount(minlength=self.config.vocab_size)
            for texts in (labels, set(map(tuple, labels)))
        )
        self.repetition = (recorded.clamp(min=1) / distinct.clamp(min=1)).log().to(self.device)

    @property
    def samples(self) -> int:
        return 1 + self.encoder.mirrors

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
        blend = Blend.draw(self, labels) if encoder_outputs is None else None
        if encoder_outputs is None:
            encoder_outputs = self.encoder(input_features, attention_mask, kwargs.get("output_attentions"), blend)
        if blend is None or labels is None:
            return self._decode(encoder_outputs, labels, decoder_input_ids, cache, **kwargs)
        both, shares = blend.paired(labels)  # as two beams would, they share what is computed from the encoder's output
        output = self._decode(encoder_outputs, both, None, None, **kwargs, shares=shares)
        output.logits = output.logits[::2]
        return output

    def _votes(
        self,
        embedded: Tensor,
        packing: Packing,
        memory: Memory,
        cache: DecoderCache | None,
        weights: AttentionWeights | None,
    ) -> list[Tensor]:
        whole = memory[0][:, : self.encoder.output_size]
        if not self.config.encoder_layers and (cache is None or not cache.length):  # later steps have their keys cached
            whole = whole + memory[1].sinusoids(whole.shape[1]).to(whole.dtype)
        votes = super()._votes(embedded, packing, (whole, memory[1]), cache, weights)
        if self.readouts is not None:
            votes += self.readouts.project(self._mean_of_samples(self.readouts(embedded, packing, memory, cache)))
        return [vote + self.repetition for vote in votes] if self.training and self.repetition is not None else votes
