"""The AEC environment for libraries that keep every step in arrays, such as Tianshou and TorchRL."""

from typing import Any

from pettingzoo import AECEnv
from pettingzoo.utils.wrappers import BaseWrapper

from schwimmen_env.envs.aec import unwrapped
from schwimmen_env.envs.spaces import ONLY_PASS
from schwimmen_env.state.result import result_arrays


class FixedShape(BaseWrapper[str, Any, Any]):
    """Every step has the same agents, and an `info` with the same keys, types and shapes.

    A player who goes out is paid at once and never selected again, but terminates with all others at the episode's end.
    Its mask then allows PASS. `info` has the latest result in numbers and arrays, with `round` -1 before the first.
    """

    def __init__(self, env: AECEnv[str, Any, Any]) -> None:
        self._raw = unwrapped(env)
        super().__init__(env)
        # The agents stay with the environment, since that is where `TerminateIllegalWrapper` ends an episode.
        self._raw.agents_leave_early = False

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self.env.reset(seed=seed, options=options)
        self._result = result_arrays(self._raw.game.array, is_over=False)
        self._copy_infos()

    def step(self, action: Any) -> None:
        before = self._raw.showdown
        self.env.step(action)
        if (showdown := self._raw.showdown) is not None and showdown is not before:
            self._result = result_arrays(showdown)
        self._copy_infos()

    def _copy_infos(self) -> None:
        self.infos = {agent: {"illegal_actions": 0, **info, **self._result} for agent, info in self.env.infos.items()}

    def observe(self, agent: str) -> Any:
        observed = self.env.observe(agent)
        if self.terminations.get(agent, True) and isinstance(observed, dict):
            return {**observed, "action_mask": ONLY_PASS.copy()}
        return observed
