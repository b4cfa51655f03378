"""What processors and models have to agree on."""

from collections.abc import Sequence
from typing import Any

import numpy as np

IGNORED_LABEL = -100
"""Pads the labels of a batch."""
FRAMES_PER_STEP = 4
"""SMKD gives a class for every so many frames."""


def steps_needed(labels: Sequence[Any] | np.ndarray) -> int:
    """CTC needs a step for each gloss, and one more between equal neighbours."""
    return len(labels) + int(sum(labels[index - 1] == labels[index] for index in range(1, len(labels))))


def shift_right(labels: Any, start: int, pad: int) -> Any:
    """A decoder's input under teacher forcing, from a tensor of labels (batch, tokens)."""
    shifted = labels.roll(1, dims=1)
    shifted[:, 0] = start
    return shifted.masked_fill(shifted == IGNORED_LABEL, pad)
