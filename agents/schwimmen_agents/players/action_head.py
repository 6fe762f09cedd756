"""The layer that scores the twelve actions. It is most of the network's work, so on the CPU it runs fused."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from schwimmen_env.arrays import Array
from schwimmen_env.kernel.jit import vectorised


def plain_logits(actions: Tensor, weights: Tensor, shift: Tensor, unit_worth: Tensor, feature_worth: Tensor) -> Tensor:
    """`(B, 12)` from the actions' features `(B, 12, F)`, weights `(U, F)`, and each position's steering."""
    units = (actions @ weights.T + shift[:, None]).relu()
    return (units * unit_worth[:, None]).sum(2) + (actions * feature_worth[:, None]).sum(2)


def logits(actions: Tensor, *parameters: Tensor) -> Tensor:
    """The same as `plain_logits`, with fewer passes over memory. No gradient reaches `actions`."""
    if actions.device.type != "cpu":
        return plain_logits(actions, *parameters)
    fused: Tensor = _FusedLogits.apply(actions, *parameters)  # type: ignore[no-untyped-call]
    return fused


class _FusedLogits(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, actions: Tensor, weights: Tensor, *steering: Tensor) -> Tensor:
        context.arrays = [tensor.detach().contiguous().numpy() for tensor in (actions, actions @ weights.T, *steering)]
        scores = np.empty(actions.shape[:2], np.float32)
        _forward(*context.arrays, scores)  # type: ignore[call-arg]
        return torch.from_numpy(scores)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        actions, sums, shift, unit_worth, feature_worth = context.arrays
        del context.arrays  # `sums` is overwritten, so there is no second backward pass
        steering = [np.zeros_like(array) for array in (shift, unit_worth, feature_worth)]
        _backward(gradients[0].contiguous().numpy(), actions, sums, shift, unit_worth, *steering)
        weights = torch.from_numpy(sums).flatten(0, 1).T @ torch.from_numpy(actions).flatten(0, 1)
        return None, weights, *map(torch.from_numpy, steering)


@vectorised
def _forward(actions: Array, sums: Array, shift: Array, unit_worth: Array, feature_worth: Array, scores: Array) -> None:
    zero = np.float32(0)
    for row in range(scores.shape[0]):
        for action in range(scores.shape[1]):
            score = zero
            for unit in range(sums.shape[2]):
                score += max(sums[row, action, unit] + shift[row, unit], zero) * unit_worth[row, unit]
            for feature in range(actions.shape[2]):
                score += actions[row, action, feature] * feature_worth[row, feature]
            scores[row, action] = score


@vectorised
def _backward(
    gradient: Array,
    actions: Array,
    sums: Array,
    shift: Array,
    unit_worth: Array,
    of_shift: Array,
    of_unit_worth: Array,
    of_feature_worth: Array,
) -> None:
    """Adds to the three gradients `of_...`, and replaces `sums` with its own."""
    zero = np.float32(0)
    for row in range(gradient.shape[0]):
        for action in range(gradient.shape[1]):
            pull = gradient[row, action]
            for unit in range(sums.shape[2]):
                level = max(sums[row, action, unit] + shift[row, unit], zero)
                passed = pull * unit_worth[row, unit] * np.float32(level > zero)
                sums[row, action, unit] = passed
                of_shift[row, unit] += passed
                of_unit_worth[row, unit] += pull * level
            for feature in range(actions.shape[2]):
                of_feature_worth[row, feature] += pull * actions[row, action, feature]
