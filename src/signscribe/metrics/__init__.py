"""Scores for translation and recognition."""

from typing import Any

from signscribe.metrics.protocols import PROTOCOLS
from signscribe.metrics.scoring import METRICS, Scorer


def load_metric(name: str, **options: Any) -> Any:
    """An `evaluate.Metric` that works offline: accuracy, bleu, bleu1 to bleu4, chrf, rouge_l, meteor, cider or wer."""
    from signscribe.metrics.evaluate_module import SignMetric

    return SignMetric(name, **options)


__all__ = ["METRICS", "PROTOCOLS", "Scorer", "load_metric"]
