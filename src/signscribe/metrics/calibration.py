"""Turning a model's confidence into the chance that its answer is exactly right, and measuring how well that works."""

from collections.abc import Sequence

import numpy as np

_ANCHORS = np.array([0.02, 0.1, 0.3, 0.5, 0.7, 0.9])
_ANCHOR_WEIGHT = 0.5
_BINS = 5


def fit_calibration(confidences: Sequence[float], right: Sequence[bool]) -> list[float]:
    """Platt's slope and offset on the log odds of the confidences.

    A few imagined answers, right as often as their confidence says, join the real ones. Without them, a split with no
    mistake would teach that every answer is right, however doubtful.
    """
    from scipy.optimize import minimize

    odds = _log_odds(np.concatenate([confidences, _ANCHORS]))
    targets = np.concatenate([np.asarray(right, float), _ANCHORS])
    weights = np.concatenate([np.ones(len(right)), np.full(len(_ANCHORS), _ANCHOR_WEIGHT)])

    def loss(line: np.ndarray) -> float:
        logits = line[0] * odds + line[1]
        return float(weights @ (np.logaddexp(0, logits) - targets * logits))

    return minimize(loss, np.array([1.0, 0.0]), bounds=[(0.1, 20), (None, None)]).x.tolist()


def calibrated(confidence: float, calibration: Sequence[float] | None) -> float:
    if not calibration:
        return confidence
    slope, offset = calibration
    return float(np.exp(-np.logaddexp(0, -slope * _log_odds(np.array(confidence)) - offset)))


def calibration_error(scores: Sequence[float], right: Sequence[bool]) -> float:
    """The expected calibration error: the gap between score and accuracy, over five bins with equally many answers."""
    gaps = (np.asarray(scores) - np.asarray(right, float))[np.argsort(scores, kind="stable")]
    return float(sum(abs(part.sum()) for part in np.array_split(gaps, _BINS)) / len(gaps))


def _log_odds(chances: np.ndarray) -> np.ndarray:
    chances = chances.clip(1e-6, 1 - 1e-6)
    return np.log(chances / (1 - chances))
