"""Seat 0 of one game as a Gymnasium environment: the wrapper `SingleSeat`, and `Schwimmen-v0`, which is built on it."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.envs.aec import SchwimmenEnv, unwrapped
from schwimmen_env.envs.position_options import own_position_in
from schwimmen_env.envs.spaces import ONLY_PASS
from schwimmen_env.envs.step import Showdowns
from schwimmen_env.errors import InputError
from schwimmen_env.features.kinds import PLAIN, PLAIN_FLOAT32
from schwimmen_env.kernel.single import observe_with_mask
from schwimmen_env.options import checked_action, checked_seed
from schwimmen_env.players import Player
from schwimmen_env.players.checked import CheckedPlayer, SeatedPlayer
from schwimmen_env.players.opponents import as_opponent
from schwimmen_env.render import RENDER_FPS, RENDER_MODES, checked_render_mode, render
from schwimmen_env.rules import RulesLike
from schwimmen_env.state.result import result_arrays
from schwimmen_env.state.snapshot import Snapshot, snapshot_of
from schwimmen_env.support.arrays import Array, Bytes, Flags, Ints

Info = dict[str, Any]


class SingleSeat(gymnasium.Env[Array, Any]):
    """The first agent of an AEC environment, under any wrappers, as a Gymnasium environment with `action_masks()`.

    `opponent` moves for all others inside `step`. It is a player or a player's name, and sees plain observations, free
    of the wrappers. The learner's observations are float32, and a reward sums up all since its previous action.
    An episode that is over before the learner's first decision has one step, in which the mask allows only PASS.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012 - not a ClassVar in Gymnasium

    def __init__(self, env: AECEnv[str, Any, Any], opponent: Any = "greedy") -> None:
        self.env, self._raw = env, unwrapped(env)
        self.options, self.render_mode = self._raw.options, self._raw.render_mode
        self.observation_kind = PLAIN_FLOAT32 if self._raw.observation_kind == PLAIN else self._raw.observation_kind
        self.agent = env.possible_agents[0]
        self._source, self._key = _without_mask(env.observation_space(self.agent))
        self._is_box = isinstance(self._source, spaces.Box)
        box: Any = self._source if self._is_box else spaces.flatten_space(self._source)
        self.observation_space = spaces.Box(box.low.astype(np.float32), box.high.astype(np.float32))
        self.action_space = env.action_space(self.agent)
        self.opponent = opponent
        self._seats = np.arange(self.options.num_players)
        self._plain_shape = (1, PLAIN.size(self.options.num_players))
        self._no_result = result_arrays(self.options.blank_game(), is_over=False)
        self._mask: Bytes | None = None
        self._may_step = False

    @property
    def opponent(self) -> Player:
        """Who plays the other seats, with a memory for each if it has one. It may be replaced at any time."""
        player: Player = self._others.player.player
        return player

    @opponent.setter
    def opponent(self, opponent: Any) -> None:
        self._others = SeatedPlayer(CheckedPlayer(as_opponent(opponent)), self.options.num_players)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        """Begin an episode. `options` may give the first `dealer` and a list of `decks`, or a position."""
        own_position_in(options, self.options)
        before = self.np_random.bit_generator.state
        try:
            self.env.reset(checked_seed(seed) if seed is not None else int(self.np_random.integers(2**63)), options)
        except InputError:
            self.np_random.bit_generator.state = before  # a refused call changes no later deal
            raise
        super().reset(seed=None if seed is None else int(seed))
        self._others.forget(self._seats)
        observed, self._carried, terminated, truncated, info = self._play_on()
        self._may_step, self._is_over = True, terminated or truncated
        self._told = self._raw.showdown
        return self._report(observed, info)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, Info]:
        if not self._may_step:
            raise InputError("no episode is running, or the episode is over: call reset()")
        if self._is_over:  # it ended within `reset`, so this step only pays its reward and tells its result
            checked_action(action)
            self._carried, self._told = 0.0, None
        else:
            self._play(action)
        observed, reward, terminated, truncated, info = self._play_on()
        reward, self._carried = float(reward + self._carried), 0.0
        self._is_over = terminated or truncated
        self._may_step = not self._is_over
        observation, info = self._report(observed, info)
        return observation, reward, terminated, truncated, info

    def _play(self, action: Any) -> None:
        try:
            self.env.step(action)
        except InputError as error:
            checked_action(action)
            raise InputError(f'{error}. An algorithm without action masks needs illegal="pass"') from None

    def _play_on(self) -> tuple[Any, float, bool, bool, Info]:
        """Move the others until the learner is selected, and return its `last()`."""
        self._may_step = False
        env, game, others = self.env, self._raw.game, self._others
        while (agent := env.agent_selection) != self.agent:
            if env.terminations[agent] or env.truncations[agent]:
                env.step(None)
                continue
            seat = env.possible_agents.index(agent)
            observations, masks = np.empty(self._plain_shape, np.int8), np.empty((1, NUM_ACTIONS), np.int8)
            observe_with_mask(game.array, seat, observations[0], masks[0])
            draws = None if others.player.is_deterministic else np.array([game.draw()])
            env.step(others.choose(self._seats[seat : seat + 1], observations, masks, draws).actions.item())
        return env.last()

    def _report(self, observed: Any, info: Info) -> tuple[Array, Info]:
        """The learner's observation and `info`, which tells each round's result once."""
        if self._is_over:
            self._mask = ONLY_PASS
        elif isinstance(observed, dict) and "action_mask" in observed:
            self._mask = np.asarray(observed["action_mask"], np.int8)
        else:
            self._mask = self._raw.game.observe(0)[1]
        if (showdown := self._raw.showdown) is None or showdown is self._told:
            result = {name: value.copy() if value.ndim else value for name, value in self._no_result.items()}
        else:
            result, self._told = result_arrays(showdown), showdown
        return self._observation(observed), {"illegal_actions": 0, **info, **result, "action_mask": self._mask.copy()}

    def _observation(self, observed: Any) -> Array:
        own = observed if self._key is None else observed[self._key]
        return np.asarray(own if self._is_box else spaces.flatten(self._source, own), self.observation_kind.dtype)

    def action_masks(self) -> Flags:
        """The legal actions; only PASS once the episode is over."""
        if self._mask is None:
            raise InputError("call reset() first")
        return self._mask.astype(bool)

    def render(self) -> Any:
        return self.env.render()

    def _repr_png_(self) -> bytes | None:
        from schwimmen_env.render.picture import png  # those who never draw do not wait for Pillow

        return None if self._mask is None else png(self._game())

    def _game(self) -> Ints:
        showdown = self._raw.showdown
        return showdown if showdown is not None and self._is_over else self._raw.game.array

    def close(self) -> None:
        self.env.close()  # type: ignore[no-untyped-call]


