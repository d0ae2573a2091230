"""A quick cosine for small angles. The C library's took a quarter of a mountain car's learning step."""

import math

from sarsa_envs.portable.marks import portable

_S = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(12))


@portable
def cosine(x: float) -> float:
    """sin(π/2 − |x|) by Taylor's series, within 1e-15. Terms are paired so that few wait on others."""
    if abs(x) > 3.7:
        return math.cos(x)
    y = math.pi / 2 - abs(x)
    y2 = y * y
    y4 = y2 * y2
    y8 = y4 * y4
    low = _S[0] + _S[1] * y2 + (_S[2] + _S[3] * y2) * y4
    middle = _S[4] + _S[5] * y2 + (_S[6] + _S[7] * y2) * y4
    high = _S[8] + _S[9] * y2 + (_S[10] + _S[11] * y2) * y4
    return y * (low + (middle + high * y8) * y8)
