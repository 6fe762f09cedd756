"""Machine operations on 64-bit words. Each has a plain form, for `NUMBA_DISABLE_JIT=1`, and a compiled one."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from schwimmen_env.kernel.intrinsics.lowering import compiled_form
from schwimmen_env.support.arrays import Array

_WORD = ir.IntType(64)
_ALL_BITS = 2**64 - 1
_GOLDEN, _MIX_1, _MIX_2 = 0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB

SPREAD = np.array([sum((bits >> at & 1) << 8 * at for at in range(8)) for bits in range(256)], np.int64)
"""Eight bits as eight bytes of 0 or 1."""


def count(bits: int) -> int:
    """How many bits are set."""
    return int(bits).bit_count()


def lowest(bits: int) -> int:
    """The position of the lowest set bit, or 64 if there is none."""
    return (int(bits) & -int(bits)).bit_length() - 1 if bits else 64


def hashed(key: int, index: int) -> int:
    """Number `index` of the SplitMix64 stream that starts at `key`, as 63 bits."""
    mixed = (int(key) + (int(index) + 1) * _GOLDEN) & _ALL_BITS
    mixed = (mixed ^ mixed >> 30) * _MIX_1 & _ALL_BITS
    mixed = (mixed ^ mixed >> 27) * _MIX_2 & _ALL_BITS
    return (mixed ^ mixed >> 31) >> 1


def multiply_add(word: int, factor: int, term: int) -> int:
    """`word * factor + term` as a signed word, which wraps around."""
    return (int(word) * int(factor) + int(term) + 2**63 & _ALL_BITS) - 2**63


def store_word(row: Array, at: int, word: int) -> None:
    """Write eight bytes, lowest first, at byte `at` of a contiguous row."""
    row.view(np.uint8)[at : at + 8] = list(int(word).to_bytes(8, "little"))


def load_word(row: Array, at: int) -> int:
    """Read what `store_word` wrote."""
    return int.from_bytes(row.view(np.uint8)[at : at + 8].tobytes(), "little")


def store_byte(row: Array, at: int, value: int) -> None:
    """Write byte `at` of a contiguous row of any type."""
    row.view(np.uint8)[at] = value


def load_byte(row: Array, at: int) -> int:
    """Read what `store_byte` wrote."""
    return int(row.view(np.uint8)[at])


@compiled_form(count, types.int64, types.Integer)
def _emit_count(builder: Any, bits: Any) -> Any:
    return builder.ctpop(bits)


@compiled_form(lowest, types.int64, types.Integer)
def _emit_lowest(builder: Any, bits: Any) -> Any:
    return builder.cttz(bits, ir.IntType(1)(0))


@compiled_form(hashed, types.int64, types.Integer, types.Integer)
def _emit_hashed(builder: Any, key: Any, index: Any) -> Any:
    mixed = builder.add(key, builder.mul(builder.add(index, _WORD(1)), _WORD(_GOLDEN)))
    for shift, factor in ((30, _MIX_1), (27, _MIX_2), (31, 1)):
        mixed = builder.mul(builder.xor(mixed, builder.lshr(mixed, _WORD(shift))), _WORD(factor))
    return builder.lshr(mixed, _WORD(1))


@compiled_form(multiply_add, types.int64, types.Integer, types.Integer, types.Integer)
def _emit_multiply_add(builder: Any, word: Any, factor: Any, term: Any) -> Any:
    return builder.add(builder.mul(word, factor), term)


@compiled_form(store_word, types.none, types.Array, types.Integer, types.Integer)
def _emit_store_word(builder: Any, row: Any, at: Any, word: Any) -> None:
    builder.store(word, builder.bitcast(builder.gep(row, [at]), _WORD.as_pointer()), align=1)


@compiled_form(load_word, types.int64, types.Array, types.Integer)
def _emit_load_word(builder: Any, row: Any, at: Any) -> Any:
    return builder.load(builder.bitcast(builder.gep(row, [at]), _WORD.as_pointer()), align=1)


@compiled_form(store_byte, types.none, types.Array, types.Integer, types.Integer)
def _emit_store_byte(builder: Any, row: Any, at: Any, value: Any) -> None:
    builder.store(builder.trunc(value, ir.IntType(8)), builder.gep(row, [at]))


@compiled_form(load_byte, types.int64, types.Array, types.Integer)
def _emit_load_byte(builder: Any, row: Any, at: Any) -> Any:
    return builder.zext(builder.load(builder.gep(row, [at])), _WORD)
