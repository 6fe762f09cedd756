"""Operations on 32 bytes at once, one for each card, at a byte offset of a contiguous row.

Each has a plain form, for `NUMBA_DISABLE_JIT=1`, and a compiled one of a few vector instructions.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from schwimmen_env.kernel.intrinsics.lowering import compiled_form
from schwimmen_env.support.arrays import Array

_LANES = 32
_BYTE = ir.IntType(8)
_VECTOR = ir.VectorType(_BYTE, _LANES)
_ROW, _NUMBER = types.Array, types.Integer


def _lanes(row: Array, at: int) -> Array:
    return row.reshape(-1).view(np.uint8)[at : at + _LANES]


def copy_lanes(target: Array, to: int, source: Array, at: int) -> None:
    """Copy all 32."""
    _lanes(target, to)[:] = _lanes(source, at)


def fill_lanes(row: Array, at: int, chosen: int, value: int) -> None:
    """Set the lanes whose bit is in `chosen`."""
    _lanes(row, at)[[lane for lane in range(_LANES) if int(chosen) >> lane & 1]] = value


def lower_lanes(row: Array, at: int, floor: int) -> None:
    """Take one from each lane above `floor`."""
    _lanes(row, at)[_lanes(row, at) > floor] -= 1


def lanes_from(row: Array, at: int, value: int) -> int:
    """The lanes that hold `value` or more, as bits."""
    return sum(1 << lane for lane in np.flatnonzero(_lanes(row, at) >= value).tolist())


def _address(builder: Any, row: Any, at: Any) -> Any:
    return builder.bitcast(builder.gep(row, [at]), _VECTOR.as_pointer())


def _load(builder: Any, row: Any, at: Any) -> Any:
    return builder.load(_address(builder, row, at), align=1)


def _in_every_lane(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), builder.trunc(value, _BYTE), ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), _LANES)(None))


@compiled_form(copy_lanes, types.none, _ROW, _NUMBER, _ROW, _NUMBER)
def _emit_copy(builder: Any, target: Any, to: Any, source: Any, at: Any) -> None:
    builder.store(_load(builder, source, at), _address(builder, target, to), align=1)


@compiled_form(fill_lanes, types.none, _ROW, _NUMBER, _NUMBER, _NUMBER)
def _emit_fill(builder: Any, row: Any, at: Any, chosen: Any, value: Any) -> None:
    flags = builder.bitcast(builder.trunc(chosen, ir.IntType(_LANES)), ir.VectorType(ir.IntType(1), _LANES))
    filled = builder.select(flags, _in_every_lane(builder, value), _load(builder, row, at))
    builder.store(filled, _address(builder, row, at), align=1)


@compiled_form(lower_lanes, types.none, _ROW, _NUMBER, _NUMBER)
def _emit_lower(builder: Any, row: Any, at: Any, floor: Any) -> None:
    lanes = _load(builder, row, at)
    above = builder.icmp_unsigned(">", lanes, _in_every_lane(builder, floor))
    builder.store(builder.add(lanes, builder.sext(above, _VECTOR)), _address(builder, row, at), align=1)


@compiled_form(lanes_from, types.int64, _ROW, _NUMBER, _NUMBER)
def _emit_from(builder: Any, row: Any, at: Any, value: Any) -> Any:
    flags = builder.icmp_unsigned(">=", _load(builder, row, at), _in_every_lane(builder, value))
    return builder.zext(builder.bitcast(flags, ir.IntType(_LANES)), ir.IntType(64))
