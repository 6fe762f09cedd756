"""Reads both seats' hands from observations, with an opponent model's weights."""

import math
from typing import NamedTuple

import numpy as np

from schwimmen_agents.nn.linear import aligned_zeros
from schwimmen_agents.nn.reading import layout as d
from schwimmen_agents.nn.reading.decisions import MAX_DECISIONS, TURN_SIZE, TURNS, recent_decisions
from schwimmen_agents.nn.reading.features import LOG_EVIDENCE, MARGINALS, sum_up, write_reading
from schwimmen_agents.nn.reading.model import PER_HEAD, ModelLayers, ModelScratch, run_model
from schwimmen_agents.nn.reading.ranges import Range, apply_move, apply_prior, list_hands, pairs_scratch, total_weight
from schwimmen_agents.nn.weights import require_shapes, shapes_of
from schwimmen_env.cards import NUM_CARDS
from schwimmen_env.features.beliefs import CDF_SIZE
from schwimmen_env.features.layout import feature_size
from schwimmen_env.features.rows import feature_bytes
from schwimmen_env.kernel import api as k
from schwimmen_env.kernel.api import compiled, count, lowest
from schwimmen_env.kernel.api import layout as o
from schwimmen_env.state.view import table_size
from schwimmen_env.support.arrays import Array, Bytes, Floats, Ints

_CHUNK = 128  # rows at a time, so that their ranges stay in the processor's cache


class _Scratch(NamedTuple):
    turns: Ints
    decisions: Ints
    model: ModelScratch
    factors: Array
    pairs: Array
    ranges: tuple[Range, Range]
    rows: Ints

    @classmethod
    def empty(cls) -> "_Scratch":
        return cls(
            np.zeros((TURNS + 1, TURN_SIZE), np.int64),
            np.zeros((MAX_DECISIONS, d.DECISION_SIZE), np.int64),
            ModelScratch.empty(MAX_DECISIONS),
            aligned_zeros(MAX_DECISIONS, d.HEADS * PER_HEAD),
            pairs_scratch(),
            (Range.empty(), Range.empty()),
            np.zeros(2, np.int64),
        )


class Reader:
    """Works from an opponent model's `arrays`. Several threads may use it at once.

    It reads while two seats are in play, once the dealer has chosen. Elsewhere the fixed beliefs hold.
    """

    def __init__(self, arrays: dict[str, Array]) -> None:
        require_shapes(arrays, shapes_of(d.MODEL_LAYERS))
        self.arrays, self._layers = arrays, ModelLayers.of(arrays)

    def feature_bytes(self, observations: Bytes, out: Bytes | None = None) -> Bytes:
        """All the features of such a network. They are written to `out` if given, which may be wider."""
        size = d.READING_AT + d.READING_SIZE + feature_size(table_size(observations.shape[1]))
        out, scratch = np.empty((len(observations), size), np.int8) if out is None else out, _Scratch.empty()
        for start in range(0, len(out), _CHUNK):
            chunk, rows = observations[start : start + _CHUNK], out[start : start + _CHUNK]
            pending, cdfs, marginals = self._read(chunk, scratch)
            feature_bytes(chunk, True, rows, True, True, cdfs[1], d.READING_SIZE)
            write_reading(chunk, pending, cdfs, marginals, rows)
        return out

    def their_range(self, observation: Bytes) -> dict[int, float]:
        """The probability of each hand, as a set of cards, that the other seat may hold. Empty where it reads none."""
        scratch = _Scratch.empty()
        pending, (hidden, weights) = self._read(observation[None], scratch)[0][0], scratch.ranges[1]
        rows, thirds = np.nonzero(weights[: scratch.rows[1]])
        hands = pending[d.OTHER_SHOWS] | hidden[rows] | 1 << thirds
        return dict(zip(hands.tolist(), (weights[rows, thirds] / weights[rows, thirds].sum()).tolist(), strict=True))

    def _read(self, observations: Bytes, scratch: _Scratch) -> tuple[Ints, Array, Floats]:
        size = len(observations)
        found = np.zeros((size, d.HELD + 1), np.int64), np.zeros((2, size, CDF_SIZE), np.float32)
        marginals = np.zeros((2, size, MARGINALS))
        _read_all(self._layers, observations, scratch, *found, marginals)
        return *found, marginals


@compiled
def _read_all(
    layers: ModelLayers, observations: Bytes, scratch: _Scratch, pending: Ints, cdfs: Array, marginals: Floats
) -> None:
    for at in range(len(observations)):
        observation = observations[at]
        others = k.seats_with(observation, o.IN_PLAY) & ~1
        if count(others) != 1 or not observation[o.PHASE + 1] + observation[o.PHASE + 2]:
            continue
        last = recent_decisions(observation, lowest(others), scratch.turns, scratch.decisions) - 1
        for word in range(d.HELD):
            pending[at, word] = scratch.decisions[last, word]
        pending[at, d.HELD] = k.slot_cards(observation, o.HAND)
        _read_ranges(layers, scratch.decisions[: last + 1], pending[at, d.HELD], scratch, marginals[:, at])
        for seat in range(2):
            known, hands = scratch.decisions[last, d.HELD + seat], scratch.ranges[seat]
            is_shown = count(known) == 3
            known &= known - is_shown
            sum_up(hands, scratch.rows[seat], known, is_shown, scratch.pairs, cdfs[seat, at], marginals[seat, at])


@compiled
def _read_ranges(layers: ModelLayers, decisions: Ints, hand: int, scratch: _Scratch, marginals: Floats) -> None:
    """The prior at the oldest decision, times the probability of each move since. We hold `hand`."""
    now, rows, factors = decisions[-1], scratch.rows, scratch.factors
    free = ~(now[d.TABLE] | now[d.GONE] | now[d.HELD] | now[d.OTHER_HELD]) & (1 << NUM_CARDS) - 1
    hidden = 3 - count(now[d.HELD]), 3 - count(now[d.OTHER_HELD])
    run_model(layers, decisions[: max(len(decisions) - 1, 1)], scratch.model, factors)
    for seat in range(2):
        hands, known, is_other = scratch.ranges[seat], now[d.HELD + seat], seat ^ decisions[0, d.MOVER]
        # A hand that is all known is one row, in which its lowest card stands as the third.
        rows[seat] = list_hands(hands, free & ~(hand * seat) if hidden[seat] else known & -known, max(hidden[seat], 1))
        if hidden[seat]:
            prior = factors[0, PER_HEAD * (d.MOVERS_PRIOR + is_other) :]
            apply_prior(hands, rows[seat], decisions[0, d.HELD + is_other], prior, scratch.pairs)
        marginals[seat, LOG_EVIDENCE] = total_weight(hands, rows[seat])
    for index in range(len(decisions) - 1):
        mover = decisions[index, d.MOVER]
        if hidden[mover]:
            apply_move(scratch.ranges[mover], rows[mover], decisions[index], factors[index], scratch.pairs)
    for seat in range(2):
        evidence = total_weight(scratch.ranges[seat], rows[seat]) / marginals[seat, LOG_EVIDENCE]
        marginals[seat, LOG_EVIDENCE] = math.log(evidence) if evidence > 0 else 0.0
