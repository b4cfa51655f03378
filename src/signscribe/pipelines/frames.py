"""A video through image backbones, a few frames at a time, so that memory does not follow its length."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from PIL import Image

from signscribe.models.layers.backbone import frame_features
from signscribe.models.smkd.modeling_smkd import INPUT_NAMES
from signscribe.processing.video_inputs import VideoInputs

NOTHING_MOVES = "Nobody is signing: nothing moves in the video."
_GRID, _NOISE = 16, 12


@torch.inference_mode()
def backbone_features(
    backbones: Mapping[str, Any], inputs: VideoInputs, source: Any, **options: Any
) -> tuple[dict[str, torch.Tensor], bool]:
    """Each stream's features (frames, width), and whether anything moves."""
    features = defaultdict(list)
    darkest, brightest = np.inf, -np.inf
    for chunk in inputs.chunks(source, **options):
        encoded = inputs.encode(chunk)
        for name, backbone in backbones.items():
            features[name].append(
                frame_features(backbone, torch.from_numpy(encoded[INPUT_NAMES[name]]).to(backbone.device))
            )
        cells = np.array([Image.fromarray(frame).resize((_GRID, _GRID), Image.Resampling.BOX) for frame in chunk.rgb])
        cells = cells - np.median(cells, axis=(1, 2), keepdims=True)  # a change of exposure is no movement
        darkest, brightest = np.minimum(darkest, cells.min(axis=0)), np.maximum(brightest, cells.max(axis=0))
    return {name: torch.cat(chunks) for name, chunks in features.items()}, bool(np.max(brightest - darkest) > _NOISE)


@torch.inference_mode()
def stream_features(
    model: Any, inputs: VideoInputs, source: Any, **options: Any
) -> tuple[dict[str, torch.Tensor], bool]:
    """A recogniser's temporal features (1, steps, width) for each stream, and whether anything moves."""
    backbones = {name: stream.backbone for name, stream in model.streams.items()}
    features, moves = backbone_features(backbones, inputs, source, **options)
    frames = torch.tensor([len(next(iter(features.values())))], device=model.device)
    return {name: model.streams[name].temporal(values[None], frames) for name, values in features.items()}, moves
