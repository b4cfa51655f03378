"""Muon (Jordan et al. 2024) for an encoder's matrices, and AdamW for every other weight.

Muon moves a matrix equally far in each direction of its momentum, so rare features are learnt as soon as common ones.
PyTorch's own computes in bfloat16 and one matrix at a time, which is slow on most processors.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.95
_ADAMS_STEP = 0.2
"""The usual root mean square of Adam's update. Muon's is scaled to it, so that one learning rate serves both."""
_QUINTIC = (3.4445, -4.775, 2.0315)


class Muon(torch.optim.AdamW):
    def __init__(self, params: Any, matrices: Iterable[Tensor], **adamw: Any) -> None:
        super().__init__(params, **adamw)
        self.matrices = set(matrices)
        self._step_supports_amp_scaling = False  # so that in fp16 a step that overflowed is skipped whole

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            by_shape = defaultdict(list)
            for weight in group["params"]:
                if weight in self.matrices and weight.grad is not None:
                    by_shape[tuple(sorted(weight.shape))].append(weight)
            for (_, columns), weights in by_shape.items():
                updates = orthogonalized(torch.stack([_wide(self._take_gradient(weight)) for weight in weights]))
                for weight, update in zip(weights, updates, strict=True):
                    weight.mul_(1 - group["lr"] * group["weight_decay"])
                    _wide(weight).sub_(update, alpha=group["lr"] * _ADAMS_STEP * columns**0.5)
        super().step()

    def _take_gradient(self, weight: Any) -> Tensor:
        """Nesterov's momentum. The weight is left without a gradient, so AdamW passes over it."""
        gradient, weight.grad, state = weight.grad, None, self.state[weight]
        if not state:
            state.update(step=torch.zeros(()), momentum=torch.zeros_like(weight))  # AdamW loads no state without `step`
        return gradient.lerp(state["momentum"].lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM)


def orthogonalized(matrices: Tensor) -> Tensor:
    """Wide matrices (count, rows, columns) with their singular values brought near 1, by Newton-Schulz iteration."""
    linear, cubic, quintic = _QUINTIC
    matrices = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + 1e-12)
    for _ in range(5):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=cubic, alpha=quintic), matrices, beta=linear)
    return matrices


def _wide(matrix: Tensor) -> Tensor:
    return matrix.T if matrix.shape[0] > matrix.shape[1] else matrix
