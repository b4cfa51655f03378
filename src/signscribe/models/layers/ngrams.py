"""An n-gram model of gloss sequences, which tells a recogniser's beam search what the language allows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

EDGE = 0
"""The start and the end of a sentence. It is the blank's id, which no sentence holds."""
_DISCOUNT = 0.75
_CACHED_CONTEXTS = 4096


def count_ngrams(sentences: Iterable[Sequence[int]], order: int) -> list[list[int]]:
    """Each n-gram followed by its count."""
    padded = ([EDGE] * (order - 1) + [*sentence, EDGE] for sentence in sentences)
    counts = Counter(tuple(ids[start : start + order]) for ids in padded for start in range(len(ids) - order + 1))
    return [[*gram, count] for gram, count in sorted(counts.items())]


class NgramModel:
    """Interpolated Kneser-Ney. Its chances are raised to `weight`, and each gloss earns `bonus` nats against that."""

    def __init__(self, counts: Sequence[Sequence[int]], classes: int, weight: float, bonus: float) -> None:
        self.classes, self.weight, self.bonus = classes, weight, bonus
        self.start = (EDGE,) * (len(counts[0]) - 2)
        self._followers: defaultdict[tuple[int, ...], Counter[int]] = defaultdict(Counter)
        level = Counter({tuple(entry[:-1]): entry[-1] for entry in counts})
        for _ in range(len(self.start) + 1):
            for gram, count in level.items():
                self._followers[gram[:-1]][gram[-1]] = count
            level = Counter(gram[1:] for gram in level)  # a shorter n-gram counts the contexts that it follows
        self.factors = lru_cache(_CACHED_CONTEXTS)(self._factors)

    def chances(self, context: tuple[int, ...]) -> np.ndarray:
        """(classes,): of each gloss, and of the end as class 0, after `context`."""
        chances = self.chances(context[1:]) if context else np.full(self.classes, 1 / self.classes)
        if followers := self._followers.get(context):
            chances *= _DISCOUNT * len(followers)
            chances[list(followers)] += np.fromiter(followers.values(), float) - _DISCOUNT
            chances /= followers.total()
        return chances

    def _factors(self, context: tuple[int, ...]) -> np.ndarray:
        return self.chances(context) ** self.weight * np.exp(self.bonus)
