"""Frames of keypoints to glosses."""

from functools import cached_property, partial
from typing import Any

from torch import Tensor, nn

from signscribe.models.keypoint_ctc.configuration_keypoint_ctc import KeypointCTCConfig
from signscribe.models.keypoint_encoder import Blend, KeypointEncoder
from signscribe.models.layers.ctc_loss import ctc_loss
from signscribe.models.layers.ngrams import NgramModel
from signscribe.models.recognizer import CTCOutput, SignCTCModel


class KeypointForCTC(SignCTCModel):
    config_class = KeypointCTCConfig
    main_input_name = "input_features"

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        self.encoder = KeypointEncoder(config)
        self.classifier = nn.Linear(self.encoder.output_size, config.vocab_size)
        self.post_init()

    @cached_property
    def language_model(self) -> NgramModel | None:
        config = self.config
        if not config.ngram_counts:
            return None
        return NgramModel(config.ngram_counts, config.vocab_size, config.ngram_weight, config.gloss_bonus)

    def forward(
        self,
        input_features: Tensor | None = None,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        **kwargs: Any,
    ) -> CTCOutput:
        """There is a step for each frame.

        Args:
            input_features: (batch, frames, input_size).
            attention_mask: (batch, frames), 1 on real frames, with the padding last.
            labels: (batch, glosses), padded with -100.
        """
        blend = Blend.draw(self, labels)
        encoded = self.encoder(input_features, attention_mask, blend=blend)
        logits, lengths = self.classifier(encoded.last_hidden_state), encoded.lengths()
        if labels is None:
            return CTCOutput(logits=logits, lengths=lengths)
        loss_of = partial(ctc_loss, logits, lengths)
        loss = loss_of(labels) if blend is None else blend.loss(loss_of(labels), loss_of, labels)
        return CTCOutput(loss / len(labels), logits, lengths)
