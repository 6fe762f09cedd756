"""A player that is a network."""

import numpy as np
import torch
from numpy.typing import ArrayLike

from schwimmen_agents.nn.inference import FrozenNetwork
from schwimmen_agents.nn.network import Network
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.features.rows import feature_bytes
from schwimmen_env.players import SamplingPlayer
from schwimmen_env.players.protocol import checked_batch
from schwimmen_env.support.arrays import Floats
from schwimmen_env.support.released import renamed
from schwimmen_env.support.threads import in_parts, usable_cores

_CHUNK = 512  # rows at a time, so that their features stay in the processor's cache
_STEPS_PER_DECISION = 100


@renamed(likeliest="deterministic")
class NeuralPlayer(SamplingPlayer):
    """Samples from a network's policy as it is now, or with `deterministic` takes its most probable move.

    It plays any table size, and uses as many threads as PyTorch would.
    """

    def __init__(
        self, network: Network, name: str = "network", seed: int | None = None, deterministic: bool = False
    ) -> None:
        super().__init__(seed)
        self.network = network
        self.name = name
        self.deterministic = deterministic
        self._frozen = FrozenNetwork(network)

    def probabilities(self, observations: ArrayLike, action_masks: ArrayLike) -> Floats:
        rows, masks = checked_batch(observations, action_masks)
        shape, probabilities = self.network.shape, np.empty(masks.shape)

        def answer(part: slice) -> None:
            for start in range(part.start, part.stop, _CHUNK):
                chunk = slice(start, min(start + _CHUNK, part.stop))
                features = feature_bytes(rows[chunk], shape.beliefs, use_tactics=shape.tactics)
                self._frozen.write_probabilities(features, masks[chunk], probabilities[chunk])

        in_parts(answer, len(rows), min(torch.get_num_threads(), usable_cores()), cost=_STEPS_PER_DECISION)
        return np.eye(NUM_ACTIONS).take(probabilities.argmax(axis=1), axis=0) if self.deterministic else probabilities
