"""Stable-Baselines3 vector environments over the batch: no loop over games, no subprocess."""

from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from schwimmen_agents.players import PlayerLike, load_player
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.envs.batch import BatchEnv
from schwimmen_env.envs.seat_batch import SeatBatch
from schwimmen_env.envs.spaces import observation_space
from schwimmen_env.errors import InputError
from schwimmen_env.features.layout import SCALE, feature_size
from schwimmen_env.features.rows import features as shared_features
from schwimmen_env.players import Player
from schwimmen_env.rules import RulesLike
from schwimmen_env.support.arrays import Array, Bytes, Flags


class MaskedVecEnv(VecEnv):
    """What SB3 asks of a VecEnv besides `reset` and `step_wait`, for one whose games are not objects."""

    render_mode = None

    def __init__(self, num_envs: int, space: spaces.Space[Any]) -> None:
        self._masks: Bytes = np.zeros((num_envs, NUM_ACTIONS), np.int8)
        super().__init__(num_envs, space, spaces.Discrete(NUM_ACTIONS))

    def action_masks(self) -> Flags:
        """`(num_envs, 12)`: the legal actions."""
        return np.asarray(self._masks != 0)

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def close(self) -> None:
        """Nothing is held open."""

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if indices is not None:
            raise InputError("the games of a batch share their attributes: set_attr takes no indices")
        setattr(self, attr_name, value)

    def env_method(
        self, method_name: str, *method_args: Any, indices: VecEnvIndices = None, **method_kwargs: Any
    ) -> Any:
        if method_name != "action_masks":
            raise AttributeError(f"the games of a batch have only the method action_masks, not {method_name}")
        return self.action_masks() if indices is None else self.action_masks()[list(self._get_indices(indices))]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]


class SchwimmenVecEnv(MaskedVecEnv):
    """Seat 0 of `num_envs` games against `opponent`, for any SB3 algorithm.

    With `features` it gives the features that our own network reads, instead of plain observations. `steps` counts the
    learner's decisions, and `illegal_actions` those that were played as passes.
    """

    def __init__(
        self,
        num_envs: int,
        num_players: int = 2,
        rules: RulesLike = "standard",
        episode: str = "round",
        reward: str = "win",
        illegal: str = "pass",
        opponent: PlayerLike = "greedy",
        features: bool = False,
        seed: int | None = None,
    ) -> None:
        batch = BatchEnv(num_envs, num_players, rules, episode, reward, illegal, seed, threads=1)
        self._seat = SeatBatch(batch, load_player(opponent, seed))
        self._features = features
        self.steps = self.illegal_actions = 0
        as_features = spaces.Box(-128 / SCALE, 128 / SCALE, (feature_size(num_players),), np.float32)
        super().__init__(num_envs, as_features if features else observation_space(num_players))

    @property
    def opponent(self) -> Player:
        """Who plays the other seats. It may be replaced at any time."""
        return self._seat.opponent

    @opponent.setter
    def opponent(self, opponent: PlayerLike) -> None:
        self._seat.opponent = load_player(opponent)

    def reset(self) -> Array:
        step = self._seat.reset(self._seeds[0])
        self._reset_seeds()
        self._masks = step.action_mask
        return self._inputs(step.observation)

    def step_wait(self) -> VecEnvStepReturn:
        step = self._seat.step(self._actions)
        self._masks = step.action_mask
        self.steps += self.num_envs
        self.illegal_actions += int(step.illegal.sum())
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        ended = np.flatnonzero(step.terminated).tolist()
        for index, last in zip(ended, self._inputs(step.final_observations()), strict=True):
            infos[index]["terminal_observation"] = last
        return self._inputs(step.observation), step.reward.astype(np.float32), step.terminated, infos

    def _inputs(self, observations: Bytes) -> Array:
        return shared_features(observations) if self._features else observations
