"""The one exact weighing of hands: how likely a player was to make a seat's moves with other hidden cards."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from schwimmen_env.actions import NUM_ACTIONS, SWAP_ALL
from schwimmen_env.kernel import api as k
from schwimmen_env.kernel.api import compiled, inlined, seat_at
from schwimmen_env.kernel.api import state as s
from schwimmen_env.players.checked import CheckedPlayer
from schwimmen_env.support.arrays import Array, Bytes, Flags, Floats, Ints


@dataclass(frozen=True)
class History:
    """Decisions, a row each. The rows of a round lie together, in order."""

    positions: Ints
    """The kernel's array before each decision."""
    actions: Ints

    @cached_property
    def _blind(self) -> Flags:
        """A dealer who took the middle had not seen it, so that move tells nothing of the new hand."""
        return np.asarray((self.positions[:, s.PHASE] == s.DEALERS_CHOICE) & (self.actions == SWAP_ALL))

    @cached_property
    def _upcoming(self) -> Ints:
        """`(rows + 1, seats)`: the first row, from this one on, in which each seat decides."""
        size = len(self.actions)
        own = np.full((size + 1, self.positions[0, s.NUM_PLAYERS]), size)
        own[np.arange(size), self.positions[:, s.MOVER]] = np.arange(size)
        return np.minimum.accumulate(own[::-1])[::-1]

    def first_moves(self, rows: Ints, with_blind: bool) -> Ints:
        """`(rows, seats)`: each seat's first row in these rows' rounds. It may be one that is yet to come."""
        starts = rows - self.positions[rows, s.DECISIONS]
        return np.asarray(self._upcoming[starts if with_blind else starts + (self._blind[starts] & (starts < rows))])

    def likelihoods(
        self, model: CheckedPlayer, moves: Ints, until: Ints, changes: Ints, noise: float = 0.0
    ) -> tuple[Floats, Array | None]:
        """The chance of a seat's moves from row `moves` to before row `until`, had its hand been `^ changes`.

        A share `noise` of the moves is taken to be random. Also returns what the model would then remember.
        """
        weights, memory, asked = np.ones(len(moves)), model.initial_memory(len(moves)), np.arange(len(moves))
        while (due := moves < until[asked]).any():
            asked, moves = asked[due], moves[due]
            observations, masks, actions, possible = self.ask_again(moves, changes[asked] * ~self._blind[moves])
            if not possible.all():
                weights[asked[~possible]] = 0
                asked, moves = asked[possible], moves[possible]
                continue
            choice = model.choose(observations, masks, memory=None if memory is None else memory[asked])
            chances = choice.chance_of(actions)
            weights[asked] *= (1 - noise) * chances + noise / masks.sum(axis=1) if noise else chances
            moves = self._upcoming[moves + 1, self.positions[moves, s.MOVER]]
            if memory is None:
                moves[weights[asked] == 0] = len(self.actions)
            else:
                memory[asked] = choice.memory
        return weights, memory

    def ask_again(self, rows: Ints, changes: Ints) -> tuple[Bytes, Bytes, Ints, Flags]:
        """With other hidden cards: the mover's observation and mask, its move's id, and whether the round still ran."""
        observations = np.empty((len(rows), k.observation_size(self.positions[0, s.NUM_PLAYERS])), np.int8)
        masks, actions = np.empty((len(rows), NUM_ACTIONS), np.int8), self.actions[rows]
        possible, scratch = np.empty(len(rows), np.bool_), self.positions[0].copy()
        _ask_again(self.positions, rows, changes, scratch, observations, masks, actions, possible)
        return observations, masks, actions, possible


@inlined
def would_have_ended(game: Ints, hand: int) -> bool:
    """Whether nobody can hold this hand in a round that is still running."""
    return bool(game[s.PHASE] != s.DEALERS_CHOICE and k.half_points(hand) >= k.SCHNAUZ)


@compiled
def _ask_again(
    positions: Ints,
    rows: Ints,
    changes: Ints,
    game: Ints,
    observations: Bytes,
    masks: Bytes,
    ids: Ints,
    possible: Flags,
) -> None:
    for at, row in enumerate(rows):
        for field in range(len(game) if at == 0 or row != rows[at - 1] else 0):
            game[field] = positions[row, field]
        field = seat_at(game[s.MOVER]) + s.HAND
        game[field] = positions[row, field] ^ changes[at]
        k.observe_with_mask(game, game[s.MOVER], observations[at], masks[at])
        possible[at] = not would_have_ended(game, game[field])
        if ids[at] < SWAP_ALL:
            laid = k.card_in_slot(positions[row, field], ids[at] // 3)
            ids[at] = 3 * k.count(game[field] & (laid - 1)) + ids[at] % 3
