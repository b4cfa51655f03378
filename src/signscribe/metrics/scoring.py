"""Scores of a whole test set, their bootstrap intervals, and the comparison of two systems."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import chain, islice
from typing import Any

import numpy as np

from signscribe.errors import SignscribeError, unknown_name
from signscribe.limits import MAX_SENTENCE_CHARACTERS, check_limit
from signscribe.metrics import alignment_scores, ngram_scores
from signscribe.metrics.pairs import Pairs
from signscribe.metrics.protocols import get_convention
from signscribe.text.files import tidy

METRICS = ("accuracy", "bleu", "chrf", "rouge_l", "meteor", "cider", "wer")
BOOTSTRAP_DRAWS = 1000


def metric_of(key: str) -> str:
    """The metric that yields the score `key`."""
    name = "bleu" if key in ("bleu1", "bleu2", "bleu3", "bleu4") else key
    if name not in METRICS:
        raise unknown_name("metric", key, [*METRICS, "bleu1", "bleu2", "bleu3", "bleu4"])
    return name


class Scorer:
    """Scores hypotheses against one reference each, or a list of them. Scores run from 0 to 100, and CIDEr to 10."""

    def __init__(
        self,
        hypotheses: Sequence[str],
        references: Sequence[str | Sequence[str]],
        protocol: str = "plain",
        target: str | None = None,
        metrics: Sequence[str] = METRICS,
    ) -> None:
        self.protocol = protocol
        self.target, self._convention = get_convention(protocol, target)
        groups = [[group] if isinstance(group, str) else list(group) for group in references]
        _check(hypotheses, groups)
        self._hypotheses = self._convention.hypothesis([tidy(text) for text in hypotheses])
        cleaned = iter(self._convention.reference([tidy(text) for group in groups for text in group]))
        self._references = [list(islice(cleaned, len(group))) for group in groups]
        if not any(chain.from_iterable(self._references)):
            raise SignscribeError("Every reference is empty, so there is nothing to score against.")
        self._statistics = {name: self._measure(name) for name in map(metric_of, metrics)}

    def __len__(self) -> int:
        return len(self._hypotheses)

    def scores(self) -> dict[str, float]:
        return {key: float(value[0]) for key, value in self._weighted(np.ones((1, len(self)))).items()}

    def intervals(self, draws: int = BOOTSTRAP_DRAWS, seed: int = 0) -> dict[str, list[float]]:
        """The 95% percentile interval of each score, over resamplings of the sentences."""
        return {
            key: np.percentile(values, [2.5, 97.5]).tolist() for key, values in self._resampled(draws, seed).items()
        }

    def exactly_right(self) -> np.ndarray:
        """(sentences,): whether each is one of its references, under the protocol."""
        return self._measure("accuracy")[:, 0] > 0

    def by_group(self, groups: Sequence[str]) -> dict[str, dict[str, float]]:
        """The scores of each group of sentences, such as each signer's."""
        names, member = np.unique(np.array(groups), return_inverse=True)
        sums = {name: np.zeros((len(names), rows.shape[1])) for name, rows in self._statistics.items()}
        for name, rows in self._statistics.items():
            np.add.at(sums[name], member, rows)
        sizes = np.bincount(member)
        scores = self._from_sums(sums, sizes)
        return {
            str(name): {"clips": int(sizes[row]), **{key: float(values[row]) for key, values in scores.items()}}
            for row, name in enumerate(names)
        }

    def compare(self, baseline: "Scorer", draws: int = BOOTSTRAP_DRAWS, seed: int = 0) -> dict[str, dict[str, Any]]:
        """The paired bootstrap: each score's difference from `baseline`, its 95% interval and a two-sided p-value."""
        if self._references != baseline._references:
            raise SignscribeError("Two systems can be compared only on the same references, under the same protocol.")
        ours, theirs = self._resampled(draws, seed), baseline._resampled(draws, seed)
        baseline_scores = baseline.scores()
        comparison = {}
        for key, score in self.scores().items():
            observed, differences = score - baseline_scores[key], ours[key] - theirs[key]
            as_extreme = np.abs(differences - differences.mean()) >= abs(observed) - 1e-9
            comparison[key] = {
                "difference": observed,
                "interval": np.percentile(differences, [2.5, 97.5]).tolist(),
                "p_value": float((as_extreme.sum() + 1) / (draws + 1)),
            }
        return comparison

    def report(self, signers: Sequence[str | None] | None = None) -> dict[str, Any]:
        """Everything that `signscribe score --json` prints."""
        report = {"protocol": self.protocol, "target": self.target, "clips": len(self), **self.scores()}
        report["intervals"] = self.intervals()
        if signers is not None and any(signers):
            report["signers"] = self.by_group([signer or "unknown" for signer in signers])
        return report

    @cached_property
    def _words(self) -> Pairs:
        return Pairs.of_words(self._hypotheses, self._references)

    def _measure(self, name: str) -> np.ndarray:
        """(sentences, statistics), which add up over sentences."""
        hypotheses, references = self._hypotheses, self._references
        if name == "accuracy":
            return np.array([[100.0 * (own in group)] for own, group in zip(hypotheses, references, strict=True)])
        if name == "wer":
            return alignment_scores.error_statistics(self._words, self._convention.sclite_costs)
        if name == "chrf":
            joined = [["".join(words) for words in group] for group in references]
            return ngram_scores.chrf_statistics(Pairs.of_characters(["".join(words) for words in hypotheses], joined))
        if name == "bleu":
            if not self._convention.split_punctuation_for_bleu:
                return ngram_scores.bleu_statistics(self._words)
            split = [[_split_punctuation(words) for words in group] for group in references]
            return ngram_scores.bleu_statistics(Pairs.of_words([_split_punctuation(w) for w in hypotheses], split))
        per_sentence = {
            "rouge_l": alignment_scores.rouge_l_per_sentence,
            "meteor": alignment_scores.meteor_per_sentence,
            "cider": ngram_scores.cider_per_sentence,
        }
        return per_sentence[name](self._words)[:, None]

    def _weighted(self, weights: np.ndarray) -> dict[str, np.ndarray]:
        return self._from_sums({name: weights @ rows for name, rows in self._statistics.items()}, weights.sum(axis=1))

    def _from_sums(self, sums: dict[str, np.ndarray], sentences: np.ndarray) -> dict[str, np.ndarray]:
        scores: dict[str, np.ndarray] = {}
        for name, total in sums.items():
            if name == "bleu":
                scores |= ngram_scores.bleu(total, self._convention.smooth_bleu)
            elif name == "wer":
                scores |= alignment_scores.error_rates(total)
            else:
                scores[name] = ngram_scores.chrf(total) if name == "chrf" else total[:, 0] / sentences
        return scores

    def _resampled(self, draws: int, seed: int) -> dict[str, np.ndarray]:
        blocks = [self._weighted(weights) for weights in _bootstrap_weights(len(self), draws, seed)]
        return {key: np.concatenate([block[key] for block in blocks]) for key in blocks[0]}


