"""`tune`: one Optuna study for each algorithm, with the same number of trials, in a SQLite file that resumes."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import optuna
from optuna.study import StudyDirection
from optuna.trial import TrialState
from sqlalchemy import URL
from sqlalchemy.exc import SQLAlchemyError

from schwimmen_agents.benchmark.algorithms.built_in import BUILT_IN
from schwimmen_agents.benchmark.algorithms.registry import (
    Settings,
    SettingsLike,
    algorithm_class,
    algorithm_names,
    full_settings,
    read_algorithm_settings,
)
from schwimmen_agents.benchmark.execution.jobs import FORMAT_VERSION, Conditions, Job, Result
from schwimmen_agents.benchmark.execution.pools import checked_workers, open_pool
from schwimmen_agents.benchmark.execution.processes import Pool
from schwimmen_agents.benchmark.results.folder import claimed
from schwimmen_agents.benchmark.tasks import find_task
from schwimmen_env.errors import InputError, whole_number
from schwimmen_env.options import MAX_SEED
from schwimmen_env.support.files import FilePath, write_json

MAX_TRIALS = 100_000
RANDOM_TRIALS = 4
"""Trials before TPE starts to use the earlier scores."""


@dataclass(frozen=True)
class Tuning:
    """A finished search."""

    out: Path
    settings: Settings
    """Each algorithm's best trial, as in `settings.json`. One whose trials all failed is missing."""
    trials: list[dict[str, Any]]
    """Every trial, as in `trials.json`."""


def tune(
    out: FilePath,
    algorithms: Sequence[str] = tuple(BUILT_IN),
    task: str = "round-2p",
    trials: int = 20,
    conditions: Conditions | None = None,
    *,
    seed: int = 0,
    settings: SettingsLike = None,
    workers: int | None = None,
    ray: str | None = None,
    progress: Callable[[str], None] = lambda line: None,
) -> Tuning:
    """Bring each algorithm's study to `trials` trials, and write the best settings. `settings` are held fixed."""
    conditions = replace(conditions or Conditions(), points=1)
    names, chosen = algorithm_names(algorithms), find_task(task)
    trials, seed = whole_number("trials", trials, 1, MAX_TRIALS), whole_number("seed", seed, 0, MAX_SEED)
    fixed = read_algorithm_settings(settings, names)
    searches = [
        _Search(Job(name, chosen, seed, conditions, full_settings(name, fixed), trial=0), fixed.get(name, {}))
        for name in names
    ]
    workers = checked_workers(workers, ray)
    shared = vars(conditions) | {"task": chosen.id, "seed": seed}
    by_algorithm = {search.job.algorithm: search.description() for search in searches}

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with claimed(out, "tuning.json", shared, by_algorithm) as folder:
        storage = _open_storage(folder / "study.db")
        try:
            for search in searches:
                search.open(storage, trials)
            progress(f"{folder}: {sum(search.ended for search in searches)} of {trials * len(names)} trials are done")
            if any(search.ended < trials for search in searches):
                with closing(open_pool(workers, ray, names)) as pool:
                    _run_trials(pool, searches, trials, progress)
            rows = [row for search in searches for row in search.rows()]
        finally:
            storage.remove_session()
            storage.engine.dispose()
        scored = sorted((row for row in rows if row["score"] is not None), key=lambda row: chosen.sign * row["score"])
        best = {row["algorithm"]: row["settings"] for row in scored}
        found = {name: best[name] for name in names if name in best}
        write_json(folder / "trials.json", {"format_version": FORMAT_VERSION, **shared, "trials": rows})
        write_json(folder / "settings.json", {"format_version": FORMAT_VERSION, **found})
    return Tuning(folder, found, rows)


def _open_storage(file: Path) -> optuna.storages.RDBStorage:
    try:
        return optuna.storages.RDBStorage(URL.create("sqlite", database=str(file.resolve())).render_as_string())
    except (SQLAlchemyError, RuntimeError) as error:
        raise InputError(f"cannot open the study {file}: {str(error).splitlines()[0]}") from None


