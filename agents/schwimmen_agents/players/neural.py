"""A player that is a network."""

import numpy as np
import torch
from numpy.typing import ArrayLike

from schwimmen_agents.players.features import feature_bytes
from schwimmen_agents.players.network import Network
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.arrays import Bytes, Floats
from schwimmen_env.asking import checked_batch
from schwimmen_env.players import SamplingPlayer

_CHUNK = 1024  # rows at a time, so that the layers stay in the processor's cache
_PADDED_TO = 16  # BLAS rounds the rows of a ragged edge differently, and a seed must not depend on the batch's width


class NeuralPlayer(SamplingPlayer):
    """Samples from a network's policy, or with `likeliest` takes its likeliest move. It plays any table size."""

    def __init__(
        self, network: Network, name: str = "network", seed: int | None = None, likeliest: bool = False
    ) -> None:
        super().__init__(seed)
        self.network = network
        self.name = name
        self.likeliest = likeliest

    def probabilities(self, observations: ArrayLike, action_masks: ArrayLike) -> Floats:
        rows, masks = checked_batch(observations, action_masks)
        probabilities = np.empty(masks.shape)
        for start in range(0, len(rows), _CHUNK):
            part = slice(start, start + _CHUNK)
            probabilities[part] = self._policy(rows[part], masks[part])
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        return np.eye(NUM_ACTIONS).take(probabilities.argmax(axis=1), axis=0) if self.likeliest else probabilities

    def _policy(self, observations: Bytes, masks: Bytes) -> Floats:
        inputs = [feature_bytes(observations, self.network.shape.beliefs), masks]
        if missing := -len(masks) % _PADDED_TO:
            inputs = [np.concatenate([rows, np.zeros((missing, rows.shape[1]), np.int8)]) for rows in inputs]
        with torch.inference_mode():
            log_probabilities = self.network(*map(torch.from_numpy, inputs))
        return np.exp(np.asarray(log_probabilities[: len(masks)], np.float64))
