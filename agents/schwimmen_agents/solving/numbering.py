"""Gives equal keys equal numbers, several times faster than sorting them would."""

import numpy as np

from schwimmen_env.kernel.api import compiled, hashed
from schwimmen_env.support.arrays import Array, Ints


def numbered(keys: Ints) -> tuple[Array, Array]:
    """Each key's number, in the order of first appearance, and where each number first appears."""
    slots = np.zeros(1 << (2 * len(keys)).bit_length(), np.int32)
    numbers, firsts = np.empty((2, len(keys)), np.int32)
    return numbers, firsts[: _number(keys, slots, numbers, firsts)]


@compiled
def _number(keys: Ints, slots: Array, numbers: Array, firsts: Array) -> int:
    """A hash table with linear probing. A slot holds 1 more than the index of a key's first appearance."""
    found, last = 0, len(slots) - 1
    for at in range(len(keys)):
        slot = hashed(keys[at], 0) & last
        while slots[slot] and keys[slots[slot] - 1] != keys[at]:
            slot = (slot + 1) & last
        if slots[slot]:
            numbers[at] = numbers[slots[slot] - 1]
        else:
            slots[slot], numbers[at], firsts[found] = at + 1, found, at
            found += 1
    return found
