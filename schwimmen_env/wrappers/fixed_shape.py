"""The AEC environment for libraries that keep every step in arrays, such as Tianshou and TorchRL."""

from collections import defaultdict
from typing import Any

import numpy as np
from pettingzoo import AECEnv
from pettingzoo.utils.wrappers import BaseWrapper

from schwimmen_env.envs.aec import unwrapped
from schwimmen_env.envs.spaces import ONLY_PASS
from schwimmen_env.errors import InputError
from schwimmen_env.kernel.state import NOBODY


class FixedShape(BaseWrapper[str, Any, Any]):
    """Every step has the same agents, and an `info` with the same keys, types and shapes.

    A player who goes out is paid at once and never selected again, but terminates with all others at the episode's end.
    Its mask then allows PASS. `info` has the latest result in numbers and arrays, with `round` -1 before the first.
    """

    def __init__(self, env: AECEnv[str, Any, Any]) -> None:
        self._raw = unwrapped(env)
        super().__init__(env)
        self._result: dict[str, Any] | None = None
        self._arrays = _as_arrays(None, len(env.possible_agents))

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self.env.reset(seed=seed, options=options)
        self.agents = list(self.possible_agents)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations, self.truncations = dict.fromkeys(self.agents, False), dict.fromkeys(self.agents, False)
        self.infos = {agent: {"illegal_actions": 0} for agent in self.agents}
        self._follow()

    def step(self, action: Any) -> None:
        if self.env.agents or not self.agents:  # without agents of its own, the environment says what is wrong
            self.env.step(action)
            self._cumulative_rewards[self.agent_selection] = 0.0
            self._follow()
        elif action is None:
            self._was_dead_step(None)
        else:
            raise InputError(f"the episode is over for {self.agent_selection}: its only action is None, not {action!r}")

    def _follow(self) -> None:
        """Take over the environment's step, and make the dead steps that it asks for."""
        env, is_truncated = self.env, False
        self.rewards = {agent: env.rewards.get(agent, 0.0) for agent in self.agents}
        self._accumulate_rewards()
        if self._raw.result is not self._result:
            self._result, self._arrays = self._raw.result, _as_arrays(self._raw.result, len(self.agents))
        self.infos = {agent: own | env.infos.get(agent, {}) | self._arrays for agent, own in self.infos.items()}
        while env.agents and (env.terminations[env.agent_selection] or env.truncations[env.agent_selection]):
            is_truncated = env.truncations[env.agent_selection]
            env.step(None)
        if env.agents:
            self.agent_selection = env.agent_selection
        else:
            (self.truncations if is_truncated else self.terminations).update(dict.fromkeys(self.agents, True))
            self.agent_selection = self.agents[0]

    def observe(self, agent: str) -> Any:
        observed = self.env.observe(agent)
        if self.env.agents or not isinstance(observed, dict):
            return observed
        return {**observed, "action_mask": ONLY_PASS.copy()}


def _as_arrays(result: dict[str, Any] | None, num_players: int) -> dict[str, Any]:
    """A result in the form that the Gymnasium vector environment gives."""
    seats = np.arange(num_players)
    given: Any = result or defaultdict(lambda: [None] * num_players, round=None, dealer=None, knocker=None, table=None)
    return {
        **{name: NOBODY if given[name] is None else given[name] for name in ("round", "dealer", "knocker")},
        "hands": np.array([hand or [-1] * 3 for hand in given["hands"]]),
        "table": np.array(given["table"] or [-1] * 3),
        "scores": np.array([score or 0.0 for score in given["scores"]]),
        **{name: np.array([count or 0 for count in given[name]]) for name in ("tokens", "placing")},
        **{name: np.array([seat in given[name] for seat in seats]) for name in ("losers", "went_out")},
    }
