"""Training runs that take a moment."""

from schwimmen_agents import TrainConfig

ROLLOUT = 64 * 8
SMALL_TOML = """
games = 64
rollout = 8
minibatch = 128
pool_every = 2
network = { width = 16, action_width = 8, opponent_width = 8 }
"""


def small(**settings):
    shape = {"width": 16, "action_width": 8, "opponent_width": 8}
    return TrainConfig(steps=3 * ROLLOUT, games=64, rollout=8, minibatch=128, pool_every=2, network=shape).changed(
        **settings
    )
