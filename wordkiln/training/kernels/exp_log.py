"""exp and log on whole vectors, with no table and no branch."""

import math

from wordkiln.jit.decorators import inline
from wordkiln.jit.simd import Vector, clamp, fma, frexp, power_of_two, splat

_LN_2 = math.log(2)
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
    # A polynomial fitted to ln(1 + t) from 0 to 1.
    t = mantissa - splat(1.0)
    high = fma(t * t, splat(0.0313757), fma(t, splat(-0.1341312), splat(0.2878231)))
    series = fma(t * t, high, fma(t, splat(-0.4913470), splat(0.9994349)))
    return fma(t, series, exponent * splat(_LN_2))
