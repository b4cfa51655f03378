"""Batches for `Seq2SeqTrainer`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from signscribe.labels import IGNORED_LABEL, shift_right
from signscribe.processing.processor import SignProcessor, references_of
from signscribe.processing.tokenizer import SignTokenizer

_AXES = {
    **dict.fromkeys(("input_ids", "attention_mask", "labels", "gloss_labels"), 1),
    **dict.fromkeys(("input_features", "flow_features"), 2),
    **dict.fromkeys(("pixel_values", "flow_values"), 4),
}


@dataclass
class SignDataCollator:
    """Makes a batch of corpus rows, or of examples that are already encoded.

    Trainer hands over corpus rows only with `remove_unused_columns=False`. `augment` draws their frames and references
    at random, for every batch that this collator makes.
    """

    processor: SignProcessor
    augment: bool = False

    def __call__(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, torch.Tensor]:
        encoded = self.processor.inputs.main_input_name in rows[0]
        batch = dict(self.processor.pad([self._unbatched(row) for row in rows] if encoded else self._encode(rows)))
        tokenizer = self.processor.tokenizer
        # Trainer's label smoothing withholds the labels from the model. A CTC model has no decoder, and no start token.
        if "labels" in batch and isinstance(tokenizer, SignTokenizer) and tokenizer.bos_token is not None:
            labels, pad = batch["labels"], tokenizer.pad_token_id
            shifted = shift_right(labels, tokenizer.bos_token_id, pad)
            batch["decoder_input_ids"] = shifted.masked_fill(labels == IGNORED_LABEL, pad)
        return batch

    def _encode(self, rows: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
        inputs = self.processor.inputs
        rng = np.random.default_rng(int(torch.randint(1 << 62, ()))) if self.augment else None
        references = [references_of(row, self.processor.target) for row in rows]
        if not all(references):
            return inputs.encode_all(inputs.load(rows), rng)
        texts = [choices[rng.integers(len(choices)) if rng else 0] for choices in references]
        examples = self.processor.labelled(inputs.load(rows), self.processor.label_ids(texts), rng)
        return [one | self.processor.gloss_labels(row.get("gloss")) for one, row in zip(examples, rows, strict=True)]

    @staticmethod
    def _unbatched(row: Mapping[str, Any]) -> dict[str, Any]:
        """The model's inputs alone, without the batch axis that `processor(row)` leaves on them."""
        arrays = {key: np.asarray(row[key]) for key in _AXES if key in row}
        return {key: array[0] if array.ndim > _AXES[key] else array for key, array in arrays.items()}
