"""Any image model of transformers, as one vector for each frame."""

from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel

from signscribe.errors import SignscribeError

_FRAMES_IN_CACHE = 8 * 224 * 224
"""On a processor, inference is quickest with about this many pixels at a time."""


def new_backbone(settings: dict[str, Any], channels: int) -> Any:
    return AutoModel.from_config(AutoConfig.for_model(**deepcopy(settings) | {"num_channels": channels}))


def backbone_width(config: Any) -> int:
    for name in ("hidden_sizes", "hidden_dim", "hidden_size"):
        if size := getattr(config, name, None):
            return size if isinstance(size, int) else size[-1]
    raise SignscribeError(f"The width of a {config.model_type} backbone cannot be told from its config.")


def frame_features(backbone: Any, frames: Tensor) -> Tensor:
    """(frames, channels, height, width) to (frames, features), by the mean over places or patches."""
    frames = frames.to(backbone.dtype)
    at_once = len(frames) if backbone.training or frames.is_cuda else max(1, _FRAMES_IN_CACHE // frames[0, 0].numel())
    features = []
    for chunk in frames.split(at_once):
        hidden = backbone(chunk.contiguous(memory_format=torch.channels_last)).last_hidden_state
        features.append(hidden.mean(dim=(2, 3) if hidden.ndim == 4 else 1))
    return torch.cat(features)


@torch.no_grad()
def copy_weights(source: nn.Module, target: nn.Module) -> None:
    """Where `target` reads flow's two channels, each gets the colour filters' mean, at the same total strength."""
    weights, wanted = source.state_dict(), target.state_dict()
    for name, weight in weights.items():
        if name in wanted and weight.ndim == 4 and (weight.shape[1], wanted[name].shape[1]) == (3, 2):
            weights[name] = weight.sum(dim=1, keepdim=True).expand(-1, 2, -1, -1) / 2
    target.load_state_dict(weights)
