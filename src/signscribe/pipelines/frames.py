"""A video through image backbones, a few frames at a time, so that memory does not follow its length."""

from collections import defaultdict, deque
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from PIL import Image

from signscribe.keypoints.activity import Activity
from signscribe.keypoints.segmentation import MOVING, PauseFinder
from signscribe.models.layers.backbone import frame_features
from signscribe.models.smkd.modeling_smkd import INPUT_NAMES
from signscribe.processing.video_inputs import VideoInputs
from signscribe.video import Video

NOTHING_MOVES = "Nobody is signing: nothing moves in the video."
_GRID, _NOISE, _WATCHING_FPS = 16, 12, 12.5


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
        cells = np.array([_cells(frame) for frame in chunk.rgb])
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


def moving_stretches(video: Video, shortest: float, longest: float) -> list[tuple[float, float, bool]]:
    """The start and end of each stretch between two stills of the picture, and whether it had to be cut."""
    finder, spans = PauseFinder(_WATCHING_FPS, shortest, longest), []
    recent: deque[np.ndarray] = deque(maxlen=finder.window + 1)
    for picture in video.frames(_WATCHING_FPS):
        recent.append(_cells(picture))
        reach, step = (np.ptp(list(recent)[first:], axis=0).max() * MOVING / _NOISE for first in (0, -2))
        spans += finder.push(Activity(*np.array([[1], [reach], [step], [0]])))
    return [(span.start / _WATCHING_FPS, span.end / _WATCHING_FPS, span.forced) for span in spans + finder.close()]


def _cells(picture: np.ndarray) -> np.ndarray:
    cells = np.asarray(Image.fromarray(picture).resize((_GRID, _GRID), Image.Resampling.BOX))
    return cells - np.median(cells, axis=(0, 1))  # a change of exposure is no movement
