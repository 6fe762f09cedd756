"""`bench`: algorithms x tasks x seeds, with each finished run stored at once and never repeated."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from schwimmen_agents.benchmark.algorithms import registry
from schwimmen_agents.benchmark.algorithms.built_in import BUILT_IN
from schwimmen_agents.benchmark.execution.jobs import BASELINES, Conditions, Job, Result
from schwimmen_agents.benchmark.execution.pools import checked_workers, run_jobs
from schwimmen_agents.benchmark.results.folder import claimed, store_result, stored_result
from schwimmen_agents.benchmark.results.summary import summarise
from schwimmen_agents.benchmark.tasks import find_task
from schwimmen_env.errors import InputError, whole_number
from schwimmen_env.options import MAX_SEED
from schwimmen_env.support.files import FilePath
from schwimmen_env.support.released import renamed

MAX_SEEDS = 1000
_FILES = ("benchmark.json", "results.json", "runs.csv", "curves.csv", "summary.csv", "curves.png", "report.html")


@renamed(yardsticks="baselines")
@dataclass(frozen=True)
class Benchmark:
    """A finished comparison of the runs that were asked for. `results.json` in `out` also has its earlier ones."""

    out: Path
    runs: list[Result]
    """One stored result for each run, failed ones included."""
    baselines: list[Result]
    """The scores of `random` and `greedy` on each task."""
    summary: dict[str, Any]

    @property
    def failures(self) -> list[Result]:
        return [result for result in (*self.runs, *self.baselines) if result["status"] == "failed"]


def bench(
    out: FilePath,
    algorithms: Sequence[str] = tuple(BUILT_IN),
    tasks: Sequence[str] = ("round-2p", "mini"),
    seeds: int = 5,
    conditions: Conditions | None = None,
    *,
    seed: int = 0,
    settings: registry.SettingsLike = None,
    workers: int | None = None,
    ray: str | None = None,
    progress: Callable[[str], None] = lambda line: None,
) -> Benchmark:
    """Run what `out` still lacks, and write the report on the named runs there.

    Seeds count up from `seed`. `settings` overlay the tuned ones. `ray` is `"local"` or a cluster's address.
    """
    from schwimmen_agents.benchmark.results.report import write_report  # workers need no matplotlib

    conditions = conditions or Conditions()
    names = registry.algorithm_names(algorithms)
    chosen = list(dict.fromkeys(map(find_task, [tasks] if isinstance(tasks, str) else tasks)))
    if not chosen:
        raise InputError("name at least one task")
    first = whole_number("seed", seed, 0, MAX_SEED)
    numbers = range(first, first + whole_number("seeds", seeds, 1, MAX_SEEDS))
    layers = registry.read_algorithm_settings(registry.TUNED), registry.read_algorithm_settings(settings, names)
    by_algorithm = {name: registry.full_settings(name, *layers) for name in names}
    workers = checked_workers(workers, ray)

    # Seeds go round last, so that an interrupted benchmark has treated all algorithms alike.
    runs = [Job(name, task, n, conditions, by_algorithm[name]) for n in numbers for task in chosen for name in names]
    jobs = [*(Job(name, task, 0, conditions) for task in chosen for name in BASELINES), *runs]
    with claimed(out, _FILES, settings, conditions.stored(), by_algorithm) as folder:
        results = {job.key: result for job in jobs if (result := stored_result(folder, job))}
        finished = {key for key, result in results.items() if result["status"] == "finished"}
        progress(f"{folder}: {sum(job.key in finished for job in runs)} of {len(runs)} runs are finished")
        waiting = [job for job in jobs if job.key not in finished]
        ended, following = count(len(jobs) - len(waiting) + 1), iter(waiting)

        def tell(job: Job, result: Result) -> None:
            store_result(folder, job, result)
            results[job.key] = result
            progress(f"[{next(ended)}/{len(jobs)}] {job.outcome(result)}")

        run_jobs(lambda: next(following, None), tell, workers, ray, names)
        scored, baselines = [results[job.key] for job in runs], [results[job.key] for job in jobs if job.is_baseline]
        summary = summarise(scored, baselines)
        write_report(folder, scored, baselines, summary)
    return Benchmark(folder, scored, baselines, summary)
