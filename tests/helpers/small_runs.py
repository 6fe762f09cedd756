"""Training runs that take a moment."""

from schwimmen_agents import TrainConfig

ROLLOUT = 64 * 8
SMALL_TOML = """
n_envs = 64
n_steps = 8
batch_size = 128
pool_every = 2
network = { width = 16, action_width = 8, opponent_width = 8 }
"""


def small(**settings):
    shape = {"width": 16, "action_width": 8, "opponent_width": 8}
    return TrainConfig(steps=3 * ROLLOUT, n_envs=64, n_steps=8, batch_size=128, pool_every=2, network=shape).changed(
        **settings
    )
