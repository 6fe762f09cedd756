"""`counter`: a rule player that remembers the cards, and an example of writing a fast player.

It is one compiled function from an observation to an action. Cards are sets of bits, and seat 0 is the player itself.
"""

import numpy as np
from numpy.typing import ArrayLike

from schwimmen_env.actions import KNOCK, PASS, SWAP_ALL
from schwimmen_env.features.beliefs import (
    empty_cdf,
    prob_below,
    prob_to_reach,
    sure_half_points,
    weigh_hands,
)
from schwimmen_env.features.hands import half_points_with, top_two
from schwimmen_env.kernel.api import (
    SCHNAUZ,
    compiled,
    count,
    exchanged,
    half_points,
    known_cards,
    layout,
    lowest,
    num_seats,
    seats_with,
    slot_cards,
    unseen_cards,
)
from schwimmen_env.players import DeterministicPlayer
from schwimmen_env.players.protocol import checked_batch
from schwimmen_env.support.arrays import Array, Bytes, Ints
from schwimmen_env.support.threads import in_parts, usable_cores

DEALER_KEEPS = 17
GOOD_HAND = 27
# The value of a move, in points of the hand that it leaves.
PER_POINT_OF_THE_BEST_PAIR = 0.1
# These count for less at a larger table, where the cards do not come round and the next seat is one rival of many.
PER_POINT_WAITING_ON_THE_TABLE = 0.6
FEEDING_A_GOOD_HAND = 8.0
FEEDING_THIRTY_ONE = 10.0
# Heads-up it knocks with a risk of losing up to this. With more seats, fewer lose, and it asks for far less.
KNOCK_RISK = 0.16

_STEPS_PER_DECISION = 16


class CounterPlayer(DeterministicPlayer):
    """Improves its hand without feeding the next seat, and knocks when somebody is probably lower."""

    is_thread_safe = is_cheap = True
    name = "counter"

    def act(self, observations: ArrayLike, action_masks: ArrayLike) -> Ints:
        rows, masks = checked_batch(observations, action_masks)
        actions = np.empty(len(rows), np.int64)

        def choose_part(part: slice) -> None:
            _choose_all(rows[part], masks[part], empty_cdf(), actions[part])

        in_parts(choose_part, len(rows), usable_cores(), cost=_STEPS_PER_DECISION)
        return actions


@compiled
def _choose_all(observations: Bytes, masks: Bytes, cdf: Array, actions: Ints) -> None:
    for row in range(len(actions)):
        actions[row] = choose(observations[row], masks[row], cdf)


@compiled
def choose(observation: Bytes, mask: Bytes, cdf: Array) -> int:
    """One decision. `cdf` is a scratch buffer for the belief about an opponent's hand."""
    hand, table = slot_cards(observation, layout.HAND), slot_cards(observation, layout.TABLE)
    if not table:
        return PASS if half_points(hand) >= 2 * DEALER_KEEPS else SWAP_ALL
    move = best_move(observation, mask, hand, table, cdf)
    cannot_improve = half_points(hand ^ exchanged(hand, table, move)) <= half_points(hand)
    if mask[KNOCK] and cannot_improve:
        bearable = KNOCK_RISK / count_opponents(observation) ** 2
        return KNOCK if risk_of_knocking(observation, hand, table, cdf) < bearable else move
    return move


@compiled
def count_opponents(observation: Bytes) -> int:
    """How many others are in play."""
    return count(seats_with(observation, layout.IN_PLAY)) - 1


@compiled
def best_move(observation: Bytes, mask: Bytes, hand: int, table: int, cdf: Array) -> int:
    """The swap or pass that leaves it the most and the next seat the least."""
    following = lowest(seats_with(observation, layout.IN_PLAY) & ~1) % num_seats(observation)
    their_cards = known_cards(observation, following)
    is_last_turn = seats_with(observation, layout.KNOCKER) != 0
    if not is_last_turn:
        weigh_hands(observation, following, unseen_cards(observation), cdf)
    best, best_value = PASS, -np.inf
    for action in range(PASS, -1, -1):
        if not mask[action]:
            continue
        moved = exchanged(hand, table, action)
        kept, left = hand ^ moved, table ^ moved
        value = half_points(kept) / 2
        if half_points(kept) >= SCHNAUZ:
            value += 100
        elif not is_last_turn:
            sure = sure_half_points(their_cards, left, observation[layout.MAY_SWAP_ALL])
            waiting = max(half_points_with(kept, left) - half_points(kept), 0) / 2
            of_the_table = (
                PER_POINT_WAITING_ON_THE_TABLE * waiting
                - FEEDING_A_GOOD_HAND * prob_to_reach(cdf, left, sure, 2 * GOOD_HAND)
                - FEEDING_THIRTY_ONE * prob_to_reach(cdf, left, sure, SCHNAUZ)
            )
            value += PER_POINT_OF_THE_BEST_PAIR * top_two(kept) + of_the_table / count_opponents(observation)
        if value > best_value:
            best, best_value = action, value
    return best


@compiled
def risk_of_knocking(observation: Bytes, hand: int, table: int, cdf: Array) -> float:
    """The probability that nobody ends lower, if each of the others gets its pick of this table."""
    offered = table if observation[layout.LAST_TURN] else 0
    in_play, risk = seats_with(observation, layout.IN_PLAY), 1.0
    for seat in range(1, num_seats(observation)):
        if in_play >> seat & 1:
            weigh_hands(observation, seat, unseen_cards(observation), cdf)
            sure = sure_half_points(known_cards(observation, seat), offered, observation[layout.MAY_SWAP_ALL])
            risk *= 1 - prob_below(cdf, offered, sure, half_points(hand))
    return risk
