"""Stable-Baselines3 vector environments over the batch: no loop over games, no subprocess."""

from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from schwimmen_agents.players import PlayerLike, load_player
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.envs.batch import BatchEnv
from schwimmen_env.envs.position_options import POSITION_OPTIONS, own_position_in
from schwimmen_env.envs.seat_batch import ManySeats, SeatBatch, SeatStep
from schwimmen_env.errors import InputError
from schwimmen_env.features.kinds import FEATURES, PLAIN_FLOAT32
from schwimmen_env.kernel.api import state
from schwimmen_env.options import reset_options
from schwimmen_env.render import render
from schwimmen_env.rules import RulesLike
from schwimmen_env.state.result import results_of
from schwimmen_env.support.arrays import Array, Bytes, Flags


class MaskedVecEnv(VecEnv):
    """What SB3 asks of a VecEnv besides `reset` and `step_wait`, for one whose games are not objects."""

    render_mode: str | None = None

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


class SchwimmenVecEnv(ManySeats, MaskedVecEnv):
    """Seat 0 of `num_envs` games against `opponent`, for any SB3 algorithm.

    `observation` is `"plain-float32"` by default, `"plain"` (int8), or `"features"`, which `features=True` asks for
    too. At an episode's end `info` has the result, as in the Gymnasium environment. `steps` counts the steps of all
    games, and `illegal_actions` the learner's actions that were played as passes.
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
        observation: str | None = None,
        render_mode: str | None = None,
    ) -> None:
        kind = (FEATURES if features else PLAIN_FLOAT32).name if observation is None else observation
        batch = BatchEnv(num_envs, num_players, rules, episode, reward, illegal, seed, threads=1, observation=kind)
        if features and batch.observation_kind != FEATURES:
            raise InputError(f"features=True contradicts observation={observation!r}: give only one")
        self._sit_down(SeatBatch(batch, load_player(opponent, seed)), render_mode)
        self.steps = self.illegal_actions = 0
        super().__init__(num_envs, self.observation_kind.space(num_players))

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        if attr_name != "opponent":
            return super().get_attr(attr_name, indices)
        opponents = self.seat_batch.opponents
        return [opponents[game] for game in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Only `opponent` may differ between the games."""
        if attr_name != "opponent" or indices is None:
            return super().set_attr(attr_name, value, indices)
        opponents = np.fromiter(self.seat_batch.opponents, object)
        opponents[list(self._get_indices(indices))] = load_player(value)
        self.seat_batch.opponents = opponents.tolist()
        return None

    def env_method(
        self, method_name: str, *method_args: Any, indices: VecEnvIndices = None, **method_kwargs: Any
    ) -> Any:
        if method_name != "set_wrapper_attr":
            return super().env_method(method_name, *method_args, indices=indices, **method_kwargs)
        self.set_attr(method_args[0], method_args[1], indices)
        return [True for _ in self._get_indices(indices)]

    def reset(self) -> Array:
        """Begin anew. `set_options` may have given all games, or each, a `dealer`, a list of `decks`, or a position."""
        step = self._deal(self._seeds[0]) if any(self._options) else self.seat_batch.reset(self._seeds[0])
        self._reset_seeds()
        self._reset_options()
        self._masks = step.action_mask
        return step.observation

    def _deal(self, seed: int | None) -> SeatStep:
        if len(self._options) != self.num_envs:
            raise InputError(f"set_options takes one dict, or a list with one for each of the {self.num_envs} games")
        names = "dealer", "decks", *POSITION_OPTIONS
        given, decks, *_ = zip(*(reset_options(own, *names) for own in self._options), strict=True)
        positions = [own_position_in(own, self.options) for own in self._options]
        dealers = np.array([self.options.checked_dealer(dealer) for dealer in given])
        step = self.seat_batch.reset(seed, decks=decks)
        if len(games := np.flatnonzero(dealers != state.NOBODY)):  # a batch takes a dealer for every game or none
            part = self.seat_batch.reset(seed, games, dealers=dealers[games], decks=[decks[game] for game in games])
            step.observation[games], step.action_mask[games] = part.observation, part.action_mask
        for game, position in enumerate(positions):
            if position is not None:
                part = self.seat_batch.reset(seed, np.array([game]), position=position)
                step.observation[game], step.action_mask[game] = part.observation[0], part.action_mask[0]
        return step

    def step_wait(self) -> VecEnvStepReturn:
        step = self.seat_batch.step(self._actions)
        self._masks = step.action_mask
        self.steps += self.num_envs
        self.illegal_actions += int(step.illegal.sum())
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        results = results_of(step.showdowns.games[step.terminated[step.round_over]])
        results["terminal_observation"] = step.final_observations()
        for game, *values in zip(np.flatnonzero(step.terminated).tolist(), *results.values(), strict=True):
            infos[game] = dict(zip(results, values, strict=True))
        if self.render_mode == "human":
            self.render()
        return step.observation, step.reward.astype(np.float32), step.terminated, infos

    def get_images(self) -> list[Array | None]:
        return [render(game, "rgb_array") for game in self.seat_batch.games()]

    def render(self, mode: str | None = None) -> Any:
        """All games: as one tiled picture under `"rgb_array"`, as one text under `"ansi"`, or printed."""
        if self.render_mode not in ("ansi", "human") or mode not in (None, self.render_mode):
            return super().render(mode)
        texts = [render(game, self.render_mode) for game in self.seat_batch.games()]
        return "\n\n".join(texts) if self.render_mode == "ansi" else None
