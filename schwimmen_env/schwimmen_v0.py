"""Version 0 of the game, under PettingZoo's usual names. Its deals, observations and rewards never change."""

from schwimmen_env.envs.aec import SchwimmenEnv

env = raw_env = SchwimmenEnv

__all__ = ["env", "raw_env"]
