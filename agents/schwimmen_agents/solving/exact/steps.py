"""The solver's compiled loops, each over the histories of one depth.

`own` numbers the responder's information states among them, and `other` the player's. A cell is one of the
responder's states with one of its actions; where the player is to move, the state has the single cell of action 0.
"""

from typing import NamedTuple

import numpy as np

from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.kernel.api import compiled, lowest
from schwimmen_env.state.information import kind_of
from schwimmen_env.support.arrays import Array, Bytes, Floats, Ints

_VIEW_BITS = 26
PARENT = _VIEW_BITS + 2
"""A state's key is its parent, then the kind of the last action, then the seat's view. This shift leaves the parent."""


class Histories(NamedTuple):
    """Deals with a line of play each, all of one depth."""

    deals: Array
    lines: Ints
    positions: Array
    weights: Floats
    """The probability that the player follows the line."""
    own_keys: Ints
    """Equal where the responder has seen the same. The parent is a cell."""
    other_keys: Ints
    """Equal where the player has seen the same. The parent is the player's state before."""

    @classmethod
    def empty(cls, size: int) -> "Histories":
        return cls._make(
            np.empty(size, kind) for kind in (np.int32, np.int64, np.int32, np.float64, np.int64, np.int64)
        )

    def rows(self, rows: slice | Array) -> "Histories":
        return Histories._make(column[rows] for column in self)


@compiled
def narrow_choices(
    now: Histories, own: Array, responds: Array, low: Bytes, high: Bytes, bounds: Floats, choices: Array
) -> None:
    """In each state where the responder moves, drop the actions whose best case is no better than another's worst."""
    for at in range(len(own)):
        state, position = own[at], now.positions[at]
        if responds[state]:
            for action in range(NUM_ACTIONS):
                bounds[state, 0, action] += now.weights[at] * low[position, action]
                bounds[state, 1, action] += now.weights[at] * high[position, action]
    for state in range(len(responds)):
        if not responds[state]:
            continue
        safest = lowest(choices[state])
        for action in range(NUM_ACTIONS):
            if choices[state] >> action & 1 and bounds[state, 0, action] > bounds[state, 0, safest]:
                safest = action
        for action in range(NUM_ACTIONS):
            if action != safest and bounds[state, 1, action] <= bounds[state, 0, safest]:
                choices[state] &= ~(1 << action)


@compiled
def branch(
    now: Histories,
    own: Array,
    other: Array,
    responds: Array,
    choices: Array,
    probabilities: Floats,
    successors: Array,
    low: Bytes,
    high: Bytes,
    own_views: Array,
    other_views: Array,
    cells: Floats,
    later: Histories,
) -> int:
    """Play every choice. Settled results are added to `cells`; the rest go to `later`. Returns how many those are."""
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
                    later.deals[size], later.lines[size] = now.deals[at], now.lines[at] << 4 | action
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
