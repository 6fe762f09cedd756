"""A pool of local worker processes, one thread each. A worker that dies fails its own job and no other."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Protocol, cast

from schwimmen_agents.benchmark.execution.jobs import Job, Result

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")


class Pool(Protocol):
    """Where jobs run. The caller keeps at most `capacity` of them under way."""

    capacity: int

    def start(self, job: Job) -> None:
        """Begin a job."""

    def finished(self) -> tuple[Job, Result]:
        """Wait for any job to end."""

    def close(self) -> None:
        """End all work."""


class ProcessPool:
    """Starts workers as they are needed, and keeps them, since importing PyTorch takes seconds.

    `concurrent.futures` would fail every job under way when one worker is killed, for instance for its memory.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._workers: dict[Connection, BaseProcess] = {}
        self._jobs: dict[Connection, Job] = {}

    def start(self, job: Job) -> None:
        idle = (pipe for pipe, worker in self._workers.items() if pipe not in self._jobs and worker.is_alive())
        pipe = next(idle, None) or self._new_worker()
        pipe.send(job)
        self._jobs[pipe] = job

    def finished(self) -> tuple[Job, Result]:
        pipe = cast(Connection, wait(list(self._jobs))[0])
        job = self._jobs.pop(pipe)
        try:
            return job, pipe.recv()
        except (EOFError, ConnectionError):
            worker = self._workers.pop(pipe)
            pipe.close()
            worker.join()
            status = worker.exitcode or 0
            cause = f"was killed by signal {-status}" if status < 0 else f"ended with exit status {status}"
            return job, job.failure(f"its worker process {cause}")

    def close(self) -> None:
        for pipe, worker in self._workers.items():
            worker.kill()
            worker.join()
            pipe.close()
        self._workers.clear()

    def _new_worker(self) -> Connection:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        worker = context.Process(target=_serve, args=(theirs,))
        with environment(ONE_THREAD):
            worker.start()
        theirs.close()
        self._workers[ours] = worker
        return ours


@contextmanager
def environment(variables: dict[str, str]) -> Iterator[None]:
    """Set environment variables for the processes that are started meanwhile."""
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(before)


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which ends its workers
    os.dup2(2, 1)  # what an algorithm prints must not end up in `--json`
    sys.stdout = sys.stderr
    threading.Thread(target=_end_with_parent, daemon=True).start()

    from schwimmen_agents.benchmark.execution.run import run_job

    while True:
        try:
            job = pipe.recv()
        except EOFError:
            return
        pipe.send(run_job(job))


def _end_with_parent() -> None:
    cast(BaseProcess, multiprocessing.parent_process()).join()
    os._exit(1)
