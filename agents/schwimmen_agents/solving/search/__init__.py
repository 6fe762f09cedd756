"""Search by rollouts from the posterior: as a player, and as an attack on one."""

from schwimmen_agents.solving.search.lookahead import SURE, WARY, SearchSettings
from schwimmen_agents.solving.search.player import SearchPlayer

__all__ = ["SURE", "WARY", "SearchPlayer", "SearchSettings"]
