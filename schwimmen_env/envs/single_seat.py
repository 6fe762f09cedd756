"""The Gymnasium environment: seat 0 of one game."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete

from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.envs.batch import BatchEnv
from schwimmen_env.envs.position_options import POSITION_OPTIONS, own_position_in
from schwimmen_env.envs.seat_batch import SeatBatch, SeatStep, SeatZero
from schwimmen_env.envs.spaces import ONLY_PASS
from schwimmen_env.envs.vector import SingleSeatVectorEnv
from schwimmen_env.errors import InputError
from schwimmen_env.kernel.state import NOBODY
from schwimmen_env.options import checked_action, checked_seed, reset_options
from schwimmen_env.render import RENDER_FPS, RENDER_MODES, render
from schwimmen_env.rules import RulesLike
from schwimmen_env.state.snapshot import Snapshot, result_of, snapshot_of
from schwimmen_env.support.arrays import Array, Flags

__all__ = ["SingleSeatEnv", "SingleSeatVectorEnv"]

Info = dict[str, Any]


class SingleSeatEnv(SeatZero, gymnasium.Env[Array, Any]):
    """One game. An illegal action is played as a pass by default, so that algorithms without masks can run.

    Under SB3's `VecNormalize`, ask for `observation="features"` or `"plain-float32"`. Its rollout buffer would
    truncate the normalised values to the int8 of plain observations.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012 - not a ClassVar in Gymnasium

    def __init__(
        self,
        num_players: int = 4,
        rules: RulesLike = "standard",
        episode: str = "match",
        reward: str = "win",
        illegal: str = "pass",
        opponent: Any = "greedy",
        render_mode: str | None = None,
        observation: str = "plain",
    ) -> None:
        batch = BatchEnv(1, num_players, rules, episode, reward, illegal, threads=1, observation=observation)
        self._sit_down(SeatBatch(batch, opponent, restart=False), render_mode)
        self.observation_space = self.observation_kind.space(num_players)
        self.action_space = Discrete(NUM_ACTIONS)
        self._latest: SeatStep | None = None
        self._illegal_actions = 0

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        """Begin an episode. `options` may give the first `dealer` and a list of `decks`, or a position."""
        dealer, decks, *_ = reset_options(options, "dealer", "decks", *POSITION_OPTIONS)
        # Checked before the seed is drawn, so that a refusal leaves the generator as it was.
        position = own_position_in(options, self.options)
        dealers = None if dealer is None or position else [self.options.checked_dealer(dealer)]
        decks = None if decks is None else self.options.checked_decks(decks)[None, :, : len(self.options.rules.deck)]
        own_seed = checked_seed(seed) if seed is not None else int(self.np_random.integers(2**63))
        step = self._seat.reset(seeds=[own_seed], dealers=dealers, decks=decks, position=position)
        super().reset(seed=None if seed is None else int(seed))
        self._illegal_actions = 0
        observation, info = self._report(step)
        return observation, {**info, "redeals": int(step.redeals[0])}

    def step(self, action: Any) -> tuple[Array, float, bool, bool, Info]:
        if self._running().terminated[0]:
            raise InputError("the episode is over: call reset()")
        step = self._seat.step([checked_action(action)])
        self._illegal_actions += int(step.illegal[0])
        observation, info = self._report(step)
        return observation, float(step.reward[0]), bool(step.terminated[0]), False, info

    def _report(self, step: SeatStep) -> tuple[Array, Info]:
        self._latest = step
        info = result_of(step.showdowns.games[0]) if step.round_over[0] else {}
        if info and info["knocker"] is None:
            info["knocker"] = NOBODY  # Gymnasium's vector envs cannot merge None with another game's number
        info |= {"action_mask": self.action_masks().astype(np.int8), "illegal_actions": self._illegal_actions}
        if self.render_mode == "human":
            self.render()
        return (step.final_observations() if step.terminated[0] else step.observation)[0], info

    def action_masks(self) -> Flags:
        """The legal actions; only PASS once the episode is over."""
        step = self._running()
        return np.asarray((ONLY_PASS if step.terminated[0] else step.action_mask[0]) != 0)

    def snapshot(self) -> Snapshot:
        """The whole truth as Python values."""
        return snapshot_of(self._game())

    def render(self) -> Any:
        return render(self._game(), self.render_mode)

    def _game(self) -> Any:
        step = self._running()
        return (step.showdowns.games if step.terminated[0] else self._seat.batch.save())[0]

    def _running(self) -> SeatStep:
        if self._latest is None:
            raise InputError("call reset() first")
        return self._latest
