"""A vector of float32 lanes for Numba kernels, which LLVM lowers to the host's vector unit.

`+ - * /` work lane by lane. A kernel may keep about 16 vectors alive on any host: that is all of
AVX2's registers, and all of NEON's at two registers a vector. Loads and stores take a flat array
and an offset in numbers; their bounds are checked only under `NUMBA_BOUNDSCHECK=1`.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils, extending

from wordkiln.jit.target import FEATURES

LANES = 16 if "+avx512f" in FEATURES else 8

Vector = Any
"""The vector type, for annotations. Only Numba's own type inference can check its use."""

intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic(
    prefer_literal=True
)

_I32 = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTS = ir.VectorType(_I32, LANES)


class _VectorType(types.Type):  # type: ignore[misc]
    pass


vector = _VectorType(f"float32x{LANES}")
extending.register_model(_VectorType)(
    lambda manager, kind: extending.models.PrimitiveModel(manager, kind, _FLOATS)
)


def _pointer(context: Any, builder: Any, signature: Any, args: Any, kind: Any) -> Any:
    """The address of `args[0][args[1]]`, as a pointer to a vector of type `kind`."""
    array = context.make_array(signature.args[0])(context, builder, args[0])
    if config.BOUNDSCHECK:
        for lane in (0, kind.count - 1):
            index = builder.add(args[1], args[1].type(lane))
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.bitcast(builder.gep(array.data, [args[1]]), kind.as_pointer())


def _call(builder: Any, name: str, result: Any, *args: Any, **flags: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args, **flags)


def _ints(value: int) -> Any:
    return _INTS([value] * LANES)


def _shuffle(builder: Any, a: Any, b: Any, lanes: Iterable[int]) -> Any:
    return builder.shuffle_vector(a, b, _INTS(list(lanes)))


def _spread(builder: Any, value: Any) -> Any:
    lanes = ir.VectorType(value.type, LANES)(ir.Undefined)
    first = builder.insert_element(lanes, value, _I32(0))
    return _shuffle(builder, first, first, [0] * LANES)


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, args, _FLOATS), align=4)

    return vector(array, types.intp), emit


@intrinsic
def differs(_: Any, array: Any, offset: Any, value: Any) -> Any:
    """Return 1 in each lane where the int32 `array[offset + lane]` is not `value`, and else 0."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        held = builder.load(_pointer(context, builder, signature, args, _INTS), align=4)
        return builder.uitofp(builder.icmp_signed("!=", held, _spread(builder, args[2])), _FLOATS)

    return vector(array, types.intp, types.int32), emit


@intrinsic
def first_lanes(_: Any, count: Any) -> Any:
    """Return 1 in each lane below `count`, which may be any number, and 0 in the rest."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        below = builder.icmp_signed("<", _INTS(list(range(LANES))), _spread(builder, args[0]))
        return builder.uitofp(below, _FLOATS)

    return vector(types.int32), emit


@intrinsic
def store(_: Any, array: Any, offset: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _pointer(context, builder, signature, args, _FLOATS), align=4)

    return types.void(array, types.intp, vector), emit


def _fetch_line(array: Any, writing: bool) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        hints = _I32(int(writing)), _I32(3), _I32(1)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, *hints)

    return types.void(array, types.intp), emit


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Prefetch the cache line of `array[offset]` for writing. Any offset is safe."""
    return _fetch_line(array, writing=True)


@intrinsic
def prefetch_read(_: Any, array: Any, offset: Any) -> Any:
    """Prefetch a cache line for reading, so that other threads keep their copies of it."""
    return _fetch_line(array, writing=False)


@intrinsic
def registers(_: Any, count: Any, value: Any) -> Any:
    """Return a constant `count` of variables that all start as `value`, indexed like an array.

    If only loops of constant length index them, LLVM unrolls the loops and uses no memory.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        slots = cgutils.alloca_once(builder, args[1].type, size=count.literal_value)
        for index in range(count.literal_value):
            builder.store(args[1], builder.gep(slots, [_I32(index)]))
        return slots

    kind = types.unliteral(value)
    return types.CPointer(kind)(count, kind), emit


