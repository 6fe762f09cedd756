"""The mask at an episode's end, and the space of full states."""

from typing import Any

import numpy as np
from gymnasium import spaces

from schwimmen_env.actions import NUM_ACTIONS, PASS
from schwimmen_env.cards import NUM_CARDS
from schwimmen_env.state.view import observation_highs

ONLY_PASS = (np.arange(NUM_ACTIONS) == PASS).astype(np.int8)
"""The mask at an episode's end. An empty one would give a masked policy NaN."""


def state_space(num_players: int) -> spaces.Box[Any]:
    """The space of full states."""
    hands_and_middle = np.ones(NUM_CARDS * (num_players + 1), np.int8)
    stock = np.full(NUM_CARDS, NUM_CARDS, np.int8)
    highs = np.concatenate([observation_highs(num_players), hands_and_middle, stock])
    return spaces.Box(np.zeros_like(highs), highs, dtype=np.int8)
