"""Names for the kinds of array that pass between stages. Pictures are indexed [row, column]."""

from typing import Any

from numpy.typing import NDArray

# OpenCV's annotations do not keep the dtype, so these names inform the reader more than the checker.
type Bytes = NDArray[Any]  # uint8
type Floats = NDArray[Any]  # float32 for pictures, float64 otherwise
type Integers = NDArray[Any]
type Mask = NDArray[Any]  # bool
type Points = NDArray[Any]  # complex: x + iy
