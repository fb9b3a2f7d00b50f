"""Vectors stored at four bits a lane, as whole numbers from -7 to 7.

Neighbouring lanes share a byte, so the stored form is the same for every width of vector. Loads and
stores take a flat array of any type and an offset in bytes, and never check their bounds.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from wordkiln.jit.simd import LANES, intrinsic, vector

LARGEST = 7

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTS = ir.VectorType(ir.IntType(32), LANES)
_PAIRS = ir.VectorType(ir.IntType(64), LANES // 2)
_BYTES = ir.VectorType(ir.IntType(8), LANES // 2)


def _splat(kind: Any, value: float) -> Any:
    return kind([value] * kind.count)


def _pointer(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    address = builder.gep(builder.bitcast(data, cgutils.voidptr_t), [args[1]])
    return builder.bitcast(address, _BYTES.as_pointer())


@intrinsic
def store_nibbles(_: Any, array: Any, offset: Any, value: Any) -> Any:
    """Round each lane to the nearest integer, and store it in four bits."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        # Adding 2**23 leaves the rounded number, plus 8, in the lowest bits.
        biased = builder.bitcast(builder.fadd(args[2], _splat(_FLOATS, 2.0**23 + 8)), _INTS)
        pairs = builder.bitcast(builder.and_(biased, _splat(_INTS, 15)), _PAIRS)
        packed = builder.trunc(builder.or_(pairs, builder.lshr(pairs, _splat(_PAIRS, 28))), _BYTES)
        builder.store(packed, _pointer(context, builder, signature, args), align=1)

    return types.void(array, types.intp, vector), emit


@intrinsic
def load_nibbles(_: Any, array: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        packed = builder.load(_pointer(context, builder, signature, args), align=1)
        pairs = builder.zext(packed, _PAIRS)
        lanes = builder.bitcast(builder.or_(pairs, builder.shl(pairs, _splat(_PAIRS, 28))), _INTS)
        biased = builder.sitofp(builder.and_(lanes, _splat(_INTS, 15)), _FLOATS)
        return builder.fsub(biased, _splat(_FLOATS, 8.0))

    return vector(array, types.intp), emit


@intrinsic
def max_abs(_: Any, bound: Any, x: Any) -> Any:
    """The greater of `bound` and |x|, lane by lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.and_(builder.bitcast(args[1], _INTS), _splat(_INTS, 2**31 - 1))
        size = builder.bitcast(bits, _FLOATS)
        return builder.select(builder.fcmp_ordered(">", size, args[0]), size, args[0])

    return vector(vector, vector), emit


@intrinsic
def max_lane(_: Any, x: Any) -> Any:
    """Return the largest lane. No lane may be negative, since lanes are compared as integers."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind, name = ir.FunctionType(_INTS.element, [_INTS]), f"llvm.vector.reduce.smax.v{LANES}i32"
        reduce = cgutils.get_or_insert_function(builder.module, kind, name)
        bits = builder.call(reduce, [builder.bitcast(args[0], _INTS)])
        return builder.bitcast(bits, ir.FloatType())

    return types.float32(vector), emit
