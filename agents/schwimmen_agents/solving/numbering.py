"""A hash table that gives equal keys equal numbers. It is several times faster than `np.unique`, which sorts."""

import numpy as np

from schwimmen_env.kernel.api import compiled, hashed, load_word
from schwimmen_env.support.arrays import Array, Bytes, Ints


class Numbering:
    """Numbers up to `capacity` keys in the order of their first appearance."""

    def __init__(self, capacity: int) -> None:
        self._slots = np.zeros(1 << (3 * capacity // 2).bit_length(), np.int32)
        self._keys = np.empty(capacity, np.int64)
        self.size = 0

    def add(self, keys: Ints) -> tuple[Array, Array]:
        """Each key's number, and for each new number the index in `keys` where it first appears."""
        if self.size + len(keys) > len(self._keys):
            raise OverflowError(f"the table holds at most {len(self._keys):,} keys")
        numbers, firsts = np.empty((2, len(keys)), np.int32)
        before, self.size = self.size, _number(keys, self._slots, self._keys, self.size, numbers, firsts)
        return numbers, firsts[: self.size - before]


def numbered(keys: Ints) -> tuple[Array, Array]:
    """`Numbering.add`, for a table that is used once."""
    return Numbering(len(keys)).add(keys)


@compiled
def _number(keys: Ints, slots: Array, known: Ints, before: int, numbers: Array, firsts: Array) -> int:
    """Look keys up by linear probing. A slot holds a key's number plus 1, or 0 if it is free. Returns the new size."""
    size, last = before, len(slots) - 1
    for at in range(len(keys) if before else 0):  # touching all the slots first lets their cache misses overlap
        numbers[at] = slots[hashed(keys[at], 0) & last]
    for at in range(len(keys)):
        slot = hashed(keys[at], 0) & last
        while slots[slot] and known[slots[slot] - 1] != keys[at]:
            slot = (slot + 1) & last
        if not slots[slot]:
            slots[slot], known[size], firsts[size - before] = size + 1, keys[at], at
            size += 1
        numbers[at] = slots[slot] - 1
    return size


def row_keys(rows: Bytes) -> Ints:
    """A 63-bit hash of each row of bytes. Stored solutions are keyed by it, so it must never change."""
    keys = np.empty(len(rows), np.int64)
    _hash_rows(np.ascontiguousarray(rows), keys)
    return keys


@compiled
def _hash_rows(rows: Bytes, keys: Ints) -> None:
    for at in range(len(rows)):
        key = 0
        for byte in range(0, rows.shape[1], 8):
            key ^= hashed(load_word(rows[at], min(byte, rows.shape[1] - 8)), byte << 32)
        keys[at] = key
