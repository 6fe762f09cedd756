"""One seat's pass over the tree: down with the reach probabilities, and back up with its counterfactual values."""

from typing import NamedTuple

import numpy as np

from schwimmen_agents.solving.cfr.tree import PublicTree, States
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.kernel.api import compiled, inlined
from schwimmen_env.support.arrays import Array

UPDATE, RESPOND, EVALUATE = range(3)
"""The kinds of pass: an update of CFR, a best response to the average policy, or that policy against itself."""


class Sweep(NamedTuple):
    """The seat and the kind of one pass, with the arrays that it reads and updates."""

    seat: int
    kind: int
    regrets: Array
    average: Array
    """`(states, 12)`, as the regrets: the discounted sum of the policies, each weighted by the seat's own reach."""
    positive_discount: float
    average_discount: float


class Scratch(NamedTuple):
    """One thread's scratch buffers, with an entry for each sequence of the largest opening."""

    policy: Array
    reach: Array
    values: Array

    @classmethod
    def of(cls, tree: PublicTree) -> "Scratch":
        return cls(*np.zeros((3, NUM_ACTIONS * (tree.state_ends[0] + np.diff(tree.state_ends).max())), np.float32))


@compiled
def sweep_openings(tree: PublicTree, sweep: Sweep, scratch: Scratch, first: int, stride: int) -> None:
    """Pass over every `stride`-th opening from `first` on. The shared states' values add up in `scratch`."""
    shared, (policy, reach, values) = tree.state_ends[0], scratch
    states, sequences, payoffs = tree.entries
    sign = np.float32(1 - 2 * sweep.seat)
    for sequence in range(NUM_ACTIONS * shared):
        values[sequence] = 0
    reach[0] = 1
    _down(tree.states, sweep, policy, reach, values, 1, shared, 0)
    for opening in range(first, len(tree.state_ends) - 1, stride):
        start, end = tree.state_ends[opening], tree.state_ends[opening + 1]
        _down(tree.states, sweep, policy, reach, values, start, end, start - shared)
        for at in range(tree.entry_ends[opening], tree.entry_ends[opening + 1]):
            state, other, cell = states[at], np.uint32(sequences[at]), np.uint32(NUM_ACTIONS * states[at])
            if (tree.states.seats[start - shared + state] if state >= shared else 0) != sweep.seat:
                total = np.float32(0)
                for action in range(NUM_ACTIONS):
                    total += reach[cell + np.uint32(action)] * payoffs[at, action]
                values[other] += sign * total
            elif reach[other]:
                weight = sign * reach[other]
                for action in range(NUM_ACTIONS):
                    values[cell + np.uint32(action)] += weight * payoffs[at, action]
        sweep_up(tree.states, sweep, scratch, start, end, start - shared)


@inlined
def _down(
    states: States, sweep: Sweep, policy: Array, reach: Array, values: Array, start: int, end: int, offset: int
) -> None:
    """Fill in the states' policy, by regret matching or from the average, and their reach. Clear their values."""
    weights = sweep.regrets if sweep.kind == UPDATE else sweep.average
    for state in range(start, end):
        cell, total, legal = np.uint32(NUM_ACTIONS * (state - offset)), np.float32(0), 0
        for action in range(NUM_ACTIONS):
            total += max(weights[state, action], np.float32(0))
            legal += states.masks[state, action]
        scale, even = (1 / total, 0.0) if total > 0 else (0.0, 1 / legal)
        before = reach[states.parents[state]]
        for action in range(NUM_ACTIONS):
            share = max(weights[state, action], np.float32(0)) * scale + states.masks[state, action] * even
            policy[cell + np.uint32(action)], reach[cell + np.uint32(action)] = share, before * share
            values[cell + np.uint32(action)] = 0


@compiled
def sweep_up(states: States, sweep: Sweep, scratch: Scratch, start: int, end: int, offset: int) -> None:
    """Add the value of each of the seat's states to its parent's, latest first. An update also adds the regrets."""
    (policy, reach, values), regrets, average = scratch, sweep.regrets, sweep.average
    for state in range(end - 1, start - 1, -1):
        if states.seats[state] != sweep.seat:
            continue
        cell, value = np.uint32(NUM_ACTIONS * (state - offset)), np.float32(0)
        for action in range(NUM_ACTIONS):
            value += policy[cell + np.uint32(action)] * values[cell + np.uint32(action)]
        for action in range(NUM_ACTIONS if sweep.kind == RESPOND else 0):
            if states.masks[state, action]:
                value = max(value, values[cell + np.uint32(action)])
        for action in range(NUM_ACTIONS if sweep.kind == UPDATE else 0):
            regret = regrets[state, action] + (values[cell + np.uint32(action)] - value) * states.masks[state, action]
            regret *= sweep.positive_discount if regret > 0 else 0.5
            regrets[state, action] = regret if abs(regret) > 1e-20 else 0  # subnormal numbers are slow
            average[state, action] = average[state, action] * sweep.average_discount + reach[cell + np.uint32(action)]
        values[states.parents[state]] += value
