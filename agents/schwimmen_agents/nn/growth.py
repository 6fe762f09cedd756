"""Carries a trained network over into a larger one, which at first plays just as it did."""

from dataclasses import asdict

import numpy as np

from schwimmen_agents.nn.weights import Weights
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
    units = fresh.shape.action_width
    for name, weights in old.items():
        if name.startswith("steer."):  # its outputs are three parts, and each of them grows
            new[name][units:] = 0
            parts = np.split(weights, [trained.shape.action_width, 2 * trained.shape.action_width])
            for start, part in zip((0, units, 2 * units), parts, strict=True):
                _lay_over(new[name][start:], part)
        else:
            _lay_over(new[name], weights)
    return Weights(fresh.shape, new)


def _lay_over(target: Array, weights: Array) -> None:
    target[: len(weights)] = 0
    target[tuple(map(slice, weights.shape))] = weights
