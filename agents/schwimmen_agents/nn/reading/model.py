"""The opponent model in compiled code: one pass over what is public gives the policy for every hand at once.

Each head of the model gives each card four terms. A pair of cards scores the sum of their ANY_PAIR terms, plus their
SUITED_PAIR terms if they share a suit, or their RANK_PAIR terms if they share a rank.

- The logit of a single swap is the score of the pair that is kept, plus the EXTRA term of the card that is laid down.
- The logit of a pass or a knock, and the log of a hand's prior weight, is the score of the hand's three pairs, plus
  its cards' EXTRA terms if all three share a suit or a rank.
- The logit of swapping all is 0.

All suits go through the same weights. `OpponentModel` is this network in PyTorch.
"""

from typing import NamedTuple

import numpy as np

from schwimmen_agents.nn.linear import aligned_zeros, apply_layer, by_input
from schwimmen_agents.nn.reading import layout as d
from schwimmen_agents.nn.reading.layout import MAX_TERM, MODEL_LAYERS, NUM_FLAGS, PLANES, TERMS, UNITS
from schwimmen_env.cards import NUM_CARDS
from schwimmen_env.kernel.api import compiled, inlined, lowest
from schwimmen_env.support.arrays import Array, Ints

PER_HEAD = TERMS * NUM_CARDS
_WIDTH = 3 * UNITS + 16  # an odd number of cache lines keeps the rows from evicting each other


class ModelLayers(NamedTuple):
    """The model's weights, laid out for `apply_layer`."""

    suit: Array
    summary: Array
    mixed: Array
    stay: Array
    prior: Array
    kept: Array
    taken: Array
    swap: Array

    @classmethod
    def of(cls, arrays: dict[str, Array]) -> "ModelLayers":
        return cls(*(by_input(arrays[f"{name}.weight"], arrays[f"{name}.bias"]) for name in MODEL_LAYERS))


def model_scratch() -> Array:
    """A buffer for `run_model`."""
    return aligned_zeros(4, 12, _WIDTH)


@compiled
def run_model(layers: ModelLayers, decision: Ints, with_priors: bool, scratch: Array, factors: Array) -> None:
    """Fill `factors`, which has the exponential of each term, by head, term and card."""
    inputs, suits, outputs, summary = scratch[0], scratch[1], scratch[2], scratch[3]
    _expand(decision, inputs, summary[0])
    apply_layer(layers.suit, inputs, outputs, 4, True)
    for unit in range(UNITS):
        summary[0, unit] = (outputs[0, unit] + outputs[1, unit] + outputs[2, unit] + outputs[3, unit]) * np.float32(
            0.25
        )
    apply_layer(layers.summary, summary, inputs, 1, True)
    for suit in range(4):
        _copy(outputs[suit, UNITS:], inputs[0], UNITS)
    apply_layer(layers.mixed, outputs, suits, 4, True)
    for index in range(1 + with_priors):
        apply_layer(layers.prior if index else layers.stay, suits, outputs, 4, False)
        _by_card(outputs, 2, factors[PER_HEAD * (d.MOVERS_PRIOR if index else d.PASSES) :])
    table = decision[d.TABLE]
    for slot in range(3):
        card, row = lowest(table) & 31, inputs[slot]
        _copy(row, suits[card >> 3], UNITS)
        for rank in range(8):
            row[UNITS + rank] = rank == card & 7
        table &= table - 1
    apply_layer(layers.taken, inputs, summary, 3, False)
    apply_layer(layers.kept, suits, outputs, 4, False)
    table = decision[d.TABLE]
    for slot in range(3):
        for suit in range(4):
            row, kept, taken = (
                inputs[4 * slot + suit],
                outputs[suit],
                summary[slot, UNITS * (lowest(table) >> 3 == suit) :],
            )
            for unit in range(UNITS):
                row[unit] = max(kept[unit] + taken[unit], np.float32(0))
        table &= table - 1
    apply_layer(layers.swap, inputs, outputs, 12, False)
    for slot in range(3):
        _by_card(outputs[4 * slot :], 1, factors[PER_HEAD * slot :])
    for at in range(PER_HEAD * (d.HEADS if with_priors else d.MOVERS_PRIOR)):
        factors[at] = _exp(factors[at] / (np.float32(1) + abs(factors[at]) * np.float32(1 / MAX_TERM)))


@inlined
def _expand(decision: Ints, inputs: Array, summary: Array) -> None:
    """A row of flags for each suit. `summary` gets their sum and the decision's flags, after room for a layer."""
    ranks, flags = summary[UNITS:], summary[UNITS + 8 * PLANES :]
    for index in range(8 * PLANES):
        inputs[0, index] = inputs[1, index] = inputs[2, index] = inputs[3, index] = ranks[index] = 0
    for plane in range(PLANES):
        cards = decision[plane]
        while cards:
            card = lowest(cards) & 31
            inputs[card >> 3, 8 * plane + (card & 7)] = 1
            ranks[8 * plane + (card & 7)] += 1
            cards &= cards - 1
    for flag in range(NUM_FLAGS):
        flags[flag] = decision[d.FLAGS] >> flag & 1


@inlined
def _by_card(outputs: Array, heads: int, terms: Array) -> None:
    """Turn four suits' rows, each by head, term and rank, into one by head, term and card."""
    for term in range(heads * TERMS):
        for suit in range(4):
            _copy(terms[NUM_CARDS * term + 8 * suit :], outputs[suit, 8 * term :], 8)


@inlined
def _copy(target: Array, source: Array, size: int) -> None:
    for index in range(size):
        target[index] = source[index]


@inlined
def _exp(term: np.float32) -> np.float32:
    """Good to 0.01% up to MAX_TERM. Unlike `math.exp`, it becomes vector instructions."""
    one, small = np.float32(1), term * np.float32(1 / 64)
    value = one + small * (one + small * (np.float32(1 / 2) + small * np.float32(1 / 6)))
    for _ in range(6):
        value *= value
    return value
