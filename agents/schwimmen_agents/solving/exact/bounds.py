"""The least and the most that each action can bring the responder, whatever the other player does afterwards.

These bounds hold for every player. They let the solver skip histories that cannot change the value.
"""

from typing import NamedTuple

import numpy as np

from schwimmen_agents.solving.exact.positions import HALVES, NO_POSITION, Layer
from schwimmen_agents.solving.exact.replays import DEALER
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.support.arrays import Array, Bytes, Flags

_BITS = 1 << np.arange(NUM_ACTIONS, dtype=np.int16)
_BEYOND = np.int8(HALVES)  # more than any reward


class Bounds(NamedTuple):
    """For each position of one layer and each action, in halves. Where `low` equals `high`, the result is settled."""

    choices: Array
    """The actions that may be best, with a bit for each."""
    low: Bytes
    high: Bytes


def find_bounds(layers: list[Layer], seat: int) -> list[Bounds]:
    """The bounds in each layer for a responder in `seat`, from the last layer back to the first."""
    found: list[Bounds] = []
    worst = best = np.zeros(1, np.int8)
    for layer in reversed(layers):
        responds, goes_on = layer.movers == seat, layer.successors != NO_POSITION
        rewards = layer.rewards if seat == DEALER else -layer.rewards
        low = np.where(goes_on, worst[layer.successors], rewards)
        high = np.where(goes_on, best[layer.successors], rewards)
        best = high.max(axis=1, where=_flags(layer.legal), initial=-_BEYOND)
        # An action that is sure of the best result, whatever the hidden cards, makes the others needless.
        views = layer.views[seat]
        sure = np.full(views.max() + 1, _BITS.sum(), np.int16)
        np.bitwise_and.at(sure, views, (low >= best[:, None]) @ _BITS & layer.legal)
        choices = np.where(responds & (sure[views] != 0), (sure & -sure)[views], layer.legal)
        worst = low.min(axis=1, where=_flags(choices), initial=_BEYOND)
        found.append(Bounds(choices, low, high))
    return found[::-1]


def _flags(sets: Array) -> Flags:
    return np.asarray(sets[:, None] & _BITS != 0)