@intrinsic
def no_unroll(_: Any) -> Any:
    """Stop LLVM from unrolling or vectorising the enclosing loop. This emits no instruction.

    A short loop would otherwise spend its time in the remainder code.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        nothing = ir.InlineAsm(ir.FunctionType(ir.VoidType(), []), "", "", side_effect=True)
        builder.call(nothing, [], attrs=("convergent",))

    return types.void(), emit


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """Return a vector with `value` in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _spread(builder, args[0])

    return vector(types.float32), emit


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(builder, f"llvm.fmuladd.v{LANES}f32", _FLOATS, *args)

    return vector(vector, vector, vector), emit


@intrinsic
def inverse_sqrt(_: Any, x: Any) -> Any:
    """1 / sqrt(x) to six digits, by the host's estimate where it has one."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        root = _call(builder, f"llvm.sqrt.v{LANES}f32", _FLOATS, *args, fastmath=("fast",))
        return builder.fdiv(_FLOATS([1.0] * LANES), root, flags=("fast",))

    return vector(vector), emit


@intrinsic
def clamp(_: Any, x: Any, low: Any, high: Any) -> Any:
    """Clamp x between `low` and `high`. A NaN stays a NaN, so divergence is not hidden."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        x, low, high = args
        x = builder.select(builder.fcmp_ordered(">", low, x), low, x)
        return builder.select(builder.fcmp_ordered("<", high, x), high, x)

    return vector(vector, vector, vector), emit


@intrinsic
def at_least(_: Any, x: Any, bound: Any) -> Any:
    """Return a mask whose bit i says whether lane i of x is at least lane i of `bound`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">=", *args), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(vector, vector), emit


@intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(types.int64), emit


@intrinsic
def total(_: Any, x: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name, single = f"llvm.vector.reduce.fadd.v{LANES}f32", ir.FloatType()
        return _call(builder, name, single, single(-0.0), args[0], fastmath=("reassoc",))

    return types.float32(vector), emit


@intrinsic
def totals(_: Any, vectors: Any, first: Any) -> Any:
    """Return a vector whose lane i is the sum of `vectors[first + i]`, from `registers`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = builder.gep(args[0], [args[1]])
        level = [builder.load(builder.gep(start, [_I32(lane)])) for lane in range(LANES)]
        # Each round folds two vectors into one; bit `half` of a lane's index picks its source.
        for half in (1 << bit for bit in range(LANES.bit_length() - 1)):
            own = [lane + LANES * bool(lane & half) for lane in range(LANES)]
            other = [lane ^ half for lane in own]
            level = [
                builder.fadd(_shuffle(builder, a, b, own), _shuffle(builder, a, b, other))
                for a, b in zip(level[::2], level[1::2], strict=True)
            ]
        return level[0]

    return vector(vectors, types.intp), emit


@intrinsic
def frexp(_: Any, x: Any) -> Any:
    """m and e such that a positive x = m * 2 ** e, with m from 1 up to 2. A NaN's e is huge."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(args[0], _INTS)
        mantissa = builder.or_(builder.and_(bits, _ints(2**23 - 1)), _ints(127 << 23))
        exponent = builder.sub(builder.lshr(bits, _ints(23)), _ints(127))
        parts = builder.bitcast(mantissa, _FLOATS), builder.sitofp(exponent, _FLOATS)
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(vector, 2)(vector), emit


@intrinsic
def power_of_two(_: Any, n: Any) -> Any:
    """2 ** n, for whole numbers from -126 to 127."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        # Adding 2**23 leaves the whole number, with its exponent bias, in the lowest bits.
        biased = builder.bitcast(builder.fadd(args[0], _FLOATS([2.0**23 + 127] * LANES)), _INTS)
        return builder.bitcast(builder.shl(biased, _ints(23)), _FLOATS)

    return vector(vector), emit


def _define_operator(python_operator: Callable[..., Any], instruction: str) -> None:
    def apply(_: Any, a: Any, b: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return getattr(builder, instruction)(*args)

        return vector(vector, vector), emit

    lanewise = intrinsic(apply)
    extending.overload(python_operator)(
        lambda a, b: (lambda a, b: lanewise(a, b)) if a == b == vector else None
    )


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
