"""Search by rollouts from the posterior over the hidden cards."""

from schwimmen_agents.solving.search.player import SearchPlayer
from schwimmen_agents.solving.search.settings import SearchSettings

__all__ = ["SearchPlayer", "SearchSettings"]
