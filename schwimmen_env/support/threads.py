"""Splits a wide batch over threads. Numba's own thread pools do not all survive a fork, so this uses Python's."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

Result = TypeVar("Result")

MIN_GAMES_PER_THREAD = 4096
"""With fewer, waking a thread costs more than it saves."""


def usable_cores() -> int:
    """How many cores this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parts(work: Callable[[slice], Result], size: int, threads: int, cost: int = 1) -> list[Result]:
    """Call `work` on consecutive slices that cover `size`, side by side, and return its results in order.

    `cost` is the work on one item, in steps of a game.
    """
    parts = max(1, min(threads, size * cost // MIN_GAMES_PER_THREAD))
    first, *others = (slice(size * part // parts, size * (part + 1) // parts) for part in range(parts))
    pending = [_pool(os.getpid()).submit(work, part) for part in others]
    try:
        own = work(first)
    finally:
        rest = [future.result() for future in pending]
    return [own, *rest]


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """A forked child has none of its parent's threads, so each process makes its own pool."""
    return ThreadPoolExecutor(thread_name_prefix=f"schwimmen-{process}")
