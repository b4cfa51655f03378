"""What a pose estimator would report of a simulated signer."""

import numpy as np

from signscribe.corpora.synthetic.motion import Signer
from signscribe.keypoints import Keypoints
from signscribe.keypoints.signer import HANDS

WIDTH, HEIGHT = 1280, 720


def project(body: Keypoints, signer: Signer) -> Keypoints:
    """The true points in the pixels of the signer's camera."""
    zoom, roll, turn, x, y = signer.camera * [0.2, 0.08, 0.5, 200, 40]
    rotation = np.array([[np.cos(roll), np.sin(roll)], [-np.sin(roll), np.cos(roll)]])
    xy = 190 * np.exp(zoom) * (body.xy * [np.cos(turn), 1]) @ rotation + [WIDTH / 2 + x, 0.35 * HEIGHT + y]
    return Keypoints.create(xy, body.layout, body.fps)


def observe(body: Keypoints, signer: Signer, rng: np.random.Generator) -> Keypoints:
    """OpenPose's 137 points, with jitter, and with each hand lost now and then for a few frames."""
    seen = project(body, signer).to_layout("openpose137")
    confidence = np.round(rng.uniform(0.6, 1.0, seen.confidence.shape), 1)
    for hand in HANDS:
        losses = np.convolve(rng.random(len(seen)) < signer.hand_loss / 3, np.ones(3), "same") > 0
        confidence[np.ix_(losses, seen.layout.parts[hand])] = 0
    xy = np.round(4 * (seen.xy + rng.normal(0, 1.2, seen.xy.shape))) / 4
    return Keypoints.create(xy, seen.layout, seen.fps, confidence)
