"""Batches for `Seq2SeqTrainer`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from signscribe.processing.processor import IGNORED_LABEL, SignProcessor, references_of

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
        if "labels" in batch and tokenizer.bos_token is not None:
            shifted = batch["labels"].roll(1, dims=1)
            shifted[:, 0] = tokenizer.bos_token_id
            padding = (batch["labels"] == IGNORED_LABEL) | (shifted == IGNORED_LABEL)
            batch["decoder_input_ids"] = shifted.masked_fill(padding, tokenizer.pad_token_id)
        return batch

    def _encode(self, rows: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
        inputs = self.processor.inputs
        rng = np.random.default_rng(int(torch.randint(1 << 62, ()))) if self.augment else None
        references = [references_of(row, self.processor.target) for row in rows]
        if not all(references):
            return [inputs.encode(loaded, rng) for loaded in inputs.load(rows)]
        texts = [choices[rng.integers(len(choices)) if rng else 0] for choices in references]
        return [
            inputs.encode_labelled(loaded, np.array(labels), rng) | self.processor.gloss_labels(row.get("gloss"))
            for loaded, labels, row in zip(
                inputs.load(rows), self.processor.tokenizer(texts)["input_ids"], rows, strict=True
            )
        ]

    @staticmethod
    def _unbatched(row: Mapping[str, Any]) -> dict[str, Any]:
        """The model's inputs alone, without the batch axis that `processor(row)` leaves on them."""
        arrays = {key: np.asarray(row[key]) for key in _AXES if key in row}
        return {key: array[0] if array.ndim > _AXES[key] else array for key, array in arrays.items()}
