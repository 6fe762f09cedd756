"""Reads both seats' hands from observations, with an opponent model's weights."""

import math
import secrets
import threading
from typing import NamedTuple

import numpy as np

from schwimmen_agents.nn.reading import layout as d
from schwimmen_agents.nn.reading.cache import MAX_REQUESTS, ModelCache, compute, request
from schwimmen_agents.nn.reading.decisions import MAX_DECISIONS, TURN_SIZE, TURNS, recent_decisions
from schwimmen_agents.nn.reading.features import LOG_EVIDENCE, MARGINALS, sum_up, write_reading
from schwimmen_agents.nn.reading.model import PER_HEAD, ModelLayers, ModelScratch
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

_CHUNK = MAX_REQUESTS // MAX_DECISIONS
_THREAD = threading.local()


class _Scratch(NamedTuple):
    turns: Ints
    decisions: Ints
    sizes: Ints
    model: ModelScratch
    cache: ModelCache
    pairs: Array
    ranges: tuple[Range, Range]
    rows: Ints

    @classmethod
    def of_this_thread(cls) -> "_Scratch":
        if not hasattr(_THREAD, "scratch"):
            _THREAD.scratch = cls(
                np.zeros((TURNS + 1, TURN_SIZE), np.int64),
                np.zeros((_CHUNK, MAX_DECISIONS, d.DECISION_SIZE), np.int64),
                np.zeros(_CHUNK, np.int64),
                ModelScratch.empty(),
                ModelCache.empty(),
                pairs_scratch(),
                (Range.empty(), Range.empty()),
                np.zeros(2, np.int64),
            )
        scratch: _Scratch = _THREAD.scratch
        return scratch


class Reader:
    """Works from an opponent model's `arrays`. Several threads may use it at once.

    It reads while two seats are in play, once the dealer has chosen. Elsewhere the fixed beliefs hold.
    """

    def __init__(self, arrays: dict[str, Array]) -> None:
        require_shapes(arrays, shapes_of(d.MODEL_LAYERS))
        self.arrays, self._layers, self._id = arrays, ModelLayers.of(arrays), secrets.randbits(62)

    def feature_bytes(self, observations: Bytes, out: Bytes | None = None) -> Bytes:
        """All the features of such a network. They are written to `out` if given, which may be wider."""
        size = d.READING_AT + d.READING_SIZE + feature_size(table_size(observations.shape[1]))
        out = np.empty((len(observations), size), np.int8) if out is None else out
        for start in range(0, len(out), _CHUNK):
            chunk, rows = observations[start : start + _CHUNK], out[start : start + _CHUNK]
            pending, cdfs, marginals = self._read(chunk)
            feature_bytes(chunk, True, rows, True, True, cdfs[1], d.READING_SIZE)
            write_reading(chunk, pending, cdfs, marginals, rows)
        return out

    def their_range(self, observation: Bytes) -> dict[int, float]:
        """The probability of each hand, as a set of cards, that the other seat may hold. Empty where it reads none."""
        scratch = _Scratch.of_this_thread()
        pending, (hidden, weights) = self._read(observation[None])[0][0], scratch.ranges[1]
        rows, thirds = np.nonzero(weights[: scratch.rows[1] if pending[d.TABLE] else 0])
        hands = pending[d.OTHER_SHOWS] | hidden[rows] | 1 << thirds
        return dict(zip(hands.tolist(), (weights[rows, thirds] / weights[rows, thirds].sum()).tolist(), strict=True))

    def _read(self, observations: Bytes) -> tuple[Ints, Array, Floats]:
        size = len(observations)
        found = np.zeros((size, d.HELD + 1), np.int64), np.zeros((2, size, CDF_SIZE), np.float32)
        marginals = np.zeros((2, size, MARGINALS))
        _read_all(self._layers, self._id, observations, _Scratch.of_this_thread(), *found, marginals)
        return *found, marginals


@compiled
def _read_all(
    layers: ModelLayers,
    model: int,
    observations: Bytes,
    scratch: _Scratch,
    pending: Ints,
    cdfs: Array,
    marginals: Floats,
) -> None:
    for at in range(len(observations)):
        observation, decisions, scratch.sizes[at] = observations[at], scratch.decisions[at], 0
        others = k.seats_with(observation, o.IN_PLAY) & ~1
        if count(others) == 1 and observation[o.PHASE + 1] + observation[o.PHASE + 2]:
            size = scratch.sizes[at] = recent_decisions(observation, lowest(others), scratch.turns, decisions)
            for index in range(max(size - 1, 1)):  # the pending decision is read only if it is to give the priors
                decisions[index, d.ENTRY] = request(scratch.cache, decisions[index], model)
    compute(scratch.cache, layers, scratch.model)
    for at in range(len(observations)):
        if not scratch.sizes[at]:
            continue
        decisions = scratch.decisions[at, : scratch.sizes[at]]
        for word in range(d.HELD):
            pending[at, word] = decisions[-1, word]
        pending[at, d.HELD] = k.slot_cards(observations[at], o.HAND)
        _read_ranges(decisions, pending[at, d.HELD], scratch, marginals[:, at])
        for seat in range(2):
            known, hands = decisions[-1, d.HELD + seat], scratch.ranges[seat]
            is_shown = count(known) == 3
            known &= known - is_shown
            sum_up(hands, scratch.rows[seat], known, is_shown, scratch.pairs, cdfs[seat, at], marginals[seat, at])


@compiled
def _read_ranges(decisions: Ints, hand: int, scratch: _Scratch, marginals: Floats) -> None:
    """The prior at the oldest decision, times the probability of each move since. We hold `hand`."""
    now, rows, factors = decisions[-1], scratch.rows, scratch.cache.factors
    free = ~(now[d.TABLE] | now[d.GONE] | now[d.HELD] | now[d.OTHER_HELD]) & (1 << NUM_CARDS) - 1
    hidden = 3 - count(now[d.HELD]), 3 - count(now[d.OTHER_HELD])
    for seat in range(2):
        hands, known, is_other = scratch.ranges[seat], now[d.HELD + seat], seat ^ decisions[0, d.MOVER]
        # A hand that is all known is one row, in which its lowest card stands as the third.
        rows[seat] = list_hands(hands, free & ~(hand * seat) if hidden[seat] else known & -known, max(hidden[seat], 1))
        if hidden[seat]:
            prior = factors[decisions[0, d.ENTRY], PER_HEAD * (d.MOVERS_PRIOR + is_other) :]
            apply_prior(hands, rows[seat], decisions[0, d.HELD + is_other], prior, scratch.pairs)
        marginals[seat, LOG_EVIDENCE] = total_weight(hands, rows[seat])
    for index in range(len(decisions) - 1):
        decision, mover = decisions[index], decisions[index, d.MOVER]
        if hidden[mover]:
            apply_move(scratch.ranges[mover], rows[mover], decision, factors[decision[d.ENTRY]], scratch.pairs)
    for seat in range(2):
        evidence = total_weight(scratch.ranges[seat], rows[seat]) / marginals[seat, LOG_EVIDENCE]
        marginals[seat, LOG_EVIDENCE] = math.log(evidence) if evidence > 0 else 0.0
