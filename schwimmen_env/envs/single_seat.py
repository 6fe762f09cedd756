"""The Gymnasium interfaces: seat 0 against a fixed opponent, in one game or in many."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from schwimmen_env.actions import NUM_ACTIONS, PASS
from schwimmen_env.envs.batch import BatchEnv
from schwimmen_env.envs.seat_batch import SeatBatch, SeatStep
from schwimmen_env.envs.step import Showdowns
from schwimmen_env.errors import InputError, one_of
from schwimmen_env.kernel.state import NOBODY
from schwimmen_env.options import checked_action, checked_seed, reset_options
from schwimmen_env.players import Player
from schwimmen_env.render import RENDER_FPS, RENDER_MODES, checked_render_mode, render
from schwimmen_env.rules import RulesLike
from schwimmen_env.state.snapshot import Snapshot, result_of, snapshot_of
from schwimmen_env.support.arrays import Array, Bytes, Flags, Floats, Ints

Info = dict[str, Any]


class _SeatZero:
    """What the two interfaces share."""

    def _sit_down(self, seat: SeatBatch, render_mode: str | None) -> None:
        self._seat = seat
        self.options, self.observation_kind = seat.batch.options, seat.batch.observation_kind
        self.render_mode = checked_render_mode(render_mode)

    @property
    def opponent(self) -> Player:
        """Who plays the other seats. It may be replaced at any time, by a player or a player's name."""
        return self._seat.opponent

    @opponent.setter
    def opponent(self, opponent: Any) -> None:
        self._seat.opponent = opponent


class SingleSeatEnv(_SeatZero, gymnasium.Env[Array, Any]):
    """One game. An illegal action is played as a pass by default, so that algorithms without masks can run."""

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
        """Begin an episode. `options` may give the first `dealer` and a list of `decks`."""
        dealer, decks = reset_options(options, "dealer", "decks")
        # Checked before the seed is drawn, so that a refusal leaves the generator as it was.
        dealers = None if dealer is None else [self.options.checked_dealer(dealer)]
        decks = None if decks is None else self.options.checked_decks(decks)[None, :, : len(self.options.rules.deck)]
        own_seed = checked_seed(seed) if seed is not None else int(self.np_random.integers(2**63))
        step = self._seat.reset(seeds=[own_seed], dealers=dealers, decks=decks)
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
        """The legal actions; none once the episode is over."""
        step = self._running()
        return np.asarray((step.action_mask[0] != 0) & ~step.terminated[0])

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


