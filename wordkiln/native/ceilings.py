"""The inner loop of search: upper bounds on the cosines of 64 rows, from 8-bit products.

A unit row r is stored as s·c + e and a unit query q as t·d + f, where c and d are 8-bit, so

    q·r  <=  s·t·(c·d) + |e| + |f|·(1 + |e|).

A tile holds 64 rows as [group of 4 dimensions][row][4 codes]. A 32-bit lane then belongs to one
row, and no sum ever crosses lanes. Row codes are stored plus 128, as VNNI wants one side unsigned.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

TILE = 64
GROUP = 4

_LANES = 16
_I32 = ir.IntType(32)
_INTS = ir.VectorType(_I32, _LANES)
_FLOATS = ir.VectorType(ir.FloatType(), _LANES)
_SHORTS = ir.VectorType(ir.IntType(16), 2 * _LANES)
_PREFETCH_BYTES = 4096

_VNNI = "+avx512vnni" in cpu_target.target_context.codegen().magic_tuple()[2]

# How many queries share each load of a tile: their sums must all stay in registers.
QUERIES_AT_ONCE = 4 if _VNNI else 1


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def tile_ceilings(
    _: Any, rows: Any, tile: Any, queries: Any, first: Any, count: Any, floors: Any, out: Any
) -> Any:
    """Bound the cosines of one tile with `count` queries from `first`; `count` is a constant.

    `rows` is (codes, steps, errors) and `queries` is (codes, offsets, steps, errors), where an
    offset is -128·sum(d). Query q's bounds go to `out[q]`. Returns whether any is above its
    query's `floors[q]`.
    """
    if not isinstance(count, types.IntegerLiteral):
        return None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def arrays(position: int) -> list[Any]:
            values = cgutils.unpack_tuple(builder, args[position])
            kinds = signature.args[position]
            return [
                context.make_array(kind)(context, builder, value)
                for kind, value in zip(kinds, values, strict=True)
            ]

        floors, out = (
            context.make_array(signature.args[at])(context, builder, args[at]) for at in (5, 6)
        )
        numbers = [builder.add(args[3], args[3].type(n)) for n in range(count.literal_value)]
        emitter = _Emitter(builder, args[1], numbers)
        row_codes, row_steps, row_errors = arrays(0)
        codes, offsets, steps, errors = arrays(2)
        sums = emitter.products(row_codes, codes, offsets)
        return emitter.bounds(sums, (row_steps, row_errors), (steps, errors), floors, out)

    return types.boolean(rows, types.intp, queries, types.intp, count, floors, out), emit


class _Emitter:
    """Writes the LLVM code for one tile and a few queries, unrolled over both."""

    def __init__(self, builder: Any, tile: Any, queries: list[Any]) -> None:
        self.builder = builder
        self.tile = tile
        self.queries = queries

    def products(self, row_codes: Any, codes: Any, offsets: Any) -> list[list[Any]]:
        """c·d, as sums[query][part of the tile]."""
        builder = self.builder
        groups = builder.extract_value(row_codes.shape, 1)
        sums = [
            [
                cgutils.alloca_once_value(builder, self._splat(offsets, query))
                for _ in range(0, TILE, _LANES)
            ]
            for query in self.queries
        ]
        with cgutils.for_range(builder, groups) as loop:
            line = builder.add(builder.mul(self.tile, groups), loop.index)
            parts = self._parts(row_codes, line, _INTS)
            for part in parts:
                self._prefetch(part)
            rows = [builder.load(part, align=1) for part in parts]
            for query, totals in zip(self.queries, sums, strict=True):
                four = self._splat(codes, builder.add(builder.mul(query, groups), loop.index))
                for row, total in zip(rows, totals, strict=True):
                    builder.store(self._add_dot(builder.load(total), row, four), total)
        return [[builder.load(total) for total in totals] for totals in sums]

    def bounds(self, sums: list[list[Any]], rows: Any, queries: Any, floors: Any, out: Any) -> Any:
        builder = self.builder
        row_steps, row_errors = (
            [builder.load(part, align=4) for part in self._parts(array, self.tile, _FLOATS)]
            for array in rows
        )
        above = ir.VectorType(ir.IntType(1), _LANES)(None)
        for query, totals in zip(self.queries, sums, strict=True):
            step, error, floor = (self._splat(array, query) for array in (*queries, floors))
            for part, place in enumerate(self._parts(out, query, _FLOATS)):
                scaled = builder.fmul(builder.sitofp(totals[part], _FLOATS), row_steps[part])
                slack = builder.fadd(row_errors[part], error)
                bound = self._call("llvm.fmuladd.v16f32", _FLOATS, scaled, step, slack)
                builder.store(bound, place, align=4)
                above = builder.or_(above, builder.fcmp_ordered(">", bound, floor))
        mask = builder.bitcast(above, ir.IntType(_LANES))
        return builder.icmp_unsigned("!=", mask, mask.type(0))

    def _add_dot(self, total: Any, unsigned: Any, signed: Any) -> Any:
        """Add to each lane the dot product of its four unsigned bytes and its four signed ones."""
        builder = self.builder
        if _VNNI:
            return self._call("llvm.x86.avx512.vpdpbusd.512", _INTS, total, unsigned, signed)
        # Even bytes, then odd ones, as 16-bit products added in pairs: one instruction on AVX2.
        eight = _SHORTS([8] * _SHORTS.count)
        wide = ir.VectorType(_I32, _SHORTS.count)
        odd = [builder.bitcast(value, _SHORTS) for value in (unsigned, signed)]
        for left, right in ([builder.shl(value, eight) for value in odd], odd):
            left, right = builder.lshr(left, eight), builder.ashr(right, eight)
            product = builder.mul(builder.sext(left, wide), builder.sext(right, wide))
            halves = (
                builder.shuffle_vector(product, product, _INTS(list(range(start, wide.count, 2))))
                for start in (0, 1)
            )
            total = builder.add(total, builder.add(*halves))
        return total

    def _parts(self, array: Any, line: Any, vector: Any) -> list[Any]:
        """Pointers to the vectors that make up one line of 64 four-byte values."""
        builder = self.builder
        count = TILE // _LANES
        start = builder.bitcast(array.data, vector.as_pointer())
        start = builder.gep(start, [builder.mul(line, line.type(count))])
        return [builder.gep(start, [_I32(part)]) for part in range(count)]

    def _splat(self, array: Any, index: Any) -> Any:
        value = self.builder.load(self.builder.gep(array.data, [index]))
        vector = ir.VectorType(value.type, _LANES)(ir.Undefined)
        vector = self.builder.insert_element(vector, value, _I32(0))
        return self.builder.shuffle_vector(vector, vector, _INTS(None))

    def _prefetch(self, pointer: Any) -> None:
        """The processor's own prefetcher stops at each page's end."""
        byte = self.builder.bitcast(pointer, cgutils.voidptr_t)
        ahead = self.builder.gep(byte, [_I32(_PREFETCH_BYTES)])
        self._call("llvm.prefetch.p0", ir.VoidType(), ahead, _I32(0), _I32(3), _I32(1))

    def _call(self, name: str, result: Any, *args: Any) -> Any:
        kind = ir.FunctionType(result, [arg.type for arg in args])
        function = cgutils.get_or_insert_function(self.builder.module, kind, name)
        return self.builder.call(function, args)
