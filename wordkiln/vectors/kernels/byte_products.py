"""Dot products of unsigned and signed bytes, four to a 32-bit lane, in the host's fastest way.

VNNI adds them straight into 32 bits. Without it, x86 is twice as quick with 16-bit sums, of the
first two bytes of each lane and of the last two, for a run of `RUN` steps before it widens them.
The caller keeps those from overflowing: see `RUN_LIMIT`.
"""

from collections.abc import Iterable
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from wordkiln.jit.target import FEATURES

_FEATURES = FEATURES.split(",")
VNNI = "+avx512vnni" in _FEATURES
NARROW = "+avx2" in _FEATURES and not VNNI

LANES = 16 if "+avx512bw" in _FEATURES else 8
RUN = 5
RUN_LIMIT = 32767 // 255
"""If `NARROW`, the most that the signed bytes of one sign may add up to in one 16-bit sum."""

I32 = ir.IntType(32)
INTS = ir.VectorType(I32, LANES)
_SHORTS = ir.VectorType(ir.IntType(16), 2 * LANES)
_BYTES = ir.VectorType(ir.IntType(8), 4 * LANES)
_MULTIPLY, _WIDEN = {
    8: ("llvm.x86.avx2.pmadd.ub.sw", "llvm.x86.avx2.pmadd.wd"),
    16: ("llvm.x86.avx512.pmaddubs.w.512", "llvm.x86.avx512.pmaddw.d.512"),
}[LANES]


def add_run(builder: Any, totals: list[Any], steps: Iterable[Iterable[Any]]) -> list[Any]:
    """Add up to `RUN` steps to the totals. A step has (unsigned, signed) for each total."""
    sums = [_SHORTS(None)] * len(totals) if NARROW else totals
    for step in steps:
        sums = [_add(builder, total, *pair) for total, pair in zip(sums, step, strict=True)]
    if not NARROW:
        return sums
    ones = _SHORTS([1] * _SHORTS.count)
    wide = (call(builder, _WIDEN, INTS, narrow, ones) for narrow in sums)
    return list(map(builder.add, totals, wide))


def _add(builder: Any, total: Any, unsigned: Any, signed: Any) -> Any:
    if VNNI:
        return call(builder, "llvm.x86.avx512.vpdpbusd.512", INTS, total, unsigned, signed)
    if NARROW:
        operands = (builder.bitcast(value, _BYTES) for value in (unsigned, signed))
        products = call(builder, _MULTIPLY, _SHORTS, *operands)
        return _in_order(builder, builder.add(total, products))
    top = INTS([24] * LANES)
    for shift in (0, 8, 16, 24):
        left, right = (builder.shl(value, INTS([shift] * LANES)) for value in (unsigned, signed))
        total = builder.add(total, builder.mul(builder.lshr(left, top), builder.ashr(right, top)))
    return total


def _in_order(builder: Any, value: Any) -> Any:
    """Pass a value through empty assembly, or LLVM would reorder sums until registers spill."""
    return builder.asm(ir.FunctionType(value.type, [value.type]), "", "=v,0", [value], True)


def call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)
