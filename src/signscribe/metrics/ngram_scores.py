"""BLEU, chrF and CIDEr.

Each comes as statistics with one row per sentence, and a score from sums of rows. Resampling or grouping sentences
then costs one matrix product.
"""

import numpy as np

from signscribe.metrics.pairs import Pairs, f_measure, ratio

BLEU_ORDER, CHRF_ORDER, CIDER_ORDER = 4, 6, 4


def bleu_statistics(pairs: Pairs) -> np.ndarray:
    """(sentences, 9): clipped matches and n-grams for each order, and the length of the closest reference."""
    own, theirs = pairs.lengths[: pairs.count], pairs.lengths[pairs.count :]
    matches = [hyp.minimum(pairs.maximum(ref)).sum(axis=1) for hyp, ref in pairs.ngram_counts(BLEU_ORDER)]
    totals = [np.maximum(own - order, 0) for order in range(BLEU_ORDER)]
    closest = pairs.best(-np.abs(theirs - own[pairs.owner]) - 0.5 * (theirs > own[pairs.owner]))
    return np.column_stack([*matches, *totals, theirs[closest]])


def bleu(sums: np.ndarray, smooth: bool) -> dict[str, np.ndarray]:
    """BLEU-n = BP · exp(mean of ln p₁..pₙ). `smooth` is sacreBLEU's default, which halves for each order unmatched."""
    matches, totals, reference_length = sums[..., :BLEU_ORDER], sums[..., BLEU_ORDER:-1], sums[..., -1]
    if smooth:
        matches = np.where(matches > 0, matches, 0.5 ** (matches == 0).cumsum(axis=-1) * (matches[..., :1] > 0))
    brevity = np.exp(np.minimum(0, 1 - ratio(reference_length, totals[..., 0])))
    products = ratio(matches, totals).cumprod(axis=-1)
    return {f"bleu{n}": 100 * brevity * products[..., n - 1] ** (1 / n) for n in range(1, BLEU_ORDER + 1)}


def chrf_statistics(characters: Pairs) -> np.ndarray:
    """(sentences, 18): matches, hypothesis n-grams and reference n-grams for each order, against the best reference."""
    matches, own, theirs = [], [], []
    for hyp, ref in characters.ngram_counts(CHRF_ORDER):
        hyp = hyp[characters.owner]
        matches.append(hyp.minimum(ref).sum(axis=1))
        theirs.append(ref.sum(axis=1))
        own.append(hyp.sum(axis=1) * (theirs[-1] > 0))
    statistics = np.column_stack([*matches, *own, *theirs])
    return statistics[characters.best(chrf(statistics))]


def chrf(sums: np.ndarray) -> np.ndarray:
    matches, own, theirs = np.split(sums, 3, axis=-1)
    orders = ((own > 0) & (theirs > 0)).sum(axis=-1)
    precision, recall = (ratio(ratio(matches, totals).sum(axis=-1), orders) for totals in (own, theirs))
    return 100 * f_measure(precision, recall, beta=2)


def cider_per_sentence(pairs: Pairs) -> np.ndarray:
    """CIDEr-D as in the COCO caption tools, from 0 to 10. Document frequencies come from these references."""
    similarity = np.zeros(len(pairs.owner))
    for hyp, ref in pairs.ngram_counts(CIDER_ORDER):
        rarity = np.log(pairs.count) - np.log(np.maximum((pairs.maximum(ref) > 0).sum(axis=0), 1))
        hyp, ref = (hyp[pairs.owner] * rarity).tocsr(), (ref * rarity).tocsr()
        norms = np.sqrt((hyp * hyp).sum(axis=1) * (ref * ref).sum(axis=1))
        similarity += ratio((hyp.minimum(ref) * ref).sum(axis=1), norms)
    bigrams = np.maximum(pairs.lengths - 1, 0)  # the COCO tools measure length in bigrams
    similarity *= np.exp(-((bigrams[pairs.owner] - bigrams[pairs.count :]) ** 2) / (2 * 6.0**2))
    return 10 / CIDER_ORDER * np.bincount(pairs.owner, similarity) / np.bincount(pairs.owner)
