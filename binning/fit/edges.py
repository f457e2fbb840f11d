"""Round edges that move no training row."""

import math
import sys
from decimal import ROUND_FLOOR, Decimal


def roundest(below: float, above: float) -> float:
    """The roundest number x with below < x <= above, and of equally round ones the nearest to the middle.

    Roundness falls from 0 through multiples of 100, 50, 10, 5, 1, 0.5 and so on.
    """
    if below < 0 <= above:
        return 0.0
    # An infinite neighbour stands for "anything further out".
    if above == math.inf:
        above = min(max(10 * below, 1.0), sys.float_info.max)
    if below == -math.inf:
        below = max(10 * above, -sys.float_info.max)
    low, high = Decimal(repr(below)), Decimal(repr(above))
    middle = (low + high) / 2
    largest = max(abs(low), abs(high)).adjusted()
    # No step over ten times the gap can have two multiples in it, so the search may start there.
    for exponent in range(min(largest, (high - low).adjusted() + 1), largest - 17, -1):
        for step in (Decimal(5).scaleb(exponent), Decimal(1).scaleb(exponent)):
            under = (middle / step).to_integral_value(ROUND_FLOOR) * step
            nearest = (under, under + step) if middle - under < step / 2 else (under + step, under)
            for edge in map(float, nearest):
                if below < edge <= above:
                    return edge
    return above
