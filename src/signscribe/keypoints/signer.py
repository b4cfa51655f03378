"""The signer's own frame, which does not depend on the camera's position, zoom or crop."""

from dataclasses import dataclass

import numpy as np

from signscribe.keypoints.clip import Keypoints

HANDS = ("left_hand", "right_hand")
NO_HANDS = "Nobody is signing: no hands were found in any frame."
SHOULDER_WIDTH_IN_HAND_RADII = 7.0
_TINY = 1e-6


def signing_frames(clip: Keypoints) -> np.ndarray:
    """(frames,): whether a hand is in view or, in a layout without hands, any point."""
    parts = [hand for hand in HANDS if hand in clip.layout.parts] or list(clip.layout.parts)
    return np.any([clip.seen(part) for part in parts], axis=0)


def trim_to_signing(clip: Keypoints) -> Keypoints:
    frames = np.flatnonzero(signing_frames(clip))
    return clip[frames[0] : frames[-1] + 1] if len(frames) else clip


@dataclass(frozen=True, eq=False, repr=False)
class CentredClip(Keypoints):
    """A point's height on the body is `height + y × scale`. Both are 0 where that is not known."""

    height: float = 0.0
    scale: float = 1.0


def centred(clip: Keypoints, right_handed: bool, by_part: bool, usual_frame: tuple[float, float] | None) -> CentredClip:
    """The clip in the signer's own frame.

    Hands alone do not say whether they are at the forehead or the chest, but their height in the picture does, as long
    as the signer is framed as usual. `usual_frame` is the usual origin's y and unit, for clips without a body.
    """
    origin, unit = signer_frame(clip, by_part)
    clip = Keypoints(((clip.xy - origin) / unit).astype(np.float32), clip.confidence, clip.layout, clip.fps)
    clip, height, scale = make_right_handed(clip) if right_handed else clip, 0.0, 1.0
    if usual_frame is not None:
        height, scale = (origin[1] - usual_frame[0]) / usual_frame[1], unit / usual_frame[1]
        if not (abs(height) < 2 and 1 / 3 < scale < 3):  # other units, or a wholly different picture
            height = scale = 0.0
    return CentredClip(clip.xy, clip.confidence, clip.layout, clip.fps, float(height), float(scale))


def signer_frame(clip: Keypoints, by_part: bool = True) -> tuple[np.ndarray, float]:
    """The origin, between the shoulders, and the unit, which is their width, once for the whole clip.

    Without shoulders, the origin is the nose or else the mean of all points, and the hands' size gives the unit.
    Without hands either, the points' distance from the origin gives it: their mean or, `by_part`, an arm's reach, which
    depends less on what is signed.
    """
    seen = clip.confidence > 0
    if not seen.any():
        return np.zeros(2), np.inf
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
        hands = {hand: clip.layout.parts[hand] for hand in HANDS if hand in clip.layout.parts}
        radii = [centre_and_radius(clip.xy[:, points])[1][clip.seen(hand)] for hand, points in hands.items()]
        radius = np.concatenate([[], *radii])
        distances = np.linalg.norm(clip.xy[seen] - origin, axis=1)
        spread = np.quantile(distances, 0.9) / 2 if by_part else distances.mean()
        unit = np.median(radius) * SHOULDER_WIDTH_IN_HAND_RADII if radius.size else spread
    return origin, float(unit) if unit > _TINY * np.abs(origin).max() else np.inf


def make_right_handed(clip: Keypoints) -> Keypoints:
    """Mirror a centred clip whose left side moves more, so that a clip and its mirror image give the same input."""
    movement = np.nan_to_num(np.linalg.norm(np.diff(clip.xy, axis=0), axis=2)).sum(axis=0, dtype=float)
    movement += 1e-3 * (clip.confidence > 0).sum(axis=0)
    on_right = np.array(["right" in point.split("_") for point in clip.layout.points])
    return clip.mirrored() if movement[clip.layout.twins][on_right].sum() > movement[on_right].sum() else clip


def as_complex(xy: np.ndarray) -> np.ndarray:
    """(..., 2) as x + iy, in which NumPy's loops are long and a rotation is a product."""
    return np.ascontiguousarray(xy, np.float32).view(np.complex64)[..., 0]


def as_pairs(points: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(points, np.complex64)[..., None].view(np.float32)


def mean_of_seen(values: np.ndarray) -> np.ndarray:
    """Along the last axis, which is kept. NaN where nothing is seen."""
    seen = ~np.isnan(values)
    count = seen.sum(axis=-1, keepdims=True, dtype=np.float32)
    count[count == 0] = np.nan
    return np.where(seen, values, 0).sum(axis=-1, keepdims=True) * (1 / count)


def centre_and_radius(xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From (..., points, 2), the mean (..., 2) and the root-mean-square distance from it (...)."""
    points = as_complex(xy)
    centre = mean_of_seen(points)
    return as_pairs(centre[..., 0]), np.sqrt(mean_of_seen(np.abs(points - centre) ** 2))[..., 0]
