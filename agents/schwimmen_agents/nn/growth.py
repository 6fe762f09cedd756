"""Carries a trained network over into a larger one, which at first plays just as it did."""

from dataclasses import asdict

import numpy as np

from schwimmen_agents.nn.weights import NetworkShape, Weights
from schwimmen_env.errors import InputError
from schwimmen_env.support.arrays import Array

_FIXED = ("opponent_width", "beliefs")


def grown_weights(trained: Weights, fresh: Weights) -> Weights:
    """`trained` in the shape of `fresh`. New units keep their random weights, but nothing trained reads them yet."""
    for name, size in asdict(trained.shape).items():
        if (wanted := getattr(fresh.shape, name)) < size or (name in _FIXED and wanted != size):
            raise InputError(f"the network of init has {name} = {size}, and cannot grow to {wanted}".lower())
    old, new = dict(trained.arrays), {name: array.copy() for name, array in fresh.arrays.items()}
    for layer in range(trained.shape.depth, fresh.shape.depth):  # a new layer starts as the identity
        old[f"trunk.{layer}.weight"] = np.eye(trained.shape.width, dtype=np.float32)
        old[f"trunk.{layer}.bias"] = np.zeros(trained.shape.width, np.float32)
    old_starts, new_starts = (_steering_parts(weights.shape) for weights in (trained, fresh))
    for name, weights in old.items():
        if name.startswith("steer."):
            new[name][fresh.shape.action_width :] = 0
            for start, part in zip(new_starts, np.split(weights, old_starts[1:]), strict=True):
                _lay_over(new[name][start:], part)
        else:
            _lay_over(new[name], weights)
    return Weights(fresh.shape, new)


def _steering_parts(shape: NetworkShape) -> list[int]:
    """Where each part of the conditioning begins: the shift, the two gains, and the biases. Each of them grows."""
    features, units = shape.layers["action"]
    return [0, units, 2 * units, 2 * units + features]


def _lay_over(target: Array, weights: Array) -> None:
    target[: len(weights)] = 0
    target[tuple(map(slice, weights.shape))] = weights
