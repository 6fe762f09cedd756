"""Rule, search and neural players, and the names that they go by."""

from schwimmen_agents.players.loading import PlayerLike, load_player

__all__ = ["PlayerLike", "load_player"]
