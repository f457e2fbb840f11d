"""A 32-bit float means the decimal that it prints as: 0.7, not 0.699999988."""

import numpy as np
from numpy.typing import NDArray

#: By the 8 exponent bits: the most decimal places whose last digit is still wider than a float32's spacing.
_PLACES = -np.floor((np.arange(256) - 150) * np.log10(2)).astype(int) - 1
#: 10^places, where that and the next power are exact in a float64.
_SCALES = np.array([float(10 ** int(places)) if 0 <= places < 22 else np.nan for places in _PLACES])


def decimals(singles: NDArray[np.float32]) -> NDArray[np.float64]:
    """float(str(x)) for each x, without printing any but the very large and the very small.

    At most one decimal of that many places reads back as x, and then it is the shortest. If none does, the
    nearest with one more place is.
    """
    scale = _SCALES.take((singles.view(np.uint32) >> 23).astype(np.uint8))
    scale[singles == 0] = 1
    values = np.rint(singles * scale) / scale
    scale *= np.where(values.astype(np.float32) == singles, 1, 10)
    values = np.rint(singles * scale) / scale
    rest = np.flatnonzero((values.astype(np.float32) != singles) & ~np.isnan(singles))
    distinct, places = np.unique(singles[rest], return_inverse=True)
    values[rest] = distinct.astype(str).astype(np.float64)[places]
    return values
