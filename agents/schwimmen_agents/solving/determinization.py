"""Worlds: ways in which the cards might lie at a decision, drawn from the posterior given the play so far.

Each other seat gets a pool of candidates for its hidden cards, weighted by the chance that it would have played as it
did with them. The cards that it holds are in the pool too. If those are the true ones, a draw from even a small pool
is exactly as likely as the truth, which keeps AIVAT unbiased.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from schwimmen_env.actions import NUM_ACTIONS, SWAP_ALL
from schwimmen_env.kernel import api as k
from schwimmen_env.kernel.api import compiled, count, hashed, inlined, seat_at
from schwimmen_env.kernel.api import state as s
from schwimmen_env.players.checked import CheckedPlayer
from schwimmen_env.support.arrays import Bytes, Flags, Floats, Ints

_TRIES = _FEW = 32
# Random streams, numbered apart from the kernel's own.
_KEY, _POOL, _PICK, _WORLD, FRESH_DEAL, DRAW = range(100, 106)


@dataclass(frozen=True)
class Posterior:
    """What the moves say of the hidden cards, if `model` made them."""

    positions: Ints
    """The kernel's array before each decision. The rows of a round lie together, in order."""
    actions: Ints
    model: CheckedPlayer | None
    noise: float = 0.0
    """The share of the moves that are taken to be random instead."""

    @cached_property
    def last_moves(self) -> Ints:
        """`(decisions, seats)`: the row of each seat's last earlier decision that tells of its hand, or -1."""
        rows = np.arange(len(self.actions))
        took_middle = (self.positions[:, s.PHASE] == s.DEALERS_CHOICE) & (self.actions == SWAP_ALL)
        latest = np.full((len(rows) + 1, (self.positions.shape[1] - s.SEATS) // s.SEAT_SIZE), -1)
        latest[rows + 1, self.positions[:, s.MOVER]] = np.where(took_middle, -1, rows)
        latest = np.maximum.accumulate(latest[:-1])
        return np.where(latest >= (rows - self.positions[:, s.DECISIONS])[:, None], latest, -1)

    def worlds(self, rows: Ints, counts: Ints, pool_sizes: Ints, modelled: Flags, is_true: bool) -> Ints:
        """`counts` games for each of the decisions at `rows`, which their mover cannot tell from the given one.

        A seat that has played and is not `modelled` keeps its cards. `is_true` says that the given cards are the real
        ones, not just some that fit.
        """
        positions, last_moves = self.positions[rows], self.last_moves
        hidden, sizes = np.zeros((2, *modelled.shape), np.int64)
        free = np.zeros_like(rows)
        _find_hidden(positions, modelled | (last_moves[rows] < 0), pool_sizes, hidden, free, sizes)
        ends = sizes.cumsum().reshape(sizes.shape)
        pools, weights = np.empty(ends[-1, -1], np.int64), np.empty(ends[-1, -1])
        _fill_pools(positions, hidden, free, sizes, pools, weights)
        # Walk back through each seat's decisions, and ask about the candidates that are still possible.
        changes, asked = pools ^ hidden.repeat(sizes.ravel()), np.arange(len(pools))
        moves = last_moves[rows].repeat(sizes.ravel())
        while self.model and (alive := (moves >= 0) & (weights[asked] > 0)).any():
            asked, moves = asked[alive], moves[alive]
            weights[asked] *= self._likelihoods(self.model, moves, changes[asked])
            moves = last_moves[moves, self.positions[moves, s.MOVER]]
        worlds = positions.repeat(counts, axis=0)
        _deal_worlds(worlds, counts, hidden, sizes, ends, pools, weights, hidden.copy(), is_true)
        return worlds

    def _likelihoods(self, model: CheckedPlayer, rows: Ints, changes: Ints) -> Floats:
        observations = np.empty((len(rows), k.observation_size(self.positions[0, s.NUM_PLAYERS])), np.int8)
        masks, actions = np.empty((len(rows), NUM_ACTIONS), np.int8), self.actions[rows]
        possible = np.empty(len(rows), np.bool_)
        _ask_again(self.positions, rows, changes, observations, masks, actions, possible)
        chances = model.choose(observations, masks).chance_of(actions)
        return possible * ((1 - self.noise) * chances + self.noise / masks.sum(axis=1) if self.noise else chances)


@inlined
def decision_key(game: Ints, stream: int) -> int:
    """Random bits that belong to the pending decision, and so do not depend on the batch around it."""
    return hashed(hashed(hashed(hashed(game[s.SEED], _KEY), game[s.ROUND]), game[s.DECISIONS]), stream)


@inlined
def _would_have_ended(game: Ints, hand: int) -> bool:
    return bool(game[s.PHASE] != s.DEALERS_CHOICE and k.half_points(hand) >= k.SCHNAUZ)


@inlined
def _subsets(cards: int, size: int) -> int:
    """How many sets of up to three can be taken from `cards`."""
    found = 1
    for taken in range(size):
        found = found * (count(cards) - taken) // (taken + 1)
    return found


@compiled
def _find_hidden(positions: Ints, redealt: Flags, most: Ints, hidden: Ints, free: Ints, sizes: Ints) -> None:
    """The cards to replace in each hand, the cards that a candidate may use, and the size of each pool."""
    for at in range(len(positions)):
        game = positions[at]
        free[at] = k.unplaced_cards(game) | (game[s.TABLE] if game[s.PHASE] == s.DEALERS_CHOICE else 0)
        for seat in range(game[s.NUM_PLAYERS]):
            if redealt[at, seat] and seat != game[s.MOVER]:
                shown = k.marks.marked(game, 8 * (seat_at(seat) + s.HOLDS), k.marks.TAKEN_EARLIER)
                hidden[at, seat] = game[seat_at(seat) + s.HAND] & ~shown
                free[at] |= hidden[at, seat]
        for seat in range(game[s.NUM_PLAYERS]):
            if hidden[at, seat]:
                candidates = _subsets(free[at], count(hidden[at, seat]))
                sizes[at, seat] = candidates if candidates <= max(most[at], _FEW) else most[at]


@compiled
def _fill_pools(positions: Ints, hidden: Ints, free: Ints, sizes: Ints, pools: Ints, weights: Floats) -> None:
    """With every candidate where those are few, or else with the given cards and random ones."""
    written = 0
    for at in range(len(positions)):
        game = positions[at]
        for seat in range(game[s.NUM_PLAYERS]):
            given, key = hidden[at, seat], hashed(decision_key(game, _POOL), seat)
            for index in range(sizes[at, seat]):
                cards, left, rank = 0, free[at], index
                for wanted in range(count(given), 0, -1):
                    if sizes[at, seat] == _subsets(free[at], count(given)):  # the set that has this rank among them all
                        while rank >= _subsets(left & left - 1, wanted - 1):
                            rank, left = rank - _subsets(left & left - 1, wanted - 1), left & left - 1
                        cards, left = cards | left & -left, left & left - 1
                    else:
                        cards |= k.random_card(left ^ cards, hashed(key, 3 * index + wanted)) if index else given
                pools[written] = cards
                weights[written] = 0.0 if _would_have_ended(game, game[seat_at(seat) + s.HAND] ^ given ^ cards) else 1.0
                written += 1


@compiled
def _ask_again(
    positions: Ints, rows: Ints, changes: Ints, observations: Bytes, masks: Bytes, actions: Ints, possible: Flags
) -> None:
    """Each decision as its mover would have seen it with other hidden cards, and the id of the same move then."""
    for at, row in enumerate(rows):
        game = positions[row]
        field = seat_at(game[s.MOVER]) + s.HAND
        hand = game[field]
        game[field] = hand ^ changes[at]
        k.observe_with_mask(game, game[s.MOVER], observations[at], masks[at])
        possible[at] = not _would_have_ended(game, game[field])
        if actions[at] < SWAP_ALL:
            laid = k.card_in_slot(hand, actions[at] // 3)
            actions[at] = 3 * count(game[field] & (laid - 1)) + actions[at] % 3
        game[field] = hand


@compiled
def _deal_worlds(
    worlds: Ints,
    counts: Ints,
    hidden: Ints,
    sizes: Ints,
    ends: Ints,
    pools: Ints,
    weights: Floats,
    held: Ints,
    gibbs: bool,
) -> None:
    """Gibbs sampling from the truth visits only fair draws. From other cards it would stick, so all pick afresh."""
    written = 0
    for at in range(len(counts)):
        seats = worlds[written, s.NUM_PLAYERS]
        for seat in range(seats):
            for index in range(ends[at, seat] - sizes[at, seat] + 1, ends[at, seat]):
                weights[index] += weights[index - 1]
        for index in range(counts[at]):
            world, key = worlds[written], hashed(decision_key(worlds[written], _PICK), index)
            for seat in range(0 if gibbs else seats):
                held[at, seat] = 0
            for turn in range(seats):
                seat = (index + turn) % seats
                start, end = ends[at, seat] - sizes[at, seat], ends[at, seat]
                if start < end:
                    _pick(held[at], seat, pools[start:end], weights[start:end], hashed(key, seat))
                    world[seat_at(seat) + s.HAND] ^= hidden[at, seat] ^ held[at, seat]
            if world[s.PHASE] == s.DEALERS_CHOICE:
                world[s.TABLE] = 0
            k.deal_unseen(world, hashed(decision_key(world, _WORLD), index))
            written += 1


@inlined
def _pick(held: Ints, seat: int, pool: Ints, summed_weights: Floats, key: int) -> None:
    """Give a seat a candidate by weight, among those that share no card with another seat. It may keep what it has."""
    taken = 0
    for other in range(len(held)):
        taken |= held[other] if other != seat else 0
    for attempt in range(_TRIES if summed_weights[-1] > 0 else 0):
        cards = pool[np.searchsorted(summed_weights[:-1], k.unit(hashed(key, attempt)) * summed_weights[-1], "right")]
        if not cards & taken:
            held[seat] = cards
            return
