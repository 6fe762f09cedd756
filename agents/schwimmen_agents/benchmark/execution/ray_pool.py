"""Sends jobs to Ray. A job, its files and its result travel as values, so no disk needs to be shared."""

import logging
import os
import socket
import sys
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

import ray
from ray.util.queue import Queue

from schwimmen_agents.benchmark.algorithms.fingerprint import is_installed
from schwimmen_agents.benchmark.execution.jobs import LOCAL_RAY, ONE_THREAD, Job, Send, deliver
from schwimmen_agents.benchmark.formats import ResultDict
from schwimmen_env.errors import InputError

_QUIET: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
_STAY_ON_THIS_MACHINE = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Despite its name, this keeps Ray on loopback on Linux too. Otherwise it listens on the route to 8.8.8.8.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}
_CONNECT_SECONDS, _FETCH_SECONDS = 10, 2


def start_local_ray(cpus: int, runtime_env: dict[str, Any] | None = None) -> Any:
    """Start a Ray that listens on loopback and contacts no other host, and return its context."""
    with (
        mock.patch.dict(os.environ, _STAY_ON_THIS_MACHINE),
        # This process read the variable when it imported Ray.
        mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        # Even without dashboard and usage statistics, Ray's API server asks three clouds' metadata services where it
        # runs. Tasks do not need that process, and no option leaves it out.
        mock.patch("ray._private.node.Node.start_api_server"),
    ):
        return ray.init(
            LOCAL_RAY,
            num_cpus=cpus,
            num_gpus=0,
            resources={"TPU": 0},  # on finding a TPU, Ray would ask Google's metadata service about it
            object_store_memory=100 << 20,
            include_dashboard=False,
            runtime_env=runtime_env,
            **_QUIET,
        )


def _connect(address: str, runtime_env: dict[str, Any]) -> None:
    try:
        if address != "auto":
            # Ray would retry a wrong address for many minutes.
            place = urlsplit(address if "://" in address else f"//{address}")
            if not place.hostname or place.port is None:
                raise ValueError("an address is HOST:PORT, ray://HOST:PORT or auto")
            socket.create_connection((place.hostname, place.port), _CONNECT_SECONDS).close()
        ray.init(address, runtime_env=runtime_env, **_QUIET)
    except (OSError, TypeError, ValueError, RuntimeError, ImportError) as error:
        raise InputError(f"cannot connect to Ray at {address!r}: {str(error).strip().splitlines()[0]}") from None


class RayPool:
    """Calls `run` on a Ray of its own with `cpus` for `address="local"`, or else on the user's cluster."""

    def __init__(self, run: Callable[[Job, Send], ResultDict], address: str, cpus: int, names: Iterable[str]) -> None:
        if ray.is_initialized():
            raise InputError("this process is connected to Ray already: call ray.shutdown() and give the address")
        runtime_env = {"env_vars": ONE_THREAD, "py_modules": _own_modules(names) or None}
        if address == LOCAL_RAY:
            start_local_ray(cpus, runtime_env)
        else:
            _connect(address, runtime_env)
        self.jobs: dict[Any, Job] = {}
        self._run: Any = ray.remote(num_cpus=1, max_retries=0)(lambda job, send: run(job, send))
        self._files: Any = Queue(actor_options={"num_cpus": 0, "max_restarts": -1, "max_task_retries": -1})

    def start(self, job: Job) -> None:
        put = self._files.put
        self.jobs[self._run.remote(job, lambda *file: put(file))] = job

    def finished(self) -> tuple[Job, ResultDict]:
        ready: list[Any] = []
        while not ready:
            ready, _ = ray.wait(list(self.jobs), timeout=_FETCH_SECONDS)
            for file in self._files.get_nowait_batch(self._files.size()):
                deliver(*file)
        job = self.jobs.pop(done := ready[0])
        try:
            return job, ray.get(done)
        except ray.exceptions.RayError as error:
            cause = str(getattr(error, "cause", error)).strip().partition("\n")[0]
            return job, job.failure(f"{type(error).__name__}: {cause}", str(error))

    def close(self) -> None:
        ray.shutdown()


def _own_modules(algorithms: Iterable[str]) -> list[ModuleType]:
    """The modules or packages of the user's algorithms, for Ray to upload. Installed ones are the cluster's affair."""
    names = {name.partition(":")[0].partition(".")[0] for name in algorithms if ":" in name}
    modules = [sys.modules[name] for name in sorted(names & sys.modules.keys())]
    return [module for module in modules if not is_installed(module)]
