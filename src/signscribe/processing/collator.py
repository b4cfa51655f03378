"""Batches for `Seq2SeqTrainer`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from signscribe.processing.processor import IGNORED_LABEL, SignProcessor, references_of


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
        if "labels" in batch:  # Trainer's label smoothing withholds the labels from the model
            tokenizer = self.processor.tokenizer
            shifted = batch["labels"].roll(1, dims=1)
            shifted[:, 0] = tokenizer.bos_token_id
            padding = (batch["labels"] == IGNORED_LABEL) | (shifted == IGNORED_LABEL)
            batch["decoder_input_ids"] = shifted.masked_fill(padding, tokenizer.pad_token_id)
        return batch

    def _encode(self, rows: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
        inputs = self.processor.inputs
        rng = np.random.default_rng(int(torch.randint(1 << 62, ()))) if self.augment else None
        examples: list[dict[str, Any]] = [
            inputs.encode(loaded, rng) | self.processor.gloss_labels(row.get("gloss"))
            for loaded, row in zip(inputs.load(rows), rows, strict=True)
        ]
        references = [references_of(row, self.processor.target) for row in rows]
        if all(references):
            texts = [choices[rng.integers(len(choices)) if rng else 0] for choices in references]
            for example, labels in zip(examples, self.processor.tokenizer(texts)["input_ids"], strict=True):
                example["labels"] = labels
        return examples

    @staticmethod
    def _unbatched(row: Mapping[str, Any]) -> dict[str, Any]:
        """The model's inputs alone, without the batch axis that `processor(row)` leaves on them."""
        keys = ("input_features", "flow_features", "input_ids", "attention_mask", "labels", "gloss_labels")
        arrays = {key: np.asarray(row[key]) for key in keys if key in row}
        return {key: a[0] if a.ndim == (3 if key.endswith("features") else 2) else a for key, a in arrays.items()}
