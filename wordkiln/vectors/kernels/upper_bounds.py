"""The inner loop of search: upper bounds on the cosines of 64 rows, from 8-bit products.

A unit row r is stored as s·c + e and a unit query q as t·d + f, where c and d are 8-bit, so

    q·r  <=  s·t·(c·d) + |e| + |f|·(1 + |e|).

A tile holds 64 rows as [group of 4 dimensions][row][4 codes]. A 32-bit lane then belongs to one
row, and no sum ever crosses lanes. Row codes are stored plus 128, as x86 needs one side unsigned.
"""

from itertools import product
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from wordkiln.vectors.kernels.byte_products import I32, INTS, LANES, RUN, VNNI, add_run, call

TILE = 64
GROUP = 4

# A block of this many queries by this many vectors of rows keeps its sums in registers.
QUERIES_AT_ONCE = 4 if VNNI else 2
_VECTORS_AT_ONCE = 4

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_CACHE_LINE = 64
_PREFETCH_BYTES = 8192


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def tile_upper_bounds(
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
        row_codes, *row_scales = arrays(0)
        codes, offsets, *scales = arrays(2)
        above = cgutils.false_bit
        for start in range(0, TILE // LANES, _VECTORS_AT_ONCE):
            block = _Block(builder, args[1], range(start, start + _VECTORS_AT_ONCE), numbers)
            sums = block.products(row_codes, codes, offsets)
            above = builder.or_(above, block.bounds(sums, row_scales, scales, floors, out))
        return above

    return types.boolean(rows, types.intp, queries, types.intp, count, floors, out), emit


class _Block:
    """An emitter of LLVM code for some vectors of a tile and a few queries, unrolled over both."""

    def __init__(self, builder: Any, tile: Any, parts: range, queries: list[Any]) -> None:
        self.builder = builder
        self.tile = tile
        self.parts = parts
        self.queries = queries

    def products(self, row_codes: Any, codes: Any, offsets: Any) -> list[Any]:
        """Emit c·d for each query and, within that, each part."""
        builder = self.builder
        groups = builder.extract_value(row_codes.shape, 1)
        number = groups.type
        starts = [self._splat(offsets, query) for query, _ in product(self.queries, self.parts)]
        sums = [cgutils.alloca_once_value(builder, start) for start in starts]
        stride, done = self._share_of_prefetching(codes, groups)

        def step(group: Any) -> Any:
            self._prefetch(row_codes, groups, builder.add(done, group), stride)
            line = builder.add(builder.mul(self.tile, groups), group)
            rows = [builder.load(at, align=1) for at in self._pointers(row_codes, line, INTS)]
            places = (builder.add(builder.mul(query, groups), group) for query in self.queries)
            fours = [self._splat(codes, place) for place in places]
            return [(row, four) for four in fours for row in rows]

        whole = builder.sub(groups, builder.urem(groups, number(RUN)))
        for start, end, length in [(number(0), whole, RUN), (whole, groups, 1)]:
            with cgutils.for_range_slice(builder, start, end, number(length)) as (first, _):
                steps = (step(builder.add(first, number(n))) for n in range(length))
                totals = add_run(builder, list(map(builder.load, sums)), steps)
                for total, place in zip(totals, sums, strict=True):
                    builder.store(total, place)
        return list(map(builder.load, sums))

    def bounds(self, sums: list[Any], rows: Any, queries: Any, floors: Any, out: Any) -> Any:
        builder = self.builder
        row_steps, row_errors = (
            [builder.load(at, align=4) for at in self._pointers(array, self.tile, _FLOATS)]
            for array in rows
        )
        above = ir.VectorType(ir.IntType(1), LANES)(None)
        totals = iter(sums)
        for query in self.queries:
            step, error, floor = (self._splat(array, query) for array in (*queries, floors))
            for part, place in enumerate(self._pointers(out, query, _FLOATS)):
                scaled = builder.fmul(builder.sitofp(next(totals), _FLOATS), row_steps[part])
                slack = builder.fadd(row_errors[part], error)
                bound = call(builder, f"llvm.fmuladd.v{LANES}f32", _FLOATS, scaled, step, slack)
                builder.store(bound, place, align=4)
                above = builder.or_(above, builder.fcmp_ordered(">", bound, floor))
        mask = builder.bitcast(above, ir.IntType(LANES))
        return builder.icmp_unsigned("!=", mask, mask.type(0))

    def _share_of_prefetching(self, codes: Any, groups: Any) -> tuple[Any, Any]:
        """Return the bytes to prefetch in each iteration, and the iterations before this block's.

        Each iteration prefetches its share of a later tile, so that memory is read evenly.
        """
        builder, number = self.builder, groups.type
        all_queries = builder.extract_value(codes.shape, 0)
        blocks = TILE // LANES // len(self.parts)
        share = TILE * GROUP * len(self.queries) // blocks
        stride = builder.udiv(builder.add(all_queries, number(share - 1)), all_queries)
        calls = builder.udiv(self.queries[0], number(len(self.queries)))
        before = builder.add(
            builder.mul(calls, number(blocks)), number(self.parts.start // len(self.parts))
        )
        return stride, builder.mul(before, groups)

    def _prefetch(self, row_codes: Any, groups: Any, iteration: Any, stride: Any) -> None:
        builder = self.builder
        tile = builder.mul(builder.mul(self.tile, groups), groups.type(TILE * GROUP))
        start = builder.gep(row_codes.data, [builder.add(tile, builder.mul(iteration, stride))])
        for line in range(0, len(self.parts) * LANES * GROUP, _CACHE_LINE):
            ahead = builder.gep(start, [I32(_PREFETCH_BYTES + line)])
            call(builder, "llvm.prefetch.p0", ir.VoidType(), ahead, I32(0), I32(3), I32(1))

    def _pointers(self, array: Any, line: Any, vector: Any) -> list[Any]:
        """This block's vectors in one line of 64 four-byte values."""
        builder = self.builder
        start = builder.bitcast(array.data, vector.as_pointer())
        start = builder.gep(start, [builder.mul(line, line.type(TILE // LANES))])
        return [builder.gep(start, [I32(part)]) for part in self.parts]

    def _splat(self, array: Any, index: Any) -> Any:
        value = self.builder.load(self.builder.gep(array.data, [index]))
        vector = ir.VectorType(value.type, LANES)(ir.Undefined)
        vector = self.builder.insert_element(vector, value, I32(0))
        return self.builder.shuffle_vector(vector, vector, INTS(None))
