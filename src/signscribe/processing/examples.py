"""A split of a corpus as a PyTorch dataset."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from torch.utils.data import Dataset, Sampler, get_worker_info

from signscribe.errors import SignscribeError
from signscribe.processing.inputs import describe
from signscribe.processing.processor import SignProcessor, references_of
from signscribe.processing.video_inputs import VideoInputs

_CACHED_BYTES = 2 << 30


class SignExamples(Dataset):
    """Encoded examples with labels. With `augment`, each clip is drawn `augmentation_factor` times an epoch.

    A batch depends only on the seed, the epoch and its indices, so a resumed run sees what an unbroken one would.
    """

    def __init__(
        self, rows: Any, processor: SignProcessor, augment: bool = False, seed: int = 0, labelled: bool = True
    ) -> None:
        self.rows, self.inputs, self.augment, self.seed = rows, processor.inputs, augment, seed
        self.processor, self.epoch = processor, 0
        self.references = read_references(rows, processor.target) if labelled else []
        # All text is tokenised now, because Kkma cannot start inside a data loader's worker.
        texts = list(dict.fromkeys(text for references in self.references for text in references))
        self._labels = dict(zip(texts, processor.label_ids(texts), strict=True))
        glosses = read_references(rows, "gloss") if augment and processor.gloss_vocabulary else []
        self._gloss_labels = [processor.gloss_labels(gloss) for [gloss] in glosses]
        self._loaded: dict[int, Any] = {}
        self._room = _CACHED_BYTES

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return len(self.rows) * (self.inputs.augmentation_factor if self.augment else 1)

    def __getitem__(self, index: int) -> dict[str, Any]:
        if index >= len(self):
            raise IndexError(index)
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: Sequence[int]) -> list[dict[str, Any]]:
        """A data loader asks for a whole batch, which is encoded much faster than its clips one by one."""
        clips = [int(index) % len(self.rows) for index in indices]
        rng = np.random.default_rng([self.seed, self.epoch, *map(int, indices)]) if self.augment else None
        loaded = [self._load(clip) for clip in clips]
        if not self.references:
            return self.inputs.encode_all(loaded, rng)
        draws = rng.random(len(clips)) if rng else np.zeros(len(clips))
        texts = (self.references[c][int(draw * len(self.references[c]))] for c, draw in zip(clips, draws, strict=True))
        examples = self.processor.labelled(loaded, [self._labels[text] for text in texts], rng)
        if not self._gloss_labels:
            return examples
        return [example | self._gloss_labels[clip] for example, clip in zip(examples, clips, strict=True)]

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.resize([self._length(clip) for clip in range(len(self.rows))], len(self))

    def _length(self, clip: int) -> int:
        """A video's header says its length. Anything else has to be loaded, which the cache makes use of."""
        return self.inputs.length(self.rows[clip]) if isinstance(self.inputs, VideoInputs) else len(self._load(clip))

    def _load(self, clip: int) -> Any:
        if clip in self._loaded:
            return self._loaded[clip]
        [loaded] = self.inputs.load([self.rows[clip]])
        size = getattr(loaded, "nbytes", 0)
        # Features are quick to read again, and a worker's cache would end with its epoch.
        if size <= self._room and self.inputs.kind != "features" and get_worker_info() is None:
            self._loaded[clip] = loaded
            self._room -= size
        return loaded


class SimilarLengths(Sampler[int]):
    """A random order in which each batch has clips of similar length. It too depends only on the seed and the epoch."""

    def __init__(self, examples: SignExamples, batch_size: int) -> None:
        self.examples, self.batch_size = examples, batch_size

    def __len__(self) -> int:
        return len(self.examples)

    def __iter__(self) -> Iterator[int]:
        rng = np.random.default_rng([self.examples.seed, self.examples.epoch])
        # The noise keeps a clip from meeting the same neighbours in every epoch.
        order = np.argsort(self.examples.lengths * rng.uniform(0.85, 1.15, len(self)))
        whole = len(self) - len(self) % self.batch_size
        return iter(
            [*rng.permutation(order[:whole].reshape(-1, self.batch_size)).ravel().tolist(), *order[whole:].tolist()]
        )


def read_references(rows: Any, target: str) -> Sequence[list[str]]:
    """The right answers for each row of a `datasets.Dataset` or a list. A row without any is an error."""
    if hasattr(rows, "select_columns"):
        rows = rows.select_columns(
            [name for name in ("id", "text", "references", "gloss") if name in rows.column_names]
        )
        rows = rows.to_list()
    references = [references_of(row, target) for row in rows]
    if not all(references):
        unlabelled = describe(rows[references.index([])])
        raise SignscribeError(
            f"{references.count([])} of {len(references)} clips have no {target}, among them {unlabelled}. "
            "Label them, leave them out, or change the setting target."
        )
    return references
