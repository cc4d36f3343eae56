"""The traced vessels of one kind, in the photo's pixels: segments, whole vessels, and where widths were taken."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from retivas.anatomy.graph import Graph, clearance, far_node, outward
from retivas.anatomy.trees import DirectedEdge, grow_trees
from retivas.arrays import Bytes, Floats, Integers, Mask, Points
from retivas.imaging.frame import Frame
from retivas.imaging.outlines import Outline
from retivas.imaging.sampling import values_at
from retivas.measure.centrelines import Centrelines, smooth_chains
from retivas.measure.grading import UNGRADED, Grade
from retivas.measure.profiles import Profiles, distances_to, mean_profiles, sample_steps
from retivas.measure.widths import Optics, fit_widths

ON = 60  # of 255: a quarter of a reduced pixel, so that thin vessels stay whole
_STATIONS_ACROSS, _STRETCHES_ACROSS = 130, 8  # the field
_LEAST_RUN, _LEAST_STRIDE = 5, 3  # points that give one width, and between widths


@dataclass(frozen=True, eq=False)
class Stations:
    """Places at which the width was measured, each from the mean profile of a short stretch."""

    places: Points
    normals: Points
    edges: Points  # (n, 2)
    widths: Floats
    errors: Floats  # as a share of the width
    clearances: Floats  # to the nearest other vessel, or the rim
    profiles: Floats  # (n, samples) of brightness
    steps: Floats  # pixels between a profile's samples

    @classmethod
    def joined(cls, parts: list[Stations]) -> Stations:
        if len(parts) == 1:
            return parts[0]
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def __getitem__(self, chosen: slice | Mask | Integers) -> Stations:
        return Stations(*[values[chosen] for values in vars(self).values()])


@dataclass(eq=False)
class Segment:
    """A stretch between two junctions or ends, pointing away from the disc."""

    kind: str
    points: Points
    stations: Stations
    middles: Points  # of the mask, unsmoothed, where it is clear of junctions
    end: complex  # the junction or tip
    mask_width: float
    parent: Segment | None = field(default=None, repr=False)
    daughters: list[Segment] = field(default_factory=list, repr=False)
    grade: Grade = UNGRADED

    @cached_property
    def width(self) -> float | None:
        return median(self.stations.widths) if len(self.stations.widths) else None


@dataclass(frozen=True, eq=False)
class Vessel:
    """Segments that run on into one another: at each bifurcation, into the wider and straighter daughter."""

    segments: list[Segment]
    points: Points


@dataclass(frozen=True, eq=False)
class Tracing:
    """One kind's centrelines, on the frame, before their widths are known."""

    chains: list[list[DirectedEdge]]
    lines: Centrelines
    profiles: Profiles
    at: Integers  # the point of ``lines`` at which each profile lies


