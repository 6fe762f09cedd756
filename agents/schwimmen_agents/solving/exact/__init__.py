"""Exact exploitability, for heads-up rounds that are small enough."""

from schwimmen_agents.solving.exact.response import BestResponse, best_response
from schwimmen_agents.solving.exact.table import PolicyTable

__all__ = ["BestResponse", "PolicyTable", "best_response"]
