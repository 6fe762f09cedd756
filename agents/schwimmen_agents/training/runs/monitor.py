"""What a run shows while it trains: the progress bar and the TensorBoard log."""

import sys
import time
from collections.abc import Mapping
from pathlib import Path
from types import TracebackType

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from schwimmen_agents.training.runs.folder import History


class ProgressBar:
    """On standard error: a bar in a terminal, and elsewhere a line for each new score."""

    def __init__(self, visible: bool) -> None:
        console = Console(stderr=True)
        columns = (
            BarColumn(bar_width=None),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            TextColumn("{task.description}"),
        )
        self._bar = Progress(
            *columns, console=console, auto_refresh=False, disable=not (visible and console.is_terminal)
        )
        self._task = self._bar.add_task("starting", total=1.0)
        self._prints_lines = visible and not console.is_terminal
        self._points_shown = 0

    def __enter__(self) -> "ProgressBar":
        if not self._bar.disable:
            self._bar.start()
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def show(self, progress: float, steps: int, history: History) -> None:
        words = f"{steps:,} steps, {steps / history.seconds:,.0f}/s"
        if history.curve:
            words += f", {history.curve[-1].mean:+.3f} against greedy"
        self._bar.update(self._task, completed=min(progress, 1.0), description=words, refresh=True)
        if self._prints_lines and len(history.curve) > self._points_shown:
            print(f"{min(progress, 1.0):4.0%}  {words}", file=sys.stderr, flush=True)
        self._points_shown = len(history.curve)


class EventLog:
    """Scalars for TensorBoard. Its own writers use a thread, where a full disk would raise out of our reach."""

    def __init__(self, folder: Path, resumed_at: int) -> None:
        folder.mkdir(exist_ok=True)
        self._path = folder / f"events.out.tfevents.{int(time.time())}.step-{resumed_at}"
        self._append(Event(wall_time=time.time(), file_version="brain.Event:2"))

    def write(self, steps: int, scalars: Mapping[str, float]) -> None:
        values = [Summary.Value(tag=tag, simple_value=float(value)) for tag, value in scalars.items()]
        self._append(Event(wall_time=time.time(), step=steps, summary=Summary(value=values)))

    def _append(self, event: Event) -> None:
        with self._path.open("ab") as stream:
            RecordWriter(stream).write(event.SerializeToString())