@dataclass(frozen=True, eq=False)
class Tracer:
    """What the tracing of each kind of vessel shares. ``vessels`` is on the frame, 0 to 255."""

    brightness: Bytes
    frame: Frame
    vessels: Bytes
    disc: Outline | None

    def trace(self, mask: Bytes, rival: Bytes) -> Tracing | None:
        """The disc is left out. ``rival`` is the other kind's mask."""
        frame, disc = self.frame, self._disc_on_frame
        graph = Graph(mask > ON, rival > 127, self.vessels > ON, self._disc_mask)
        chains = _chains(grow_trees(graph, complex(*disc.centre) if disc else None))
        if not chains:
            return None
        pieces = [list(map(_clear_points, chain)) for chain in chains]
        lines = smooth_chains(pieces, mask, max(2.5, frame.diameter / 400), frame.diameter / _STRETCHES_ACROSS)
        return Tracing(chains, lines, *self._profiles(lines, rival))

    def vessels_of(self, tracing: Tracing, optics: Optics, kind: str) -> list[Vessel]:
        """A vessel comes before those that branch off it."""
        chains, lines, profiles = tracing.chains, tracing.lines, tracing.profiles
        points, middles = self._to_photo(lines.points), self._to_photo(lines.middles)
        fitted = fit_widths(profiles, optics)
        across = fitted.centres[:, None] + fitted.widths[:, None] * [-0.5, 0.5]
        edges = profiles.places[:, None] + profiles.normals[:, None] * across
        clearances = np.hstack([profiles.neighbours, profiles.rims]).min(axis=1)
        measured = edges, fitted.widths, fitted.errors, clearances
        stations = Stations(profiles.places, profiles.normals, *measured, profiles.levels, profiles.steps)
        stations = stations[fitted.is_found]
        firsts = [0, *np.searchsorted(tracing.at[fitted.is_found], lines.stops).tolist()]

        zoom = self.frame.field.diameter / self.frame.diameter
        segments: dict[DirectedEdge, Segment] = {}
        stops, vessels = [0, *lines.stops.tolist()], []
        for chain in chains:
            first = stops[len(segments)]
            for directed in chain:
                number = len(segments)
                start, stop = stops[number : number + 2]
                segments[directed] = Segment(
                    kind,
                    points[max(start - 1, first) : stop],
                    stations[firsts[number] : firsts[number + 1]],
                    middles[start:stop][lines.is_clear[start:stop]],
                    self._to_photo(far_node(directed.arm).place),
                    2 * zoom * median(lines.half_widths[start:stop:3]),
                )
            vessels.append(Vessel([segments[directed] for directed in chain], points[first:stop]))
        for directed, segment in segments.items():
            segment.daughters = [segments[daughter] for daughter in directed.daughters]
            for daughter in segment.daughters:
                daughter.parent = segment
        return vessels

    def _profiles(self, lines: Centrelines, rival: Bytes) -> tuple[Profiles, Integers]:
        stride = max(_LEAST_STRIDE, round(self.frame.diameter / _STATIONS_ACROSS))
        runs = _clear_runs(lines, max(_LEAST_RUN, stride), stride)
        runs = runs[_means(values_at(rival, lines.points), runs) < 40]  # no crossings
        middle, zoom = runs.sum(axis=1) // 2, self.frame.field.diameter / self.frame.diameter
        half_widths = zoom * _means(lines.half_widths, runs)
        steps, points = sample_steps(half_widths, self.frame.field.diameter), self._to_photo(lines.points)
        levels = mean_profiles(self.brightness, points, lines.normals, runs, steps)
        ends = np.column_stack([middle, middle + 1])
        vessels, inside = (
            mean_profiles(each, lines.points, lines.normals, ends, steps / zoom)
            for each in (self.vessels, self.frame.inside.view(np.uint8))
        )
        neighbours = distances_to(vessels > 127, 1.15 * half_widths + 0.8 * zoom, steps)
        rims = distances_to(inside < 0.5, 0 * half_widths, steps) - 2 * zoom
        is_first = np.diff(lines.stops.searchsorted(middle, "right"), prepend=-1) > 0
        places, normals = points[middle], lines.normals[middle]
        return Profiles(places, normals, levels, steps, half_widths, neighbours, rims, is_first), middle

    def _to_photo[Place: (Points, complex)](self, points: Place) -> Place:
        origin, corner = self._origin_and_corner
        return points * (corner - origin).real + origin

    @cached_property
    def _disc_on_frame(self) -> Outline | None:
        return self.disc and Outline(self.frame.points_to_working(self.disc.points))

    @cached_property
    def _disc_mask(self) -> Mask:
        disc = self._disc_on_frame
        return disc.mask(self.frame.shape) if disc else np.zeros(self.frame.shape, bool)

    @cached_property
    def _origin_and_corner(self) -> list[complex]:
        return [complex(x, y) for x, y in self.frame.points_to_photo([[0, 0], [1, 1]])]


def median(values: Floats) -> float:
    """NumPy's takes twenty times as long on a few values."""
    ordered = sorted(values.tolist())
    return (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


def _means(values: Floats, runs: Integers) -> Floats:
    totals = np.concatenate([[0], values.cumsum(dtype=float)])
    return (totals[runs[:, 1]] - totals[runs[:, 0]]) / (runs[:, 1] - runs[:, 0])


def _chains(roots: list[DirectedEdge]) -> list[list[DirectedEdge]]:
    chains, starts = [], list(roots)
    for directed in starts:
        chain = [directed]
        while chain[-1].daughters:
            trunk, *branches = chain[-1].daughters
            chain.append(trunk)
            starts += branches
        chains.append(chain)
    return chains


def _clear_points(directed: DirectedEdge) -> Points:
    edge, end = directed.arm
    return outward(directed.arm)[clearance(directed.arm) : len(edge.points) - clearance((edge, 1 - end))]


def _clear_runs(lines: Centrelines, shortest: int, stride: int) -> Integers:
    """(start, stop) of stretches of clear points within a segment, about as long as the vessel is wide."""
    changes = np.flatnonzero(np.diff(lines.is_clear)) + 1
    bounds = np.union1d(changes, [0, *lines.stops])
    is_fit = (np.diff(bounds) >= shortest / 2) & lines.is_clear[bounds[:-1]]
    starts, stops = bounds[:-1][is_fit], bounds[1:][is_fit]
    lengths = (2 * lines.half_widths[(starts + stops) // 2]).astype(int).clip(shortest)
    spares = (stops - starts - lengths).clip(0)
    counts = spares // stride + 1
    owners = np.arange(len(counts)).repeat(counts)
    ranks = np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
    firsts = (starts + spares % stride // 2)[owners] + stride * ranks
    return np.column_stack([firsts, np.minimum(firsts + lengths[owners], stops[owners])])
