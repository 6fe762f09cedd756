"""Training with Stable-Baselines3: vector environments, the league and run folders."""

from schwimmen_agents.training.config import Table, TrainConfig
from schwimmen_agents.training.envs.vec_env import SchwimmenVecEnv
from schwimmen_agents.training.runs.run import TrainResult, resume, train

__all__ = ["SchwimmenVecEnv", "Table", "TrainConfig", "TrainResult", "resume", "train"]
