"""The compiled loops of the best response, each over all the histories of one depth.

For each history, `own` has the number of the responder's information state, and `other` that of the player's. Values
are summed in cells: cell `12 * state + action` belongs to one of the responder's states and one of its actions. Where
the player is to move, the state uses only the cell of action 0.
"""

from typing import NamedTuple

import numpy as np

from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.kernel.api import compiled, lowest
from schwimmen_env.state.information import kind_of
from schwimmen_env.support.arrays import Array, Floats, Ints

_VIEW_BITS = 26
PARENT = _VIEW_BITS + 2
"""A state's key packs its parent, the kind of the last action and the seat's view. `key >> PARENT` is the parent."""


class Histories(NamedTuple):
    """Histories of one depth: each is a deal, the actions played since, and the position that they lead to."""

    deals: Array
    played: Ints
    positions: Array
    weights: Floats
    """The probability that the player makes its moves in the history."""
    own_keys: Ints
    """Equal where the responder has seen the same. The parent is a cell."""
    other_keys: Ints
    """Equal where the player has seen the same. The parent is the player's state before."""

    @classmethod
    def empty(cls, size: int) -> "Histories":
        kinds = np.int32, np.int64, np.int32, np.float64, np.int64, np.int64
        return cls._make(np.empty(size, kind) for kind in kinds)

    def rows(self, rows: slice | Array) -> "Histories":
        return Histories._make(column[rows] for column in self)


@compiled
def branch(now: Histories, states: tuple[Array, ...], moves: tuple[Array, ...], cells: Floats, later: Histories) -> int:
    """Play every choice. Settled results are added to `cells`; the rest go to `later`. Returns how many those are."""
    own, other, responds, choices, probabilities = states
    successors, low, high, own_views, other_views = moves
    size = 0
    for at in range(len(own)):
        state, position, weight = own[at], now.positions[at], now.weights[at]
        actions, is_own = np.int64(choices[state]), responds[state]
        shares, settled = probabilities[other[at]], 0.0
        while actions:
            action = lowest(actions) & 15  # type: ignore[arg-type]
            actions &= actions - 1
            if low[position, action] != high[position, action]:
                if is_own or shares[action] > 0:
                    successor, kind = successors[position, action], kind_of(action) << _VIEW_BITS
                    cell = NUM_ACTIONS * state + (action if is_own else 0)
                    later.deals[size], later.played[size] = now.deals[at], now.played[at] << 4 | action
                    later.weights[size] = weight if is_own else weight * shares[action]
                    later.positions[size] = successor
                    later.own_keys[size] = cell << PARENT | kind | own_views[successor]
                    later.other_keys[size] = np.int64(other[at]) << PARENT | kind | other_views[successor]
                    size += 1
            elif is_own:
                cells[NUM_ACTIONS * state + action] += weight * low[position, action]
            else:
                settled += shares[action] * low[position, action]
        cells[NUM_ACTIONS * state] += weight * settled
    return size


@compiled
def credit_best(cells: Floats, responds: Array, choices: Array, keys: Ints, parent_cells: Floats) -> None:
    """Add the value of each state's best cell to the cell that led to the state."""
    for state in range(len(keys)):
        best = cells[NUM_ACTIONS * state]
        if responds[state]:
            best = -np.inf
            for action in range(NUM_ACTIONS):
                if choices[state] >> action & 1:
                    best = max(best, cells[NUM_ACTIONS * state + action])
        parent_cells[keys[state] >> PARENT] += best
