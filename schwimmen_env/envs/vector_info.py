"""Gymnasium's form of a vector's `info`: each array has a row per game, and `_name` says which rows count."""

from typing import Any

import numpy as np

from schwimmen_env.envs.seat_batch import SeatStep
from schwimmen_env.kernel import state as s
from schwimmen_env.kernel.intrinsics.bits import lowest
from schwimmen_env.kernel.jit import compiled, inlined
from schwimmen_env.kernel.scoring import half_points
from schwimmen_env.support.arrays import Array, Flags, Floats, Ints

Info = dict[str, Any]


def results_by_game(step: SeatStep, present: Flags) -> Info:
    """How the rounds ended in the games that are `present`. One compiled pass is quicker than `Showdowns`."""
    if not present.any():
        return {}
    size, seats = len(present), step.showdowns.num_players
    shapes = (3, size), (size, 3), (size, seats, 3), (2, size, seats)
    numbers, table, hands, counts = (np.zeros(shape, np.int64) for shape in shapes)
    scores, flags = np.zeros((size, seats)), np.zeros((2, size, seats), bool)
    _write_results(step.showdowns.games, step.round_over, present, numbers, table, hands, scores, counts, flags)
    names = ("round", "dealer", "knocker", "hands", "table", "scores", "tokens", "placing", "losers", "went_out")
    return flagged(dict(zip(names, (*numbers, hands, table, scores, *counts, *flags), strict=True)), present)


def flagged(values: Info, present: Flags) -> Info:
    """Arrays with a row for every game, and their flags."""
    return values | {f"_{name}": present.copy() for name in values}


def spread(rows: Array, present: Flags) -> Array:
    """`rows` where `present` is true, and zeros elsewhere."""
    whole = np.zeros((len(present), *rows.shape[1:]), rows.dtype)
    whole[present.nonzero()] = rows
    return whole


@compiled
def _write_results(
    games: Ints,
    round_over: Flags,
    present: Flags,
    numbers: Ints,
    table: Ints,
    hands: Ints,
    scores: Floats,
    counts: Ints,
    flags: Flags,
) -> None:
    shown = -1
    for at in range(len(present)):
        shown += round_over[at]
        if not present[at]:
            continue
        game = games[shown]
        numbers[0, at], numbers[1, at], numbers[2, at] = game[s.ROUND], game[s.DEALER], game[s.KNOCKER]
        _write_cards(game[s.TABLE], table[at])
        for seat in range(game[s.NUM_PLAYERS]):
            own = s.SEATS + seat * s.SEAT_SIZE
            hand = game[own + s.HAND]
            _write_cards(hand, hands[at, seat])
            scores[at, seat] = half_points(hand) / 2 if hand else 0.0
            counts[0, at, seat], counts[1, at, seat] = game[own + s.TOKENS], game[own + s.PLACE]
            flags[0, at, seat] = game[s.LOSERS] >> seat & 1
            flags[1, at, seat] = (game[s.DEALT_IN] ^ game[s.IN_PLAY]) >> seat & 1


@inlined
def _write_cards(cards: int, ids: Ints) -> None:
    for slot in range(3):
        ids[slot] = lowest(cards) if cards else -1
        cards &= cards - 1
