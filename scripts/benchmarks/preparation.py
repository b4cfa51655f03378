"""Time and peak memory of `prepare manifest` on 1,000 and 10,000 synthetic clips.

scripts/run python scripts/benchmarks/preparation.py
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

FRAMES, POINTS = 100, 137
PREPARE = """
import sys, time, signscribe
prepare = signscribe.prepare
start = time.perf_counter()
prepare("manifest", sys.argv[1], sys.argv[2], layout="openpose137")
print(time.perf_counter() - start)
"""


def write_clips(folder: Path, count: int) -> None:
    rng = np.random.default_rng(0)
    for index in range(count):
        np.save(folder / f"{index}.npy", rng.random((FRAMES, POINTS, 2), np.float32))


def measure(folder: Path, count: int) -> tuple[float, float, float]:
    """Seconds, and the peak resident megabytes of the main process and of its largest worker."""
    manifest = folder / f"{count}.csv"
    manifest.write_text("path,text,signer\n" + "".join(f"{i}.npy,word{i % 500},s{i % 40}\n" for i in range(count)))
    command = [sys.executable, "-c", PREPARE, manifest, folder / f"corpus-{count}"]
    main = worker = 0
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                main = max(main, process.memory_info().rss)
                worker = max(worker, *(child.memory_info().rss for child in process.children()), 0)
            time.sleep(0.05)
        return float(process.stdout.read()), main / 1e6, worker / 1e6


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        write_clips(Path(name), 10_000)
        print("| clips | seconds | ms a clip | main process, MB | largest worker, MB |\n|---|---|---|---|---|")
        for count in (1000, 3000, 10_000):
            seconds, main, worker = measure(Path(name), count)
            print(f"| {count:,} | {seconds:.1f} | {1000 * seconds / count:.1f} | {main:.0f} | {worker:.0f} |")
