"""Skeletons as pictures."""

from collections.abc import Iterable, Iterator

import numpy as np
from PIL import Image, ImageDraw

from signscribe.keypoints.clip import Keypoints
from signscribe.keypoints.points import BONES, part_of

COLOURS = {"body": (235, 235, 235), "face": (255, 214, 102), "left_hand": (86, 180, 233), "right_hand": (255, 120, 60)}
_CANVAS, _MARGIN = 512, 24


def draw_alone(clip: Keypoints) -> Iterator[np.ndarray]:
    """Each frame on a dark square, with one framing for the whole clip."""
    seen = clip.xy[clip.confidence > 0]
    low, high = (seen.min(axis=0), seen.max(axis=0)) if len(seen) else (np.zeros(2), np.ones(2))
    scale = (_CANVAS - 2 * _MARGIN) / max((high - low).max(), 1e-9)
    background = np.full((_CANVAS, _CANVAS, 3), 24, np.uint8)
    return (_draw(background, (xy - (low + high) / 2) * scale + _CANVAS / 2, clip) for xy in clip.xy)


def draw_over(clip: Keypoints, pictures: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Extracted keypoints, whose unit is the picture's height, over the pictures that they came from."""
    return (_draw(picture, xy * len(picture), clip) for picture, xy in zip(pictures, clip.xy, strict=False))


def _draw(background: np.ndarray, xy: np.ndarray, clip: Keypoints) -> np.ndarray:
    image = Image.fromarray(background)
    pen, width = ImageDraw.Draw(image), max(1, round(len(background) / 300))
    points = {
        name: point for name, point in zip(clip.layout.points, xy.tolist(), strict=True) if not np.isnan(point[0])
    }
    for start, end in BONES:
        if start in points and end in points:
            pen.line([*points[start], *points[end]], COLOURS[part_of(start)], width)
    for name, point in points.items():
        pen.circle(point, width * (0.5 if part_of(name) == "face" else 1.2), COLOURS[part_of(name)])
    return np.asarray(image)
