"""The Player protocol, the one checked way to ask a player, and `random` and `greedy`."""

from schwimmen_env.players.baselines import GreedyPlayer, RandomPlayer, rule_player
from schwimmen_env.players.protocol import DeterministicPlayer, Player, SamplingPlayer

__all__ = ["DeterministicPlayer", "GreedyPlayer", "Player", "RandomPlayer", "SamplingPlayer", "rule_player"]
