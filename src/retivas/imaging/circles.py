"""Fit a circle, and the straight edges that cut it, to the points of an outline on a thumbnail."""

import cv2
import numpy as np

from retivas.arrays import Floats, Mask

ON_CIRCLE = 1.5  # pixels
_LARGEST_RADIUS = 800  # beyond this, the points lie on a line


def fit_circle(points: Floats) -> tuple[Floats, float, int]:
    """The centre, the radius and the number of points on it, of the circle that most points agree on."""
    if len(points) < 30:
        return np.zeros(2), 0.0, 0
    design = np.column_stack([2.0 * points, np.ones(len(points))])
    x, y = np.array(points.T, float)
    target = x * x + y * y

    def circles_through(rows: Floats) -> tuple[Floats, Floats]:
        chosen = design.take(rows, axis=0)
        transposed = chosen.swapaxes(-1, -2)
        normal = transposed @ chosen + 1e-9 * np.eye(3)  # points on one line have no circle
        solution = np.linalg.solve(normal, transposed @ target[rows][..., None])[..., 0]
        return solution[..., :2], np.sqrt(np.abs(solution[..., 2] + np.square(solution[..., :2]).sum(axis=-1)))

    starts, gaps = np.meshgrid(np.linspace(0, 1, 16, endpoint=False), (0.08, 0.2, 0.33))
    triples = ((starts.reshape(-1, 1) + gaps.reshape(-1, 1) * np.arange(3)) % 1 * len(points)).astype(int)
    centres, radii = circles_through(triples)
    votes = _is_on_circle(x[::4] - centres[:, :1], y[::4] - centres[:, 1:], radii[:, None]).sum(axis=1)
    best = np.argmax(votes * (radii < _LARGEST_RADIUS))
    centre, radius = centres[best], radii[best]
    for _ in range(3):
        on_circle = np.flatnonzero(_is_on_circle(x - centre[0], y - centre[1], radius))
        if len(on_circle) < 30:
            return np.zeros(2), 0.0, 0
        centre, radius = circles_through(on_circle)
    return centre, float(radius), len(on_circle)


def _is_on_circle(across: Floats, down: Floats, radius: Floats) -> Mask:
    return np.abs(np.sqrt(across * across + down * down) - radius) < ON_CIRCLE  # np.hypot is many times slower


def cut_circle(centre: Floats, radius: float, border: Floats, sharp: Floats) -> Floats:
    """The circle, less what lies beyond the border's long, straight and sharp edges."""
    angles = np.linspace(0, 2 * np.pi, 360, endpoint=False)
    outline = radius * np.column_stack([np.cos(angles), np.sin(angles)])
    inner = sharp[np.hypot(*(sharp - centre).T) < radius - ON_CIRCLE] - centre
    whole = border - centre
    for _ in range(4):
        if len(inner) < 0.25 * radius:
            break
        line = _fit_straight_edge(inner)
        if line is None:
            break
        normal, distance = line
        on_line = np.abs(inner @ normal - distance) < ON_CIRCLE
        chord = 2 * np.sqrt(max(radius**2 - distance**2, 0))
        if on_line.sum() > 0.4 * chord and (whole @ normal > distance + 3).mean() < 0.08:
            outline -= np.maximum(outline @ normal - distance, 0)[:, None] * normal
        inner = inner[~on_line]
    return cv2.convexHull((outline + centre).astype(np.float32))[:, 0].astype(float)


def _fit_straight_edge(points: Floats) -> tuple[Floats, float] | None:
    """The outward normal and distance from the origin of the nearly level or upright line with most points."""
    angles = np.deg2rad(np.add.outer(np.arange(0, 360, 90), np.arange(-3, 3.1, 0.5))).ravel()
    along = np.rint(np.column_stack([np.cos(angles), np.sin(angles)]) @ points.T / 2).astype(int)
    votes = [np.bincount(row[row > 0], minlength=1) for row in along]
    best = int(np.argmax([vote.max() for vote in votes]))
    chosen = points[np.abs(along[best] - votes[best].argmax()) <= 1]
    if len(chosen) < 10:
        return None
    dx, dy, x, y = cv2.fitLine(chosen.astype(np.float32), cv2.DIST_HUBER, 0, 0.01, 0.01).ravel()
    normal = np.array([dy, -dx], float)
    distance = float(normal @ (x, y))
    return normal * np.sign(distance), abs(distance)
