"""The opponent model in compiled code: one pass over what is public gives the policy for every hand at once.

Each head of the model gives each card six terms. A pair of cards scores the sum of their ANY_PAIR terms, plus their
SUITED_PAIR terms for each other if they share a suit, or their RANK_PAIR terms if they share a rank.

- The logit of a single swap is the score of the pair that is kept, plus the EXTRA term of the card that is laid down.
- The logit of a pass or a knock, and the log of a hand's prior weight, is the score of the hand's three pairs, plus
  its cards' EXTRA terms if all three share a suit or a rank.
- The logit of swapping all is 0.

`OpponentModel` is this network in PyTorch, and describes its layers.
"""

from typing import NamedTuple

import numpy as np

from schwimmen_agents.nn.linear import aligned_zeros, apply_layer, by_input, dot_block
from schwimmen_agents.nn.reading import layout as d
from schwimmen_agents.nn.reading.layout import CARD_UNITS, DEPTH, MAX_TERM, NUM_FLAGS, PLANES, PUBLIC, TERMS, UNITS
from schwimmen_env.cards import NUM_CARDS
from schwimmen_env.kernel.api import compiled, inlined, lowest
from schwimmen_env.support.arrays import Array, Ints

PER_HEAD = TERMS * NUM_CARDS
DECISIONS_AT_ONCE = 16
_WIDTH = 2 * UNITS + 16  # an odd number of cache lines keeps the rows from evicting each other
_CARD_ROWS = 16  # a card differs from the others of its suit by its rank, and by whether it is shown


class ModelLayers(NamedTuple):
    """The model's weights. Most are laid out for `apply_layer`. `swap` and `stay` have the bias as a last column."""

    suit: Array
    summary: tuple[Array, ...]
    from_suit: tuple[Array, ...]
    from_summary: tuple[Array, ...]
    prior: Array
    held: Array
    card: Array
    taken: Array
    swap: Array
    stay: Array

    @classmethod
    def of(cls, arrays: dict[str, Array]) -> "ModelLayers":
        def layer(name: str, inputs: slice = slice(None), has_bias: bool = True) -> Array:
            return by_input(arrays[f"{name}.weight"][:, inputs], arrays[f"{name}.bias"] * has_bias)

        return cls(
            layer("suit"),
            tuple(layer(f"summary{depth}") for depth in range(DEPTH)),
            tuple(layer(f"mixed{depth}", slice(UNITS)) for depth in range(DEPTH)),
            tuple(layer(f"mixed{depth}", slice(UNITS, None), has_bias=False) for depth in range(DEPTH)),
            *map(layer, ("prior", "held", "card", "taken")),
            *(_with_bias(arrays[f"{name}.weight"], arrays[f"{name}.bias"]) for name in ("swap", "stay")),
        )


def _with_bias(weight: Array, bias: Array) -> Array:
    rows = aligned_zeros(len(weight), CARD_UNITS + 16)
    rows[:, :CARD_UNITS], rows[:, CARD_UNITS] = weight, bias
    return rows


class ModelScratch(NamedTuple):
    """The buffers of `run_model`. Each has some rows for each decision."""

    suits: Array
    other_suits: Array
    public: Array
    inputs: Array
    outputs: Array
    cards: Array

    @classmethod
    def empty(cls) -> "ModelScratch":
        sizes = 4, 4, 1, _CARD_ROWS, 4, _CARD_ROWS
        return cls(*(aligned_zeros(rows * DECISIONS_AT_ONCE, _WIDTH) for rows in sizes))


@compiled
def run_model(layers: ModelLayers, decisions: Ints, scratch: ModelScratch, factors: Array) -> None:
    """Fill a row of `factors` for each decision with the exponential of each term, by head, term and card.

    Only a decision's public words are read. A card that the mover cannot hold gets no terms for the moves.
    """
    size, suits, outputs = len(decisions), scratch.suits, scratch.outputs
    _describe_suits(layers, decisions, scratch)
    apply_layer(layers.prior, suits, outputs, 4 * size, False)
    for at in range(4 * size):
        priors = factors[at >> 2, PER_HEAD * d.MOVERS_PRIOR + 8 * (at & 3) :]
        for term in range(2 * TERMS):
            _copy(priors[NUM_CARDS * term :], outputs[at, 8 * term :], 8)
    apply_layer(layers.held, suits, scratch.other_suits, 4 * size, False)
    for at in range(size):
        table = decisions[at, d.TABLE]
        for slot in range(3):
            card, row, table = lowest(table) & 31, scratch.inputs[3 * at + slot], table & table - 1
            _copy(row, suits[4 * at + (card >> 3)], UNITS)
            _one_hot(row[UNITS:], card & 7)
    apply_layer(layers.taken, scratch.inputs, outputs, 3 * size, False)
    for at in range(size):
        for kind in range(_CARD_ROWS):
            row = scratch.inputs[_CARD_ROWS * at + kind]
            _one_hot(row, kind & 7)
            for plane in range(PLANES):
                row[8 + plane] = scratch.public[at, UNITS + 8 * plane + (kind & 7)]
            row[8 + PLANES] = kind >> 3
    apply_layer(layers.card, scratch.inputs, scratch.cards, _CARD_ROWS * size, False)
    for at in range(size):
        terms, held, cards = factors[at], scratch.other_suits[4 * at :], scratch.cards[_CARD_ROWS * at :]
        _write_terms(layers, decisions[at], held, cards, outputs[3 * at :], scratch.inputs[0], terms)
        for index in range(PER_HEAD * d.HEADS):
            terms[index] = _exp(terms[index] / (np.float32(1) + abs(terms[index]) * np.float32(1 / MAX_TERM)))


