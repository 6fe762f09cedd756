"""Many games at once, as arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.cards import NUM_CARDS
from schwimmen_env.envs.step import Showdowns, Step, observe_rows
from schwimmen_env.errors import InputError, one_of, whole_number
from schwimmen_env.features.kinds import PLAIN, observation_kind
from schwimmen_env.kernel import layout, many
from schwimmen_env.kernel import state as s
from schwimmen_env.kernel.chance import spread_seed
from schwimmen_env.kernel.soundness import FAULTS
from schwimmen_env.options import ILLEGAL, MAX_SEED, checked_seed, game_options
from schwimmen_env.rules import RulesLike
from schwimmen_env.state.position import Position
from schwimmen_env.state.snapshot import Snapshot, snapshot_of
from schwimmen_env.state.words import why_illegal
from schwimmen_env.support.arrays import Array, Bytes, Floats, Ints
from schwimmen_env.support.threads import in_parts, usable_cores

MAX_GAMES = 1 << 22
MAX_BATCH_DECKS = 1 << 26
"""The limit on games times decks: every game gets space for as many decks as the one with the most."""


def game_seeds(seed: int | None, indices: ArrayLike) -> Ints:
    """The seeds that a batch with `seed` gives its games at `indices`."""
    wanted = np.array(indices, np.int64).reshape(-1)
    seeds = np.empty_like(wanted)
    spread_seed(checked_seed(seed), wanted, seeds)
    return seeds


class BatchEnv:
    """`num_games` independent games. A finished one restarts at once.

    Most methods take `games`, the indices of the games to touch; inputs and outputs then have a row for each of those.
    A call that raises changes nothing. `threads` caps the threads of a wide batch, and changes no result.
    """

    def __init__(
        self,
        num_games: int,
        num_players: int = 4,
        rules: RulesLike = "standard",
        episode: str = "match",
        reward: str = "win",
        illegal: str = "raise",
        seed: int | None = None,
        threads: int | None = None,
        observation: str = "plain",
    ) -> None:
        self.num_games = whole_number("num_games", num_games, 1, MAX_GAMES)
        self.options = game_options(num_players, rules, episode, reward)
        self.illegal = one_of("illegal", illegal, ILLEGAL)
        self.threads = usable_cores() if threads is None else whole_number("threads", threads, 1)
        self.num_players = self.options.num_players
        self.observation_kind = observation_kind(observation)
        self.observation_size = self.observation_kind.size(self.num_players)
        self._is_plain = self.observation_kind == PLAIN
        self._first_seed = checked_seed(seed)
        self._all = np.arange(self.num_games)
        self._games = np.tile(self.options.blank_game(), (self.num_games, 1))
        self._legal = np.zeros(self.num_games, np.int64)
        self._decks = np.zeros((1, 0, NUM_CARDS), np.int8)
        self._showdowns = np.zeros(self._games.shape, np.int64)
        self._started = False

    def reset(
        self,
        seed: int | None = None,
        *,
        seeds: ArrayLike | None = None,
        dealers: ArrayLike | None = None,
        decks: Any = None,
        games: ArrayLike | None = None,
        position: Position | None = None,
    ) -> Step:
        """Begin new episodes.

        `seed` seeds the whole batch. `seeds` gives each game its own, which deals as the AEC environment does with
        that seed; a game without one goes on to its next seed. `dealers` has each game's first dealer, and `decks`
        a list of decks for each game. In their place, all games may start at a `position`, from `read_position`. Those
        three hold for this episode only.
        """
        if position is not None and (not isinstance(position, Position) or position.options != self.options):
            raise InputError("position must be one of this game: make it with read_position(batch.options, ...)")
        if position is not None and (dealers is not None or decks is not None):
            raise InputError("give either dealers and decks or a position, not both")
        rows = self._all if games is None else self._rows(games)
        chosen_seeds = self._checked_seeds(seed, seeds, rows)
        chosen_dealers = np.full(len(rows), s.NOBODY)
        if dealers is not None:
            chosen_dealers = checked_integers("dealers", dealers, len(rows), self.num_players - 1)
        given_decks = np.zeros(len(rows), np.int64) if decks is None else self._store_decks(decks, rows)
        many.start_games(self._games, rows, chosen_seeds, chosen_dealers, self._decks, given_decks)
        if position is not None:
            for row in rows:
                self._games[row] = position.game(self._games[row, s.SEED]).array
        return self._resume(rows)

    def step(self, actions: ArrayLike, games: ArrayLike | None = None) -> Step:
        """Play one action in each game, by its seat to move."""
        return self._step(actions, games, self._is_plain)

    def step_plainly(self, actions: ArrayLike, games: ArrayLike | None = None) -> Step:
        """As `step`, with a plain `observation`. It saves making features where players move that need none."""
        return self._step(actions, games, is_plain=True)

    def _step(self, actions: ArrayLike, games: ArrayLike | None, is_plain: bool) -> Step:
        rows = self._rows(games)
        chosen = checked_integers("actions", actions, len(rows))
        if (refused := many.first_refused(self._legal, rows, chosen, self.illegal == "pass")) >= 0:
            raise InputError(f"game {rows[refused]}: {why_illegal(self._games[rows[refused]], chosen[refused])}")
        size = self.observation_size if self._is_plain else PLAIN.size(self.num_players)
        outputs = (
            np.empty((len(rows), size), np.int8),
            np.empty((len(rows), NUM_ACTIONS), np.int8),
            np.empty(len(rows), np.int64),
            *self._cleared_outcome(len(rows)),
        )
        kind, plain = self.observation_kind, outputs[0]
        observed = plain if is_plain else np.empty((len(rows), self.observation_size), kind.dtype)

        def step_part(part: slice) -> Ints:
            by_row: list[Any] = [array[part] for array in (rows, chosen, *outputs, self._showdowns)]
            held = many.step_games(self._games, self._legal, self._decks, *by_row)
            if not is_plain:
                kind.write(plain[part], observed[part])
            return self._showdowns[part][:held]

        ended = np.concatenate(in_parts(step_part, len(rows), self.threads, 1 if is_plain else kind.cost))
        return Step(observed, *outputs[1:], Showdowns(ended, kind), plain)

    def observe(self, seat: ArrayLike, games: ArrayLike | None = None) -> Array:
        """`(B, D)`: the observation of one seat, or of a seat per game, whether or not it is to move."""
        rows = self._rows(games)
        seats = checked_integers(
            "seat", np.full(len(rows), seat) if np.ndim(seat) == 0 else seat, len(rows), self.num_players - 1
        )
        return self.observation_kind.convert(observe_rows(self._games, rows, seats)[0], self.threads)

    def draws(self, games: ArrayLike | None = None) -> Floats:
        """`(B,)`: a uniform number from each game's own stream, for sampling its pending decision."""
        rows = self._rows(games)
        draws = np.empty(len(rows))
        many.decision_draws(self._games, rows, draws)
        return draws

    def state(self, games: ArrayLike | None = None) -> Bytes:
        """`(B, S)`: each whole game as flat int8, as the AEC environment's `state()`."""
        rows = self._rows(games)
        states = np.empty((len(rows), layout.state_size(self.num_players)), np.int8)
        many.write_states(self._games, rows, states)
        return states

    def snapshot(self, game: int) -> Snapshot:
        """One whole game, hidden cards included, as Python values."""
        return snapshot_of(self.save([game])[0])

    def save(self, games: ArrayLike | None = None) -> Ints:
        """Copies of the kernel's arrays, for `restore`. They are no file format: use records to store games."""
        return self._games[self._rows(games)]

    def restore(self, saved: Ints, games: ArrayLike | None = None) -> Step:
        """Put saved games in place, in any batch with the same options. Their later rounds are dealt by their seeds."""
        rows = self._all if games is None else self._rows(games)
        expected = (len(rows), self._games.shape[1])
        if not isinstance(saved, np.ndarray) or saved.shape != expected or saved.dtype != np.int64:
            raise InputError(f"saved games must be an int64 array of shape {expected}, as save() gives")
        faults = np.empty(len(rows), np.int64)
        many.find_faults(np.ascontiguousarray(saved), self.options.blank_game(), faults)
        if faults.any():
            at = np.flatnonzero(faults)[0]
            raise InputError(f"saved game {at} cannot be played: {FAULTS[faults[at]]}")
        self._games[rows] = saved
        self._games[rows, s.GIVEN_DECKS] = 0
        return self._resume(rows)

    def _resume(self, rows: Ints) -> Step:
        self._started = True
        many.note_legal_actions(self._games, self._legal, rows)
        seats = self._games[rows, s.MOVER]
        observations, masks = observe_rows(self._games, rows, seats)
        none = Showdowns(self._games[:0].copy(), self.observation_kind)
        observed = self.observation_kind.convert(observations, self.threads)
        return Step(observed, masks, seats, *self._cleared_outcome(len(rows)), none, observations)

    def _cleared_outcome(self, size: int) -> tuple[Any, Any, Any, Any, Any]:
        """The fields of a `Step` from `rewards` to `illegal`."""
        rewards, terminated = np.zeros((size, self.num_players)), np.zeros((size, self.num_players), bool)
        return rewards, terminated, np.zeros(size, bool), np.zeros(size, bool), np.zeros(size, bool)

    def _rows(self, games: ArrayLike | None) -> Ints:
        if not self._started:
            raise InputError("call reset() for the whole batch first")
        if games is None:
            return self._all
        rows = checked_integers("games", games, len(games) if isinstance(games, Sequence) else np.size(games))
        if (bad := many.first_bad_row(rows, np.zeros(self.num_games, bool))) >= 0:
            raise InputError(f"games must be distinct indices from 0 to {self.num_games - 1}; {rows[bad]} is not")
        return rows

    def _checked_seeds(self, seed: int | None, seeds: ArrayLike | None, rows: Ints) -> Ints:
        if seed is not None and seeds is not None:
            raise InputError("give seed or seeds, not both")
        if seed is None and self._started:
            following = np.full(len(rows), many.NEXT_SEED)
        else:
            following = game_seeds(self._first_seed if seed is None else seed, rows)
        if isinstance(seeds, list | tuple) and any(gaps := [own is None for own in seeds]):
            given = checked_integers("seeds", [0 if own is None else own for own in seeds], len(rows), MAX_SEED)
            return np.where(gaps, following, given)
        return following if seeds is None else checked_integers("seeds", seeds, len(rows), MAX_SEED)

    def _store_decks(self, decks: Any, rows: Ints) -> Ints:
        """Check and keep each game's decks, and return how many it has."""
        if not isinstance(decks, Sequence | np.ndarray) or len(decks) != len(rows):
            raise InputError(f"decks must hold a list of decks for each of the {len(rows)} games")
        checked = self.options.checked_decks_by_game(decks)
        rounds = max(map(len, checked), default=0)
        if rounds * self.num_games > MAX_BATCH_DECKS:
            raise InputError(f"{rounds:,} decks for {self.num_games:,} games are past the limit of {MAX_BATCH_DECKS:,}")
        if rounds > self._decks.shape[1]:
            longer = np.zeros((self.num_games, rounds, NUM_CARDS), np.int8)
            longer[:, : self._decks.shape[1]] = self._decks
            self._decks = longer
        for row, own in zip(rows, checked, strict=True):
            if len(own):
                self._decks[row, : len(own)] = own
        return np.array([len(own) for own in checked], np.int64)


def checked_integers(name: str, values: ArrayLike, size: int, highest: int | None = None) -> Ints:
    """`values` as `size` contiguous int64, from 0 to `highest` if that is given."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must have shape ({size},), but its rows differ in length") from None
    if array.shape != (size,):
        raise InputError(f"{name} must have shape ({size},), not {array.shape}")
    if size and array.dtype.kind not in "iu":
        raise InputError(f"{name} must be integers, not {array.dtype}")
    if size and highest is not None and not 0 <= int(array.min()) <= int(array.max()) <= highest:
        raise InputError(f"{name} must be from 0 to {highest}, not {array.min() if array.min() < 0 else array.max()}")
    return np.ascontiguousarray(array, np.int64)
