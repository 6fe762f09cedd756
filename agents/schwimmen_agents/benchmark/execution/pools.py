"""Where jobs run: in local worker processes of one thread each, or on Ray."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, as_completed
from contextlib import closing
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from multiprocessing.context import SpawnContext, SpawnProcess
from typing import Any
from unittest import mock

from pebble import ProcessExpired, ProcessPool

from schwimmen_agents.benchmark.execution.jobs import LOCAL_RAY, ONE_THREAD, Job, Send, deliver
from schwimmen_agents.benchmark.formats import ResultDict
from schwimmen_env.errors import InputError, missing_library, whole_number
from schwimmen_env.support.threads import usable_cores

MAX_WORKERS = 10_000


def run_in_worker(expected: str, job: Job, send: Send = deliver) -> ResultDict:
    """What a pool calls, so that only its workers import PyTorch. They must have the `expected` version."""
    from schwimmen_agents.benchmark.execution.run import run_job

    if (installed := version("schwimmen")) != expected:
        return job.failure(f"a node has schwimmen {installed}, not {expected}")
    return run_job(job, send)


class _Worker(SpawnProcess):
    @property
    def exitcode(self) -> int | None:
        """Status 0 as 256, or Pebble would wait for ever for a run that calls C's `exit(0)`."""
        return 256 if super().exitcode == 0 else super().exitcode

    def run(self) -> None:
        os.dup2(2, 1)  # what an algorithm prints must not end up in `--json`
        sys.stdout = sys.stderr
        parent: Any = multiprocessing.parent_process()
        threading.Thread(target=lambda: parent.join() or os._exit(1), daemon=True).start()
        super().run()


class _Context(SpawnContext):
    Process = _Worker


class LocalPool:
    """Starts workers as they are needed, and keeps them, since importing PyTorch takes seconds.

    Each has a Pebble pool to itself: in a shared one, a worker that dies while none is busy fails all waiting jobs.
    """

    def __init__(self) -> None:
        self._workers: list[Any] = []
        self.jobs: dict[Future[ResultDict], tuple[Job, Any]] = {}

    def start(self, job: Job) -> None:
        busy = [worker for _, worker in self.jobs.values()]
        worker = next((worker for worker in self._workers if worker not in busy and worker.active), None)
        if worker is None:
            # Pebble's own handler of SIGTERM would wait for compiled code.
            worker = ProcessPool(1, 0, signal.signal, (signal.SIGTERM, signal.SIG_DFL), _Context())
            self._workers.append(worker)
        with mock.patch.dict(os.environ, ONE_THREAD):
            self.jobs[worker.schedule(run_in_worker, [version("schwimmen"), job])] = job, worker

    def finished(self) -> tuple[Job, ResultDict]:
        job, worker = self.jobs.pop(done := next(as_completed(self.jobs)))
        if (error := done.exception()) is None:
            return job, done.result()
        worker.stop()
        worker.join()
        cause = f"failed: {error!r}"
        if isinstance(error, ProcessExpired):
            if (status := error.exitcode) == -signal.SIGTERM:  # a cluster may reach a worker before the command
                raise KeyboardInterrupt
            cause = f"was killed by signal {-status}" if status < 0 else f"ended with exit status {status % 256}"
        return job, job.failure(f"its worker process {cause}")

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()
            worker.join()


def checked_workers(workers: int | None, ray: str | None) -> int:
    """How many jobs may be under way: by default one for each core, or as many as a cluster takes."""
    if ray is not None and find_spec("ray") is None:
        raise InputError(missing_library("Ray", "ray"))
    if workers is None:
        return usable_cores() if ray in (None, LOCAL_RAY) else MAX_WORKERS
    return whole_number("workers", workers, 1, MAX_WORKERS)


def open_pool(workers: int, ray: str | None, algorithms: Iterable[str]) -> Any:
    if ray is None:
        return LocalPool()
    from schwimmen_agents.benchmark.execution.ray_pool import RayPool

    return RayPool(partial(run_in_worker, version("schwimmen")), ray, workers, algorithms)


def run_jobs(
    ask: Callable[[], Job | None],
    tell: Callable[[Job, ResultDict], None],
    workers: int,
    ray: str | None,
    names: list[str],
) -> None:
    """Run up to `workers` jobs at a time, until all have ended and `ask` has no more. Without any, no pool starts."""
    if job := ask():
        with closing(open_pool(workers, ray, names)) as pool:
            while job or pool.jobs:
                if job:
                    pool.start(_where_it_stopped(job) if job.folder else job)
                else:
                    ended, result = pool.finished()
                    tell(ended, result)
                    if ended.folder and result["status"] == "finished":
                        ended.checkpoint_file.unlink(missing_ok=True)
                job = ask() if len(pool.jobs) < workers else None


def _where_it_stopped(job: Job) -> Job:
    if job.checkpoint_file.is_file():
        return replace(job, checkpoint=job.checkpoint_file.read_bytes())
    for log in job.file("tensorboard").glob("events.out.tfevents.*"):  # of an attempt that is made anew
        log.unlink()
    return job
