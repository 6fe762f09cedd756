"""Chooses where jobs run."""

from collections.abc import Iterable

from schwimmen_agents.benchmark.execution.processes import Pool, ProcessPool
from schwimmen_agents.benchmark.execution.ray_pool import LOCAL, RayPool, import_ray
from schwimmen_env.errors import InputError, whole_number
from schwimmen_env.support.threads import usable_cores

MAX_WORKERS = 10_000


def checked_workers(workers: int | None, ray: str | None) -> int:
    """How many jobs may be under way: by default one for each core, or as many as a cluster takes."""
    if ray is not None:
        if not isinstance(ray, str) or not ray:
            raise InputError(f"ray must be {LOCAL!r} or a cluster's address, not {ray!r}")
        import_ray()
    if workers is None:
        return usable_cores() if ray in (None, LOCAL) else MAX_WORKERS
    return whole_number("workers", workers, 1, MAX_WORKERS)


def open_pool(workers: int, ray: str | None, algorithms: Iterable[str]) -> Pool:
    """Local processes, or Ray. The caller closes it."""
    return ProcessPool(workers) if ray is None else RayPool(ray, workers, algorithms)