def _check(hypotheses: Sequence[str], references: list[list[str]]) -> None:
    if len(hypotheses) != len(references):
        raise SignscribeError(f"There are {len(hypotheses)} hypotheses for {len(references)} references.")
    if not references:
        raise SignscribeError("There is nothing to score.")
    for number, (hypothesis, group) in enumerate(zip(hypotheses, references, strict=True), 1):
        if not group or not all(isinstance(text, str) for text in (hypothesis, *group)):
            raise SignscribeError(f"Sentence {number} needs a hypothesis and at least one reference, all as strings.")
        longest = max(map(len, (hypothesis, *group)))
        check_limit(f"Sentence {number}", "the number of characters", longest, MAX_SENTENCE_CHARACTERS)


def _bootstrap_weights(sentences: int, draws: int, seed: int) -> Iterator[np.ndarray]:
    """How often each sentence is drawn, (draws, sentences), in blocks of bounded size."""
    rng = np.random.default_rng(seed)
    block = max(1, 2_000_000 // sentences)
    for start in range(0, draws, block):
        rows = min(block, draws - start)
        drawn = rng.integers(sentences, size=(rows, sentences)) + sentences * np.arange(rows)[:, None]
        yield np.bincount(drawn.ravel(), minlength=drawn.size).reshape(rows, sentences).astype(float)


def _split_punctuation(words: list[str]) -> list[str]:
    if all(map(str.isalpha, words)):
        return words
    return _tokenizer_13a()(" ".join(words)).split()


@cache
def _tokenizer_13a() -> Any:
    from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

    return Tokenizer13a()
