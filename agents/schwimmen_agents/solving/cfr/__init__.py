"""An equilibrium of a small heads-up round, by Discounted CFR over the public tree."""

from schwimmen_agents.solving.cfr.solution import Solution
from schwimmen_agents.solving.cfr.solver import solve

__all__ = ["Solution", "solve"]
