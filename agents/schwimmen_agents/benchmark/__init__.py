"""Compares RL algorithms: `bench` runs and reports, and `tune` finds their settings."""

from schwimmen_agents.benchmark.algorithms.registry import Algorithm
from schwimmen_agents.benchmark.execution.jobs import Conditions
from schwimmen_agents.benchmark.runner import Benchmark, bench
from schwimmen_agents.benchmark.tuning import Tuning, tune

__all__ = ["Algorithm", "Benchmark", "Conditions", "Tuning", "bench", "tune"]
