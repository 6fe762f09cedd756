"""Draws another history that looks the same to one seat."""

from collections.abc import Callable, Sequence

from schwimmen_env.actions import SWAP_ALL
from schwimmen_env.cards import card_set
from schwimmen_env.kernel import state as s
from schwimmen_env.kernel.round import exchanged
from schwimmen_env.openspiel.history import Node
from schwimmen_env.state.information import read_key

Sampler = Callable[[], float]


def resampled_moves(now: Node, moves: Sequence[int], seat: int, sampler: Sampler) -> list[int]:
    """Moves like `moves`, which led to `now`, with the cards that `seat` has not seen dealt anew.

    Every deal that fits is equally likely. A deal under which the round would have ended by now is drawn again.
    """
    if now.is_over:  # the showdown has shown all hands
        return list(moves)
    while True:
        outcomes = [_below(len(now.decks), sampler)] if now.decks else _unseen_shuffled(now, seat, sampler)
        if (found := _moves_if_alike(now, len(moves), seat, outcomes)) is not None:
            return found


def _below(bound: int, sampler: Sampler) -> int:
    return min(int(sampler() * bound), bound - 1)


def _unseen_shuffled(now: Node, seat: int, sampler: Sampler) -> list[int]:
    """A whole deck, in ascending threes. A card that has been seen was dealt where it was: the play tells where."""
    seen = {card for _, hand, table in map(read_key, now.keys_of(seat)) for card in hand + table}
    deck = [*now.cards, *now.undrawn()]
    unseen = [card for card in deck if card not in seen]
    deck = [card if card in seen else unseen.pop(_below(len(unseen), sampler)) for card in deck]
    return [card for start in range(0, len(deck), 3) for card in sorted(deck[start : start + 3])]


def _moves_if_alike(now: Node, length: int, seat: int, outcomes: list[int]) -> list[int] | None:
    other, moves, chance = Node(now.options, now.decks), [], iter(outcomes)
    actions = (*now.actions, now.waiting)
    for _ in range(length):
        if other.is_chance:
            move: int | None = next(chance)
        elif other.is_over or (move := actions[len(other.actions)]) is None:
            return None
        elif move < SWAP_ALL:
            move = _same_swap(other, now.keys[len(other.keys)][seat])
        if move is None:
            return None
        moves.append(move)
        other = other.after_chance(move) if other.is_chance else other.after_action(move)
    return moves if other.keys_of(seat) == now.keys_of(seat) and not other.is_over else None


def _same_swap(other: Node, key: int) -> int | None:
    """The swap that leaves the table as it was seen. Its id depends on the hidden cards."""
    assert other.game is not None
    hand, table = other.game[s.seat_at(other.game[s.MOVER]) + s.HAND], other.game[s.TABLE]
    moved = table ^ card_set(read_key(key)[2])
    return next((action for action in range(SWAP_ALL) if exchanged(hand, table, action) == moved), None)
