"""One agent of the AEC environment, for libraries that train a single one."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.envs.aec import unwrapped
from schwimmen_env.envs.position_options import own_position_in
from schwimmen_env.envs.seat_batch import MAX_REDEALS, too_many_redeals
from schwimmen_env.envs.spaces import ONLY_PASS
from schwimmen_env.errors import InputError
from schwimmen_env.features.kinds import PLAIN, PLAIN_FLOAT32
from schwimmen_env.kernel.single import observe_with_mask
from schwimmen_env.kernel.state import NOBODY
from schwimmen_env.options import checked_action, checked_seed
from schwimmen_env.players import Player
from schwimmen_env.players.checked import CheckedPlayer, SeatedPlayer
from schwimmen_env.players.opponents import as_opponent
from schwimmen_env.support.arrays import Array, Bytes, Flags

Info = dict[str, Any]


class SingleSeat(gymnasium.Env[Array, Any]):
    """The first agent of an AEC environment, under any wrappers, as a Gymnasium environment with `action_masks()`.

    `opponent` moves for all others inside `step`. It is a player or a player's name, and sees plain observations, free
    of the wrappers. The learner's observations are float32, and a reward sums up all since its previous action.
    """

    def __init__(self, env: AECEnv[str, Any, Any], opponent: Any = "greedy") -> None:
        self.env, self._raw = env, unwrapped(env)
        self.options = self._raw.options
        self.observation_kind = PLAIN_FLOAT32 if self._raw.observation_kind == PLAIN else self._raw.observation_kind
        self.metadata, self.render_mode = dict(self._raw.metadata), self._raw.render_mode
        self.agent = env.possible_agents[0]
        self._source, self._key = _without_mask(env.observation_space(self.agent))
        self._is_box = isinstance(self._source, spaces.Box)
        box: Any = self._source if self._is_box else spaces.flatten_space(self._source)
        self.observation_space = spaces.Box(box.low.astype(np.float32), box.high.astype(np.float32))
        self.action_space = env.action_space(self.agent)
        self.opponent = opponent
        self._seats = np.arange(self.options.num_players)
        self._plain_shape = (1, PLAIN.size(self.options.num_players))
        self._mask: Bytes | None = None
        self._may_step, self._carried = False, 0.0
        self._reported: Info | None = None

    @property
    def opponent(self) -> Player:
        """Who plays the other seats, with a memory for each if it has one. It may be replaced at any time."""
        player: Player = self._others.player.player
        return player

    @opponent.setter
    def opponent(self, opponent: Any) -> None:
        self._others = SeatedPlayer(CheckedPlayer(as_opponent(opponent)), self.options.num_players)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        """Begin an episode. One that ends before the learner's first decision is dealt again, without `options`."""
        own_position_in(options, self.options)
        self.env.reset(checked_seed(seed) if seed is not None else int(self.np_random.integers(2**63)), options)
        super().reset(seed=None if seed is None else int(seed))
        for redeals in range(MAX_REDEALS + 1):
            self._others.forget(self._seats)
            observed, self._carried, terminated, truncated, info = self._play_on()
            if not (terminated or truncated):
                self._reported = self._raw.result
                observation, info = self._report(observed, info, ended=False)
                return observation, info | {"redeals": redeals}
            self.env.reset()
        raise too_many_redeals(self.opponent)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, Info]:
        if not self._may_step:
            raise InputError("no episode is running: call reset()")
        try:
            self.env.step(action)
        except InputError as error:
            checked_action(action)
            raise InputError(f'{error}. An algorithm without action masks needs env(illegal="pass")') from None
        observed, reward, terminated, truncated, info = self._play_on()
        reward, self._carried = float(reward + self._carried), 0.0
        observation, info = self._report(observed, info, terminated or truncated)
        return observation, reward, terminated, truncated, info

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

    def _report(self, observed: Any, info: Info, ended: bool) -> tuple[Array, Info]:
        self._may_step = not ended
        if ended:
            self._mask = ONLY_PASS
        elif isinstance(observed, dict) and "action_mask" in observed:
            self._mask = np.asarray(observed["action_mask"], np.int8)
        else:
            self._mask = self._raw.game.observe(0)[1]
        # As in the Gymnasium environment: a result is told once, and has no None where other games have a number.
        if (told := self._reported) and info.get("hands") is told["hands"]:
            info = {key: value for key, value in info.items() if key not in told}
        info = {"illegal_actions": 0, **info}
        if info.get("knocker", NOBODY) is None:
            info["knocker"] = NOBODY
        self._reported, info["action_mask"] = self._raw.result, self._mask.copy()
        own = observed if self._key is None else observed[self._key]
        return np.asarray(own if self._is_box else spaces.flatten(self._source, own), np.float32), info

    def action_masks(self) -> Flags:
        """The legal actions; only PASS once the episode is over."""
        if self._mask is None:
            raise InputError("call reset() first")
        return self._mask.astype(bool)

    def render(self) -> Any:
        return self.env.render()

    def close(self) -> None:
        self.env.close()  # type: ignore[no-untyped-call]


def _without_mask(space: spaces.Space[Any]) -> tuple[spaces.Space[Any], str | None]:
    """The learner's part of a wrapped observation's space, and its key if it is a single entry."""
    if not isinstance(space, spaces.Dict):
        return space, None
    parts = {key: part for key, part in space.items() if key != "action_mask"}
    return (spaces.Dict(parts), None) if len(parts) != 1 else parts.popitem()[::-1]
