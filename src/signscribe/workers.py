"""Worker processes: fresh interpreters that never fork, load no torch, and cannot reach the network by proxy."""

import os
import socket
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from signscribe.errors import SignscribeError

Item = TypeVar("Item")
Result = TypeVar("Result")

WORKER_FLAG = "SIGNSCRIBE_WORKER"
IDLE_SECONDS = 120
_pools: dict[tuple[str, int, int], Any] = {}


def in_worker() -> bool:
    return WORKER_FLAG in os.environ


def available_cores() -> int:
    from loky import cpu_count

    return cpu_count()


def parallel_map(
    function: Callable[[Item], Result], items: Iterable[Item], *, pool: str, workers: int | None = None
) -> Iterator[Result]:
    """Yield `function(item)` in order, computed in the named pool, whose workers stay warm between calls.

    Only a few items are in flight at once, so memory does not grow with their number. A worker does the work itself.
    """
    if in_worker():
        yield from map(function, items)
        return
    workers = workers or available_cores()
    key = (pool, workers, os.getpid())
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            if key not in _pools:
                _pools[key] = _start_pool(workers)
            pending.append(_pools[key].submit(_call_in, Path.cwd(), function, item))
            if len(pending) >= 4 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenProcessPool as error:
        _pools.pop(key, None)
        raise SignscribeError(
            f"A worker process for {pool} crashed or was killed, perhaps for lack of memory. Run the command again."
        ) from error
    except KeyboardInterrupt:
        if key in _pools:
            _pools.pop(key).shutdown(kill_workers=True)
        raise
    finally:
        for future in pending:
            future.cancel()


def _call_in(folder: Path, function: Callable[[Item], Result], item: Item) -> Result:
    """A warm worker may have started in another directory than the one that relative paths now mean."""
    os.chdir(folder)
    return function(item)


def _start_pool(workers: int) -> Any:
    from loky import ProcessPoolExecutor

    # MediaPipe reports usage to Google and has no switch for that; its HTTP client does obey these variables.
    nowhere = f"http://127.0.0.1:{_closed_port().getsockname()[1]}"
    proxies = {"http_proxy": nowhere, "https_proxy": nowhere, "all_proxy": nowhere, "no_proxy": ""}
    environment = proxies | {name.upper(): value for name, value in proxies.items()}
    environment |= {WORKER_FLAG: "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    return ProcessPoolExecutor(
        workers, timeout=IDLE_SECONDS, env=environment, initializer=_exit_with, initargs=(os.getpid(),)
    )


@cache
def _closed_port() -> socket.socket:
    """A loopback port that refuses connections. Holding it keeps any real proxy from taking it."""
    holder = socket.socket()
    holder.bind(("127.0.0.1", 0))
    return holder


def _exit_with(parent: int) -> None:
    """A worker whose parent was killed would otherwise go on writing into a run that is being resumed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
