"""The keypoint type, its layouts, and the ways to obtain and transform it."""

from signscribe.keypoints.clip import Keypoints
from signscribe.keypoints.layouts import LAYOUTS, Layout, get_layout
from signscribe.keypoints.readers import ArrayFormat, read_keypoints

__all__ = ["LAYOUTS", "ArrayFormat", "Keypoints", "Layout", "get_layout", "read_keypoints"]
