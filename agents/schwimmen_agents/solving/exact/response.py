"""The exact best response to a player."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from schwimmen_agents.solving.exact.policies import Policy, PolicyLike, as_policy
from schwimmen_agents.solving.exact.replays import all_deals
from schwimmen_agents.solving.exact.walk import GameGraph, Walk
from schwimmen_agents.solving.size import require_solvable
from schwimmen_env.options import GameOptions, game_options
from schwimmen_env.rules import RulesLike


@dataclass(frozen=True)
class BestResponse:
    """What the best response wins from a player in a heads-up round. A win counts 0.5."""

    value: float
    """The expected round reward, averaged over who deals. It is 0 against an equilibrium, and else above 0."""
    as_dealer: float
    as_non_dealer: float
    states: int
    """How many information states the player was asked about."""


def best_response(
    player: PolicyLike,
    rules: RulesLike = "mini",
    *,
    reward: str = "win",
    progress: Callable[[float], None] | None = None,
) -> BestResponse:
    """The exact value of the best response, with perfect recall, to a player that gives probabilities or to a table.

    `reward` only sets what the observations say. `progress` is called with the share done. Histories of probability 0
    are skipped, so a deterministic player is solved far sooner than one that mixes its moves.
    """
    options = game_options(2, rules, "round", reward)
    require_solvable(options)
    policy = as_policy(player, options.rules)
    return respond(whole_graph(options), policy, progress)


def respond(graph: GameGraph, policy: Policy, progress: Callable[[float], None] | None = None) -> BestResponse:
    """The best response in both seats, over the deals of `graph`."""
    walks = [Walk(graph, policy, seat, progress) for seat in range(2)]
    as_dealer, as_non_dealer = (walk.value() for walk in walks)
    return BestResponse((as_dealer + as_non_dealer) / 2, as_dealer, as_non_dealer, sum(walk.asked for walk in walks))


@lru_cache(maxsize=1)
def whole_graph(options: GameOptions) -> GameGraph:
    """The graph of all deals. The last one is kept for the next call."""
    return GameGraph(options, all_deals(options.rules))
