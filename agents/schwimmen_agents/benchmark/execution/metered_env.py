"""The environment that an algorithm gets. It holds the budget and the clocks, so an algorithm needs no callback."""

import time
from collections.abc import Callable, Sequence

import numpy as np
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvObs, VecEnvStepReturn

from schwimmen_env.support.arrays import Array


class BudgetSpent(BaseException):
    """Ends `learn`. It is no `Exception`, so that an algorithm's own error handling lets it through."""


class MeteredEnv(VecEnvWrapper):
    """Calls `at_mark` at each of `marks` but the last, which is the budget. The clocks stand still meanwhile.

    A mark is met when the algorithm asks for the step after it, so it has had its chance to learn from all before.
    """

    def __init__(self, env: VecEnv, marks: Sequence[int], at_mark: Callable[[], None]) -> None:
        super().__init__(env)
        self._marks, self._budget = set(marks[:-1]), marks[-1]
        self._at_mark = at_mark
        self._taken = 0
        self._started = _clocks()

    def reading(self) -> dict[str, float]:
        """What training has used so far."""
        seconds, cpu_seconds = (_clocks() - self._started).round(3).tolist()
        return {"steps": self._taken, "seconds": seconds, "cpu_seconds": cpu_seconds}

    def reset(self) -> VecEnvObs:
        return self.venv.reset()

    def step_async(self, actions: Array) -> None:
        if self._taken >= self._budget:
            raise BudgetSpent
        if self._taken in self._marks:
            paused = _clocks()
            self._at_mark()
            self._started += _clocks() - paused
        self.venv.step_async(actions)

    def step_wait(self) -> VecEnvStepReturn:
        stepped = self.venv.step_wait()
        self._taken += self.num_envs
        return stepped


def _clocks() -> Array:
    return np.array([time.perf_counter(), time.process_time()])
