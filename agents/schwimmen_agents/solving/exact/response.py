"""The exact best response to a player."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from schwimmen_agents.players import PlayerLike
from schwimmen_agents.solving.cfr.solution import Solution, is_solution
from schwimmen_agents.solving.exact.lines import all_deals
from schwimmen_agents.solving.exact.policies import PlayerPolicy, Policy, TablePolicy
from schwimmen_agents.solving.exact.table import Entry, PolicyTable
from schwimmen_agents.solving.exact.walk import Tree, Walk
from schwimmen_agents.solving.ranges.public import policy_of
from schwimmen_agents.solving.size import require_solvable
from schwimmen_env.errors import InputError
from schwimmen_env.options import GameOptions, game_options
from schwimmen_env.rules import Rules, RulesLike, as_rules, rules_name


@dataclass(frozen=True)
class BestResponse:
    """What the best response wins from a player in a heads-up round. A win counts 0.5."""

    value: float
    """The expected round reward, averaged over who deals. It is 0 against an equilibrium, and more against all else."""
    as_dealer: float
    as_non_dealer: float
    states: int
    """How many information states the player was asked about."""


def best_response(
    player: PlayerLike | PolicyTable | Mapping[str, Entry],
    rules: RulesLike = "mini",
    *,
    reward: str = "win",
    progress: Callable[[float], None] | None = None,
) -> BestResponse:
    """The exact value of the best response, with perfect recall, to a player that gives probabilities or to a table.

    `reward` only sets what the observations say. `progress` is called with the share done.

    On `mini`, a player that gives every action some probability is asked about 20 million states, and the solver
    adds about 10 s of one core to the player's own time. Lines of probability 0 are skipped, so a deterministic player
    is asked about 0.6 million, and the solver takes 0.5 s. The first call for some rules takes 0.5 s more.
    """
    options = game_options(2, rules, "round", reward)
    require_solvable(options)
    policy = as_policy(player, options.rules)
    return solve(whole_tree(options), policy, progress)


def solve(tree: Tree, policy: Policy, progress: Callable[[float], None] | None = None) -> BestResponse:
    """The best response in both seats, over the deals of `tree`."""
    values, asked = [], 0
    for seat in range(2):
        walk = Walk(tree, policy, seat, tree.bounds[seat], progress)
        values.append(walk.value())
        asked += walk.asked
    return BestResponse(sum(values) / 2, values[0], values[1], asked)


@lru_cache(maxsize=1)
def whole_tree(options: GameOptions) -> Tree:
    """The tree of all deals. The last one is kept for the next call."""
    return Tree(options, all_deals(options.rules))


def as_policy(player: PlayerLike | PolicyTable | Mapping[str, Entry], rules: Rules) -> Policy:
    """Load a player, or a table: a PolicyTable, its entries, or its `.json` file."""
    if isinstance(player, Mapping):
        player = PolicyTable(player, rules)
    elif isinstance(player, str | os.PathLike) and is_solution(player):
        player = Solution.load(player)
    elif isinstance(player, str | os.PathLike) and Path(player).suffix.lower() == ".json":
        player = PolicyTable.load(player)
    if not isinstance(player, PolicyTable):
        return PlayerPolicy(policy_of(player))
    if (own := as_rules(player.rules)) != rules:
        raise InputError(f"the table is for other rules ({rules_name(own)}) than these ({rules_name(rules)})")
    return TablePolicy(player)
