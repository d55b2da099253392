"""Runs readers in other processes: on every core, and where a hang or a crash costs only its own file."""

import gc
import queue
import resource
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import loky

from sdgq.errors import InputError

T = TypeVar("T")

MAX_MEMORY_BYTES = 4 * 2**30
PROCESSES: int = min(loky.cpu_count(), 8)
_IDLE_SECONDS = 10
# BLAS would reserve memory for each core, and a user's own html.py in the working folder must not be imported.
_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "PYTHONSAFEPATH": "1"}
# Pools of one process each, so that it can be killed alone. The latest is taken first, since it is warm.
_free: queue.LifoQueue[Any] = queue.LifoQueue()
for _ in range(PROCESSES):
    _free.put(None)


def isolated(seconds: float, function: Callable[..., T], *arguments: object) -> T:
    """Waits for a free process, so any number of threads may call it."""
    pool = _free.get() or loky.ProcessPoolExecutor(1, timeout=_IDLE_SECONDS, env=_ENVIRONMENT)
    try:
        result: T = pool.submit(_capped, MAX_MEMORY_BYTES, function, *arguments).result(seconds)
        return result
    except InputError:
        raise
    # A library that runs out of memory, or meets a file that it did not foresee, may raise anything.
    except Exception as error:
        pool.shutdown(kill_workers=True)
        pool = None
        fault = f"crashed its reader, or needs more than the limit of {MAX_MEMORY_BYTES / 2**30:g} GB"
        if isinstance(error, TimeoutError):
            fault = f"was not read within the limit of {seconds:.0f} s"
        raise InputError(f"{fault} ({type(error).__name__}). Split it, or convert it.") from error
    finally:
        _free.put(pool)


def _capped(memory: int, function: Callable[..., T], *arguments: object) -> T:
    if sys.platform == "linux":  # Elsewhere this limit is not enforced, or is refused.
        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        soft = memory if hard == resource.RLIM_INFINITY else min(memory, hard)
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))
    gc.set_threshold(200_000)  # A book is millions of objects with no cycles.
    return function(*arguments)