class SingleSeatVectorEnv(_SeatZero, VectorEnv[Array, Array, Array]):
    """Many games on one `BatchEnv`.

    A finished episode restarts in the same step. Gymnasium's observation wrappers need `autoreset_mode="NextStep"`,
    under which the game's next action is ignored, and that step gives the new episode's first observation.
    """

    metadata = {**SingleSeatEnv.metadata, "autoreset_mode": AutoresetMode.SAME_STEP}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        num_players: int = 4,
        rules: RulesLike = "standard",
        episode: str = "match",
        reward: str = "win",
        illegal: str = "pass",
        opponent: Any = "greedy",
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
        observation: str = "plain",
    ) -> None:
        mode = one_of("autoreset_mode", getattr(autoreset_mode, "value", autoreset_mode), ("SameStep", "NextStep"))
        self.metadata = {**self.metadata, "autoreset_mode": AutoresetMode(mode)}
        batch = BatchEnv(num_envs, num_players, rules, episode, reward, illegal, observation=observation)
        self._sit_down(SeatBatch(batch, opponent), render_mode)
        self.num_envs = batch.num_games
        self.single_observation_space = self.observation_kind.space(num_players)
        self.single_action_space = Discrete(NUM_ACTIONS)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._masks: Flags | None = None
        self._illegal_actions = np.zeros(num_envs, np.int64)
        self._paused = np.zeros(num_envs, bool)
        self._held: list[Array] = []
        """The first observation, mask and redeals of each paused game's new episode."""

    def reset(self, *, seed: Any = None, options: Info | None = None) -> tuple[Array, Info]:
        """Begin anew. `seed` is one number or one per game; `options` may give `dealers` and `decks`."""
        dealers, decks = reset_options(options, "dealers", "decks")
        if options and "reset_mask" in options:
            raise InputError("reset_mask is not supported: finished games restart by themselves")
        seeding = {"seeds": seed} if np.ndim(seed) else {"seed": seed}
        step = self._seat.reset(**seeding, dealers=dealers, decks=decks)
        super().reset(seed=None if seed is None or np.ndim(seed) else int(seed))
        self._illegal_actions[:], self._paused[:] = 0, False
        return step.observation, self._report(step.action_mask, step.redeals)

    def step(self, actions: Array) -> tuple[Array, Floats, Flags, Flags, Info]:
        step = self._step_unpaused(actions) if self._paused.any() else self._seat.step(actions)
        observations, masks, redeals, ended = step.observation, step.action_mask, step.redeals, step.terminated
        self._illegal_actions += step.illegal
        endings: Info = {}
        if ended.any():
            last = Showdowns(step.showdowns.games[ended[step.round_over]], self.observation_kind)
            result = {name: getattr(last, name) for name in ("hands", "scores", "losers", "tokens", "placing")}
            if self.metadata["autoreset_mode"] == AutoresetMode.SAME_STEP:
                result["illegal_actions"] = self._illegal_actions[ended]
                self._illegal_actions[ended] = 0
                endings = {"final_info": _by_env(result, ended), "_final_info": ended.copy()}
                endings |= _by_env({"final_obs": last.observe(0)}, ended)
            else:
                endings = _by_env(result, ended)
                self._paused, self._held = ended.copy(), [array[ended] for array in (observations, masks, redeals)]
                # The ignored action's mask allows PASS, so that a masked policy always has something to sample.
                observations[ended], masks[ended], redeals[ended] = last.observe(0), np.arange(NUM_ACTIONS) == PASS, 0
        return observations, step.reward, ended, np.zeros(self.num_envs, bool), self._report(masks, redeals) | endings

    def _step_unpaused(self, actions: Array) -> SeatStep:
        """A step of all games, in which the paused ones only show their new episode."""
        if (shape := np.shape(actions)) != (self.num_envs,):
            raise InputError(f"actions must have shape ({self.num_envs},), not {shape}")
        paused, playing = self._paused, np.flatnonzero(~self._paused)
        part = self._seat.step(np.asarray(actions)[playing], playing)
        whole = {name: _spread(rows, ~paused) for name, rows in vars(part).items() if name != "showdowns"}
        step = SeatStep(**whole, showdowns=part.showdowns)
        step.observation[paused], step.action_mask[paused], step.redeals[paused] = self._held
        self._illegal_actions[paused], self._paused = 0, np.zeros(self.num_envs, bool)
        return step

    def _report(self, masks: Bytes, redeals: Ints) -> Info:
        self._masks = masks != 0
        if self.render_mode == "human":
            self.render()
        values: Info = {"action_mask": masks, "illegal_actions": self._illegal_actions, "redeals": redeals}
        return _by_env(values, np.ones(self.num_envs, bool))

    def action_masks(self) -> Flags:
        """`(num_envs, 12)`: the legal actions."""
        if self._masks is None:
            raise InputError("call reset() first")
        return self._masks.copy()

    def render(self) -> Any:
        return tuple(render(game, self.render_mode) for game in self._seat.batch.save())


def _by_env(values: dict[str, Array], present: Flags) -> Info:
    """Gymnasium's form of a vector's info: each array has a row per env, and `_name` says which rows count."""
    info = {}
    for name, rows in values.items():
        info[name], info[f"_{name}"] = _spread(rows, present), present.copy()
    return info


def _spread(rows: Array, present: Flags) -> Array:
    """`rows` where `present` is true, and zeros elsewhere."""
    spread = np.zeros((len(present), *rows.shape[1:]), rows.dtype)
    spread[present] = rows
    return spread
