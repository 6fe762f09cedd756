"""A network's forward pass in compiled code, for playing: it has no overhead for a call, and runs on any thread."""

import math
from typing import NamedTuple

import numpy as np

from schwimmen_agents.nn.action_head import Head, score_actions
from schwimmen_agents.nn.linear import BLOCK, aligned_zeros, apply_layer, by_input, padded, widen
from schwimmen_agents.nn.weights import Weights
from schwimmen_env.actions import NUM_ACTIONS, PASS
from schwimmen_env.features.cards_layout import CARD_INPUTS
from schwimmen_env.features.layout import OPPONENTS_AT, PER_ACTION, PER_OPPONENT, SITUATION, SITUATION_AT
from schwimmen_env.features.tactics_layout import SUITS_AT, TACTICS_PER_ACTION, TACTICS_SIZE, Line
from schwimmen_env.kernel.api import compiled, inlined
from schwimmen_env.support.arrays import Array, Bytes, Floats

_ROWS_AT_ONCE = 64  # a large network's weights leave the cache, so each is used for many rows while it is there
_SPARE = 32  # `widen` writes past the last input


class _Layers(NamedTuple):
    opponent: Array
    opponent_width: int
    first: Array
    deeper: Array
    steer: Array
    tactics_size: int


class InferenceNetwork:
    """A network's weights, laid out for the compiled forward pass."""

    def __init__(self, weights: Weights) -> None:
        shape, arrays = weights.shape, weights.arrays
        opponent, first, *others, steer = (
            by_input(arrays[f"{name}.weight"], arrays[f"{name}.bias"]) for name in shape.layers if name != "action"
        )
        deeper = aligned_zeros(len(others), len(first), shape.width + 1, BLOCK)
        deeper[:] = np.reshape(others, deeper.shape)
        self._head = Head.of(arrays["action.weight"], shape.layers["steer"][1])
        self._layers = _Layers(opponent, shape.opponent_width, first, deeper, steer, shape.tactics_size)
        # An odd number of cache lines keeps the rows from evicting each other.
        self._row_size = padded(max(map(max, shape.layers.values())) + _SPARE) + 16

    def write_probabilities(self, rows: Bytes, masks: Bytes, probabilities: Floats) -> None:
        """Fill in the action probabilities for rows of feature bytes. Several threads may call it at once."""
        head = self._head._replace(scratch=aligned_zeros(*self._head.scratch.shape))
        scratch = aligned_zeros(3, min(len(rows), _ROWS_AT_ONCE), self._row_size)
        _forward(self._layers, head, rows, masks, scratch, probabilities)


@compiled
def _forward(layers: _Layers, head: Head, rows: Bytes, masks: Bytes, scratch: Array, probabilities: Floats) -> None:
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        inputs, outputs, count = scratch[0], scratch[1], min(len(rows) - start, _ROWS_AT_ONCE)
        for at in range(count):
            _gather(layers, rows[start + at], inputs[at], outputs, scratch[2])
        apply_layer(layers.first, inputs, outputs, count, True)
        for layer in range(len(layers.deeper)):
            inputs, outputs = outputs, inputs
            apply_layer(layers.deeper[layer], inputs, outputs, count, True)
        apply_layer(layers.steer, outputs, inputs, count, False)
        for at in range(start, start + count):
            score_actions(head, rows[at], masks[at], inputs[at - start], outputs[0])
            _softmax(outputs[0], masks[at], probabilities[at])


@inlined
def _gather(layers: _Layers, row: Bytes, inputs: Array, opponent: Array, readings: Array) -> None:
    """The first layer's inputs, in the order of `FeatureNetwork.inputs`. The last two arrays are scratch buffers."""
    start, width, reading = layers.tactics_size, layers.opponent_width, readings[0]
    widen(inputs, 0, row, start + PER_ACTION * PASS)
    widen(inputs, PER_ACTION, row, start + SITUATION_AT)
    following, mean = inputs[PER_ACTION + SITUATION :], inputs[PER_ACTION + SITUATION + width :]
    present = 0
    for block in range(start + OPPONENTS_AT, len(row), PER_OPPONENT):
        if row[block] or not present:
            widen(opponent[0], 0, row, block)
            apply_layer(layers.opponent, opponent, readings, 1, True)
            for unit in range(0 if present else width):
                following[unit], mean[unit] = reading[unit], 0
            for unit in range(width):
                mean[unit] += reading[unit]
            present += 1
    for unit in range(width if present > 1 else 0):
        mean[unit] /= np.float32(present)
    if layers.tactics_size:
        widen(mean, width, row, TACTICS_PER_ACTION * PASS)
        for byte in range(SUITS_AT, TACTICS_SIZE, PER_ACTION):
            widen(mean, width + Line.LAID + byte - SUITS_AT, row, byte)
    for byte in range(0, CARD_INPUTS if layers.tactics_size > TACTICS_SIZE else 0, PER_ACTION):
        widen(mean, width + Line.LAID + TACTICS_SIZE - SUITS_AT + byte, row, TACTICS_SIZE + byte)


@inlined
def _softmax(scores: Array, mask: Bytes, probabilities: Floats) -> None:
    best, total = -np.inf, 0.0
    for action in range(NUM_ACTIONS):
        best = max(best, scores[action] if mask[action] else -np.inf)
    for action in range(NUM_ACTIONS):
        probabilities[action] = math.exp(scores[action] - best) if mask[action] else 0.0
        total += probabilities[action]
    for action in range(NUM_ACTIONS):
        probabilities[action] /= total
