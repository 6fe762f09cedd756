"""The decisions of some rounds, and how likely a player was to make a seat's moves with other hidden cards."""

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
    """Decisions, one in each row. The rows of a round are next to each other, in the order of play."""

    positions: Ints
    """The game's state before each decision."""
    actions: Ints

    @cached_property
    def _blind(self) -> Flags:
        """The rows in which a dealer took the middle unseen. Such a move tells nothing about the new hand."""
        return np.asarray((self.positions[:, s.PHASE] == s.DEALERS_CHOICE) & (self.actions == SWAP_ALL))

    @cached_property
    def _upcoming(self) -> Ints:
        """`(rows + 1, seats)`: the first row, from this one on, in which each seat decides."""
        size = len(self.actions)
        own = np.full((size + 1, self.positions[0, s.NUM_PLAYERS]), size)
        own[np.arange(size), self.positions[:, s.MOVER]] = np.arange(size)
        return np.minimum.accumulate(own[::-1])[::-1]

    def first_moves(self, rows: Ints, with_blind: bool) -> Ints:
        """`(rows, seats)`: each seat's first decision in a row's round. `with_blind` counts taking the middle too."""
        starts = rows - self.positions[rows, s.DECISIONS]
        return np.asarray(self._upcoming[starts if with_blind else starts + (self._blind[starts] & (starts < rows))])

    def likelihoods(
        self, model: CheckedPlayer, moves: Ints, until: Ints, changes: Ints, noise: float = 0.0
    ) -> tuple[Floats, Array | None]:
        """The probability that `model` makes one seat's moves with another hand, and its memory after them.

        Each query covers that seat's decisions from row `moves` up to but not including row `until`. The other hand is
        the recorded one XOR the cards in `changes`. A share `noise` of the moves is taken to be random.
        """
        weights, memory, asked = np.ones(len(moves)), model.initial_memory(len(moves)), np.arange(len(moves))
        while (due := moves < until[asked]).any():
            asked, moves = asked[due], moves[due]
            observations, masks, actions, possible = self._ask_again(moves, changes[asked] * ~self._blind[moves])
            if not possible.all():
                weights[asked[~possible]] = 0
                asked, moves = asked[possible], moves[possible]
                continue
            choice = model.choose(observations, masks, memory=None if memory is None else memory[asked])
            probabilities = choice.probability_of(actions)
            weights[asked] *= (1 - noise) * probabilities + noise / masks.sum(axis=1) if noise else probabilities
            moves = self._upcoming[moves + 1, self.positions[moves, s.MOVER]]
            if memory is None:
                moves[weights[asked] == 0] = len(self.actions)
            else:
                memory[asked] = choice.memory
        return weights, memory

    def _ask_again(self, rows: Ints, changes: Ints) -> tuple[Bytes, Bytes, Ints, Flags]:
        """With a changed hand: the mover's observation and mask, its move's action id, and whether it can hold that."""
        observations = np.empty((len(rows), k.observation_size(self.positions[0, s.NUM_PLAYERS])), np.int8)
        asked = observations, np.empty((len(rows), NUM_ACTIONS), np.int8), self.actions[rows], np.empty(len(rows), bool)
        _change_hands(self.positions, rows, changes, self.positions[0].copy(), asked)
        return asked


@inlined
def would_have_ended(game: Ints, hand: int) -> bool:
    """Whether nobody can hold this hand in a round that is still running."""
    return bool(game[s.PHASE] != s.DEALERS_CHOICE and k.half_points(hand) >= k.SCHNAUZ)


@compiled
def _change_hands(
    positions: Ints, rows: Ints, changes: Ints, game: Ints, out: tuple[Bytes, Bytes, Ints, Flags]
) -> None:
    observations, masks, ids, possible = out
    for at, row in enumerate(rows):
        for field in range(len(game) if at == 0 or row != rows[at - 1] else 0):
            game[field] = positions[row, field]
        field = seat_at(game[s.MOVER]) + s.HAND
        game[field] = positions[row, field] ^ changes[at]
        k.observe_with_mask(game, game[s.MOVER], observations[at], masks[at])
        possible[at] = not would_have_ended(game, game[field])
        if ids[at] < SWAP_ALL:  # the card that was laid may have another slot in this hand
            laid = k.card_in_slot(positions[row, field], ids[at] // 3)
            ids[at] = 3 * k.count(game[field] & (laid - 1)) + ids[at] % 3
