"""Matrices whose width is part of their Numba type, so that loops over a row are unrolled.

A constant argument would not do: Numba optimises each helper before it inlines it.
"""

from typing import Any

from numba import extending, types

from wordkiln.native.simd import intrinsic


class _Matrix(types.Array):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(types.float32, 2, "C", name=f"matrix({width})")

    @property
    def key(self) -> int:
        return self.width

    @property
    def mangling_args(self) -> tuple[str, list[int]]:
        return "matrix", [self.width]


extending.register_model(_Matrix)(extending.models.ArrayModel)


def _retyped(kind: Any, width: int) -> Any:
    if isinstance(kind, types.BaseTuple):
        parts = [_retyped(part, width) for part in kind]
        return types.BaseTuple.from_types(parts, getattr(kind, "instance_class", None))
    return _Matrix(width) if kind == types.float32[:, ::1] else kind


@intrinsic
def with_width(_: Any, value: Any, width: Any) -> Any:
    """The same tuple, with every float32 matrix inside it known to have a constant width."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        context.nrt.incref(builder, value, args[0])
        return args[0]

    return _retyped(value, width.literal_value)(value, width), emit


@intrinsic
def width_of(_: Any, matrix: Any) -> Any:
    """`matrix.shape[1]`, as a constant where it is known."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if isinstance(matrix, _Matrix):
            return context.get_constant(types.intp, matrix.width)
        return builder.extract_value(context.make_array(matrix)(context, builder, args[0]).shape, 1)

    return types.intp(matrix), emit
