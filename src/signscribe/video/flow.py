"""Optical flow between consecutive frames, in a compact form that is the same whether cached or computed."""

from typing import Any, Literal

import numpy as np

from signscribe.errors import require_extra

FlowMethod = Literal["dis", "farneback"]
STEPS_PER_SIDE = 1024
"""Flow is counted in these fractions of the picture's side, so that 8 bits hold up to an eighth of it a frame."""
_MAX_FIELD_SIZE = 64


def optical_flow(frames: np.ndarray, method: FlowMethod = "dis") -> np.ndarray:
    """From square RGB frames (time, size, size, 3), the motion (time - 1, field, field, 2) in x and y, as int8.

    The field has at most 64 points a side, which is the resolution that DIS works at for a picture of 256.
    """
    require_extra("cv2", "video", "Optical flow")
    import cv2

    size = frames.shape[1]
    field = min(size, _MAX_FIELD_SIZE)
    greys = [cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames]
    dis: Any = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    dis.setFinestScale((size // field).bit_length() - 1)
    flow = np.empty((len(frames) - 1, field, field, 2), np.int8)
    for index in range(len(flow)):
        before, after = greys[index : index + 2]
        if method == "dis":
            pixels = dis.calc(before, after, None)
        else:
            pixels = cv2.calcOpticalFlowFarneback(before, after, None, 0.5, 3, 15, 3, 5, 1.2, 0)
        pixels = cv2.resize(pixels, (field, field), interpolation=cv2.INTER_AREA)
        flow[index] = np.rint(pixels * (STEPS_PER_SIDE / size)).clip(-127, 127)
    return flow
