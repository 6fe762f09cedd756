"""The arena: how well players play, and how sure that is."""

from schwimmen_agents.evaluation.duels import Duel, evaluate
from schwimmen_agents.evaluation.intervals import Estimate

__all__ = ["Duel", "Estimate", "evaluate"]