class SingleSeatEnv(SingleSeat):
    """Seat 0 of one game. An illegal action is played as a pass by default, so that algorithms without masks can run.

    Once its episode is over, it shows that showdown, also where the AEC environment has dealt the others a new round.
    """

    def __init__(
        self,
        num_players: int = 4,
        rules: RulesLike = "standard",
        episode: str = "match",
        reward: str = "win",
        illegal: str = "pass",
        opponent: Any = "greedy",
        render_mode: str | None = None,
        observation: str = "plain-float32",
    ) -> None:
        super().__init__(SchwimmenEnv(num_players, rules, episode, reward, illegal, observation=observation), opponent)
        self.render_mode = checked_render_mode(render_mode)
        self.observation_kind = self._raw.observation_kind
        self.observation_space = self.observation_kind.space(num_players)

    def _report(self, observed: Any, info: Info) -> tuple[Array, Info]:
        if self.render_mode == "human":
            self.render()
        if self._is_over:
            observed = {"observation": Showdowns(self._game()[None], self.observation_kind).observe(0)[0]}
        return super()._report(observed, info)

    def snapshot(self) -> Snapshot:
        """The whole game, hidden cards included, as Python values."""
        return snapshot_of(self._game())

    def render(self) -> Any:
        return render(self._game(), self.render_mode)


def _without_mask(space: spaces.Space[Any]) -> tuple[spaces.Space[Any], str | None]:
    """The learner's part of a wrapped observation's space, and its key if it is a single entry."""
    if not isinstance(space, spaces.Dict):
        return space, None
    parts = {key: part for key, part in space.items() if key != "action_mask"}
    return (spaces.Dict(parts), None) if len(parts) != 1 else parts.popitem()[::-1]
