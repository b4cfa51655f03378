"""Features in the signer's own frame, which do not depend on the camera's position, zoom or crop."""

import numpy as np

from signscribe.keypoints.clip import Keypoints
from signscribe.keypoints.layouts import Layout
from signscribe.keypoints.normalization import normalize
from signscribe.keypoints.points import HAND_JOINTS, HAND_PARENTS

HANDS = ("left_hand", "right_hand")
NO_HANDS = "Nobody is signing: no hands were found in any frame."
_SHOULDER_WIDTH_IN_HAND_RADII = 7.0
_TINY = 1e-6


def signing_frames(clip: Keypoints) -> np.ndarray:
    """(frames,): whether a hand is in view or, in a layout without hands, any point."""
    parts = [hand for hand in HANDS if hand in clip.layout.parts] or list(clip.layout.parts)
    return np.any([clip.seen(part) for part in parts], axis=0)


def trim_to_signing(clip: Keypoints) -> Keypoints:
    frames = np.flatnonzero(signing_frames(clip))
    return clip[frames[0] : frames[-1] + 1] if len(frames) else clip


def centre_on_signer(clip: Keypoints) -> Keypoints:
    """Put the origin between the shoulders and make their width the unit, once for the whole clip.

    Without shoulders, the origin is the nose or else the mean of all points, and the hands' size gives the unit.
    """
    seen = clip.confidence > 0
    if not seen.any():
        return clip
    index = clip.layout.index
    shoulders = [index[name] for name in ("left_shoulder", "right_shoulder") if name in index]
    both = seen[:, shoulders].all(axis=1)
    if len(shoulders) == 2 and both.any():
        left, right = clip.xy[both][:, shoulders].transpose(1, 0, 2)
        origin, unit = np.median((left + right) / 2, axis=0), np.median(np.linalg.norm(left - right, axis=1))
    else:
        has_nose = "nose" in index and seen[:, index["nose"]].any()
        origin = (
            np.nanmedian(clip.xy[:, index["nose"]], axis=0) if has_nose else clip.xy[seen].mean(axis=0, dtype=float)
        )
        radii = [_centre_and_radius(points)[1][clip.seen(hand)] for hand, points in _hands(clip.xy, clip.layout)]
        radius = np.concatenate([np.empty((0, 1, 1)), *radii])
        spread = np.linalg.norm(clip.xy[seen] - origin, axis=1).mean()
        unit = np.median(radius) * _SHOULDER_WIDTH_IN_HAND_RADII if radius.size else spread
    xy = (clip.xy - origin) / (unit if unit > _TINY * np.abs(origin).max() else np.inf)
    return Keypoints(xy.astype(np.float32), clip.confidence, clip.layout, clip.fps)


def make_right_handed(clip: Keypoints) -> Keypoints:
    """Mirror a centred clip whose left side moves more, so that a clip and its mirror image give the same input."""
    movement = np.nan_to_num(np.linalg.norm(np.diff(clip.xy, axis=0), axis=2)).sum(axis=0, dtype=float)
    movement += 1e-3 * (clip.confidence > 0).sum(axis=0)
    on_right = np.array(["right" in point.split("_") for point in clip.layout.points])
    return clip.mirrored() if movement[clip.layout.twins][on_right].sum() > movement[on_right].sum() else clip


def signer_features(xy: np.ndarray, layout: Layout) -> np.ndarray:
    """Each hand's shape, bone directions, place and velocity; the body's points and velocities; the face's shape.

    Args:
        xy: (frames, points, 2) from `centre_on_signer`, NaN where missing.

    Returns:
        (frames, features), 0 where missing.
    """
    features, centres = [], []
    for _, points in _hands(xy, layout):
        centre, radius = _centre_and_radius(points)
        present = ~np.isnan(centre[..., 0])
        features += [present, (points - centre) / (radius + _TINY), 2 * centre, 8 * _velocity(centre)]
        features.append(radius * _SHOULDER_WIDTH_IN_HAND_RADII - 1)
        if points.shape[1] == len(HAND_JOINTS):
            bones = points[:, 1:] - points.take(HAND_PARENTS, axis=1)
            features.append(bones / (np.hypot(bones[..., :1], bones[..., 1:]) + 0.05 * radius + _TINY))
        centres.append(centre)
    if len(centres) == 2:
        features.append(2 * (centres[0] - centres[1]))
    if "body" in layout.parts:
        body = xy[:, layout.parts["body"]]
        features += [2 * body, 8 * _velocity(body)]
    if "face" in layout.parts:
        features.append(normalize(xy[:, layout.parts["face"]], [], "2d"))
    joined = np.concatenate([feature.reshape(len(xy), -1) for feature in features], axis=1, dtype=np.float32)
    # The bound keeps one wild detection from swamping a clip.
    return np.where(np.isnan(joined), np.float32(0), joined).clip(-10, 10)


def _hands(xy: np.ndarray, layout: Layout) -> list[tuple[str, np.ndarray]]:
    return [(hand, xy.take(layout.parts[hand], axis=1)) for hand in HANDS if hand in layout.parts]


def _centre_and_radius(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean (frames, 1, 2) and the root-mean-square distance from it (frames, 1, 1). NaN where no point is seen."""
    seen = ~np.isnan(points)
    count = seen[..., :1].sum(axis=1, keepdims=True, dtype=np.float32)
    count[count == 0] = np.nan
    centre = np.where(seen, points, 0).sum(axis=1, keepdims=True) / count
    return centre, np.sqrt((np.where(seen, points - centre, 0) ** 2).sum(axis=(1, 2), keepdims=True) / count)


def _velocity(points: np.ndarray) -> np.ndarray:
    velocity = np.zeros_like(points)
    velocity[1:] = points[1:] - points[:-1]
    return velocity
