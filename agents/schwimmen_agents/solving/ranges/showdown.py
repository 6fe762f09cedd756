"""Heads-up showdowns in closed form: of a last turn, and of a range against a range."""

import numpy as np

from schwimmen_env.actions import PASS, SWAP_ALL
from schwimmen_env.kernel.api import compiled, exchanged, inlined, lowest, seat_at, strength
from schwimmen_env.kernel.api import state as s
from schwimmen_env.support.arrays import Array, Floats, Ints


@inlined
def copy_game(source: Ints, target: Ints) -> None:
    """Of two seats."""
    for field in range(s.SEATS + 2 * s.SEAT_SIZE):
        target[field] = source[field]


@inlined
def is_last_turn(game: Ints) -> bool:
    """Whether the mover can force the showdown with any move. Its strongest hand is then its best play."""
    at_limit = game[s.MOVER] == game[s.DEALER] and game[s.CIRCUITS] + 1 >= game[s.MAX_CIRCUITS]
    return bool(game[s.PHASE] != s.DEALERS_CHOICE and (at_limit or game[s.KNOCKER] != s.NOBODY))


@compiled
def strongest_move(game: Ints) -> int:
    """The move that leaves the mover the strongest hand: a pass, unless a swap is better."""
    hand, table = game[seat_at(game[s.MOVER]) + s.HAND], game[s.TABLE]
    best, most = PASS, strength(hand, game[s.TIES])
    for action in range(SWAP_ALL + game[s.MAY_SWAP_ALL] if game[s.PHASE] == s.TURN else 0):
        value = strength(hand ^ exchanged(hand, table, action), game[s.TIES])
        if value > most:
            best, most = action, value
    return best


@inlined
def last_turn_result(game: Ints, seat: int) -> int:
    """1, 0 or -1 for `seat`, if the mover makes its strongest move and the hands are shown."""
    hand, other = game[seat_at(game[s.MOVER]) + s.HAND], game[seat_at(1 - game[s.MOVER]) + s.HAND]
    hand ^= exchanged(hand, game[s.TABLE], strongest_move(game))
    lead = strength(hand, game[s.TIES]) - strength(other, game[s.TIES])
    return (int(lead > 0) - int(lead < 0)) * (1 if seat == game[s.MOVER] else -1)


def strengths(hands: Ints, ties: int) -> Ints:
    """What orders sets of three cards at a showdown."""
    found = np.empty_like(hands)
    _strengths(hands, ties, found)
    return found


def weight_below(hands: Ints, keys: Ints, others: Ints, other_keys: Ints, weights: Floats) -> Floats:
    """For each hand, the weight of the `others` that have a lower key and share no card with it."""
    order, other_order, sums = keys.argsort(), other_keys.argsort(), np.empty(len(hands))
    _weight_below(hands, keys, order, others, other_keys, other_order, weights, np.zeros((33, 33, 33)), sums)
    return sums


@compiled
def _strengths(hands: Ints, ties: int, found: Ints) -> None:
    for at in range(len(hands)):
        found[at] = strength(hands[at], ties)


@inlined
def _card(hand: int, slot: int, subset: int) -> int:
    """The card in a slot if the subset has that slot, or else 32."""
    for _ in range(slot):
        hand &= hand - 1
    return lowest(hand) if subset >> slot & 1 else 32


@inlined
def _cell(hand: int, subset: int) -> tuple[int, int, int]:
    """The cards of a subset of a hand, ascending."""
    a, b, c = _card(hand, 0, subset), _card(hand, 1, subset), _card(hand, 2, subset)
    return min(a, b, c), a + b + c - min(a, b, c) - max(a, b, c), max(a, b, c)


@compiled
def _weight_below(
    hands: Ints,
    keys: Ints,
    order: Ints,
    others: Ints,
    other_keys: Ints,
    other_order: Ints,
    weights: Floats,
    holding: Array,
    sums: Floats,
) -> None:
    """One sweep by key. `holding` has the weight so far of the hands with some cards, for inclusion and exclusion."""
    swept = 0
    for at in order:
        while swept < len(others) and other_keys[other_order[swept]] < keys[at]:
            for subset in range(8):
                holding[_cell(others[other_order[swept]], subset)] += weights[other_order[swept]]
            swept += 1
        sums[at] = 0.0
        for subset in range(8):
            sums[at] += holding[_cell(hands[at], subset)] * (-1 if 0b10010110 >> subset & 1 else 1)
