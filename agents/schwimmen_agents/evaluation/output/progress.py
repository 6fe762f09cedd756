"""Shows on standard error how far an evaluation has come."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

_QUIET_SECONDS = 1.0
_SECONDS_IN_A_TERMINAL, _SECONDS_IN_A_LOG = 0.2, 10.0


@contextmanager
def progress_line() -> Iterator[Callable[[int, int | None], None]]:
    """A function for `progress=`. It rewrites one line in a terminal, and elsewhere adds a line now and then."""
    in_terminal = sys.stderr.isatty()
    began = time.monotonic()
    due, last_total, width = began + _QUIET_SECONDS, None, 0

    def show(finished: int, total: int | None) -> None:
        nonlocal began, due, last_total, width
        now = time.monotonic()
        if total != last_total:
            began, last_total = now, total
        if now < due:
            return
        due = now + (_SECONDS_IN_A_TERMINAL if in_terminal else _SECONDS_IN_A_LOG)
        line = f"pilot: {finished:,} games" if total is None else f"{finished:,} of {total:,} games"
        if total and finished >= min(total / 20, 1000):
            line += f", about {timedelta(seconds=round((now - began) * (total - finished) / finished))} left"
        print(f"\r{line:{width}}" if in_terminal else f"{line}\n", end="", file=sys.stderr, flush=True)
        width = len(line) * in_terminal

    try:
        yield show
    finally:
        if width:
            print(f"\r{'':{width}}\r", end="", file=sys.stderr, flush=True)
