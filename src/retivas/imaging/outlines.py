"""A convex region given by its outline, such as the optic disc."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from retivas.arrays import Floats, Mask, Points


@dataclass(frozen=True, eq=False)
class Outline:
    """(x, y) points, with pixel centres on integers."""

    points: Floats

    @classmethod
    def all_in(cls, mask: Mask) -> list[Outline]:
        """Each blob's convex hull, along the outer edges of its pixels."""
        borders, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        # A hull runs through the outermost pixel centres, which lie about a fifth of a pixel inside the true edge.
        spread = 0.2 * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]], np.float32)
        hulls = (
            cv2.convexHull((cv2.convexHull(border) + spread).astype(np.float32).reshape(-1, 2)) for border in borders
        )
        return [cls(hull[:, 0].astype(float)) for hull in hulls]

    @classmethod
    def largest_in(cls, mask: Mask) -> Outline | None:
        return max(cls.all_in(mask), key=lambda each: each.diameter, default=None)

    @classmethod
    def circle(cls, centre: Floats, diameter: float) -> Outline:
        angles = np.linspace(0, 2 * np.pi, 360, endpoint=False)
        return cls(centre + diameter / 2 * np.column_stack([np.cos(angles), np.sin(angles)]))

    @cached_property
    def _moments(self) -> dict[str, float]:
        return cv2.moments(self.points.astype(np.float32))

    @property
    def centre(self) -> Floats:
        return np.array([self._moments["m10"], self._moments["m01"]]) / self._moments["m00"]

    @cached_property
    def diameter(self) -> float:
        """Of the circle with the same area."""
        return float(2 * np.sqrt(self._moments["m00"] / np.pi))

    @property
    def closed(self) -> Points:
        return np.vstack([self.points, self.points[:1]]) @ [1, 1j]

    @property
    def height(self) -> float:
        return float(np.ptp(self.points[:, 1]))

    def depth_of(self, point: Floats) -> float:
        """How far inside a point lies; negative outside."""
        return cv2.pointPolygonTest(self.points.astype(np.float32), (float(point[0]), float(point[1])), True)

    def holds(self, inner: Outline) -> bool:
        """Give or take a twentieth."""
        return inner.height <= 1.01 * self.height and min(map(self.depth_of, inner.points)) > -0.05 * self.diameter

    def mask(self, shape: tuple[int, int], within: Mask | None = None) -> Mask:
        """The pixels whose centres lie inside. OpenCV's polygon fill would add those that the edge touches."""
        mask = np.zeros(shape, bool)
        (left, top), (right, bottom) = (
            np.ceil(corner).astype(int).clip(0, shape[::-1]) for corner in (self.points.min(0), self.points.max(0))
        )
        rows, columns = np.arange(top, bottom)[:, None], np.arange(left, right)
        (x, y), (next_x, next_y) = self.points.T, np.roll(self.points, -1, axis=0).T
        row, edge = np.nonzero((y <= rows) != (next_y <= rows))
        at = x[edge] + (top + row - y[edge]) * (next_x - x)[edge] / (next_y - y)[edge]
        first, last = np.full(len(rows), np.inf), np.full(len(rows), -np.inf)
        np.minimum.at(first, row, at)
        np.maximum.at(last, row, at)
        mask[top:bottom, left:right] = (columns >= first[:, None]) & (columns <= last[:, None])
        if within is not None:
            mask[top:bottom, left:right] &= within[top:bottom, left:right]
        return mask
