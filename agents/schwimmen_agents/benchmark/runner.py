"""`bench`: algorithms x tasks x seeds, with each finished run stored at once and never repeated."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from schwimmen_agents.benchmark.algorithms.built_in import BUILT_IN
from schwimmen_agents.benchmark.algorithms.registry import (
    TUNED,
    SettingsLike,
    algorithm_names,
    full_settings,
    read_algorithm_settings,
)
from schwimmen_agents.benchmark.execution.jobs import YARDSTICKS, Conditions, Job, Result
from schwimmen_agents.benchmark.execution.pools import checked_workers, open_pool
from schwimmen_agents.benchmark.execution.processes import Pool
from schwimmen_agents.benchmark.results.folder import claimed, finished_result, store_result
from schwimmen_agents.benchmark.tasks import find_task
from schwimmen_env.errors import InputError, whole_number
from schwimmen_env.options import MAX_SEED
from schwimmen_env.support.files import FilePath

MAX_SEEDS = 1000


@dataclass(frozen=True)
class Benchmark:
    """A finished comparison, as `results.json` in `out` holds it."""

    out: Path
    runs: list[Result]
    """One stored result for each run, failed ones included."""
    yardsticks: list[Result]
    """The scores of `random` and `greedy` on each task."""
    summary: dict[str, Any]

    @property
    def failures(self) -> list[Result]:
        return [result for result in (*self.runs, *self.yardsticks) if result["status"] == "failed"]


def bench(
    out: FilePath,
    algorithms: Sequence[str] = tuple(BUILT_IN),
    tasks: Sequence[str] = ("round-2p", "mini"),
    seeds: int = 5,
    conditions: Conditions | None = None,
    *,
    seed: int = 0,
    settings: SettingsLike = None,
    workers: int | None = None,
    ray: str | None = None,
    progress: Callable[[str], None] = lambda line: None,
) -> Benchmark:
    """Run what `out` still lacks, and write the report on the named runs there.

    Seeds count up from `seed`. `settings` overlay the tuned ones. `ray` is `"local"` or a cluster's address.
    """
    conditions = conditions or Conditions()
    names = algorithm_names(algorithms)
    chosen = list(dict.fromkeys(map(find_task, [tasks] if isinstance(tasks, str) else tasks)))
    if not chosen:
        raise InputError("name at least one task")
    first = whole_number("seed", seed, 0, MAX_SEED)
    numbers = range(first, first + whole_number("seeds", seeds, 1, MAX_SEEDS))
    layers = read_algorithm_settings(TUNED), read_algorithm_settings(settings, names)
    by_algorithm = {name: full_settings(name, *layers) for name in names}
    workers = checked_workers(workers, ray)

    yardsticks = [Job(name, task, 0, conditions) for task in chosen for name in YARDSTICKS]
    # Seeds go round last, so that an interrupted benchmark has treated all algorithms alike.
    runs = [Job(name, task, n, conditions, by_algorithm[name]) for n in numbers for task in chosen for name in names]
    jobs = yardsticks + runs
    with claimed(out, "benchmark.json", vars(conditions), by_algorithm) as folder:
        results = {job.key: result for job in jobs if (result := finished_result(folder, job))}
        waiting = [job for job in jobs if job.key not in results]
        progress(f"{folder}: {sum(job.key in results for job in runs)} of {len(runs)} runs are finished")
        if waiting:
            with closing(open_pool(workers, ray, names)) as pool:
                for job, result in _results(pool, waiting):
                    store_result(folder, job, result)
                    results[job.key] = result
                    progress(f"[{len(results)}/{len(jobs)}] {job.outcome(result)}")

        from schwimmen_agents.benchmark.results.report import write_report
        from schwimmen_agents.benchmark.results.summary import summarise

        ordered = [results[job.key] for job in runs], [results[job.key] for job in yardsticks]
        summary = summarise(*ordered)
        write_report(folder, *ordered, summary)
    return Benchmark(folder, *ordered, summary)


def _results(pool: Pool, jobs: list[Job]) -> Iterator[tuple[Job, Result]]:
    for job in jobs[: pool.capacity]:
        pool.start(job)
    for following in range(pool.capacity, pool.capacity + len(jobs)):
        yield pool.finished()
        if following < len(jobs):
            pool.start(jobs[following])
