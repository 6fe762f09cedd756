"""The arena: how well players play, and how sure that is."""

from schwimmen_agents.evaluation.arena.settings import Settings
from schwimmen_agents.evaluation.duels import evaluate, mixed_table
from schwimmen_agents.evaluation.habits import Habits, Rate
from schwimmen_agents.evaluation.results import Duel, MixedTable, Tournament
from schwimmen_agents.evaluation.tournaments import tournament
from schwimmen_agents.stats.intervals import Estimate

__all__ = [
    "Duel",
    "Estimate",
    "Habits",
    "MixedTable",
    "Rate",
    "Settings",
    "Tournament",
    "evaluate",
    "mixed_table",
    "tournament",
]
