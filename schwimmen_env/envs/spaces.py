"""The Gymnasium spaces of the game."""

from typing import Any

import numpy as np
from gymnasium import spaces

from schwimmen_env.cards import NUM_CARDS
from schwimmen_env.state.view import observation_highs
from schwimmen_env.support.arrays import Bytes


def observation_space(num_players: int) -> spaces.Box[Any]:
    """The space of flat observations."""
    return _up_to(observation_highs(num_players))


def state_space(num_players: int) -> spaces.Box[Any]:
    """The space of full states."""
    hands_and_middle = np.ones(NUM_CARDS * (num_players + 1), np.int8)
    stock = np.full(NUM_CARDS, NUM_CARDS, np.int8)
    return _up_to(np.concatenate([observation_highs(num_players), hands_and_middle, stock]))


def _up_to(highs: Bytes) -> spaces.Box[Any]:
    return spaces.Box(np.zeros_like(highs), highs, dtype=np.int8)
