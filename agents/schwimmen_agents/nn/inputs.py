"""The rows of feature bytes that a network reads."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from schwimmen_agents.nn.reading.reader import Reader
from schwimmen_agents.nn.weights import Weights
from schwimmen_env.features.rows import feature_bytes
from schwimmen_env.support.arrays import Bytes

Inputs: TypeAlias = Callable[..., Bytes]
"""From plain observations to rows, which are written to the keyword `out` if that is given."""


def inputs_of(weights: Weights) -> Inputs:
    """What makes a network's rows. If it reads hands, they depend on its opponent model as it is now."""
    shape = weights.shape
    if shape.reading:
        return Reader(weights.opponent_model).feature_bytes
    return partial(feature_bytes, use_beliefs=shape.beliefs, use_tactics=shape.tactics, use_cards=shape.cards)
