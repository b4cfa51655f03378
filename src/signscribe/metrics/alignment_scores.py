"""Scores that align a hypothesis with a reference: WER, ROUGE-L and METEOR."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import LCSseq, Levenshtein

from signscribe.metrics.pairs import Pairs, f_measure, ratio

_SCLITE_GAP, _SCLITE_SUBSTITUTION = 3, 4


def error_statistics(pairs: Pairs, sclite: bool) -> np.ndarray:
    """(sentences, 4): substitutions, deletions, insertions and length, for the reference with the fewest errors."""
    align = sclite_errors if sclite else unit_cost_errors
    statistics = np.array([(*align(ref, hyp), len(ref)) for hyp, ref in pairs.sentences()], float)
    return statistics[pairs.best(-statistics[:, :3].sum(axis=1))]


def error_rates(sums: np.ndarray) -> dict[str, np.ndarray]:
    rates = 100 * sums[..., :3] / np.maximum(sums[..., 3:], 1)
    kinds = {kind: rates[..., index] for index, kind in enumerate(("substitutions", "deletions", "insertions"))}
    return {"wer": rates.sum(axis=-1), **kinds}


def unit_cost_errors(reference: Sequence[Hashable], hypothesis: Sequence[Hashable]) -> tuple[int, int, int]:
    edits = [edit[0] for edit in Levenshtein.editops(reference, hypothesis).as_list()]
    return edits.count("replace"), edits.count("delete"), edits.count("insert")


def sclite_errors(reference: Sequence[Hashable], hypothesis: Sequence[Hashable]) -> tuple[int, int, int]:
    """Substitutions, deletions and insertions by sclite's costs, with its choice among alignments of equal cost."""
    mismatch = _SCLITE_SUBSTITUTION * (np.array(reference)[:, None] != np.array(hypothesis)).astype(np.int8)
    gaps = _SCLITE_GAP * np.arange(len(hypothesis) + 1)
    cost = np.empty((len(reference) + 1, len(hypothesis) + 1), np.int32)
    cost[0] = gaps
    for i in range(1, len(cost)):
        row = cost[i - 1] + _SCLITE_GAP
        np.minimum(row[1:], cost[i - 1, :-1] + mismatch[i - 1], out=row[1:])
        cost[i] = np.minimum.accumulate(row - gaps) + gaps
    substitutions = deletions = insertions = 0
    i, j = len(reference), len(hypothesis)
    while i or j:
        if i and j and cost[i, j] == cost[i - 1, j - 1] + mismatch[i - 1, j - 1]:
            i, j = i - 1, j - 1
            substitutions += bool(mismatch[i, j])
        elif j and cost[i, j] == cost[i, j - 1] + _SCLITE_GAP:
            j, insertions = j - 1, insertions + 1
        else:
            i, deletions = i - 1, deletions + 1
    return substitutions, deletions, insertions


def rouge_l_per_sentence(pairs: Pairs) -> np.ndarray:
    """As in the COCO caption tools and SignJoey: β = 1.2, from the best precision and the best recall."""
    common = np.array([LCSseq.similarity(hyp, ref) for hyp, ref in pairs.sentences()])
    precision, recall = ratio(common, pairs.lengths[pairs.owner]), ratio(common, pairs.lengths[pairs.count :])
    return 100 * f_measure(precision[pairs.best(precision)], recall[pairs.best(recall)], beta=1.2)


def meteor_per_sentence(pairs: Pairs) -> np.ndarray:
    """METEOR with exact matches only, which suits every language: α = 0.9, β = 3, γ = 0.5, the best reference."""
    matches, chunks = np.array([_matches_and_chunks(hyp, ref) for hyp, ref in pairs.sentences()]).T
    mean = f_measure(ratio(matches, pairs.lengths[pairs.owner]), ratio(matches, pairs.lengths[pairs.count :]), beta=3)
    scores = 100 * mean * (1 - 0.5 * ratio(chunks, matches) ** 3)
    return scores[pairs.best(scores)]


def _matches_and_chunks(hypothesis: list[int], reference: list[int]) -> tuple[int, int]:
    """Match words from the end backwards, as NLTK does."""
    places = defaultdict(list)
    for place, word in enumerate(reference):
        places[word].append(place)
    matched = [(i, places[word].pop()) for i, word in reversed(list(enumerate(hypothesis))) if places[word]]
    continued = sum((i - 1, j - 1) == earlier for (i, j), earlier in pairwise(matched))
    return len(matched), len(matched) - continued
