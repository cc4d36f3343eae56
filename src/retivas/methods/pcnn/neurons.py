"""What the networks share: their settings, and the inputs that do not change from step to step (Ou eq. 6-16)."""

from dataclasses import dataclass

import cv2
import numpy as np

from retivas.arrays import Floats
from retivas.errors import RetivasError
from retivas.parameters import Parameters, between, one_of


@dataclass(frozen=True)
class Network(Parameters):
    """The constants that the wolves do not search. The default k1 to k3 weigh an edge 1 and a corner 1/2."""

    kind: str = one_of(
        "latching",
        "pulsing",
        "traditional",
        about="Latching neurons stay on once fired, pulsing ones are the paper's, and traditional ones follow eq. 1-3.",
    )
    steps: int = between(30, 1, 250, "The number of steps that the network runs for.")
    feeding_sigma: float = between(0.25, 0.01, 10, "The width of the Gaussian feeding kernel (eq. 9).")
    sharpening: float = between(0.0, 0, 10, "C_p of eq. 10; above 0 it turns on the switch of eq. 11 (pulsing only).")
    gradient_weight: float = between(0.1, 0, 255, "The weight of the gradient, G / 255, in eq. 8.")
    k1: float = between(28.4, 0, 1000, "The height of the linking weights (eq. 13).")
    k2: float = between(1.673, 0, 10, "How fast the linking weights fall with distance (eq. 13).")
    k3: float = between(0.0, 0, 1000, "The constant below the line in eq. 13.")
    feeding_decay: float = between(2.0, 0, 100, "Alpha_F of eq. 1 (traditional only).")
    linking_decay: float = between(2.0, 0, 100, "Alpha_L of eq. 2 (traditional only).")
    feeding_gain: float = between(5.0, 0, 255, "V_F of eq. 1 (traditional only).")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sharpening and self.kind == "latching":
            raise RetivasError('sharpening needs kind = "pulsing"')

    def linking_weights(self) -> Floats:
        """Eq. 13, for an edge neighbour and a corner neighbour."""
        return (self.k1 / (np.exp(self.k2 * (np.sqrt([1, 2]) + 1)) + self.k3)).astype(np.float32)

    def gaussian_kernel(self) -> Floats:
        """Eq. 9 on 3x3, summing to 1."""
        line = cv2.getGaussianKernel(3, self.feeding_sigma)
        return (line @ line.T).astype(np.float32)

    def sharpening_kernel(self) -> Floats:
        """Eq. 10, read as the identity less a Laplacian."""
        side = -self.sharpening
        return np.array([[0, side, 0], [side, 1 - 4 * side, side], [0, side, 0]], np.float32)


def feeding(stimulus: Floats, network: Network) -> Floats:
    """Eq. 6 with the Gaussian kernel. Outside the field the stimulus is 0, and so is this."""
    return cv2.filter2D(stimulus, -1, network.gaussian_kernel(), borderType=cv2.BORDER_REPLICATE) * (stimulus > 0)


def gradient(stimulus: Floats) -> Floats:
    """Eq. 14-16."""
    padded = cv2.copyMakeBorder(stimulus, 0, 1, 0, 1, cv2.BORDER_REPLICATE)
    falling, rising = padded[1:, 1:] - padded[:-1, :-1], padded[1:, :-1] - padded[:-1, 1:]
    return np.sqrt(0.5 * (falling * falling + rising * rising))  # the same as their half sum and half difference


def modulation(stimulus: Floats, network: Network) -> Floats:
    """The 1 + G of eq. 8. G is taken on a scale of 0 to 1; in grey levels it would drown the linking."""
    return 1 + gradient(stimulus) * np.float32(network.gradient_weight / 255)