def _run_trials(pool: Pool, searches: list["_Search"], trials: int, progress: Callable[[str], None]) -> None:
    # With no more workers than algorithms each study goes one trial at a time, so its course is reproducible.
    # With more, most trials must still start after others have ended, or TPE would have nothing to go by.
    at_once = min(-(-pool.capacity // len(searches)), max(trials // 4, 1))
    by_name = {search.job.algorithm: search for search in searches}
    while any(search.ended < trials for search in searches):
        ready = [search for search in searches if search.begun < trials and len(search.running) < at_once]
        if ready and sum(len(search.running) for search in searches) < pool.capacity:
            pool.start(min(ready, key=lambda search: search.begun).ask())
            continue
        job, result = pool.finished()
        by_name[job.algorithm].tell(job, result)
        progress(f"[{sum(search.ended for search in searches)}/{trials * len(searches)}] {job.outcome(result)}")


class _Search:
    """One algorithm's study. All its trials train on one seed and are scored on the same deals."""

    def __init__(self, job: Job, fixed: dict[str, Any]) -> None:
        self.job, self._fixed = job, fixed
        self.running: dict[int, optuna.Trial] = {}
        self.ended = 0
        self._interrupted: list[optuna.Trial] = []
        self._built_in = BUILT_IN.get(job.algorithm)
        if self._built_in is None and not callable(getattr(algorithm_class(job.algorithm), "search_space", None)):
            raise InputError(f"algorithm {job.algorithm!r} needs a static method search_space(trial) to be tuned")

    @property
    def begun(self) -> int:
        return self.ended + len(self.running)

    def description(self) -> dict[str, Any]:
        return {"settings": self.job.settings, "fixed": sorted(self._fixed)}

    def open(self, storage: optuna.storages.RDBStorage, trials: int) -> None:
        direction = StudyDirection.MAXIMIZE if self.job.task.sign > 0 else StudyDirection.MINIMIZE
        name = self.job.algorithm
        self._study = optuna.create_study(storage=storage, study_name=name, direction=direction, load_if_exists=True)
        stored = self._study.trials
        if len(stored) > trials:
            raise InputError(f"{name} has had {len(stored)} trials already, and all must get the same: ask for as many")
        self.ended = sum(trial.state.is_finished() for trial in stored)
        # A trial that a kill cut short is run again, so that it costs its algorithm nothing.
        for trial in stored:
            if trial.state == TrialState.RUNNING:
                identity = storage.get_trial_id_from_study_id_trial_number(
                    storage.get_study_id_from_name(name), trial.number
                )
                self._interrupted.append(optuna.Trial(self._study, identity))
        if not stored and self._built_in is not None:
            self._study.enqueue_trial({key: self._built_in.defaults[key] for key in self._built_in.searched})

    def ask(self) -> Job:
        # A sampler for each trial: one that was seeded once would repeat its first draws after a resume.
        seed = self.job.stream(f"sampler/{self.begun}")
        self._study.sampler = optuna.samplers.TPESampler(n_startup_trials=RANDOM_TRIALS, seed=seed)
        trial = self._interrupted.pop(0) if self._interrupted else self._study.ask()
        name = self.job.algorithm
        if self._built_in is not None:
            suggested = self._built_in.suggest(trial, self._fixed)
        else:
            suggested = algorithm_class(name).search_space(trial)
        settings = full_settings(name, {name: suggested}, {name: self._fixed})
        trial.set_user_attr("settings", settings)
        self.running[trial.number] = trial
        return replace(self.job, settings=settings, trial=trial.number)

    def tell(self, job: Job, result: Result) -> None:
        assert job.trial is not None
        trial = self.running.pop(job.trial)
        if result["status"] == "finished":
            self._study.tell(trial, result["score"])
        else:
            trial.set_user_attr("error", result["error"])
            self._study.tell(trial, state=TrialState.FAIL)
        self.ended += 1

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"algorithm": self.job.algorithm, "trial": trial.number, "score": trial.value, **trial.user_attrs}
            for trial in self._study.trials
        ]
