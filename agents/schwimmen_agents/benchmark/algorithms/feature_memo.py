"""Remembers the features of the mini round. The solver asks every policy about nearly the same 20 million
observations, and those have far fewer distinct rows of features."""

from functools import cache

import numpy as np

from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.features.layout import feature_size
from schwimmen_env.features.rows import feature_bytes
from schwimmen_env.kernel.api import compiled, hashed, load_word
from schwimmen_env.support.arrays import Array, Bytes, Ints

_OBSERVATION_SLOTS = 1 << 26  # mini has 41 million information states
_ROW_SLOTS = 1 << 23
_NUMBER_BITS = 23
_MISSING = -1


class FeatureMemo:
    """Numbers heads-up observations, so that two share a number if their features and masks are equal."""

    def __init__(self) -> None:
        self._by_observation = np.zeros(_OBSERVATION_SLOTS, np.int64)
        self._by_row = np.zeros(_ROW_SLOTS, np.int64)
        self.features: Bytes = np.empty((0, feature_size(2)), np.int8)
        """By number. Rows from `size` on are spare room."""
        self.size = 0

    def numbers(self, observations: Bytes, masks: Bytes) -> Ints:
        keys = _keys(observations)
        numbers = np.empty(len(keys), np.int64)
        _look_up(self._by_observation, keys, numbers)
        if len(new := np.flatnonzero(numbers == _MISSING)):
            numbers[new] = self._number_rows(feature_bytes(observations[new]), masks[new])
            _store(self._by_observation, keys[new], numbers[new])
        return numbers

    def _number_rows(self, rows: Bytes, masks: Bytes) -> Ints:
        keys = _keys(rows) ^ (masks != 0) @ (1 << np.arange(NUM_ACTIONS))
        numbers = np.empty(len(keys), np.int64)
        _look_up(self._by_row, keys, numbers)
        new = np.flatnonzero(numbers == _MISSING)
        new_keys, firsts, among_new = np.unique(keys[new], return_index=True, return_inverse=True)
        before, self.size = self.size, self.size + len(firsts)
        assert self.size < _ROW_SLOTS, "the memo is sized for the mini round"
        if self.size > len(self.features):
            self.features = with_room(self.features, self.size)
        self.features[before : self.size] = rows[new[firsts]]
        _store(self._by_row, new_keys, np.arange(before, self.size))
        numbers[new] = before + among_new
        return numbers


@cache
def shared_memo() -> FeatureMemo:
    """The memo of this process, which serves run after run."""
    return FeatureMemo()


def with_room(rows: Array, needed: int) -> Array:
    """A longer copy, padded with zeros."""
    longer = np.zeros((2 * needed, *rows.shape[1:]), rows.dtype)
    longer[: len(rows)] = rows
    return longer


def _keys(rows: Bytes) -> Ints:
    keys = np.empty(len(rows), np.int64)
    _hash_rows(np.ascontiguousarray(rows), keys)
    return keys


@compiled
def _hash_rows(rows: Bytes, keys: Ints) -> None:
    for at in range(len(rows)):
        key = 0
        for byte in range(0, rows.shape[1], 8):
            key ^= hashed(load_word(rows[at], byte), byte << 32)
        keys[at] = key


@compiled
def _slot_of(slots: Ints, key: int) -> int:
    """Linear probing. A slot holds the top of a key, and below that 1 more than its number."""
    slot = hashed(key, 0) & len(slots) - 1
    while slots[slot] and (slots[slot] ^ key) >> _NUMBER_BITS:
        slot = (slot + 1) & len(slots) - 1
    return slot


@compiled
def _look_up(slots: Ints, keys: Ints, numbers: Ints) -> None:
    for at in range(len(keys)):  # touching all the slots first lets their cache misses overlap
        numbers[at] = slots[hashed(keys[at], 0) & len(slots) - 1]
    for at in range(len(keys)):
        numbers[at] = (slots[_slot_of(slots, keys[at])] & (1 << _NUMBER_BITS) - 1) - 1


@compiled
def _store(slots: Ints, keys: Ints, numbers: Ints) -> None:
    for at in range(len(keys)):
        slots[_slot_of(slots, keys[at])] = keys[at] >> _NUMBER_BITS << _NUMBER_BITS | numbers[at] + 1
