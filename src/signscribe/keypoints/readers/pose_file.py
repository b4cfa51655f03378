"""Files of the pose-format library."""

import struct
from pathlib import Path

import numpy as np

from signscribe.errors import SignscribeError
from signscribe.keypoints import points as names
from signscribe.keypoints.clip import Keypoints
from signscribe.keypoints.readers.arrays import ArrayFormat
from signscribe.keypoints.tracking import follow_signer
from signscribe.limits import MAX_RECORDING_FRAMES, check_limit

_WHOLE_COMPONENTS = {
    ("pose_keypoints_2d", 25): names.BODY_25,
    ("pose_keypoints_2d", 18): names.COCO_18,
    ("face_keypoints_2d", 70): names.FACE,
    ("hand_left_keypoints_2d", 21): names.LEFT_HAND,
    ("hand_right_keypoints_2d", 21): names.RIGHT_HAND,
    ("POSE_LANDMARKS", 33): names.MEDIAPIPE_BODY,
    ("LEFT_HAND_LANDMARKS", 21): names.LEFT_HAND,
    ("RIGHT_HAND_LANDMARKS", 21): names.RIGHT_HAND,
}


def read_pose_file(path: Path, arrays: ArrayFormat) -> Keypoints:
    from pose_format import Pose

    try:
        pose = Pose.read(path.read_bytes())
    except (struct.error, ValueError, TypeError, IndexError, NotImplementedError, ZeroDivisionError, MemoryError):
        raise SignscribeError("not a whole .pose file.") from None
    points = [name for component in pose.header.components for name in _name_points(component.name, component.points)]
    kept = [index for index, name in enumerate(points) if name]
    if not kept:
        components = ", ".join(component.name for component in pose.header.components)
        raise SignscribeError(f"its components ({components}) are neither MediaPipe Holistic's nor OpenPose's.")
    length, people = pose.body.data.shape[:2]
    check_limit("the file", "the number of frames", length, MAX_RECORDING_FRAMES)
    xy = np.ma.getdata(pose.body.data)[:, :, kept, :2]
    sightings = np.concatenate([xy, pose.body.confidence[:, :, kept, None]], axis=3).reshape(-1, len(kept), 3)
    values = follow_signer(np.nan_to_num(sightings), np.arange(length).repeat(people), length)
    layout = [points[index] for index in kept]
    return Keypoints.create(values[..., :2], layout, pose.body.fps or arrays.fps, values[..., 2])


def _name_points(component: str, points: list[str]) -> list[str]:
    """Our name for each point, or "" for those we have no use for (irises, world coordinates)."""
    if (component, len(points)) in _WHOLE_COMPONENTS:
        return list(_WHOLE_COMPONENTS[component, len(points)])
    prefixes = {
        "POSE_LANDMARKS": "",
        "FACE_LANDMARKS": "mesh_",
        "LEFT_HAND_LANDMARKS": "left_hand_",
        "RIGHT_HAND_LANDMARKS": "right_hand_",
    }
    if component not in prefixes:
        return [""] * len(points)
    renamed = {"mouth_left": "left_mouth", "mouth_right": "right_mouth"}
    ours = (
        prefixes[component] + point.lower().replace("_finger", "").replace("foot_index", "big_toe") for point in points
    )
    known = {*names.MEDIAPIPE_BODY, *names.MESH, *names.LEFT_HAND, *names.RIGHT_HAND}
    return [renamed.get(name, name if name in known else "") for name in ours]
