"""Read a picture at scattered places."""

import numpy as np
from numpy.typing import NDArray

from retivas.arrays import Points


def values_at(picture: NDArray, places: Points) -> NDArray:
    """The nearest pixel to each place x + iy, also for a place beyond the border."""
    rows, columns = np.rint(places.imag).astype(int), np.rint(places.real).astype(int)
    flat = picture.reshape(-1, *picture.shape[2:])
    return flat.take(np.ravel_multi_index((rows, columns), picture.shape[:2], "clip"), axis=0)
