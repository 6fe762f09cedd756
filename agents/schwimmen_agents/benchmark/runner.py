"""`bench`: algorithms x tasks x seeds, with each finished run stored at once and never repeated."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from schwimmen_agents.benchmark.algorithms import registry
from schwimmen_agents.benchmark.algorithms.built_in import BUILT_IN, SELF_PLAY
from schwimmen_agents.benchmark.execution.jobs import Conditions, HeadToHead, Job
from schwimmen_agents.benchmark.execution.pools import checked_workers, run_jobs
from schwimmen_agents.benchmark.formats import ResultDict
from schwimmen_agents.benchmark.results.folder import claimed, store_result, stored_result
from schwimmen_agents.benchmark.results.head_to_head import Meeting
from schwimmen_agents.benchmark.results.published import published_conditions, published_results
from schwimmen_agents.benchmark.results.summary import summarise
from schwimmen_agents.benchmark.tasks import BASELINES, Task, find_task
from schwimmen_env.errors import InputError, whole_number
from schwimmen_env.options import MAX_SEED
from schwimmen_env.support.files import FilePath

MAX_SEEDS = 1000
_FILES = ("benchmark.json", "results.json", "runs.csv", "curves.csv", "summary.csv", "curves.png", "report.html")


@dataclass(frozen=True)
class Benchmark:
    """A finished comparison of the runs that were asked for."""

    out: Path
    runs: list[ResultDict]
    """One stored result for each run, failed ones included."""
    baselines: list[ResultDict]
    """The scores of the players that are not trained, on each task."""
    summary: dict[str, Any]
    duels: Sequence[ResultDict] = ()
    """For each task and seed, what each `algorithm`'s player won from each `other`'s."""

    @property
    def failures(self) -> list[ResultDict]:
        return [result for result in (*self.runs, *self.baselines, *self.duels) if result["status"] == "failed"]


def bench(
    out: FilePath,
    algorithms: Sequence[str] | None = None,
    tasks: Sequence[str] | None = None,
    seeds: int = 5,
    conditions: Conditions | None = None,
    *,
    seed: int = 0,
    settings: registry.SettingsLike = None,
    workers: int | None = None,
    ray: str | None = None,
    progress: Callable[[str], None] = lambda line: None,
    published: bool = False,
) -> Benchmark:
    """Run what `out` still lacks, and write the report on the named runs there.

    Without `algorithms` or `tasks`, each is chosen to suit the other. Seeds count up from `seed`. `settings` overlay
    the tuned ones. `ray` is `"local"` or a cluster's address. `published` adds the published runs, whose conditions
    are then the default and the only ones allowed.
    """
    from schwimmen_agents.benchmark.results.report import write_report  # workers need no matplotlib

    names, chosen = line_up(algorithms, tasks, published)
    conditions = conditions or (published_conditions(chosen[0]) if published else Conditions())
    known = published_results(chosen, conditions) if published else []
    first = whole_number("seed", seed, 0, MAX_SEED)
    numbers = range(first, first + whole_number("seeds", seeds, 1, MAX_SEEDS))
    layers = registry.read_algorithm_settings(registry.TUNED), registry.read_algorithm_settings(settings, names)
    by_algorithm = {name: registry.full_settings(name, *layers) for name in names}
    codes, workers = {name: registry.code_of(name) for name in names}, checked_workers(workers, ray)

    # Seeds go round last, so that an interrupted benchmark has treated all algorithms alike.
    runs = [
        Job(name, task, number, conditions, by_algorithm[name], code=codes[name])
        for number in numbers
        for task in chosen
        for name in names
    ]
    untrained = [] if published else [Job(name, task, 0, conditions) for task in chosen for name in task.baselines]
    with claimed(out, _FILES, settings, conditions.stored(), by_algorithm) as folder:
        work = _Work(folder, [replace(job, folder=folder) for job in (*untrained, *runs)], progress)
        run_jobs(work.ask, work.tell, workers, ray, names)
        results = [*work.results(), *known]
        duels = [result for result in results if "other" in result]
        baselines = [result for result in results if result["algorithm"] in BASELINES]
        scored = [result for result in results if "other" not in result and result["algorithm"] not in BASELINES]
        summary = summarise(scored, baselines, duels)
        write_report(folder, scored, baselines, summary, duels)
    return Benchmark(folder, scored, baselines, summary, duels)


def line_up(
    algorithms: Sequence[str] | None, tasks: Sequence[str] | None, published: bool = False
) -> tuple[list[str], list[Task]]:
    """The algorithms and the tasks, if they suit each other. The published runs need no algorithm beside them."""
    names = [] if algorithms is None else registry.algorithm_names(algorithms)
    if tasks is None:
        usual = ["round-2p"] if published else ["round-2p", "mini"]
        tasks = ["short", "selfplay-2p"] if names and all(map(registry.plays_every_seat, names)) else usual
    chosen = list(dict.fromkeys(map(find_task, [tasks] if isinstance(tasks, str) else tasks)))
    if not chosen:
        raise InputError("name at least one task")
    if not names and not published:
        names = list(SELF_PLAY if any(task.needs_every_seat for task in chosen) else BUILT_IN)
    for name in names:
        for task in chosen:
            if registry.plays_every_seat(name) and not task.is_self_play:
                raise InputError(f"{name} plays every seat, and {task.id} has a fixed opponent: try the task short")
            if task.needs_every_seat and not registry.plays_every_seat(name):
                raise InputError(f"{name} plays one seat, and {task.id} is for self-play, as by {', '.join(SELF_PLAY)}")
    return names, chosen


class _Work:
    """Hands out the runs that a folder lacks, and then the duels of each task and seed."""

    def __init__(self, folder: Path, jobs: list[Job], progress: Callable[[str], None]) -> None:
        self._folder, self._jobs, self._progress = folder, jobs, progress
        stored = {job.key: stored_result(job) for job in jobs}
        self._results = {key: it for key, it in stored.items() if it and it["status"] == "finished"}
        self._waiting = iter([job for job in jobs if job.key not in self._results])
        self._ended = count(len(self._results) + 1)
        self._unmet: dict[tuple[Task, int], list[Job]] = {}
        self._meetings: dict[tuple[Task, int], Meeting] = {}
        for job in (runs := [job for job in jobs if not job.is_baseline]):
            self._unmet.setdefault((job.task, job.seed), []).append(job)
        progress(f"{folder}: {sum(job.key in self._results for job in runs)} of {len(runs)} runs are finished")

    def ask(self) -> Job | HeadToHead | None:
        if job := next(self._waiting, None):
            return job
        for key, jobs in list(self._unmet.items()):
            if all(job.key in self._results for job in jobs):
                meeting = Meeting(self._folder, self._unmet.pop(key), [self._results[job.key] for job in jobs])
                if duels := self._meetings.setdefault(key, meeting).job():
                    return duels
        return None

    def tell(self, job: Any, result: ResultDict) -> None:
        if isinstance(job, HeadToHead):
            self._meetings[job.task, job.seed].store(result)
            self._progress(job.outcome(result))
            return
        store_result(job, result)
        self._results[job.key] = result
        self._progress(f"[{next(self._ended)}/{len(self._jobs)}] {job.outcome(result)}")

    def results(self) -> list[ResultDict]:
        meetings = (self._meetings[key] for key in sorted(self._meetings, key=lambda key: (key[1], key[0].id)))
        return [*(self._results[job.key] for job in self._jobs), *(row for it in meetings for row in it.rows())]
