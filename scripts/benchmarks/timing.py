"""Time and memory, for the benchmarks. Memory is read from Linux's /proc."""

import ctypes
import gc
import re
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Cost:
    """`megabytes` is the most that this process held at once, and `added` how far that lay above its start."""

    seconds: float
    megabytes: float
    added: float


def _megabytes(field: str) -> float:
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def release_memory() -> None:
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)


def cost(function: Callable[[], object]) -> Cost:
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, start = _megabytes("VmRSS"), time.perf_counter()
    function()
    seconds, peak = time.perf_counter() - start, _megabytes("VmHWM")
    return Cost(seconds, peak, peak - before)


def in_turn(*functions: Callable[[], object], repeats: int = 3) -> list[Cost]:
    """The median cost of each, after one round that warms up. Taking turns spreads the machine's noise evenly."""
    release_memory()
    rounds = [[cost(function) for function in functions] for _ in range(repeats + 1)][1:]
    return [
        Cost(*(statistics.median(getattr(one, field) for one in own) for field in ("seconds", "megabytes", "added")))
        for own in zip(*rounds, strict=True)
    ]
