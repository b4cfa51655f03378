"""Writing frames as H.264."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np


def encode_video(frames: Iterable[np.ndarray], fps: float, output: Path | IO[bytes], lossless: bool = False) -> None:
    """Write RGB pictures (height, width, 3) to a file, or as MP4 to a buffer."""
    import av

    pictures = iter(frames)
    first = next(pictures)
    height, width = first.shape[:2]
    if not lossless:  # subsampled colour, which every player shows, needs even sides
        height, width = height - height % 2, width - width % 2
    opened = av.open(str(output.absolute()), "w") if isinstance(output, Path) else av.open(output, "w", format="mp4")
    with opened as container:
        stream: Any = container.add_stream(
            "libx264rgb" if lossless else "libx264",
            rate=Fraction(fps).limit_denominator(1001),
            options={"crf": "0" if lossless else "16", "preset": "veryfast"},
        )
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = width, height, "rgb24" if lossless else "yuv420p"
        for picture in chain([first], pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture[:height, :width]), format="rgb24")
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
