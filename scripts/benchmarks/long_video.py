"""Peak memory of recognition on a generated video of five minutes at 1080p.

scripts/run python scripts/benchmarks/long_video.py RECOGNIZER
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np

WIDTH, HEIGHT, FPS, SECONDS = 1920, 1080, 25, 300


def write_video(path: Path) -> None:
    """A bar that passes once a second. That second is encoded once, and its packets are repeated."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=FPS, options={"preset": "ultrafast"})
        stream.codec_context.width, stream.codec_context.height = WIDTH, HEIGHT
        packets = []
        for index in range(FPS):
            picture = np.full((HEIGHT, WIDTH, 3), 60, np.uint8)
            picture[300:800, 60 * index : 60 * index + 300] = 220
            packets += stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24"))
        packets += stream.encode(None)
        for index in range(SECONDS * FPS):
            packet = av.Packet(bytes(packets[index % FPS]))
            packet.stream, packet.time_base, packet.is_keyframe = stream, packets[0].time_base, index % FPS == 0
            packet.pts = packet.dts = index
            container.mux(packet)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write_video(video := Path(folder, "long.mp4"))
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "signscribe", "translate", sys.argv[1], video], check=True)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9
    print(f"{time.perf_counter() - start:.0f} s, peak {peak:.2f} GB")
