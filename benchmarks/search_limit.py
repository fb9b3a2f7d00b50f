"""What one core allows an exact search: how fast it reads memory, and multiplies and adds bytes."""

from typing import Any, NamedTuple

import numba
import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic

from benchmarks.harness import timed
from wordkiln.vectors.kernels.byte_products import INTS, LANES, RUN, add_run

_SUMS = 6
_TURNS = 5_000_000


class Limit(NamedTuple):
    bytes_per_second: float
    products_per_second: float


def measure_limit(size: int) -> Limit:
    """Return the best of a few tries, reading an array of `size` bytes as a scan does."""
    memory = np.ones(size // 8, np.int64)
    reading = min(timed(lambda: _read(memory))[0] for _ in range(20))
    multiplying = min(timed(lambda: _multiply(_TURNS))[0] for _ in range(5))
    return Limit(size / reading, _TURNS * RUN * _SUMS * LANES * 4 / multiplying)


@numba.njit  # type: ignore[untyped-decorator]
def _read(memory: Any) -> Any:
    return memory.sum()


@numba.njit  # type: ignore[untyped-decorator]
def _multiply(turns: int) -> None:
    _multiply_in_registers(turns)


@intrinsic  # type: ignore[untyped-decorator]
def _multiply_in_registers(_: Any, turns: Any) -> Any:
    """Run the scan's own instructions, with nothing to load or store."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def unknown(value: Any) -> Any:
            """Emit empty assembly, so that the compiler can neither fold nor drop the work."""
            kind = cgutils.ir.FunctionType(INTS, [INTS])
            return builder.asm(kind, "", "=v,0", [value], True)

        sums = [cgutils.alloca_once_value(builder, INTS(None)) for _ in range(_SUMS)]
        operand = cgutils.alloca_once_value(builder, INTS(None))

        def pair() -> tuple[Any, Any]:
            builder.store(value := unknown(builder.load(operand)), operand)
            return value, value

        with cgutils.for_range(builder, args[0]):
            steps = ((pair() for _ in sums) for _ in range(RUN))
            totals = add_run(builder, list(map(builder.load, sums)), steps)
            for total, place in zip(totals, sums, strict=True):
                builder.store(unknown(total), place)
        return context.get_dummy_value()

    return numba.types.void(numba.types.intp), emit
