"""How a round ended, as `info` tells it: in arrays, and in the AEC environment's lists, which are made from those."""

from typing import Any

import numpy as np

from schwimmen_env.kernel import state as s
from schwimmen_env.kernel.intrinsics.bits import lowest
from schwimmen_env.kernel.jit import compiled, inlined
from schwimmen_env.kernel.scoring import half_points
from schwimmen_env.support.arrays import Array, Flags, Floats, Ints

_NAMES = ("round", "dealer", "knocker", "hands", "table", "scores", "losers", "tokens", "went_out", "placing")


def results_of(games: Ints, present: Flags | None = None) -> dict[str, Array]:
    """The results of kernel games at their showdown, with a row for each.

    With `present`, there is a row for each of its flags, and the games fill the true ones. In the others `round` is -1.
    """
    present = np.ones(len(games), bool) if present is None else present
    size, seats = len(present), (games.shape[1] - s.SEATS) // s.SEAT_SIZE
    numbers, hands, table = (np.full(shape, -1) for shape in ((3, size), (size, seats, 3), (size, 3)))
    scores, counts, flags = np.zeros((size, seats)), np.zeros((2, size, seats), int), np.zeros((2, size, seats), bool)
    _write_results(np.ascontiguousarray(games), present, numbers, hands, table, scores, counts, flags)
    # Indexing is several times quicker than unpacking an array.
    arrays = numbers[0], numbers[1], numbers[2], hands, table, scores, flags[0], counts[0], flags[1], counts[1]
    return dict(zip(_NAMES, arrays, strict=True))


def result_arrays(game: Ints, is_over: bool = True) -> dict[str, Any]:
    """One row of `results_of`: a game's result if its round `is_over`, and else a row with `round` -1."""
    return {name: rows[0] for name, rows in results_of(game[None], np.array([is_over])).items()}


def result_of(game: Ints) -> dict[str, Any]:
    """One game's result in Python values, with lists of seats in place of flags, and `None` for what is absent."""
    result = {name: rows.tolist()[0] for name, rows in results_of(game[None]).items()}
    return result | {
        "knocker": None if result["knocker"] == s.NOBODY else result["knocker"],
        "hands": [hand if hand[0] >= 0 else [] for hand in result["hands"]],
        "scores": [score or None for score in result["scores"]],
        "placing": [place or None for place in result["placing"]],
        "losers": [seat for seat, lost in enumerate(result["losers"]) if lost],
        "went_out": [seat for seat, went_out in enumerate(result["went_out"]) if went_out],
    }


@compiled
def _write_results(
    games: Ints, present: Flags, numbers: Ints, hands: Ints, table: Ints, scores: Floats, counts: Ints, flags: Flags
) -> None:
    written = 0
    for row in range(len(present)):
        if not present[row]:
            continue
        game = games[written]
        written += 1
        numbers[0, row], numbers[1, row], numbers[2, row] = game[s.ROUND], game[s.DEALER], game[s.KNOCKER]
        _write_cards(game[s.TABLE], table[row])
        for seat in range(game[s.NUM_PLAYERS]):
            at = s.seat_at(seat)
            _write_cards(game[at + s.HAND], hands[row, seat])
            scores[row, seat] = half_points(game[at + s.HAND]) / 2
            counts[0, row, seat], counts[1, row, seat] = game[at + s.TOKENS], game[at + s.PLACE]
            flags[0, row, seat] = game[s.LOSERS] >> seat & 1
            flags[1, row, seat] = (game[s.DEALT_IN] ^ game[s.IN_PLAY]) >> seat & 1


@inlined
def _write_cards(cards: int, ids: Ints) -> None:
    for slot in range(3):
        ids[slot] = lowest(cards) if cards else -1
        cards &= cards - 1
