"""Keeps the opponent model's latest outputs. A decision is read again at each of the next turns, and in a search."""

from typing import NamedTuple

import numpy as np

from schwimmen_agents.nn.linear import aligned_zeros
from schwimmen_agents.nn.reading import layout as d
from schwimmen_agents.nn.reading.model import DECISIONS_AT_ONCE, PER_HEAD, ModelLayers, ModelScratch, run_model
from schwimmen_env.kernel.api import compiled, hashed, inlined
from schwimmen_env.support.arrays import Array, Ints

CAPACITY = 1 << 14
MAX_REQUESTS = 2048
"""How many decisions may be requested before `compute` is called and their factors are used."""
_MODEL, _BUCKETS = d.HELD, 4 * CAPACITY


class ModelCache(NamedTuple):
    """A ring of entries for one thread, in which a new entry replaces the oldest."""

    keys: Ints
    """For each entry, a decision's public words and then the id of the model."""
    factors: Array
    buckets: Ints
    """By the hash of a key, the serial number of its latest entry."""
    counts: Ints
    """How many entries have been computed, and how many requested."""

    @classmethod
    def empty(cls) -> "ModelCache":
        keys, buckets = np.zeros((CAPACITY, _MODEL + 1), np.int64), np.full(_BUCKETS, -CAPACITY)
        return cls(keys, aligned_zeros(CAPACITY, d.HEADS * PER_HEAD), buckets, np.zeros(2, np.int64))


@inlined
def request(cache: ModelCache, decision: Ints, model: int) -> int:
    """The row of `factors` that will have a decision's outputs after the next `compute`."""
    bucket = model
    for word in range(_MODEL):
        bucket = hashed(decision[word], bucket)
    bucket &= _BUCKETS - 1
    serial = cache.buckets[bucket]
    key = cache.keys[serial & CAPACITY - 1]
    is_known = cache.counts[1] - serial < CAPACITY - MAX_REQUESTS and key[_MODEL] == model
    for word in range(_MODEL):
        is_known &= key[word] == decision[word]
    if not is_known:
        serial = cache.buckets[bucket] = cache.counts[1]
        key, cache.counts[1] = cache.keys[serial & CAPACITY - 1], serial + 1
        for word in range(_MODEL):
            key[word] = decision[word]
        key[_MODEL] = model
    return int(serial & CAPACITY - 1)


@compiled
def compute(cache: ModelCache, layers: ModelLayers, scratch: ModelScratch) -> None:
    """Run the model on the decisions that were requested and not known."""
    while cache.counts[0] < cache.counts[1]:
        start = cache.counts[0] & CAPACITY - 1
        size = min(cache.counts[1] - cache.counts[0], DECISIONS_AT_ONCE, CAPACITY - start)
        run_model(layers, cache.keys[start : start + size], scratch, cache.factors[start:])
        cache.counts[0] += size
