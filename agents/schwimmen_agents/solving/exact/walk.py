"""Walks the whole round for a responder in one seat: forwards with the player's probabilities, back with the values."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from schwimmen_agents.solving.exact.bounds import Bounds, find_bounds
from schwimmen_agents.solving.exact.policies import Policy, Questions
from schwimmen_agents.solving.exact.positions import HALVES, Layer, build_layers
from schwimmen_agents.solving.exact.steps import PARENT, Histories, branch, credit_best, narrow_choices
from schwimmen_agents.solving.numbering import numbered
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.options import GameOptions
from schwimmen_env.support.arrays import Array, Bytes, Floats

_BATCH = 4096


class Tree:
    """The rounds that begin with some equally likely deals. Nothing here depends on a player."""

    def __init__(self, options: GameOptions, decks: Bytes) -> None:
        self.options = options
        self.decks = decks
        self.layers = build_layers(options, decks)
        self.bounds = [find_bounds(self.layers, seat) for seat in range(2)]


@dataclass
class Walk:
    """One best response in the making."""

    tree: Tree
    policy: Policy
    seat: int
    """The responder's."""
    bounds: list[Bounds]
    progress: Callable[[float], None] | None = None
    """Gets the share done of the walks for both seats."""
    asked: int = field(default=0, init=False)

    def value(self, sees_all: bool = False) -> float:
        """The best response's expected reward. With `sees_all` it knows the whole deal."""
        size, views = len(self.tree.decks), self.tree.layers[0].views.astype(np.int64)
        deals = np.arange(size, dtype=np.int32)
        own_keys = deals.astype(np.int64) if sees_all else views[self.seat]
        dealt = Histories(deals, np.zeros(size, np.int64), deals, np.ones(size), own_keys, views[1 - self.seat])
        total = np.zeros(1)
        self._descend(0, dealt, self.policy.initial_memory(), total)
        return float(total[0] / (HALVES * size))

    def _descend(self, depth: int, now: Histories, memory: Array | None, parent_cells: Floats) -> None:
        layer, bounds = self.tree.layers[depth], self.bounds[depth]
        own, own_firsts = numbered(now.own_keys)
        other, other_firsts = numbered(now.other_keys)
        if memory is not None:
            memory = memory[now.other_keys[other_firsts] >> PARENT]
        probabilities = self._ask(depth, now, other_firsts, memory)

        positions = now.positions[own_firsts]
        responds, choices = layer.movers[positions] == self.seat, bounds.choices[positions]
        if responds.any():
            sums = np.zeros((len(responds), 2, NUM_ACTIONS))
            narrow_choices(now, own, responds, bounds.low, bounds.high, sums, choices)

        next_layer = self.tree.layers[min(depth + 1, len(self.tree.layers) - 1)]
        moves = (layer.successors, bounds.low, bounds.high)
        views = (next_layer.views[self.seat], next_layer.views[1 - self.seat])
        cells, later = np.zeros(len(responds) * NUM_ACTIONS), Histories.empty(len(own) * NUM_ACTIONS)
        if size := branch(now, own, other, responds, choices, probabilities, *moves, *views, cells, later):
            later = later.rows(slice(size))
            for part in [later] if depth else self._subgames(later, next_layer):
                self._descend(depth + 1, part, memory, cells)
        credit_best(cells, responds, choices, now.own_keys[own_firsts], parent_cells)

    def _ask(self, depth: int, now: Histories, firsts: Array, memory: Array | None) -> Floats:
        """A row for each of the player's states, filled where it is to move. `memory` is brought up to date."""
        probabilities = np.empty((len(firsts), NUM_ACTIONS))
        moving = np.flatnonzero(self.tree.layers[depth].movers[now.positions[firsts]] != self.seat)
        for start in range(0, len(moving), _BATCH):
            # Mostly all states are the player's turn, and a slice is much cheaper to write through.
            batch = slice(start, start + _BATCH)
            states = batch if len(moving) == len(firsts) else moving[batch]
            rows = firsts[states]
            questions = Questions(
                self.tree.options, self.tree.decks, now.deals[rows], now.lines[rows], depth, 1 - self.seat
            )
            if memory is None:
                probabilities[states] = self.policy.answer(questions, None)[0]
            else:
                probabilities[states], memory[states] = self.policy.answer(questions, memory[states])
        self.asked += len(moving)
        return probabilities

    def _subgames(self, now: Histories, layer: Layer) -> Iterator[Histories]:
        """Everyone sees the dealer's choice and the first table, so no later state spans two of those."""
        public = layer.tables[now.positions] * np.int64(NUM_ACTIONS) + now.lines
        order = np.argsort(public, kind="stable")
        parts = np.split(order, np.flatnonzero(np.diff(public[order])) + 1)
        for done, part in enumerate(parts, 1):
            yield now.rows(part)
            if self.progress:
                self.progress((self.seat + done / len(parts)) / 2)
