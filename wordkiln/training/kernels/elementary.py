"""exp and log on whole vectors, with no table and no branch."""

import math

from wordkiln.native.jit import inline
from wordkiln.native.simd import Vector, clamp, fma, frexp, power_of_two, splat

_LN_2 = math.log(2)
_ROOT_2 = math.sqrt(2)
_ROUNDER = 1.5 * 2**23  # Floats this large have no fraction, so adding it rounds.


@inline
def exp(x: Vector) -> Vector:
    """e ** x to four digits, with x held within ±40."""
    x = clamp(x, splat(-40.0), splat(40.0))
    whole = fma(x, splat(1 / _LN_2), splat(_ROUNDER)) - splat(_ROUNDER)
    rest = fma(whole, splat(-_LN_2), x)
    square = rest * rest
    high = fma(square, splat(1 / 24), fma(rest, splat(1 / 6), splat(0.5)))
    return fma(square, high, rest + splat(1.0)) * power_of_two(whole)


@inline
def log(x: Vector) -> Vector:
    """ln x to within 2e-5, for positive x."""
    mantissa, exponent = frexp(x)
    # ln m = ln sqrt(2) + 2 atanh z
    z = (mantissa - splat(_ROOT_2)) / (mantissa + splat(_ROOT_2))
    series = fma(z * z, fma(z * z, splat(2 / 5), splat(2 / 3)), splat(2.0))
    return fma(exponent + splat(0.5), splat(_LN_2), z * series)
