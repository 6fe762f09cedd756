"""The arena's random streams. None is one that a batch or a training run with the same seed uses."""

import hashlib

import numpy as np

from schwimmen_env.envs.batch import game_seeds
from schwimmen_env.support.arrays import Ints

# Every purpose that is passed to `stream_seed` is hashed into the seed. To reword one would change published scores.
BASELINE_PLAYERS = "stand-ins"
SCORED = "scored deals"
PILOT = "pilot deals"
FITTING = "fitting deals"


def stream_seed(seed: int, purpose: str) -> int:
    """A seed of its own for each purpose."""
    return int.from_bytes(hashlib.sha256(f"arena/{purpose}/{seed}".encode()).digest()[:8]) >> 1


def deal_seeds(seed: int, purpose: str, first: int, count: int) -> Ints:
    """The seeds of `count` deals, from the one numbered `first`. Each fixes the first dealer and every deck."""
    return game_seeds(stream_seed(seed, purpose), np.arange(first, first + count))
