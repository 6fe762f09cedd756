"""The progress bar of every command, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from typing import Self, TypeAlias

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

Show: TypeAlias = Callable[[float | None, str], None]
"""Takes the share done, or None while that is not known, and a few words."""

_QUIET_SECONDS = 1.0
_SECONDS_IN_A_TERMINAL, _SECONDS_IN_A_LOG = 0.1, 10.0


@contextmanager
def progress_bar(visible: bool = True) -> Iterator[Show]:
    """A bar in a terminal, and elsewhere a line now and then."""
    console = Console(file=sys.stderr)
    text = TextColumn("{task.description}", markup=False)
    columns = BarColumn(bar_width=None), TaskProgressColumn(), TimeRemainingColumn(), text
    bar = Progress(*columns, console=console, auto_refresh=False, transient=True, redirect_stdout=False)
    task = bar.add_task("starting", total=None)
    due = time.monotonic() + _QUIET_SECONDS * (not console.is_terminal)

    def show(share: float | None, words: str) -> None:
        nonlocal due
        if share is not None:
            bar.update(task, total=1, completed=min(share, 1))
        if not visible or time.monotonic() < due:
            return
        due = time.monotonic() + (_SECONDS_IN_A_TERMINAL if console.is_terminal else _SECONDS_IN_A_LOG)
        if console.is_terminal:
            bar.update(task, description=words, refresh=True)
        else:
            left = f", about {timedelta(seconds=seconds)} left" if (seconds := bar.tasks[0].time_remaining) else ""
            print(words if share is None else f"{min(share, 1):4.0%}  {words}{left}", file=sys.stderr, flush=True)

    with bar if visible and console.is_terminal else nullcontext():
        yield show


@contextmanager
def games_progress(visible: bool = True) -> Iterator[Callable[[int, int | None], None]]:
    """The bar as the arena's `progress=`."""
    with progress_bar(visible) as show:
        yield (
            lambda done, total: (
                show(done / total, f"{done:,} of {total:,} games") if total else show(None, f"pilot: {done:,} games")
            )
        )


class CountedLine(str):
    """A line for the `progress=` of `bench` and `tune` that begins with how many runs have ended, and of how many."""

    share: float

    def __new__(cls, ended: int, total: int, text: str) -> Self:
        line = super().__new__(cls, f"[{ended}/{total}] {text}")
        line.share = ended / total
        return line


@contextmanager
def runs_progress() -> Iterator[Callable[[str], None]]:
    """The bar as the `progress=` of `bench` and `tune`. Each line stays, since it holds a result."""
    with progress_bar(sys.stderr.isatty()) as show:

        def note(line: str) -> None:
            print(line, file=sys.stderr, flush=True)
            if isinstance(line, CountedLine):
                show(line.share, "")

        yield note
