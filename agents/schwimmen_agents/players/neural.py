"""A player that is a network."""

import os
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from schwimmen_agents.nn.inference import InferenceNetwork
from schwimmen_agents.nn.weights import Weights
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.features.rows import feature_bytes
from schwimmen_env.players import SamplingPlayer
from schwimmen_env.players.protocol import checked_batch
from schwimmen_env.support.arrays import Floats
from schwimmen_env.support.threads import in_parts, usable_cores

if TYPE_CHECKING:
    from schwimmen_agents.nn.network import FeatureNetwork

_CHUNK = 512  # rows at a time, so that their features stay in the processor's cache
_STEPS_PER_DECISION = 100


class NeuralPlayer(SamplingPlayer):
    """Samples from a network's policy as it is now, or with `deterministic` takes its most probable move.

    It plays any table size, without PyTorch. It uses as many threads as PyTorch or `OMP_NUM_THREADS` allows.
    """

    is_thread_safe = is_cheap = True

    trained_on: Sequence[Mapping[str, int | str]] = ()
    """The games that it learned, where a run folder tells."""

    def __init__(
        self,
        network: "Weights | FeatureNetwork",
        name: str = "network",
        seed: int | None = None,
        deterministic: bool = False,
    ) -> None:
        super().__init__(seed)
        self.weights = network if isinstance(network, Weights) else network.weights()
        self.name = name
        self.deterministic = deterministic
        self._inference = InferenceNetwork(self.weights)

    def probabilities(self, observations: ArrayLike, action_masks: ArrayLike) -> Floats:
        rows, masks = checked_batch(observations, action_masks)
        shape, probabilities = self.weights.shape, np.empty(masks.shape)

        def answer(part: slice) -> None:
            for start in range(part.start, part.stop, _CHUNK):
                chunk = slice(start, min(start + _CHUNK, part.stop))
                features = feature_bytes(rows[chunk], shape.beliefs, None, shape.tactics, shape.cards)
                self._inference.write_probabilities(features, masks[chunk], probabilities[chunk])

        in_parts(answer, len(rows), min(_threads(), usable_cores()), cost=_STEPS_PER_DECISION)
        return np.eye(NUM_ACTIONS).take(probabilities.argmax(axis=1), axis=0) if self.deterministic else probabilities


def _threads() -> int:
    limit = str(torch.get_num_threads()) if (torch := sys.modules.get("torch")) else os.getenv("OMP_NUM_THREADS", "")
    return int(limit) if limit.isdecimal() else usable_cores()
