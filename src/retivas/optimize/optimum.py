"""What a search returns."""

from dataclasses import dataclass

from retivas.arrays import Floats


@dataclass(frozen=True, eq=False)
class Optimum:
    """The best position found, and the best value so far at the start and after each round."""

    position: Floats
    curve: Floats
    quantity: str  # what the curve shows
