"""Counts the rounds that could be `mini`, and how many states a best response asks about in the next size up.

python benchmarks/exact_sizes.py
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from schwimmen_agents.solving.exact.bounds import find_bounds
from schwimmen_agents.solving.exact.lines import all_deals
from schwimmen_agents.solving.exact.positions import Layer
from schwimmen_agents.solving.exact.response import as_policy
from schwimmen_agents.solving.exact.steps import Histories
from schwimmen_agents.solving.exact.walk import Tree, Walk
from schwimmen_agents.solving.size import estimated_histories
from schwimmen_env import PRESETS, Rules
from schwimmen_env.options import game_options
from schwimmen_env.rules import rules_name

MINI = PRESETS["mini"]
DECKS = (Rules(suits=3, ranks="9TA"), MINI, Rules(suits=2, ranks="79TJQA"), Rules(suits=2, ranks="789TJQA"))
# For each shape of twelve cards, the deck in which 31 and Feuer end rounds most often.
SHORTEST_OF_TWELVE = ((2, "9TJQKA"), (3, "JQKA"), (4, "QKA"))
SAMPLED_OPENINGS = 12


class SampledWalk(Walk):
    """Walks a few random openings (the dealer's choice with the first table), and scales their questions up."""

    scaled: list[int]

    def _subgames(self, now: Histories, layer: Layer) -> Iterator[Histories]:
        openings, self.scaled = list(super()._subgames(now, layer)), []
        for index in np.random.default_rng(self.seat).choice(len(openings), SAMPLED_OPENINGS, replace=False):
            before = self.asked
            yield openings[index]
            self.scaled.append((self.asked - before) * len(openings))


def tree_of(rules: Rules) -> Tree:
    return Tree(game_options(2, rules, "round"), all_deals(rules))


def information_states(rules: Rules) -> int:
    """With no line skipped, a player that tries everything is asked about each of its states once."""
    tree, total = tree_of(rules), 0
    for seat in range(2):
        walk = Walk(tree, as_policy("random", rules), seat, find_bounds(tree.layers, seat, prune=False))
        walk.value()
        total += walk.asked
    return total


def states_asked(rules: Rules) -> str:
    tree, mean, variance = tree_of(rules), 0.0, 0.0
    for seat in range(2):
        walk = SampledWalk(tree, as_policy("random", rules), seat, tree.bounds[seat])
        walk.value()
        mean += float(np.mean(walk.scaled))
        variance += float(np.var(walk.scaled, ddof=1)) / SAMPLED_OPENINGS
    return f"{mean / 1e6:.0f} million, standard error {variance**0.5 / 1e6:.0f} million"


def main() -> None:
    print("histories with 1, 2 and 3 circuits")
    for deck in DECKS:
        sizes = (estimated_histories(game_options(2, replace(deck, max_circuits=n), "round")) for n in (1, 2, 3))
        print(f"  {len(deck.deck)} cards:", *(f"{size:.1e}" for size in sizes))
    print(f"information states of mini: {information_states(MINI):,}")
    print("states asked of a player that tries everything")
    for suits, ranks in SHORTEST_OF_TWELVE:
        rules = replace(MINI, suits=suits, ranks=ranks)
        print(f"  {rules_name(rules)}: {states_asked(rules)}", flush=True)


if __name__ == "__main__":
    main()
