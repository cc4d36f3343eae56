"""The one way in which retivas compiles loops."""

from collections.abc import Callable

import numba


def kernel[Function: Callable](function: Function) -> Function:
    """Compile on first use and keep the result on disk. NumPy's error model lets loops with a division vectorise."""
    try:
        return numba.njit(cache=True, nogil=True, error_model="numpy")(function)
    except RuntimeError:  # neither the install nor the user's cache folder can be written
        return numba.njit(nogil=True, error_model="numpy")(function)
