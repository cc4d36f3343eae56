"""Names for the kinds of array that pass between stages. Pictures are indexed [row, column]."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

# OpenCV's annotations do not keep the dtype, so these names inform the reader more than the checker.
Bytes: TypeAlias = NDArray[Any]  # uint8
Floats: TypeAlias = NDArray[Any]  # float32 for pictures, float64 otherwise
Integers: TypeAlias = NDArray[Any]
Mask: TypeAlias = NDArray[Any]  # bool
Points: TypeAlias = NDArray[Any]  # complex: x + iy
