"""Heads-up showdowns without playing them out: after a last turn, and of one range against another."""

import numpy as np

from schwimmen_env.actions import PASS, SWAP_ALL
from schwimmen_env.kernel.api import compiled, count, exchanged, inlined, lowest, seat_at, strength
from schwimmen_env.kernel.api import state as s
from schwimmen_env.support.arrays import Floats, Ints


def hand_at(seat: int) -> int:
    """Where a game's state keeps a seat's hand."""
    return s.SEATS + s.SEAT_SIZE * seat + s.HAND


@inlined
def copy_game(source: Ints, target: Ints) -> None:
    """Copy a heads-up game's state into `target`."""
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
    """A number for each set of three cards, such that the higher number wins a showdown."""
    found = np.empty_like(hands)
    _strengths(hands, ties, found)
    return found


def weight_below(hands: Ints, keys: Ints, others: Ints, other_keys: Ints, weights: Floats) -> Floats:
    """For each hand, the weight of the `others` that have a lower key and share no card with it."""
    order, sums = other_keys.argsort(), np.empty(len(hands))
    lower = other_keys[order].searchsorted(keys)
    _weight_below(hands, lower, lower.argsort(), others[order], weights[order], np.zeros(33**3), sums)
    return sums


@compiled
def _strengths(hands: Ints, ties: int, found: Ints) -> None:
    for at in range(len(hands)):
        found[at] = strength(hands[at], ties)


@inlined
def _index(cards: int) -> int:
    """A number below 33 ** 3 for each set of up to three cards."""
    index = 0
    while cards:
        index, cards = 33 * index + lowest(cards) + 1, cards & cards - 1
    return index


@compiled
def _weight_below(
    hands: Ints, lower: Ints, order: Ints, others: Ints, weights: Floats, holding: Floats, sums: Floats
) -> None:
    """Go through the hands from the lowest key up. The first `lower[at]` of the sorted `others` are below hand `at`.

    `holding` has, for each set of cards, the weight of the others so far that hold it. Inclusion and exclusion over a
    hand's eight subsets then leaves the weight of those that hold none of its cards.
    """
    swept = 0
    for at in order:
        for other in range(swept, lower[at]):
            subset = others[other]
            for _ in range(8):
                holding[_index(subset)] += weights[other]
                subset = subset - 1 & others[other]
        swept, subset, sums[at] = lower[at], hands[at], 0.0
        for _ in range(8):
            sums[at] += holding[_index(subset)] * (-1 if count(subset) & 1 else 1)
            subset = subset - 1 & hands[at]
