"""Ctrl-C and SIGTERM, which a cluster sends before it kills a job, are the same request to stop."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def on_interrupt(handler: Callable[..., object] = signal.default_int_handler) -> Iterator[None]:
    """Within the block, both signals call `handler`. By default they raise KeyboardInterrupt."""
    is_main = threading.current_thread() is threading.main_thread()  # no other thread may set a handler
    before = {number: signal.signal(number, handler) for number in (signal.SIGINT, signal.SIGTERM) if is_main}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier or signal.SIG_DFL)  # None stands for a handler that C code set


@contextmanager
def deferred_interrupt() -> Iterator[threading.Event]:
    """The first signal only sets the event, so that a step of the work can end and be saved. A second one raises."""
    interrupted = threading.Event()

    def note(*_: object) -> None:
        if interrupted.is_set():
            raise KeyboardInterrupt
        interrupted.set()

    with on_interrupt(note):
        yield interrupted
