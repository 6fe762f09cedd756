"""One job, from an untrained algorithm to its result. Runs in a worker, and touches no file."""

import contextlib
import platform
import random
import traceback
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np
import torch

from schwimmen_agents.benchmark.algorithms.built_in import BUILT_IN
from schwimmen_agents.benchmark.algorithms.feature_memo import shared_memo
from schwimmen_agents.benchmark.algorithms.policy_player import PolicyPlayer, as_memoised_player, as_player
from schwimmen_agents.benchmark.algorithms.registry import algorithm_class, is_sb3_class
from schwimmen_agents.benchmark.algorithms.sb3 import model_arguments, wrap_model
from schwimmen_agents.benchmark.execution.jobs import Job, Result
from schwimmen_agents.benchmark.execution.metered_env import BudgetSpent, MeteredEnv
from schwimmen_agents.evaluation import Estimate, evaluate
from schwimmen_agents.players import PlayerLike
from schwimmen_agents.solving.exact import best_response
from schwimmen_agents.training.envs.vec_env import SchwimmenVecEnv
from schwimmen_env.actions import PASS
from schwimmen_env.features.layout import FEATURE_SET

_LIBRARIES = ("schwimmen", "stable-baselines3", "sb3-contrib", "torch", "numpy")
_ROUGH = 10
"""A curve's earlier points and the duel with `random` get this share of the games, as 1 in so many."""


def run_job(job: Job) -> Result:
    """A job's result. Whatever goes wrong in it makes a failed result, not an exception."""
    try:
        _prepare_process()
        measured = _score(job, job.algorithm, job.conditions.games) if job.is_baseline else _Run(job).result()
    except (Exception, SystemExit) as error:
        cause = traceback.format_exception_only(error)[-1].strip().partition("\n")[0]
        return job.failure(cause[:500], traceback.format_exc()[-20_000:])
    versions = {name: version(name) for name in _LIBRARIES} | {"python": platform.python_version()}
    return job.heading() | {"status": "finished", **measured, "versions": versions | {"features": str(FEATURE_SET)}}


@cache
def _prepare_process() -> None:
    torch.set_num_threads(1)
    # The checks change no result, and cost some algorithms more than others.
    torch.distributions.Distribution.set_default_validate_args(False)
    # The first optimiser imports much of PyTorch, which must not count towards a worker's first run.
    torch.optim.Adam([torch.zeros(1, requires_grad=True)]).step()


class _Run:
    def __init__(self, job: Job) -> None:
        self._job, self._curve = job, list[dict[str, Any]]()
        found = algorithm_class(job.algorithm)
        _warm_up(job)
        seed = job.stream("training")
        random.seed(seed)
        np.random.seed(seed)
        torch.manual_seed(seed)
        self._games = _environment(job, seed)
        self._env = MeteredEnv(self._games, job.marks, self._note_point)
        self._algorithm = _build(job, found, self._env, seed)
        if job.task.opponent is None:
            self._games.opponent = as_player(job.algorithm, self._algorithm, job.conditions.inputs)

    def result(self) -> Result:
        job, marks = self._job, self._job.marks
        with contextlib.suppress(BudgetSpent):
            self._algorithm.learn(job.conditions.steps)
        used, player = self._env.reading(), self._scored_player()
        if not used["steps"]:
            raise RuntimeError("learn() returned without a step in its environment")
        final = _score(job, player, job.conditions.games)
        measured = {"metric": job.task.metric, **final, **used}
        if job.trial is not None:
            return measured
        # An algorithm that stops early keeps its last policy for the rest of the budget.
        self._curve += [used | {"steps": mark, "score": final["score"]} for mark in marks[len(self._curve) :]]
        # The solver asks about every state alike, so there the rate is that of the games against `random`.
        in_duel = self._player()
        duel = _duel(job, in_duel, "random", job.conditions.games // _ROUGH)
        return measured | {
            "against_random": {"mean": duel.mean, "low": duel.low, "high": duel.high},
            "illegal_rate": self._games.illegal_actions / used["steps"],
            "illegal_rate_final": (in_duel if job.task.is_exact else player).illegal_rate,
            "curve": self._curve,
        }

    def _player(self) -> PolicyPlayer:
        """The policy as the task scores it."""
        job = self._job
        return as_player(job.algorithm, self._algorithm, job.conditions.inputs, job.task.deterministic)

    def _scored_player(self) -> PolicyPlayer:
        task = self._job.task
        if task.is_exact and not task.deterministic and self._job.conditions.inputs == "features":
            return as_memoised_player(self._job.algorithm, self._algorithm, shared_memo())
        return self._player()

    def _note_point(self) -> None:
        if self._job.trial is None:
            used = self._env.reading()
            # Scoring must leave training as it would have gone without.
            states = random.getstate(), np.random.get_state()
            with torch.random.fork_rng(devices=[]):
                score = _score(self._job, self._scored_player(), self._job.conditions.games // _ROUGH)
            random.setstate(states[0])
            np.random.set_state(states[1])
            self._curve.append(used | {"score": score["score"]})


def _environment(job: Job, seed: int) -> SchwimmenVecEnv:
    task, n_envs, features = job.task, job.conditions.n_envs, job.conditions.inputs == "features"
    opponent = task.opponent or "random"  # in self-play, until the algorithm has a policy
    return SchwimmenVecEnv(
        n_envs, task.num_players, task.rules, task.episode, opponent=opponent, features=features, seed=seed
    )


def _warm_up(job: Job) -> None:
    """Load the compiled game before the clocks start."""
    env = _environment(job, 0)
    env.reset()
    for _ in range(4):
        env.step(np.full(env.num_envs, PASS))


def _build(job: Job, found: Any, env: MeteredEnv, seed: int) -> Any:
    if job.algorithm in BUILT_IN:
        return wrap_model(found, env, seed, model_arguments(job.settings, env.num_envs, job.conditions.steps))
    return wrap_model(found, env, seed, job.settings) if is_sb3_class(found) else found(env, seed, **job.settings)


def _score(job: Job, player: PlayerLike, games: int) -> Result:
    if job.task.opponent is None:
        return dict.fromkeys(("score", "low", "high"), best_response(player, job.task.rules).value)
    duel = _duel(job, player, job.task.opponent, games)
    return {"score": duel.mean, "low": duel.low, "high": duel.high}


def _duel(job: Job, player: PlayerLike, opponent: str, games: int) -> Estimate:
    task = job.task
    return evaluate(player, opponent, task.num_players, task.rules, task.episode, games, job.stream("scoring"))
