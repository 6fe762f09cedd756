"""The Gymnasium vector environment: seat 0 of many games."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.envs.batch import BatchEnv
from schwimmen_env.envs.position_options import POSITION_OPTIONS, own_position_in
from schwimmen_env.envs.seat_batch import ManySeats, SeatBatch, SeatStep
from schwimmen_env.envs.spaces import ONLY_PASS
from schwimmen_env.envs.step import Showdowns
from schwimmen_env.errors import InputError, one_of
from schwimmen_env.options import reset_options
from schwimmen_env.render import RENDER_FPS, RENDER_MODES, render
from schwimmen_env.rules import RulesLike
from schwimmen_env.state.result import results_of
from schwimmen_env.state.snapshot import Snapshot, snapshot_of
from schwimmen_env.support.arrays import Array, Bytes, Flags, Floats, Ints

Info = dict[str, Any]


class SingleSeatVectorEnv(ManySeats, VectorEnv[Array, Array, Array]):
    """Many games on one `BatchEnv`, with what Gymnasium's `SyncVectorEnv` offers.

    A finished episode restarts in the same step. Under `autoreset_mode="NextStep"` the game's next action is ignored,
    and that step gives the new episode. Under `"Disabled"` it waits for a `reset` with the option `reset_mask`.
    """

    metadata = {  # noqa: RUF012 - not a ClassVar in Gymnasium
        "render_modes": RENDER_MODES,
        "render_fps": RENDER_FPS,
        "autoreset_mode": AutoresetMode.SAME_STEP,
    }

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
        observation: str = "plain-float32",
    ) -> None:
        given, modes = getattr(autoreset_mode, "value", autoreset_mode), [mode.value for mode in AutoresetMode]
        self.metadata = {**self.metadata, "autoreset_mode": AutoresetMode(one_of("autoreset_mode", given, modes))}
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
        """For each paused game: the first observation and mask of its new episode, and its showdown."""

    @property
    def autoreset_mode(self) -> AutoresetMode:
        return AutoresetMode(self.metadata["autoreset_mode"])

    def reset(self, *, seed: Any = None, options: Info | None = None) -> tuple[Array, Info]:
        """Begin anew, in all games or in those that the option `reset_mask` flags.

        `seed` is one number or one per game. `options` may give one `dealer` or each game's `dealers`, and `decks` as
        one list for all games or a list for each. A position holds for all games.
        """
        names = ("dealers", "dealer", "decks", "reset_mask", *POSITION_OPTIONS)
        dealers, dealer, decks, reset_mask, *_ = reset_options(options, *names)
        position = own_position_in(options, self.options)
        chosen = np.ones(self.num_envs, bool) if reset_mask is None else self._checked_reset_mask(reset_mask)
        deals = self._deals_by_game(seed, dealers, None if position else dealer, decks)
        if not chosen.all():
            deals = {name: self._of_games(name, rows, chosen) for name, rows in deals.items()}
            deals["games"] = np.flatnonzero(chosen)
        step = self.seat_batch.reset(None if "seeds" in deals else seed, position=position, **deals)
        super().reset(seed=None if seed is None or "seeds" in deals else int(seed))
        self._held = [array[~chosen[self._paused]] for array in self._held if self._paused.any()]
        self._illegal_actions[chosen], self._paused = 0, self._paused & ~chosen
        observations, masks = step.observation, step.action_mask
        if not chosen.all():
            observations = Showdowns(self._games(), self.observation_kind).observe(0)
            masks = self.action_masks().astype(np.int8)
            masks[chosen] = step.action_mask
        return observations, self._report(masks)

    def _checked_reset_mask(self, reset_mask: Any) -> Flags:
        chosen: Flags = np.asarray(reset_mask)
        if chosen.shape != (self.num_envs,) or chosen.dtype != bool or not chosen.any():
            raise InputError(f"reset_mask must be {self.num_envs} booleans, not all false, but is {reset_mask!r}")
        return chosen

    def _deals_by_game(self, seed: Any, dealers: Any, dealer: Any, decks: Any) -> Info:
        """What `reset` was given, with an entry for each game."""
        if dealer is not None:
            if dealers is not None:
                raise InputError("give dealer or dealers, not both")
            dealers = np.full(self.num_envs, self.options.checked_dealer(dealer))
        if isinstance(decks, Sequence | np.ndarray) and np.iterable(decks) and (not len(decks) or _is_deck(decks[0])):
            shared = self.options.checked_decks(decks)[:, : len(self.options.rules.deck)]
            decks = np.broadcast_to(shared, (self.num_envs, *shared.shape))
        deals = {"seeds": seed if np.ndim(seed) else None, "dealers": dealers, "decks": decks}
        return {name: rows for name, rows in deals.items() if rows is not None}

    def _of_games(self, name: str, rows: Any, chosen: Flags) -> list[Any]:
        if not isinstance(rows, Sequence | np.ndarray) or not np.iterable(rows) or len(rows) != self.num_envs:
            raise InputError(f"{name} must have an entry for each of the {self.num_envs} games, also with a reset_mask")
        return [rows[game] for game in np.flatnonzero(chosen).tolist()]

    def step(self, actions: Array) -> tuple[Array, Floats, Flags, Flags, Info]:
        step = self._step_unpaused(actions) if self._paused.any() else self.seat_batch.step(actions)
        observations, masks, ended = step.observation, step.action_mask, step.terminated
        self._illegal_actions += step.illegal
        mode = self.autoreset_mode
        # A round that ends in mid-match is told in `info`, or under NextStep in `info["showdown"]`.
        told = step.round_over if mode == AutoresetMode.DISABLED else step.round_over & ~ended
        results = _results_by_game(step, told)
        if results and mode == AutoresetMode.NEXT_STEP:
            results = {"showdown": results, "_showdown": told}
        if ended.any():
            last = Showdowns(step.showdowns.games[ended[step.round_over]], self.observation_kind)
            if mode == AutoresetMode.SAME_STEP:
                final = {"illegal_actions": self._illegal_actions * ended, "action_mask": ONLY_PASS * ended[:, None]}
                self._illegal_actions[ended] = 0
                final = _results_by_game(step, ended) | _flagged(final, ended)
                results |= _flagged({"final_info": final, "final_obs": _spread(last.observe(0), ended)}, ended)
            else:
                results |= _results_by_game(step, ended) if mode == AutoresetMode.NEXT_STEP else {}
                self._paused = ended.copy()
                self._held = [observations[ended], masks[ended], last.games]
                observations[ended], masks[ended] = last.observe(0), ONLY_PASS
        return observations, step.reward, ended, np.zeros(self.num_envs, bool), self._report(masks) | results

    def _step_unpaused(self, actions: Array) -> SeatStep:
        """A step of all games, in which the paused ones only show their new episode."""
        if self.autoreset_mode == AutoresetMode.DISABLED:
            game = self._paused.argmax()
            raise InputError(f'the episode is over in game {game}: call reset(options={{"reset_mask": terminated}})')
        if (shape := np.shape(actions)) != (self.num_envs,):
            raise InputError(f"actions must have shape ({self.num_envs},), not {shape}")
        paused, playing = self._paused, np.flatnonzero(~self._paused)
        part = self.seat_batch.step(np.asarray(actions)[playing], playing)
        whole = {name: _spread(rows, ~paused) for name, rows in vars(part).items() if name != "showdowns"}
        step = SeatStep(**whole, showdowns=part.showdowns)
        step.observation[paused], step.action_mask[paused] = self._held[:2]
        self._illegal_actions[paused], self._paused, self._held = 0, np.zeros(self.num_envs, bool), []
        return step

    def _report(self, masks: Bytes) -> Info:
        self._masks = masks != 0
        if self.render_mode == "human":
            self.render()
        values: Info = {"action_mask": masks, "illegal_actions": self._illegal_actions.copy()}
        return _flagged(values, np.ones(self.num_envs, bool))

    def action_masks(self) -> Flags:
        """`(num_envs, 12)`: the legal actions."""
        if self._masks is None:
            raise InputError("call reset() first")
        return self._masks.copy()

    def snapshot(self) -> tuple[Snapshot, ...]:
        """Each whole game, hidden cards included, as Python values."""
        return tuple(map(snapshot_of, self._games()))

    def render(self) -> Any:
        return tuple(render(game, self.render_mode) for game in self._games())

    def _games(self) -> Ints:
        """A paused game is still at its showdown, as far as the caller knows."""
        games = self.seat_batch.games()
        if self._held:
            games[self._paused] = self._held[2]
        return games

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """For each game, an attribute or the answer of `action_masks`, `snapshot` or `render`."""
        if name in ("action_masks", "snapshot", "render"):
            return tuple(getattr(self, name)(*args, **kwargs))
        if name == "opponent":
            return self.seat_batch.opponents
        value = getattr(self, f"single_{name}" if name in ("observation_space", "action_space") else name)
        if callable(value):
            raise InputError(f"the games of a batch have no {name} of their own: call the vector environment's")
        return (value,) * self.num_envs

    get_attr = call

    def set_attr(self, name: str, values: Any) -> None:
        """Set an attribute for all games. `opponent` may also be a list with one for each game."""
        each = values if isinstance(values, list | tuple) else [values]
        if each is values and len(each) != self.num_envs:
            raise InputError(f"a list for {name} must have a value for each of the {self.num_envs} games")
        if name == "opponent" and len(each) > 1:
            self.seat_batch.opponents = each
        elif all(value is each[0] or value == each[0] for value in each):
            setattr(self, name, each[0])
        else:
            raise InputError(f"the games of a batch share {name}: only their opponents can differ")


def _results_by_game(step: SeatStep, present: Flags) -> Info:
    """How the rounds ended in the games that are `present`."""
    if not present.any():
        return {}
    return _flagged(results_of(step.showdowns.games[present[step.round_over]], present), present)


def _flagged(values: Info, present: Flags) -> Info:
    """Gymnasium's form of a vector's `info`: each array has a row per game, and `_name` says which rows count."""
    return values | {f"_{name}": present.copy() for name in values}


def _spread(rows: Array, present: Flags) -> Array:
    """`rows` where `present` is true, and zeros elsewhere."""
    whole = np.zeros((len(present), *rows.shape[1:]), rows.dtype)
    whole[present.nonzero()] = rows
    return whole


def _is_deck(entry: Any) -> bool:
    """Whether an entry of `decks` is a deck, as text or cards, and not one game's list of decks."""
    if isinstance(entry, str):
        return True
    first: Any = next(iter(entry), []) if isinstance(entry, Sequence | np.ndarray) and np.iterable(entry) else []
    return len(first.replace(",", " ").split()) == 1 if isinstance(first, str) else not np.iterable(first)
