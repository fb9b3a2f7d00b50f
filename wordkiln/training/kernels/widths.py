"""Matrices whose width is part of their Numba type, so that loops over a row are unrolled.

A constant argument would not do: Numba optimises each helper before it inlines it. A row's width is
a whole number of cache lines on every host. Its span, which loops cover, is a whole number of this
host's vectors, and may be shorter.
"""

from collections.abc import Callable
from typing import Any

from numba import extending, types

from wordkiln.jit.simd import LANES, intrinsic

LINE = 16


def padded(dim: int) -> int:
    return -(-dim // LINE) * LINE


def spanned(dim: int) -> int:
    return -(-dim // LANES) * LANES


class _Matrix(types.Array):  # type: ignore[misc]
    def __init__(self, span: int) -> None:
        self.span = span
        super().__init__(types.float32, 2, "C", name=f"matrix({span})")

    @property
    def key(self) -> int:
        return self.span

    @property
    def mangling_args(self) -> tuple[str, list[int]]:
        return "matrix", [self.span]


extending.register_model(_Matrix)(extending.models.ArrayModel)


def _retyped(kind: Any, span: int) -> Any:
    if isinstance(kind, types.BaseTuple):
        parts = [_retyped(part, span) for part in kind]
        return types.BaseTuple.from_types(parts, getattr(kind, "instance_class", None))
    return _Matrix(span) if kind == types.float32[:, ::1] else kind


@intrinsic
def with_span(_: Any, value: Any, span: Any) -> Any:
    """Retype every float32 matrix in a tuple so that its span is a compile-time constant."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        context.nrt.incref(builder, value, args[0])
        return args[0]

    return _retyped(value, span.literal_value)(value, span), emit


def _columns(matrix: Any, rounded: Callable[[int], int]) -> Any:
    """Emit the matrix's columns: a constant if its span is known, and else `matrix.shape[1]`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if isinstance(matrix, _Matrix):
            return context.get_constant(types.intp, rounded(matrix.span))
        return builder.extract_value(context.make_array(matrix)(context, builder, args[0]).shape, 1)

    return types.intp(matrix), emit


@intrinsic
def width_of(_: Any, matrix: Any) -> Any:
    return _columns(matrix, padded)


@intrinsic
def span_of(_: Any, matrix: Any) -> Any:
    return _columns(matrix, spanned)
