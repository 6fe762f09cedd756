"""The PettingZoo AEC environment."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete
from pettingzoo import AECEnv
from pettingzoo.utils.env import AECIterable

from schwimmen_env.actions import NUM_ACTIONS, PASS
from schwimmen_env.envs import spaces
from schwimmen_env.envs.position_options import POSITION_OPTIONS, position_in
from schwimmen_env.errors import InputError, one_of, unknown
from schwimmen_env.features.kinds import PLAIN, observation_kind
from schwimmen_env.kernel.layout import observation_size
from schwimmen_env.kernel.single import REFUSED, observe_with_mask, try_action
from schwimmen_env.kernel.state import NOBODY
from schwimmen_env.options import ILLEGAL, checked_action, game_options, reset_options
from schwimmen_env.render import RENDER_FPS, RENDER_MODES, checked_render_mode, render
from schwimmen_env.rules import RulesLike
from schwimmen_env.state.game import Game
from schwimmen_env.state.snapshot import Snapshot
from schwimmen_env.state.words import why_illegal
from schwimmen_env.support.arrays import Array, Bytes, Ints

Observation = dict[str, Array]

_INT8 = np.dtype(np.int8)


class SchwimmenEnv(AECEnv[str, Any, Any]):
    """Schwimmen for 2 to 9 agents, `player_0` onwards.

    Plain observations are int8. To train on, ask for `observation="features"` or `"plain-float32"`.

    It makes the checks of PettingZoo's three stock wrappers itself, since they would cost more than the whole step.
    """

    metadata = {  # noqa: RUF012 - PettingZoo declares it as an instance variable
        "name": "schwimmen_v0",
        "render_modes": RENDER_MODES,
        "render_fps": RENDER_FPS,
        "is_parallelizable": False,
    }

    def __init__(
        self,
        num_players: int = 4,
        rules: RulesLike = "standard",
        episode: str = "match",
        reward: str = "win",
        illegal: str = "raise",
        render_mode: str | None = None,
        observation: str = "plain",
    ) -> None:
        self.options = game_options(num_players, rules, episode, reward)
        self.observation_kind = observation_kind(observation)
        self.illegal = one_of("illegal", illegal, ILLEGAL)
        self.render_mode = checked_render_mode(render_mode)
        self.possible_agents = [f"player_{seat}" for seat in range(num_players)]
        self.observation_spaces = {agent: self._new_observation_space() for agent in self.possible_agents}
        self.action_spaces = {agent: Discrete(NUM_ACTIONS) for agent in self.possible_agents}
        self.state_space = spaces.state_space(num_players)
        self.agents = []
        self.result: dict[str, Any] | None = None
        """How the latest round ended. It stays after the last agent has left."""
        self.showdown: Ints | None = None
        """The kernel's array as the latest round ended."""
        self.agents_leave_early = True
        """Whether a player who goes out terminates at once. `FixedShape` turns this off."""
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self._observation_size = observation_size(num_players)
        self._convert = None if self.observation_kind == PLAIN else self.observation_kind.converter(num_players)
        self._game: Game | None = None

    def _new_observation_space(self) -> Dict:
        observation = self.observation_kind.space(self.options.num_players)
        return Dict({"observation": observation, "action_mask": Box(0, 1, (NUM_ACTIONS,), np.int8)})

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    @property
    def game(self) -> Game:
        """The game under way."""
        if self._game is None:
            raise InputError("call reset() first")
        return self._game

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Begin an episode. `options` may give the first `dealer` and a list of `decks`, one for each round.

        In place of `decks` they may give a position: `hand` or `hands`, `table` and `moves`, as `read_position` takes.
        """
        if seed is None and self._game is not None:
            seed = self._game.next_seed()
        dealer, decks, *_ = reset_options(options, "dealer", "decks", *POSITION_OPTIONS)
        position = position_in(options, self.options)
        self._game = Game(self.options, seed, dealer, decks) if position is None else position.game(seed)
        self.agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = self.terminations.copy()
        self.infos = {agent: {} for agent in self.agents}
        self.result = self.showdown = None
        self._rewards_are_stale = False
        self._select_agent()
        if self.render_mode == "human":
            self.render()

    def agent_iter(self, max_iter: int = 2**63) -> AECIterable[str, Any, Any]:
        """As in PettingZoo. Before a reset it raises, where the loop would silently do nothing."""
        if self._game is None:
            raise InputError("call reset() first")
        return super().agent_iter(max_iter)

    def observe(self, agent: str) -> Observation:
        if agent not in self._seats:
            raise unknown("agent", agent, self.possible_agents)
        observation, mask = np.empty(self._observation_size, _INT8), np.empty(NUM_ACTIONS, _INT8)
        observe_with_mask((self._game or self.game).array, self._seats[agent], observation, mask)
        return {"observation": self._convert(observation) if self._convert else observation, "action_mask": mask}

    def last(self, observe: bool = True) -> tuple[Observation | None, float, bool, bool, dict[str, Any]]:
        """As in PettingZoo. After the last agent has left, it gives the result and no further reward."""
        if not self.agents:
            result = self.game.result() if self.game.is_over else {}  # a wrapper may have ended the episode early
            return self.observe(self.agent_selection) if observe else None, 0.0, True, False, result
        agent = self.agent_selection
        observation = self.observe(agent) if observe else None
        reward = self._cumulative_rewards[agent]
        return observation, reward, self.terminations[agent], self.truncations[agent], self.infos[agent]

    def step(self, action: Any) -> None:
        array = (self._game or self.game).array
        if not self.agents:
            raise InputError("the episode is over and every agent has left: call reset()")
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._leave(agent, action)
            return
        if type(action) is not int or not 0 <= action < NUM_ACTIONS:
            is_plain = type(action) is np.int64 and 0 <= action < NUM_ACTIONS  # what a space samples
            action = int(action) if is_plain else checked_action(action)
        mover = try_action(array, action)
        if mover == REFUSED:
            mover = self._pass_instead(agent, action)
        self._cumulative_rewards[agent] = 0.0
        if self._rewards_are_stale:
            self._clear_step_rewards()
        if self.render_mode == "human":
            self.render()
        if mover == NOBODY:
            self._settle_round()
        else:
            self.agent_selection = self.possible_agents[mover]

    def _pass_instead(self, agent: str, action: int) -> int:
        if self.illegal == "raise":
            raise InputError(why_illegal(self.game.array, action))
        self.infos[agent] = {**self.infos[agent], "illegal_actions": self.infos[agent].get("illegal_actions", 0) + 1}
        return try_action(self.game.array, PASS)

    def _settle_round(self) -> None:
        game = self.game
        self.result, self.showdown = game.result(), game.array.copy()
        rewards = game.rewards()
        for agent in self.agents:
            self.rewards[agent] = rewards[self._seats[agent]]
            self._cumulative_rewards[agent] += self.rewards[agent]
            self.infos[agent] = {**self.infos[agent], **self.result}
        self._rewards_are_stale = True
        if game.is_over:
            self.terminations = dict.fromkeys(self.agents, True)
        else:
            if self.agents_leave_early:
                self.terminations |= {self.possible_agents[seat]: True for seat in game.finished_seats()}
            game.next_round()
            if self.render_mode == "human":
                self.render()
        self._select_agent()

    def _leave(self, agent: str, action: int | None) -> None:
        if action is not None:
            raise InputError(
                f"the episode is over for {agent}: its only action is None, not {action!r}. "
                "For a library that cannot let an agent leave early, use schwimmen_env.wrappers.FixedShape"
            )
        for by_agent in (self.terminations, self.truncations, self.rewards, self._cumulative_rewards, self.infos):
            del by_agent[agent]
        self.agents.remove(agent)
        self._clear_step_rewards()
        self._select_agent()

    def _clear_step_rewards(self) -> None:
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._rewards_are_stale = False

    def _select_agent(self) -> None:
        """Agents whose episode is over take their dead step first."""
        for agent in self.agents:
            if self.terminations[agent] or self.truncations[agent]:
                self.agent_selection = agent
                return
        if (seat := self.game.to_move) is not None:
            self.agent_selection = self.possible_agents[seat]

    def state(self) -> Bytes:
        """The whole game as flat int8, for a critic that sees all cards."""
        return self.game.state()

    def snapshot(self) -> Snapshot:
        """The whole game, hidden cards included, as Python values."""
        return self.game.snapshot()

    def render(self) -> Any:
        return render(self.game.array, self.render_mode)

    def _repr_png_(self) -> bytes | None:
        from schwimmen_env.render.picture import png  # those who never draw do not wait for Pillow

        return None if self._game is None else png(self._game.array)

    def close(self) -> None:
        """Nothing is held open."""


def unwrapped(env: object) -> SchwimmenEnv:
    """Our environment under a user's AEC wrappers."""
    if not isinstance(raw := getattr(env, "unwrapped", None), SchwimmenEnv) or not isinstance(env, AECEnv):
        raise InputError(f"expected the AEC environment schwimmen_v0.env(), under any AEC wrappers, not {env!r}")
    return raw
