"""A simulated signer as small pictures."""

import colorsys
from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageDraw

from signscribe.corpora.synthetic.motion import Signer
from signscribe.keypoints import Keypoints

SIZE, FPS = 96, 12.5
_OVERSAMPLING = 2
_FIELD_OF_VIEW = 2.7


def paint(body: Keypoints, signer: Signer) -> Iterator[np.ndarray]:
    """RGB frames (96, 96, 3). The wall, the shirt and the skin differ from signer to signer."""
    side = SIZE * _OVERSAMPLING
    zoom, roll, turn, x, y = signer.camera * [0.08, 0.06, 0.3, 0.04, 0.02]
    rotation = np.array([[np.cos(roll), np.sin(roll)], [-np.sin(roll), np.cos(roll)]])
    unit = side / _FIELD_OF_VIEW * np.exp(zoom)
    clip = body.at_rate(FPS)
    frames = unit * (clip.xy * [np.cos(turn), 1]) @ rotation + side * np.array([0.5 + x, 0.4 + y])
    shade = (signer.camera + 1) / 2
    wall, shirt = (
        _colour(shade[0], 0.25, 0.3 + 0.2 * shade[1]),
        _colour(0.3 + 0.5 * shade[2], 0.5, 0.15 + 0.15 * shade[3]),
    )
    face, skin = (_colour(0.07, 0.3 + 0.2 * shade[4], brightness) for brightness in (0.6, 0.95))
    index, hands = clip.layout.index, [clip.layout.parts[hand] for hand in ("left_hand", "right_hand")]
    for xy in frames:
        image = Image.new("RGB", (side, side), wall)
        pen = ImageDraw.Draw(image)

        def at(*names: str, xy: np.ndarray = xy) -> list[float]:
            return xy[[index[name] for name in names]].ravel().tolist()

        pen.polygon(at("left_shoulder", "right_shoulder", "right_hip", "left_hip"), shirt)
        pen.circle(at("face_28"), 0.29 * unit, face)
        for eye in ("left_eye", "right_eye"):
            pen.circle(at(eye), 0.035 * unit, shirt)
        for name in ("left", "right"):
            pen.line(at(f"{name}_shoulder", f"{name}_elbow", f"{name}_wrist"), shirt, round(0.2 * unit), "curve")
        for hand in (xy[points] for points in hands):
            pen.polygon(hand[[0, 1, 5, 9, 13, 17]].ravel().tolist(), skin)
            for finger in hand[1:].reshape(5, -1).tolist():
                pen.line(finger, skin, round(0.05 * unit))
        yield np.asarray(image.reduce(_OVERSAMPLING))


def _colour(hue: float, saturation: float, brightness: float) -> tuple[int, ...]:
    return tuple(round(255 * channel) for channel in colorsys.hsv_to_rgb(hue, saturation, brightness))
