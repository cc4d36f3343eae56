"""The fuzzy level set (Memari eq. 19-33). Here phi is positive inside a vessel."""

from dataclasses import dataclass

import cv2
import numpy as np

from retivas.arrays import Floats, Mask
from retivas.imaging.jit import kernel
from retivas.imaging.morphology import erode
from retivas.parameters import Parameters, between


@dataclass(frozen=True)
class LevelSet(Parameters):
    """The grid and the constants of the evolution."""

    largest_diameter: int = between(
        2000, 0, 20_000, "It runs on the photo, halved until its field is this small; 0 uses the working frame."
    )
    steps: int = between(4, 0, 10_000, "The number of steps; 0 keeps the thresholded memberships.")
    start_membership: float = between(0.42, 0, 1, "The contour starts at this membership (b0).")
    start_height: float = between(0.1, 0.01, 10, "Phi starts at plus or minus this many epsilons.")
    epsilon: float = between(1.5, 0.1, 10, "Half the width of the Dirac function (eq. 21).")
    smoothness: float = between(0.005, 0, 10, "Lambda over zeta; larger smooths the outline and erases thin vessels.")
    regularity: float = between(0.04, 0, 0.25, "Mu times tau, which keeps phi's slope near 1.")
    edge_gain: float = between(0.0, 0, 1000, "Scales the picture in the edge indicator (eq. 23); 0 makes g = 1.")
    neutral_membership: float = between(0.445, 0, 1, "The balloon force is 0 here; larger gives thinner vessels.")


def balloon_force(membership: Floats, settings: LevelSet) -> Floats:
    """Eq. 32, with the sign that pushes a likely vessel outwards."""
    return 2 * (membership - settings.neutral_membership)


def edge_indicator(image: Floats, gain: float) -> Floats:
    """Eq. 23: 1 where the picture is flat, and near 0 on an edge."""
    if gain == 0:
        return np.ones_like(image)
    dy, dx = np.gradient(cv2.GaussianBlur(image * gain, (5, 5), 2))
    return 1 / (1 + dx * dx + dy * dy)


def area_to_length(region: Mask) -> float:
    """Zeta (eq. 28-31): a region's pixels over those on its boundary."""
    pixels = region.view(np.uint8)
    area = cv2.countNonZero(pixels)
    return max(area, 1) / max(area - cv2.countNonZero(erode(pixels, 1)), 1)


def evolve_level_set(membership: Floats, force: Floats, edges: Floats, settings: LevelSet) -> Floats:
    """Start from the thresholded memberships, take ``steps`` steps of eq. 25 and 33, and return phi."""
    start = membership >= settings.start_membership
    zeta = area_to_length(start)  # eq. 31: tau = zeta, mu = regularity / zeta, lambda = smoothness * zeta
    height = np.float32(settings.start_height * settings.epsilon)
    constants = np.array([settings.regularity, zeta * settings.smoothness * zeta, zeta, settings.epsilon], np.float32)
    phi, force, edges = (
        cv2.copyMakeBorder(picture.astype(np.float32, copy=False), 1, 1, 1, 1, cv2.BORDER_REPLICATE)
        for picture in (start * (2 * height) - height, force, edges)
    )
    normal_x, normal_y, following = np.zeros_like(phi), np.zeros_like(phi), np.empty_like(phi)
    for _ in range(settings.steps):
        _unit_normals(phi, normal_x, normal_y)
        _step(phi, normal_x, normal_y, force, edges, constants, following)
        phi, following = following, phi
        phi[[0, -1]] = phi[[1, -2]]
        phi[:, [0, -1]] = phi[:, [1, -2]]
    return phi[1:-1, 1:-1]


@kernel
def _unit_normals(phi: Floats, normal_x: Floats, normal_y: Floats) -> None:
    for y in range(1, phi.shape[0] - 1):
        for x in range(phi.shape[1] - 2):
            dx, dy = phi[y, x + 2] - phi[y, x], phi[y + 1, x + 1] - phi[y - 1, x + 1]
            inverse = np.float32(1) / np.sqrt(dx * dx + dy * dy + np.float32(1e-6))
            normal_x[y, x + 1], normal_y[y, x + 1] = dx * inverse, dy * inverse


@kernel
def _step(phi: Floats, nx: Floats, ny: Floats, force: Floats, g: Floats, constants: Floats, out: Floats) -> None:
    tau_mu, tau_lambda, tau, inverse_epsilon = constants[0], constants[1], constants[2], np.float32(1) / constants[3]
    half, one = np.float32(0.5), np.float32(1)
    for y in range(1, phi.shape[0] - 1):
        for left in range(phi.shape[1] - 2):
            x, right = left + 1, left + 2
            curvature = half * (nx[y, right] - nx[y, left] + ny[y + 1, x] - ny[y - 1, x])
            laplacian = phi[y, left] + phi[y, right] + phi[y - 1, x] + phi[y + 1, x] - np.float32(4) * phi[y, x]
            edge_pull = half * ((g[y, right] - g[y, left]) * nx[y, x] + (g[y + 1, x] - g[y - 1, x]) * ny[y, x])
            # Eq. 21 is cos^2(pi u / 2) / epsilon; this polynomial for the cosine is within 0.001, and vectorises.
            u = phi[y, x] * inverse_epsilon
            square = min(u * u, one)
            cosine = (one - square) * (one - np.float32(0.225) * square)
            xi = tau_lambda * (edge_pull + g[y, x] * curvature) + tau * g[y, x] * force[y, x]  # eq. 33
            out[y, x] = phi[y, x] + tau_mu * (laplacian - curvature) + cosine * cosine * inverse_epsilon * xi  # eq. 25