@inlined
def _describe_suits(layers: ModelLayers, decisions: Ints, scratch: ModelScratch) -> None:
    """Fill `scratch.suits`. A row of `scratch.public` gets the mean over the suits, the ranks' counts and the flags."""
    size, suits, own, outputs = len(decisions), scratch.suits, scratch.other_suits, scratch.outputs
    for at in range(size):
        _expand(decisions[at], scratch.inputs[4 * at :], scratch.public[at, UNITS:])
    apply_layer(layers.suit, scratch.inputs, suits, 4 * size, True)
    for depth in range(DEPTH):
        for at in range(size):
            mean, four = scratch.public[at], suits[4 * at :]
            for unit in range(UNITS):
                mean[unit] = (four[0, unit] + four[1, unit] + four[2, unit] + four[3, unit]) * np.float32(0.25)
        apply_layer(layers.summary[depth], scratch.public, scratch.inputs, size, True)
        apply_layer(layers.from_summary[depth], scratch.inputs, outputs, size, False)
        apply_layer(layers.from_suit[depth], suits, own, 4 * size, False)
        for at in range(4 * size):
            row, first, second = suits[at], own[at], outputs[at >> 2]
            for unit in range(UNITS):
                row[unit] = max(first[unit] + second[unit], np.float32(0))


@inlined
def _write_terms(
    layers: ModelLayers, decision: Ints, held: Array, cards: Array, taken: Array, hidden: Array, terms: Array
) -> None:
    """Write the moves' terms at one decision, from the outputs of the layers `held`, `card` and `taken`."""
    possible = ~(decision[d.TABLE] | decision[d.GONE] | decision[d.OTHER_SHOWS]) & (1 << NUM_CARDS) - 1
    while possible:
        card, possible = lowest(possible) & 31, possible & possible - 1
        suit, own, table = (
            held[card >> 3],
            cards[8 * (decision[d.MOVER_SHOWS] >> card & 1) + (card & 7)],
            decision[d.TABLE],
        )
        for slot in range(3):
            offered, table = lowest(table), table & table - 1
            offer = taken[slot, CARD_UNITS * ((offered >> 3 == card >> 3) + 2 * (offered & 7 == card & 7)) :]
            for unit in range(CARD_UNITS):
                hidden[unit] = max(suit[unit] + own[unit] + offer[unit], np.float32(0))
            for term in range(TERMS):
                value = dot_block(hidden, layers.swap[term], 0, 0) + layers.swap[term, CARD_UNITS]
                terms[PER_HEAD * slot + NUM_CARDS * term + card] = value
        for unit in range(CARD_UNITS):
            hidden[unit] = max(suit[CARD_UNITS + unit] + own[unit], np.float32(0))
        for term in range(2 * TERMS):
            value = dot_block(hidden, layers.stay[term], 0, 0) + layers.stay[term, CARD_UNITS]
            terms[PER_HEAD * d.PASSES + NUM_CARDS * term + card] = value


@inlined
def _expand(decision: Ints, suits: Array, public: Array) -> None:
    """A row of flags for each suit. `public` gets their sum, and the decision's flags."""
    for index in range(8 * PLANES):
        suits[0, index] = suits[1, index] = suits[2, index] = suits[3, index] = public[index] = 0
    for plane in range(PLANES):
        cards = decision[plane]
        while cards:
            card, cards = lowest(cards) & 31, cards & cards - 1
            suits[card >> 3, 8 * plane + (card & 7)] = 1
            public[8 * plane + (card & 7)] += 1
    for flag in range(NUM_FLAGS):
        public[PUBLIC - NUM_FLAGS + flag] = decision[d.FLAGS] >> flag & 1


@inlined
def _one_hot(row: Array, rank: int) -> None:
    for index in range(8):
        row[index] = index == rank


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
