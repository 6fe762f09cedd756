"""The algorithms, and their policies as players."""

from schwimmen_agents.benchmark.algorithms.registry import Algorithm

__all__ = ["Algorithm"]
