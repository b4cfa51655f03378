"""What the CTC models share."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers.utils import ModelOutput

from signscribe.models.base import SignModel
from signscribe.models.layers import ctc
from signscribe.models.layers.ngrams import NgramModel


@dataclass
class CTCOutput(ModelOutput):
    """`logits` is (batch, steps, classes), and `lengths` counts each clip's steps."""

    loss: Tensor | None = None
    logits: Tensor | None = None
    lengths: Tensor | None = None
    loss_terms: dict[str, Tensor] | None = None


class SignCTCModel(SignModel):
    auto_class = "AutoModelForCTC"
    vocabulary_layers = ("classifier",)
    accepts_loss_kwargs = False  # the loss is a mean over clips, which Trainer itself divides for accumulation

    @property
    def language_model(self) -> NgramModel | None:
        return None

    def search(self, log_probabilities: Any, num_beams: int | None = None) -> list[tuple[list[int], float]]:
        """The likeliest sequences of classes for an array (steps, classes), the best first, with their chances."""
        beams = num_beams or self.generation_config.num_beams or 1
        if beams == 1:
            return [(ctc.greedy_search(log_probabilities), 1.0)]
        return ctc.beam_search(log_probabilities, beams, self.language_model)

    def glosses(self, classes: list[int]) -> list[tuple[int, slice]]:
        """The id of each gloss that the classes spell, and which of them spell it."""
        return [(token, slice(index, index + 1)) for index, token in enumerate(classes)]

    @torch.no_grad()
    def generate(self, inputs: Tensor | None = None, num_beams: int | None = None, **kwargs: Any) -> Tensor:
        """The glosses' ids (batch, glosses), padded with the blank."""
        output = self(**({} if inputs is None else {self.main_input_name: inputs}) | kwargs | {"labels": None})
        tables = output.logits.float().log_softmax(dim=2).cpu().numpy()
        found = (
            self.search(table[:n], num_beams)[0][0] for table, n in zip(tables, output.lengths.tolist(), strict=True)
        )
        ids = [torch.tensor([*(token for token, _ in self.glosses(classes)), ctc.BLANK]) for classes in found]
        return pad_sequence(ids, batch_first=True).to(self.device)
