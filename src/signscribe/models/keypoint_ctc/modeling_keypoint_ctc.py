"""Frames of keypoints to glosses."""

from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from signscribe.models.keypoint_ctc.configuration_keypoint_ctc import KeypointCTCConfig
from signscribe.models.keypoint_encoder import Blend, KeypointEncoder
from signscribe.models.layers.ctc_loss import ctc_loss
from signscribe.models.layers.ngrams import NgramModel, count_ngrams
from signscribe.models.recognizer import CTCOutput, SignCTCModel


class KeypointForCTC(SignCTCModel):
    config_class = KeypointCTCConfig
    main_input_name = "input_features"

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        self.encoder = KeypointEncoder(config)
        # A GRU's states start small, and CTC would then answer only blanks for a long time.
        self.norm = nn.LayerNorm(self.encoder.output_size)
        self.classifier = nn.Linear(self.encoder.output_size, config.steps_per_gloss * config.vocab_size)
        self.post_init()

    @cached_property
    def language_model(self) -> NgramModel | None:
        config = self.config
        if not config.ngram_counts:
            return None
        classes, bonus = self.classifier.out_features, config.gloss_bonus / config.steps_per_gloss
        return NgramModel(config.ngram_counts, classes, config.ngram_weight, bonus)

    def learn_ngrams(self, sentences: list[list[int]]) -> None:
        """Count the language model from sentences of gloss ids. It also learns that a gloss's phases come in order."""
        config = self.config
        phases = (self._phases(torch.tensor([ids]))[0].tolist() for ids in sentences)
        order = (config.ngram_order - 1) * config.steps_per_gloss + 1
        config.ngram_counts = (
            count_ngrams(phases, max(order, min(2, config.steps_per_gloss))) if config.ngram_order > 0 else None
        )
        self.__dict__.pop("language_model", None)

    def glosses(self, classes: list[int]) -> list[tuple[int, slice]]:
        """A gloss counts where at least half of its phases come in order."""
        size = self.config.vocab_size
        starts = [n for n, now in enumerate(classes) if not n or (now - classes[n - 1]) % size or now <= classes[n - 1]]
        runs = (slice(*ends) for ends in pairwise([*starts, len(classes)]))
        whole = (run for run in runs if 2 * (run.stop - run.start) >= self.config.steps_per_gloss)
        return [(token, run) for run in whole if (token := classes[run.start] % size)]

    def _phases(self, labels: Tensor) -> Tensor:
        """(batch, glosses) to the classes of their phases. Padding stays padding."""
        offsets = self.config.vocab_size * torch.arange(self.config.steps_per_gloss, device=labels.device)
        return (labels[..., None] + offsets * (labels[..., None] > 0)).flatten(1)

    def forward(
        self,
        input_features: Tensor | None = None,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        **kwargs: Any,
    ) -> CTCOutput:
        """There is a step for each frame. Class k × vocab_size + i is phase k of gloss i.

        Args:
            input_features: (batch, frames, input_size).
            attention_mask: (batch, frames), 1 on real frames, with the padding last.
            labels: (batch, glosses), padded with -100.
        """
        blend = Blend.draw(self, labels)
        encoded = self.encoder(input_features, attention_mask, blend=blend)
        logits, lengths = self.classifier(self.norm(encoded.last_hidden_state)), encoded.lengths()
        if labels is None:
            return CTCOutput(logits=logits, lengths=lengths)
        labels, loss_of = self._phases(labels), partial(ctc_loss, logits, lengths)
        loss = loss_of(labels) if blend is None else blend.loss(loss_of(labels), loss_of, labels)
        return CTCOutput(loss / len(labels), logits, lengths)
