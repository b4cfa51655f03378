"""The scores as modules of the `evaluate` library."""

from collections.abc import Sequence
from typing import Any

import datasets
import evaluate

from signscribe.metrics.protocols import get_convention
from signscribe.metrics.scoring import Scorer, metric_of


class SignMetric(evaluate.Metric):
    """One of signscribe's scores, from 0 to 100 (CIDEr from 0 to 10)."""

    def __init__(self, name: str, protocol: str = "plain", target: str | None = None, **options: Any) -> None:
        metric_of(name)
        get_convention(protocol, target)
        self._key, self._protocol, self._target = name, protocol, target
        # Processes that score together exchange their sentences through files; a single one needs none.
        options.setdefault("keep_in_memory", options.get("num_process", 1) == 1)
        super().__init__(config_name=name, **options)

    def _info(self) -> evaluate.MetricInfo:
        text = datasets.Value("string")
        return evaluate.MetricInfo(
            description=f"signscribe's {self._key}; docs/scoring.md defines it.",
            citation="",
            inputs_description="predictions: sentences. references: for each, a sentence or a list of them.",
            features=datasets.Features({"predictions": text, "references": datasets.List(text)}),
        )

    def add_batch(self, *, predictions: Any = None, references: Any = None, **kwargs: Any) -> None:
        """Add sentences, each with one reference or several."""
        groups = [[group] if isinstance(group, str) else group for group in references]
        super().add_batch(predictions=predictions, references=groups, **kwargs)

    def add(self, *, prediction: Any = None, reference: Any = None, **kwargs: Any) -> None:
        """Add one sentence, with one reference or several."""
        self.add_batch(predictions=[prediction], references=[reference], **kwargs)

    def _compute(
        self, predictions: Sequence[str], references: Sequence[Sequence[str]], protocol: str | None = None
    ) -> dict[str, float]:
        scorer = Scorer(list(predictions), list(references), protocol or self._protocol, self._target, [self._key])
        scores = scorer.scores()
        return scores if self._key in ("bleu", "wer") else {self._key: scores[self._key]}
