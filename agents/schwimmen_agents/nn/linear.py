"""Linear layers in compiled code. A row's result does not depend on the batch around it.

They skip inputs of 0 and sum in vector registers. Each vector operation has a NumPy form, which says what it does and
runs without the compiler, and an `_emit` form, which writes its LLVM code. `champion:1` takes 4.9 µs a position,
against 8.7 in PyTorch and 10.8 with the same sums as plain Numba loops.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from schwimmen_env.features.layout import SCALE
from schwimmen_env.kernel.api import compiled, compiled_form
from schwimmen_env.support.arrays import Array, Bytes

BLOCK = 64
"""Outputs that are summed at once, in vector registers."""

_FLOAT, _WORD = ir.FloatType(), ir.IntType(64)
_VECTOR = ir.VectorType(_FLOAT, BLOCK)
_ROW, _NUMBER = types.Array, types.Integer
_CACHE_LINE = 64
_WIDENED = 32
_INPUTS_AT_ONCE = 128  # a block of their weights fits the processor's nearest cache


def padded(size: int) -> int:
    """`size`, rounded up to whole blocks."""
    return -(-size // BLOCK) * BLOCK


def aligned_zeros(*shape: int) -> Array:
    """Zeros whose memory begins at a cache line, since a vector that lies across two lines takes two loads."""
    buffer = np.zeros(math.prod(shape) + _CACHE_LINE, np.float32)
    start = -buffer.ctypes.data % _CACHE_LINE // buffer.itemsize
    return buffer[start : start + math.prod(shape)].reshape(shape)


def by_input(weight: Array, bias: Array | float = 0) -> Array:
    """PyTorch's `(outputs, inputs)` as `(blocks, inputs + 1, BLOCK)`: a row for each input, and a last for the bias."""
    outputs, inputs = weight.shape
    rows, blocks = np.zeros((inputs + 1, padded(outputs))), aligned_zeros(padded(outputs) // BLOCK, inputs + 1, BLOCK)
    rows[:inputs, :outputs], rows[inputs, :outputs] = weight.T, bias
    blocks[:] = rows.reshape(inputs + 1, -1, BLOCK).swapaxes(0, 1)
    return blocks


def sum_block(sums: Array, bias: Array, weights: Array, inputs: Array, size: int) -> None:
    """One block of a layer's outputs, from its first `size` inputs.

    The compiled form skips inputs of 0, which most are. It looks at whole blocks, so `inputs` must be padded.
    """
    sums[:BLOCK] = bias[:BLOCK] + inputs[:size] @ weights[:size]


def dot_block(left: Array, right: Array, at: int, rectified: int) -> Any:
    """The dot product of two blocks. If `rectified`, negative entries of `left` count as 0."""
    return np.maximum(left[at : at + BLOCK], 0 if rectified else -np.inf) @ right[at : at + BLOCK]


def widen(numbers: Array, to: int, row: Bytes, at: int) -> None:
    """Convert 32 feature bytes to floats. With a plain loop for this, `champion:1` takes 16% longer."""
    numbers[to : to + _WIDENED] = row[at : at + _WIDENED] * np.float32(1 / SCALE)


def _entry(builder: Any, row: Any, kind: Any, index: Any) -> Any:
    return builder.gep(builder.bitcast(row, kind.as_pointer()), [index])


def _block(builder: Any, row: Any, index: Any) -> Any:
    return builder.bitcast(_entry(builder, row, _FLOAT, index), _VECTOR.as_pointer())


def _lanes(numbers: range | list[int]) -> Any:
    return ir.Constant(ir.VectorType(ir.IntType(32), len(numbers)), list(numbers))


@compiled_form(sum_block, types.none, _ROW, _ROW, _ROW, _ROW, _NUMBER)
def _emit_sum(builder: Any, sums: Any, bias: Any, weights: Any, inputs: Any, size: Any) -> None:
    total = cgutils.alloca_once_value(builder, builder.load(_block(builder, bias, _WORD(0)), align=4))
    with cgutils.for_range_slice(builder, _WORD(0), size, _WORD(BLOCK)) as (start, _):
        given = builder.fcmp_unordered("!=", builder.load(_block(builder, inputs, start), align=4), _VECTOR(None))
        left = builder.sub(size, start)
        all_ones = _WORD(-1)
        within = builder.not_(builder.shl(all_ones, left))
        within = builder.select(builder.icmp_signed("<", left, _WORD(BLOCK)), within, all_ones)
        with _each_bit(builder, builder.and_(builder.bitcast(given, _WORD), within)) as bit:
            index = builder.add(start, bit)
            value = builder.insert_element(
                _VECTOR(None), builder.load(_entry(builder, inputs, _FLOAT, index)), _WORD(0)
            )
            row = builder.load(_block(builder, weights, builder.mul(index, _WORD(BLOCK))), align=4)
            product = builder.fmul(row, builder.shuffle_vector(value, value, _lanes([0] * BLOCK)), flags=["contract"])
            builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
    builder.store(builder.load(total), _block(builder, sums, _WORD(0)), align=4)


@contextmanager
def _each_bit(builder: Any, bits: Any) -> Iterator[Any]:
    """A loop over the positions of the set bits."""
    rest = cgutils.alloca_once_value(builder, bits)
    with cgutils.for_range(builder, builder.ctpop(bits)):
        now = builder.load(rest)
        builder.store(builder.and_(now, builder.sub(now, _WORD(1))), rest)
        yield builder.cttz(now, ir.IntType(1)(1))


@compiled_form(dot_block, types.float32, _ROW, _ROW, _NUMBER, _NUMBER)
def _emit_dot(builder: Any, left: Any, right: Any, at: Any, rectified: Any) -> Any:
    own, other = (builder.load(_block(builder, row, at), align=4) for row in (left, right))
    positive = builder.select(builder.fcmp_ordered("<", own, _VECTOR(None)), _VECTOR(None), own)
    terms = builder.fmul(builder.select(builder.icmp_signed("!=", rectified, _WORD(0)), positive, own), other)
    while half := terms.type.count // 2:
        terms = builder.fadd(*(builder.shuffle_vector(terms, terms, _lanes(range(at, at + half))) for at in (0, half)))
    return builder.extract_element(terms, _WORD(0))


@compiled_form(widen, types.none, _ROW, _NUMBER, _ROW, _NUMBER)
def _emit_widen(builder: Any, numbers: Any, to: Any, row: Any, at: Any) -> None:
    narrow, wide = ir.VectorType(ir.IntType(8), _WIDENED), ir.VectorType(_FLOAT, _WIDENED)
    given = builder.load(builder.bitcast(builder.gep(row, [at]), narrow.as_pointer()), align=1)
    scaled = builder.fmul(builder.sitofp(given, wide), wide([1 / SCALE] * _WIDENED))
    builder.store(scaled, builder.bitcast(_entry(builder, numbers, _FLOAT, to), wide.as_pointer()), align=4)


@compiled
def apply_layer(weights: Array, inputs: Array, sums: Array, rows: int, rectified: bool) -> None:
    """Write a layer's outputs into the first `rows` of `sums`, after a ReLU if `rectified`. `by_input` lays it out."""
    size = weights.shape[1] - 1
    for block in range(len(weights)):
        for start in range(0, size, _INPUTS_AT_ONCE):
            part, count = weights[block, start:], min(size - start, _INPUTS_AT_ONCE)
            for row in range(rows):
                own = sums[row, BLOCK * block :]
                sum_block(own, own if start else weights[block, size], part, inputs[row, start:], count)
    for row in range(rows * rectified):
        own = sums[row]
        for unit in range(BLOCK * len(weights)):
            own[unit] = own[unit] if own[unit] > 0 else np.float32(0)
