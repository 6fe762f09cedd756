"""The layer that scores the twelve actions, in compiled code, forwards and backwards.

With an action's features `x`, its logit is `unit_gain @ relu(W @ x + shift) + feature_gain @ x`. `W` is the same for
all actions and positions. The three vectors are the position's conditioning, which the rest of the network works out.
If that reads the cards, the conditioning ends with a bias for each action, in the canonical order of the card features.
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
_SHIFT, _UNIT_GAIN, _FEATURE_GAIN, _FEATURES, _SUMS = range(5)


class Head(NamedTuple):
    """`W`, and a scratch buffer for one position's conditioning and one action's features and sums."""

    weights: Array
    units: int
    features: int
    reads_cards: bool
    scratch: Array

    @classmethod
    def of(cls, weight: Array, conditioning_size: int) -> "Head":
        units, features = weight.shape
        scratch = aligned_zeros(5, padded(max(units, features)))
        return cls(by_input(weight), units, features, conditioning_size > 2 * units + features, scratch)


@inlined
def _bias_at(head: Head, row: Bytes, action: int) -> int:
    """Where the conditioning has an action's bias."""
    return 2 * head.units + head.features + int(row[TACTICS_SIZE + NAMES_AT + action])


@inlined
def _sum_up(head: Head, row: Bytes, action: int) -> None:
    """Put an action's `x` and `W @ x + shift` into the scratch buffer."""
    features, has_tactics = head.scratch[_FEATURES], head.features > PER_ACTION
    widen(features, 0, row, TACTICS_SIZE * has_tactics + CARDS_SIZE * head.reads_cards + PER_ACTION * action)
    if has_tactics:
        widen(features, PER_ACTION, row, TACTICS_PER_ACTION * action)
    for at in range(0, head.units, BLOCK):
        sum_block(
            head.scratch[_SUMS, at:], head.scratch[_SHIFT, at:], head.weights[at // BLOCK], features, head.features
        )


@inlined
def _load_conditioning(head: Head, conditioning: Array) -> None:
    for part, size in enumerate((head.units, head.units, head.features)):
        source, target = conditioning[part * head.units :], head.scratch[part]
        for index in range(size):
            target[index] = source[index]


@compiled
def score_actions(head: Head, row: Bytes, mask: Bytes, conditioning: Array, scores: Array) -> None:
    """Write one position's logits into `scores`."""
    _load_conditioning(head, conditioning)
    for action in range(NUM_ACTIONS):
        scores[action] = ILLEGAL
        if mask[action]:
            _sum_up(head, row, action)
            scores[action] = dot_block(head.scratch[_FEATURES], head.scratch[_FEATURE_GAIN], 0, 0)
            for at in range(0, head.units, BLOCK):
                scores[action] += dot_block(head.scratch[_SUMS], head.scratch[_UNIT_GAIN], at, 1)
            if head.reads_cards:
                scores[action] += conditioning[_bias_at(head, row, action)]


@compiled
def score_all(head: Head, rows: Bytes, masks: Bytes, conditioning: Array, scores: Array) -> None:
    for at in range(len(rows)):
        score_actions(head, rows[at], masks[at], conditioning[at], scores[at])


@compiled
def backward(head: Head, rows: Bytes, conditioning: Array, grad_logits: Array, out: tuple[Array, Array, Array]) -> None:
    """The backward pass. `out` is `grad_conditioning`, to which it adds, `features` and `grad_sums`.

    Each action whose logit has a gradient gets a row of `features` and of `grad_sums`. Their product is `W`'s gradient.
    """
    grad_conditioning, features, grad_sums = out
    zero, units, written = np.float32(0), head.units, 0
    sums, unit_gain, own_features = head.scratch[_SUMS], head.scratch[_UNIT_GAIN], head.scratch[_FEATURES]
    for at in range(len(rows)):
        _load_conditioning(head, conditioning[at])
        grad_shift, grad_unit_gain = grad_conditioning[at], grad_conditioning[at, units:]
        grad_feature_gain = grad_conditioning[at, 2 * units :]
        for action in range(NUM_ACTIONS):
            grad = grad_logits[at, action]
            if grad != 0:
                _sum_up(head, rows[at], action)
                passed, seen = grad_sums[written], features[written]
                for unit in range(units):
                    passed[unit] = grad * unit_gain[unit] * np.float32(sums[unit] > zero)
                    grad_shift[unit] += passed[unit]
                for unit in range(units):
                    grad_unit_gain[unit] += grad * max(sums[unit], zero)
                for index in range(len(seen)):
                    seen[index] = own_features[index]
                    grad_feature_gain[index] += grad * own_features[index]
                if head.reads_cards:
                    grad_conditioning[at, _bias_at(head, rows[at], action)] += grad
                written += 1
