"""The best response in one seat: down the game with the player's probabilities, and back up with the values."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from schwimmen_agents.solving.exact.bounds import find_bounds
from schwimmen_agents.solving.exact.policies import Policy, Questions
from schwimmen_agents.solving.exact.positions import HALVES, Layer, build_layers
from schwimmen_agents.solving.exact.steps import PARENT, Histories, branch, credit_best
from schwimmen_agents.solving.numbering import numbered
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.options import GameOptions
from schwimmen_env.players.checked import CheckedPlayer
from schwimmen_env.support.arrays import Array, Bytes, Floats

_BATCH = 4096


class GameGraph:
    """The positions that can follow some equally likely deals, with each seat's bounds. No player is involved."""

    def __init__(self, options: GameOptions, decks: Bytes) -> None:
        self.options = options
        self.decks = decks
        self.layers = build_layers(options, decks)
        self.bounds = [find_bounds(self.layers, seat) for seat in range(2)]


@dataclass
class Walk:
    """One traversal of a game, for a responder in one seat."""

    graph: GameGraph
    policy: Policy
    seat: int
    """The responder's."""
    progress: Callable[[float], None] | None = None
    """Called with the share that is done, counting the walks of both seats."""
    asked: int = 0
    """How many information states the player has been asked about."""

    def value(self) -> float:
        """The best response's expected reward."""
        size, views = len(self.graph.decks), self.graph.layers[0].views.astype(np.int64)
        deals = np.arange(size, dtype=np.int32)
        dealt = Histories(deals, np.zeros(size, np.int64), deals, np.ones(size), views[self.seat], views[1 - self.seat])
        total = np.zeros(1)
        memory = self.policy.initial_memory(1) if isinstance(self.policy, CheckedPlayer) else None
        self._descend(0, dealt, memory, total)
        return float(total[0] / (HALVES * size))

    def _descend(self, depth: int, now: Histories, memory: Array | None, parent_cells: Floats) -> None:
        """Add the best value of each of the responder's states in `now` to the cell that led to it."""
        layer, bounds = self.graph.layers[depth], self.graph.bounds[self.seat][depth]
        own, own_firsts = numbered(now.own_keys)
        other, other_firsts = numbered(now.other_keys)
        if memory is not None:
            memory = memory[now.other_keys[other_firsts] >> PARENT]
        probabilities = self._ask(depth, now, other_firsts, memory)

        positions = now.positions[own_firsts]
        responds, choices = layer.movers[positions] == self.seat, bounds.choices[positions]
        next_layer = self.graph.layers[min(depth + 1, len(self.graph.layers) - 1)]
        states = own, other, responds, choices, probabilities
        moves = layer.successors, bounds.low, bounds.high, next_layer.views[self.seat], next_layer.views[1 - self.seat]
        cells, later = np.zeros(len(responds) * NUM_ACTIONS), Histories.empty(len(own) * NUM_ACTIONS)
        if size := branch(now, states, moves, cells, later):
            later = later.rows(slice(size))
            for part in [later] if depth else self._subgames(later, next_layer):
                self._descend(depth + 1, part, memory, cells)
        credit_best(cells, responds, choices, now.own_keys[own_firsts], parent_cells)

    def _ask(self, depth: int, now: Histories, firsts: Array, memory: Array | None) -> Floats:
        """The player's probabilities in each of its states where it is to move. Its `memory` is updated in place."""
        graph, probabilities = self.graph, np.empty((len(firsts), NUM_ACTIONS))
        moving = np.flatnonzero(graph.layers[depth].movers[now.positions[firsts]] != self.seat)
        for start in range(0, len(moving), _BATCH):
            states = moving[start : start + _BATCH]
            rows = firsts[states]
            questions = Questions(graph.options, graph.decks, now.deals[rows], now.played[rows], depth, 1 - self.seat)
            if memory is None:
                probabilities[states] = questions.ask(self.policy, None)[0]
            else:
                probabilities[states], memory[states] = questions.ask(self.policy, memory[states])
        self.asked += len(moving)
        return probabilities

    def _subgames(self, now: Histories, layer: Layer) -> Iterator[Histories]:
        """Split histories by the dealer's choice and the first table. Both seats see those, so no state spans two."""
        public = layer.tables[now.positions] * np.int64(NUM_ACTIONS) + now.played
        order = np.argsort(public, kind="stable")
        parts = np.split(order, np.flatnonzero(np.diff(public[order])) + 1)
        for done, part in enumerate(parts, 1):
            yield now.rows(part)
            if self.progress:
                self.progress((self.seat + done / len(parts)) / 2)
