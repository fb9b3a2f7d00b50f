"""The inner loop of IVF search: products of a query with residuals quantised to 2 bits.

Rows lie in blocks of 16, as [block][word][row][4 bytes], so a 32-bit lane belongs to one row. Bits
2p and 2p + 1 of byte b of word w hold the code of dimension 16w + 4p + b. One shift and one mask
then give four neighbouring dimensions, in the order that `byte_products` takes.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from wordkiln.jit.simd import intrinsic, vector
from wordkiln.vectors.kernels.byte_products import I32, INTS, LANES, add_run

BLOCK = 16
PLANES = 4
DIMS_PER_WORD = 16
MIDDLE = 1.5
"""A code c, from 0 to 3, stands for c - `MIDDLE`."""


@intrinsic
def code_products(_: Any, codes: Any, first: Any, queries: Any, query: Any) -> Any:
    """Return the products of the 8-bit `queries[query]` with the codes of `LANES` rows from
    `first`, which is a multiple of `LANES`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        codes, queries = (
            context.make_array(signature.args[at])(context, builder, args[at]) for at in (0, 2)
        )
        words = builder.extract_value(codes.shape, 1)
        number = words.type
        lane = builder.urem(args[1], number(BLOCK))
        start = builder.add(builder.mul(builder.sub(args[1], lane), words), lane)
        rows = builder.gep(builder.bitcast(codes.data, I32.as_pointer()), [start])
        fours = builder.gep(
            queries.data, [builder.mul(args[3], builder.mul(words, number(PLANES)))]
        )
        sums = [cgutils.alloca_once_value(builder, INTS(None)) for _ in range(2)]

        def plane(packed: Any, word: Any, index: int) -> tuple[Any, Any]:
            shifted = builder.lshr(packed, INTS([2 * index] * LANES))
            place = builder.add(builder.mul(word, number(PLANES)), number(index))
            four = builder.load(builder.gep(fours, [place]))
            four = builder.insert_element(INTS(ir.Undefined), four, I32(0))
            masked = builder.and_(shifted, INTS([0x03030303] * LANES))
            return masked, builder.shuffle_vector(four, four, INTS(None))

        with cgutils.for_range(builder, words) as loop:
            line = builder.gep(rows, [builder.mul(loop.index, number(BLOCK))])
            packed = builder.load(builder.bitcast(line, INTS.as_pointer()), align=1)
            planes = [plane(packed, loop.index, index) for index in range(PLANES)]
            totals = add_run(builder, list(map(builder.load, sums)), [planes[:2], planes[2:]])
            for total, place in zip(totals, sums, strict=True):
                builder.store(total, place)
        total = builder.add(*map(builder.load, sums))
        return builder.sitofp(total, ir.VectorType(ir.FloatType(), LANES))

    return vector(codes, types.intp, queries, types.intp), emit
