"""Reading many bytes of a string at once.

Most words fit in eight bytes. A byte-by-byte loop would end in a mispredicted branch, which costs
more than all the rest of a lookup.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from wordkiln.jit.simd import intrinsic

RUN_BYTES = 64

_I8, _I64 = ir.IntType(8), ir.IntType(64)
_RUN = ir.VectorType(_I8, RUN_BYTES)


def _splat(byte: Any) -> Any:
    return _RUN([byte.literal_value] * RUN_BYTES)


def _load(context: Any, builder: Any, signature: Any, args: Any, kind: Any, size: int) -> Any:
    """Load `size` bytes from `args[0][args[1]]` as a `kind`, with zeros past the array's end."""
    array = context.make_array(signature.args[0])(context, builder, args[0])
    address, left = builder.gep(array.data, [args[1]]), builder.sub(array.nitems, args[1])
    spare, whole = cgutils.alloca_once(builder, kind), builder.block
    with builder.if_then(builder.icmp_signed("<", left, _I64(size)), likely=False):
        builder.store(kind(None), spare)
        length = builder.select(builder.icmp_signed("<", left, _I64(0)), _I64(0), left)
        cgutils.raw_memcpy(builder, spare, address, length, 1)
        copy, short = builder.bitcast(spare, address.type), builder.block
    source = builder.phi(address.type)
    source.add_incoming(address, whole)
    source.add_incoming(copy, short)
    return builder.load(builder.bitcast(source, kind.as_pointer()), align=1)


@intrinsic
def eight_bytes(_: Any, source: Any, at: Any, end: Any) -> Any:
    """Return the first eight bytes of `source[at:end]` as a little-endian number, zero-padded."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        number, size = _load(context, builder, signature, args, _I64, 8), _I64(8)
        left = builder.sub(args[2], args[1])
        for name, bound in (("smin", left), ("smax", _I64(0))):
            kind = ir.FunctionType(_I64, [_I64, _I64])
            limit = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.i64")
            size = builder.call(limit, [size, bound])
        half = builder.mul(size, _I64(4))  # One shift by all 64 bits would be undefined.
        return builder.and_(number, builder.not_(builder.shl(builder.shl(_I64(-1), half), half)))

    return types.int64(source, types.intp, types.intp), emit


@intrinsic
def byte_mask(_: Any, source: Any, at: Any, byte: Any) -> Any:
    """Return a mask whose bit i says whether `source[at + i]` is `byte`, which must not be 0."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        run = _load(context, builder, signature, args, _RUN, RUN_BYTES)
        return builder.bitcast(builder.icmp_unsigned("==", run, _splat(byte)), _I64)

    return types.int64(source, types.intp, byte), emit


@intrinsic
def range_mask(_: Any, source: Any, at: Any, low: Any, high: Any) -> Any:
    """Return the same mask as `byte_mask`, for any byte from `low` to `high`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        run = _load(context, builder, signature, args, _RUN, RUN_BYTES)
        span = _RUN([high.literal_value - low.literal_value] * RUN_BYTES)
        inside = builder.icmp_unsigned("<=", builder.sub(run, _splat(low)), span)
        return builder.bitcast(inside, _I64)

    return types.int64(source, types.intp, low, high), emit


@intrinsic
def copy_run(_: Any, source: Any, at: Any, target: Any, to: Any, old: Any, new: Any) -> Any:
    """Copy `RUN_BYTES` bytes, replacing `old` with `new`. `target` must have room for them all."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        run = _load(context, builder, signature, args, _RUN, RUN_BYTES)
        run = builder.select(builder.icmp_unsigned("==", run, _splat(old)), _splat(new), run)
        data = context.make_array(signature.args[2])(context, builder, args[2]).data
        builder.store(run, builder.bitcast(builder.gep(data, [args[3]]), _RUN.as_pointer()), 1)
        return context.get_dummy_value()

    return types.none(source, types.intp, target, types.intp, old, new), emit


@intrinsic
def bit_length(_: Any, bits: Any) -> Any:
    """Return one more than the index of the highest set bit, or 0 if none is set."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sub(_I64(64), builder.ctlz(args[0], ir.IntType(1)(0)))

    return types.int64(types.int64), emit


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """Return the index of the lowest set bit."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(0))

    return types.int64(types.int64), emit
