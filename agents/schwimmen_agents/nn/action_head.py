"""The layer that scores the twelve actions, row by row in compiled code, forwards and backwards.

A position's steering is a shift for each unit, the worth of each unit, and the worth of each feature. A network that
reads the cards adds a score for each action in the canonical order.
"""

from typing import NamedTuple

import numpy as np

from schwimmen_agents.nn.linear import BLOCK, aligned_zeros, by_input, dot_block, padded, sum_block, widen
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.features.cards_layout import CARDS_SIZE, NAMES_AT
from schwimmen_env.features.layout import PER_ACTION
from schwimmen_env.features.tactics_layout import TACTICS_PER_ACTION, TACTICS_SIZE
from schwimmen_env.kernel.api import compiled, inlined
from schwimmen_env.support.arrays import Array, Bytes

ILLEGAL = -1e9
_SHIFT, _UNIT_WORTH, _FEATURE_WORTH, _FEATURES, _SUMS = range(5)


class Head(NamedTuple):
    """The layer's weights, and room for one position's steering and one action's features and sums."""

    weights: Array
    units: int
    features: int
    reads_cards: bool
    room: Array

    @classmethod
    def of(cls, weight: Array, steering_size: int) -> "Head":
        units, features = weight.shape
        room = aligned_zeros(5, padded(max(units, features)))
        return cls(by_input(weight), units, features, steering_size > 2 * units + features, room)


@inlined
def _own_score_at(head: Head, row: Bytes, action: int) -> int:
    return 2 * head.units + head.features + int(row[TACTICS_SIZE + NAMES_AT + action])


@inlined
def _sum_up(head: Head, row: Bytes, action: int) -> None:
    features, has_tactics = head.room[_FEATURES], head.features > PER_ACTION
    widen(features, 0, row, TACTICS_SIZE * has_tactics + CARDS_SIZE * head.reads_cards + PER_ACTION * action)
    if has_tactics:
        widen(features, PER_ACTION, row, TACTICS_PER_ACTION * action)
    for at in range(0, head.units, BLOCK):
        sum_block(head.room[_SUMS, at:], head.room[_SHIFT, at:], head.weights[at // BLOCK], features, head.features)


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
            if head.reads_cards:
                scores[action] += steering[_own_score_at(head, row, action)]


@compiled
def score_all(head: Head, rows: Bytes, masks: Bytes, steering: Array, scores: Array) -> None:
    for at in range(len(rows)):
        score_actions(head, rows[at], masks[at], steering[at], scores[at])


@compiled
def pass_back(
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
                if head.reads_cards:
                    of_steering[at, _own_score_at(head, rows[at], action)] += pull
                written += 1
