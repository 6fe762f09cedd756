"""A run's games as the VecEnv that MaskablePPO steps."""

from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from schwimmen_agents.training.envs.games import TrainingGames
from schwimmen_agents.training.envs.vec_env import MaskedVecEnv
from schwimmen_env.support.arrays import Array


class LeagueEnv(MaskedVecEnv):
    """SB3 has one reward a game, so the buffer reads those of all seats from `latest`, and who moved from `movers`."""

    def __init__(self, games: TrainingGames) -> None:
        self.games = games
        super().__init__(games.count, spaces.Box(-128, 127, (games.width,), np.int8))

    def env_method(self, method_name: str, *arguments: Any, **keywords: Any) -> Any:
        # MaskablePPO asks for the masks, and stacks them row by row. As one row of `(B, 12)` that costs nothing.
        return [self.latest.masks]

    def reset(self) -> Array:
        self.latest = self.games.step(None)
        return self.latest.rows

    def step_wait(self) -> VecEnvStepReturn:
        self.movers, self.latest = self.latest.seats, self.games.step(self._actions)
        # SB3's Python loops over the games' rewards, dones and infos get nothing to do, and it logs no returns.
        return self.latest.rows, np.zeros(0), np.zeros(0, bool), []
