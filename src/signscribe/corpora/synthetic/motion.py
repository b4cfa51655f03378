"""An articulated signer. Lengths are in shoulder widths from the neck, as seen from the front."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from signscribe.corpora.synthetic.language import HANDSHAPES, PLACES, SIGNS, Sign
from signscribe.keypoints import Keypoints, get_layout
from signscribe.keypoints.points import FACE, LEFT_HAND, RIGHT_HAND

FPS = 25.0
# A hand's pose is its wrist's x and y, the direction of its fingers, five curls and their spread.
_REST = np.array([0.45, 1.45, -2.7, 0.4, 0.4, 0.4, 0.4, 0.4, 0.2])
_KNUCKLES = np.array([[-0.16, 0.14], [-0.17, 0.48], [-0.03, 0.51], [0.09, 0.48], [0.2, 0.42]])
_FINGER_BONES = np.array(
    [[0.2, 0.16, 0.13], [0.22, 0.13, 0.1], [0.25, 0.15, 0.1], [0.22, 0.14, 0.1], [0.17, 0.1, 0.09]]
)
_FAN = np.array([-0.75, -0.25, 0.0, 0.2, 0.45])
_FLEXION = np.array([1.4, 3.0, 4.0])
_SIDE_POINTS = ("shoulder", "elbow", "wrist", "hip", "eye", "ear")
_LAYOUT = get_layout(
    [
        "nose",
        *FACE,
        *(f"{side}_{point}" for side in ("right", "left") for point in _SIDE_POINTS),
        *RIGHT_HAND,
        *LEFT_HAND,
    ]
)


@dataclass(frozen=True, eq=False)
class Signer:
    left_handed: bool
    tempo: float
    arm: float
    hand: float
    neck: float
    reach: float
    accent: np.ndarray
    """A habitual offset to every pose of the hands."""
    camera: np.ndarray
    """Zoom, roll, turn, and the neck's x and y in the picture, each from -1 to 1."""
    hand_loss: float

    @classmethod
    def create(cls, seed: int, number: int) -> "Signer":
        rng = np.random.default_rng([seed, number])
        tempo, arm, hand, neck, reach = rng.uniform([0.75, 0.72, 0.4, 0.5, 0.85], [1.3, 0.85, 0.52, 0.65, 1.15])
        accent = rng.normal(0, [0.05, 0.05, 0.12, *[0.04] * 6])
        return cls(
            number % 5 == 2, tempo, arm, hand, neck, reach, accent, rng.uniform(-1, 1, 5), rng.uniform(0.03, 0.15)
        )


def perform(glosses: list[str], signer: Signer, rng: np.random.Generator) -> Keypoints:
    """The true positions of the signer's points, from rest through the signs and back."""
    poses = _hand_poses(glosses, signer, rng)
    dominant, other = (_side(poses[:, index], signer) for index in (0, 1))
    # The dominant side is built on the picture's right, which is a signer's left.
    flip = np.array([-1, 1])
    right, left = (other, dominant) if signer.left_handed else (dominant, other)
    head = np.concatenate([[[0, 0]], _face()]) + np.array([0, -signer.neck])
    parts = [np.broadcast_to(head, (len(poses), *head.shape)), right[0] * flip, left[0], right[1] * flip, left[1]]
    sway = 0.02 * np.sin(np.arange(len(poses))[:, None, None] / FPS * rng.uniform(1, 3, 2) + rng.uniform(0, 6, 2))
    return Keypoints.create(np.concatenate(parts, axis=1) + sway, _LAYOUT, FPS)


def _hand_poses(glosses: list[str], signer: Signer, rng: np.random.Generator) -> np.ndarray:
    """(frames, 2, 9): the dominant hand and the other, each as if it were on the picture's right."""

    def frames(seconds: float) -> int:
        return max(2, round(seconds * FPS / signer.tempo * rng.uniform(0.85, 1.15)))

    strokes = [_stroke(SIGNS[gloss], frames(0.55), signer, rng) for gloss in glosses]
    strokes = [np.tile(_REST, (frames(0.2), 2, 1)), *strokes, np.tile(_REST, (frames(0.2), 2, 1))]
    poses = [strokes[0]]
    for stroke in strokes[1:]:
        poses += [np.linspace(poses[-1][-1], stroke[0], frames(0.22)), stroke]
    return gaussian_filter1d(np.concatenate(poses), 0.9, axis=0, mode="nearest")


