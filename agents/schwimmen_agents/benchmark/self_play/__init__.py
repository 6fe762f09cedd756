"""The self-play algorithms, a file each, and the parts that they share. Copy one to start your own."""

from schwimmen_agents.benchmark.execution.metered_env import SelfPlayEnv
from schwimmen_agents.benchmark.self_play.base import Collector, Network, SelfPlayAlgorithm, adam, log_policy

__all__ = ["Collector", "Network", "SelfPlayAlgorithm", "SelfPlayEnv", "adam", "log_policy"]
