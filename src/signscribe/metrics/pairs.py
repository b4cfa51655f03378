"""Hypotheses beside their references, with the n-gram counts that BLEU, chrF and CIDEr share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy.sparse import csr_array


@dataclass(frozen=True)
class Pairs:
    """Sentences as integer tokens: first the hypotheses, then all references.

    Attributes:
        owner: (references,), the hypothesis that each belongs to, in rising order.
    """

    tokens: np.ndarray
    lengths: np.ndarray
    owner: np.ndarray

    @classmethod
    def of_words(cls, hypotheses: Sequence[Sequence[str]], references: Sequence[Sequence[Sequence[str]]]) -> "Pairs":
        sentences = [*hypotheses, *chain.from_iterable(references)]
        ids: dict[str, int] = {}
        tokens = np.array([ids.setdefault(word, len(ids)) for sentence in sentences for word in sentence], np.int64)
        return cls(tokens, np.array([len(sentence) for sentence in sentences]), _owners(references))

    @classmethod
    def of_characters(cls, hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> "Pairs":
        sentences = ["".join(sentence.split()) for sentence in chain(hypotheses, *references)]
        tokens = np.frombuffer("".join(sentences).encode("utf-32-le"), "<u4").astype(np.int64)
        return cls(tokens, np.array([len(sentence) for sentence in sentences]), _owners(references))

    @property
    def count(self) -> int:
        return len(self.lengths) - len(self.owner)

    def sentences(self) -> Iterator[tuple[list[int], list[int]]]:
        """Each reference, after its hypothesis."""
        tokens, ends = self.tokens.tolist(), self.lengths.cumsum().tolist()
        split = [tokens[start:end] for start, end in zip([0, *ends], ends, strict=False)]
        return ((split[owner], reference) for owner, reference in zip(self.owner, split[self.count :], strict=True))

    def ngram_counts(self, max_order: int) -> Iterator[tuple[csr_array, csr_array]]:
        """For each order, the counts (hypotheses, n-grams) and (references, n-grams)."""
        sentence = np.arange(len(self.lengths)).repeat(self.lengths)
        starts, ngrams = np.arange(len(self.tokens)), np.zeros(len(self.tokens), np.int64)
        remaining = self.lengths.cumsum()[sentence] - starts
        base = self.tokens.max(initial=0) + 1
        for order in range(1, max_order + 1):
            whole = remaining[starts] >= order
            starts = starts[whole]
            kinds, ngrams = np.unique(ngrams[whole] * base + self.tokens[starts + order - 1], return_inverse=True)
            shape = (len(self.lengths), max(len(kinds), 1))
            counts = csr_array((np.ones(len(starts)), (sentence[starts], ngrams)), shape=shape)
            yield counts[: self.count], counts[self.count :]

    def best(self, merit: np.ndarray) -> np.ndarray:
        """For each hypothesis, the index of its reference with the highest merit; the first wins a tie."""
        order = np.lexsort((-merit, self.owner))
        return order[np.searchsorted(self.owner, np.arange(self.count))]

    def maximum(self, per_reference: csr_array) -> csr_array:
        """(references, n-grams) to (hypotheses, n-grams), keeping each n-gram's highest count."""
        sizes = np.bincount(self.owner)
        first = sizes.cumsum() - sizes
        highest = per_reference[first]
        for rank in range(1, sizes.max()):
            highest = highest.maximum(per_reference[first + np.minimum(rank, sizes - 1)])
        return highest


def _owners(references: Sequence[Sequence[object]]) -> np.ndarray:
    return np.arange(len(references)).repeat([len(group) for group in references])


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """The quotient, and 0 where the denominator is 0."""
    return np.divide(
        numerator, denominator, out=np.zeros(np.broadcast(numerator, denominator).shape), where=denominator != 0
    )


def f_measure(precision: np.ndarray, recall: np.ndarray, beta: float) -> np.ndarray:
    return ratio((1 + beta**2) * precision * recall, beta**2 * precision + recall)