def _stroke(sign: Sign, frames: int, signer: Signer, rng: np.random.Generator) -> np.ndarray:
    t = np.linspace(0, 1, frames)
    turn, still = 2 * np.pi * t, np.zeros(frames)
    path = {
        "hold": (still, still),
        "across": (0.5 * t - 0.2, still),
        "down": (still, 0.45 * t - 0.15),
        "circle": (0.16 * np.sin(turn), -0.16 * np.cos(turn)),
        "tap": (still, 0.1 * np.cos(2 * turn)),
        "wave": (0.13 * np.sin(2 * turn), still),
    }[sign.movement]
    wrist = np.array(PLACES[sign.place]) + [0, 0.2] + signer.reach * np.column_stack(path)
    shapes = np.linspace(HANDSHAPES[sign.handshapes[0]], HANDSHAPES[sign.handshapes[1]], frames)
    dominant = np.column_stack([wrist, still + sign.direction, shapes])
    other = {
        "rest": np.tile(_REST, (frames, 1)),
        "mirror": dominant + np.eye(9)[0] * 0.12,
        "base": np.tile([0.25, 1.0, -1.5, *HANDSHAPES["flat"]], (frames, 1)),
    }[sign.other_hand]
    return (
        np.stack([dominant, other], axis=1) + signer.accent + rng.normal(0, [0.035, 0.035, 0.08, *[0.04] * 6], (2, 9))
    )


def _side(poses: np.ndarray, signer: Signer) -> tuple[np.ndarray, np.ndarray]:
    """One side's body points (frames, 6, 2) and its hand (frames, 21, 2)."""
    shoulder, wrist = np.array([0.5, 0.0]), poses[:, :2]
    # The elbow hangs below the shoulder and gives way to the wrist; the rest of the bend is towards the camera.
    towards = (wrist - shoulder) * [0.45, 0.35] + [0.22, 0.75]
    elbow = shoulder + signer.arm * towards / np.linalg.norm(towards, axis=1, keepdims=True)
    fixed = [[0.38, 1.55], [0.1, -signer.neck - 0.11], [0.24, -signer.neck - 0.05]]
    body = np.stack(np.broadcast_arrays(shoulder, elbow, wrist, *np.array(fixed)), axis=1)
    return body, wrist[:, None] + signer.hand * _hand(poses[:, 2], poses[:, 3:8].clip(0, 1), poses[:, 8])


def _hand(direction: np.ndarray, curls: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """(frames, 21, 2) around the wrist. Fingers curl towards the camera, and the thumb across the palm."""
    fan = (_FAN * (0.3 + spread[:, None]))[..., None] + np.zeros(3)
    fan[:, 0] += curls[:, :1] * [1.0, 1.7, 2.3]
    visible = _FINGER_BONES * np.cos(curls[..., None] * _FLEXION * [[0.15], [1], [1], [1], [1]])
    joints = (visible * (np.sin(fan) + 1j * np.cos(fan))).cumsum(axis=2)
    knuckles = (_KNUCKLES[:, 0] + 1j * _KNUCKLES[:, 1])[:, None]
    fingers = (knuckles + np.pad(joints, [(0, 0), (0, 0), (1, 0)])).reshape(len(curls), 20)
    points = np.pad(fingers, [(0, 0), (1, 0)]) * np.exp(-1j * direction[:, None])
    return np.stack([points.real, -points.imag], axis=2)


def _face() -> np.ndarray:
    """OpenPose's 70 face points around the nose."""

    def arc(x: float, y: float, width: float, height: float, start: float, end: float, count: int) -> np.ndarray:
        angles = np.pi * np.linspace(start, end, count)
        return np.column_stack([x - width * np.cos(angles), y - height * np.sin(angles)])

    return np.concatenate(
        [
            arc(0, -0.07, 0.22, -0.33, 0, 1, 17),
            *(arc(x, -0.16, 0.07, 0.03, 0, 1, 5) for x in (-0.1, 0.1)),
            np.linspace([0, -0.11], [0, 0], 4),
            arc(0, 0.02, 0.04, -0.015, 0, 1, 5),
            *(arc(x, -0.11, 0.04, 0.018, 0, 5 / 3, 6) for x in (-0.1, 0.1)),
            arc(0, 0.12, 0.08, 0.035, 0, 11 / 6, 12),
            arc(0, 0.12, 0.06, 0.012, 0, 7 / 4, 8),
            np.array([[-0.1, -0.11], [0.1, -0.11]]),
        ]
    )
