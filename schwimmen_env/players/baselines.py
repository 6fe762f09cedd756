"""The two players that come with the game: `random` and `greedy`."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from schwimmen_env.actions import KNOCK, NUM_ACTIONS, PASS, SWAP_ALL
from schwimmen_env.errors import InputError, unknown
from schwimmen_env.kernel import layout
from schwimmen_env.kernel.intrinsics.bits import count
from schwimmen_env.kernel.jit import compiled, inlined
from schwimmen_env.kernel.reading import seats_with, slot_cards
from schwimmen_env.kernel.round import exchanged
from schwimmen_env.kernel.scoring import SCHNAUZ, half_points
from schwimmen_env.players.protocol import DeterministicPlayer, SamplingPlayer, checked_batch
from schwimmen_env.support.arrays import Bytes, Floats, Ints

_DEALER_KEEPS = 18
_KNOCK_HEADS_UP = 23
_KNOCK_OTHERWISE = 26
_BY_TABLE_SIZE = -1.0


class RandomPlayer(SamplingPlayer):
    """Picks evenly among the legal actions."""

    name = "random"
    is_thread_safe = is_cheap = True

    def probabilities(self, observations: ArrayLike, action_masks: ArrayLike) -> Floats:
        masks = checked_batch(observations, action_masks)[1]
        probabilities = np.empty(masks.shape)
        _spread_evenly(masks, probabilities)
        return probabilities


@compiled
def _spread_evenly(masks: Bytes, probabilities: Floats) -> None:
    for row in range(len(masks)):
        legal = 0
        for action in range(NUM_ACTIONS):
            legal += masks[row, action]
        share = 1 / legal
        for action in range(NUM_ACTIONS):
            probabilities[row, action] = share * masks[row, action]


class GreedyPlayer(DeterministicPlayer):
    """The baseline: takes the best swap, and knocks from `threshold` on. Its play is fixed for good.

    Without a threshold it knocks from 23 with two seats in play, and from 26 with more.
    """

    is_thread_safe = is_cheap = True

    def __init__(self, threshold: float | None = None) -> None:
        given: object = threshold
        if given is not None and not (isinstance(given, Real) and 0 <= float(given) <= 99):
            raise InputError(f"greedy's threshold must be a score from 0 to 99, not {threshold!r}")
        self.threshold = threshold
        self.name = "greedy" if threshold is None else f"greedy:{threshold:g}"

    def act(self, observations: ArrayLike, action_masks: ArrayLike) -> Ints:
        rows, masks = checked_batch(observations, action_masks)
        actions = np.empty(len(rows), np.int64)
        _greedy_actions(rows, masks, _BY_TABLE_SIZE if self.threshold is None else float(self.threshold), actions)
        return actions


@compiled
def _greedy_actions(observations: Bytes, masks: Bytes, threshold: float, actions: Ints) -> None:
    for at in range(len(actions)):
        actions[at] = _greedy_action(observations[at], masks[at], threshold)


@inlined
def _greedy_action(observation: Bytes, mask: Bytes, threshold: float) -> int:
    hand, table = slot_cards(observation, layout.HAND), slot_cards(observation, layout.TABLE)
    own = half_points(hand)
    if not table:
        return PASS if own >= 2 * _DEALER_KEEPS else SWAP_ALL
    if threshold == _BY_TABLE_SIZE:
        threshold = _KNOCK_HEADS_UP if count(seats_with(observation, layout.IN_PLAY)) == 2 else _KNOCK_OTHERWISE
    best_swap, best = PASS, 0
    for action in range(SWAP_ALL + 1):
        after = half_points(hand ^ exchanged(hand, table, action))
        if mask[action] and after > best:
            best_swap, best = action, after
    if mask[KNOCK] and own >= 2 * threshold and best < SCHNAUZ:
        return KNOCK
    return best_swap if best > own else PASS


def rule_player(name: str, seed: int | None = None) -> RandomPlayer | GreedyPlayer:
    """`random`, `greedy` or `greedy:K`."""
    kind, colon, threshold = name.strip().lower().partition(":")
    if kind == "random" and not colon:
        return RandomPlayer(seed)
    if kind != "greedy":
        raise unknown("player", name, ["random", "greedy", "greedy:K"])
    try:
        return GreedyPlayer(float(threshold) if colon else None)
    except ValueError:
        raise InputError(f"player {name!r}: the threshold must be a score from 0 to 99, as in greedy:25") from None
