"""What each action can still bring the responder, however the other player goes on.

These bounds hold for every player. They let the solver skip lines that cannot change the value.
"""

from dataclasses import dataclass

import numpy as np

from schwimmen_agents.solving.exact.lines import DEALER
from schwimmen_agents.solving.exact.positions import HALVES, NO_POSITION, Layer
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.support.arrays import Array, Bytes, Flags

ANY_ACTION = (1 << NUM_ACTIONS) - 1

_BITS = 1 << np.arange(NUM_ACTIONS, dtype=np.int16)
_BEYOND = np.int8(HALVES)  # more than any reward


@dataclass(frozen=True)
class Bounds:
    """For the positions of one layer, in halves. Where `low` equals `high`, the result is settled."""

    choices: Array
    """The set of actions worth trying."""
    low: Bytes
    high: Bytes


def find_bounds(layers: list[Layer], seat: int, allowed: int = ANY_ACTION, prune: bool = True) -> list[Bounds]:
    """The bounds of a responder in `seat` that keeps to the `allowed` actions. Without `prune`, no bound binds."""
    found: list[Bounds] = []
    worst = best = np.zeros(1, np.int8)
    for layer in reversed(layers):
        responds, goes_on = layer.movers == seat, layer.successors != NO_POSITION
        rewards = layer.rewards if seat == DEALER else -layer.rewards
        low = np.where(goes_on, worst[layer.successors] if prune else -_BEYOND, rewards)
        high = np.where(goes_on, best[layer.successors] if prune else _BEYOND, rewards)
        choices = np.where(responds, layer.legal & allowed, layer.legal)
        best = high.max(axis=1, where=_flags(choices), initial=-_BEYOND)
        if prune:
            # An action that is sure of the best result, whatever the hidden cards, makes the others needless.
            views = layer.views[seat]
            sure = np.full(views.max() + 1, ANY_ACTION, np.int16)
            np.bitwise_and.at(sure, views, (low >= best[:, None]) @ _BITS & choices)
            choices = np.where(responds & (sure[views] != 0), (sure & -sure)[views], choices)
        worst = low.min(axis=1, where=_flags(choices), initial=_BEYOND)
        found.append(Bounds(choices, low, high))
    return found[::-1]


def _flags(sets: Array) -> Flags:
    return np.asarray(sets[:, None] & _BITS != 0)
