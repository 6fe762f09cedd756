"""The layer that scores the twelve actions. In PyTorch it is bound by memory, so on the CPU it runs row by row.

A position's steering is a shift for each unit, the worth of each unit, and the worth of each feature.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from schwimmen_agents.nn.linear import BLOCK, aligned_zeros, by_input, dot_block, padded, sum_block, widen
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.features.layout import PER_ACTION, SCALE, SITUATION_AT
from schwimmen_env.features.tactics_layout import SUITS_AT, TACTICS_PER_ACTION, TACTICS_SIZE
from schwimmen_env.kernel.api import compiled, inlined
from schwimmen_env.support.arrays import Array, Bytes

ILLEGAL = -1e9
_NEGLIGIBLE = 1e-4  # of a position's largest gradient
_SHIFT, _UNIT_WORTH, _FEATURE_WORTH, _FEATURES, _SUMS = range(5)


class Head(NamedTuple):
    """The layer's weights, and room for one position's steering and one action's features and sums."""

    weights: Array
    units: int
    features: int
    room: Array

    @classmethod
    def of(cls, weight: Tensor) -> "Head":
        units, features = weight.shape
        return cls(by_input(weight), units, features, aligned_zeros(5, padded(max(units, features))))


def plain_logits(rows: Tensor, masks: Tensor, weight: Tensor, steering: Tensor) -> Tensor:
    """`(B, 12)` from rows of feature bytes, the weights `(units, features)`, and each position's steering."""
    units, features = weight.shape
    has_tactics = features > PER_ACTION
    blocks = [rows[:, TACTICS_SIZE * has_tactics :][:, :SITUATION_AT], rows[:, : SUITS_AT * has_tactics]]
    actions = torch.cat([block.reshape(len(rows), NUM_ACTIONS, block.shape[1] // NUM_ACTIONS) for block in blocks], 2)
    shift, unit_worth, feature_worth = torch.split(steering[:, None], [units, units, features], dim=2)
    levels = (actions / SCALE @ weight.T + shift).relu()
    return ((levels * unit_worth).sum(2) + (actions / SCALE * feature_worth).sum(2)).masked_fill(masks == 0, ILLEGAL)


def logits(rows: Tensor, masks: Tensor, weight: Tensor, steering: Tensor) -> Tensor:
    """The same as `plain_logits`, but quicker."""
    if rows.device.type != "cpu":
        return plain_logits(rows, masks, weight, steering)
    fused: Tensor = _FusedLogits.apply(rows, masks.to(torch.int8), weight, steering)  # type: ignore[no-untyped-call]
    return fused


class _FusedLogits(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, masks: Tensor, weight: Tensor, steering: Tensor) -> Tensor:
        context.inputs = Head.of(weight), *(tensor.detach().contiguous().numpy() for tensor in (rows, masks, steering))
        scores = np.empty(masks.shape, np.float32)
        _score_all(*context.inputs, scores)  # type: ignore[call-arg]
        return torch.from_numpy(scores)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        head, rows, masks, steering = context.inputs
        legal = gradients[0] * torch.from_numpy(masks)
        pulls = (legal * (legal.abs() > _NEGLIGIBLE * legal.abs().amax(1, keepdim=True))).numpy()
        of_steering = np.zeros_like(steering)
        features = np.empty((np.count_nonzero(pulls), head.features), np.float32)
        of_sums = np.empty((len(features), head.units), np.float32)
        _pass_back(head, rows, steering, pulls, of_steering, features, of_sums)
        return None, None, torch.from_numpy(of_sums).T @ torch.from_numpy(features), torch.from_numpy(of_steering)


@inlined
def _sum_up(head: Head, row: Bytes, action: int) -> None:
    features, has_tactics = head.room[_FEATURES], head.features > PER_ACTION
    widen(features, 0, row, TACTICS_SIZE * has_tactics + PER_ACTION * action)
    if has_tactics:
        widen(features, PER_ACTION, row, TACTICS_PER_ACTION * action)
    for at in range(0, head.units, BLOCK):
        sum_block(head.room[_SUMS], head.room[_SHIFT], at, head.weights, head.weights.shape[1], features, head.features)


@inlined
def _steer(head: Head, steering: Array) -> None:
    for part, size in enumerate((head.units, head.units, head.features)):
        source, target = steering[part * head.units :], head.room[part]
        for index in range(size):
            target[index] = source[index]


@compiled
def score_actions(head: Head, row: Bytes, mask: Bytes, steering: Array, scores: Array) -> None:
    """One position's logits."""
    _steer(head, steering)
    for action in range(NUM_ACTIONS):
        scores[action] = ILLEGAL
        if mask[action]:
            _sum_up(head, row, action)
            scores[action] = dot_block(head.room[_FEATURES], head.room[_FEATURE_WORTH], 0, 0)
            for at in range(0, head.units, BLOCK):
                scores[action] += dot_block(head.room[_SUMS], head.room[_UNIT_WORTH], at, 1)


@compiled
def _score_all(head: Head, rows: Bytes, masks: Bytes, steering: Array, scores: Array) -> None:
    for at in range(len(rows)):
        score_actions(head, rows[at], masks[at], steering[at], scores[at])


@compiled
def _pass_back(
    head: Head, rows: Bytes, steering: Array, pulls: Array, of_steering: Array, features: Array, of_sums: Array
) -> None:
    """Adds to the gradient `of_steering`. Each action with a pull gets a row of `features` and of `of_sums`."""
    zero, units, written = np.float32(0), head.units, 0
    sums, unit_worth, own_features = head.room[_SUMS], head.room[_UNIT_WORTH], head.room[_FEATURES]
    for at in range(len(rows)):
        _steer(head, steering[at])
        of_shift, of_unit_worth = of_steering[at], of_steering[at, units:]
        of_feature_worth = of_steering[at, 2 * units :]
        for action in range(NUM_ACTIONS):
            pull = pulls[at, action]
            if pull != 0:
                _sum_up(head, rows[at], action)
                passed, seen = of_sums[written], features[written]
                for unit in range(units):
                    passed[unit] = pull * unit_worth[unit] * np.float32(sums[unit] > zero)
                    of_shift[unit] += passed[unit]
                for unit in range(units):
                    of_unit_worth[unit] += pull * max(sums[unit], zero)
                for index in range(len(seen)):
                    seen[index] = own_features[index]
                    of_feature_worth[index] += pull * own_features[index]
                written += 1
