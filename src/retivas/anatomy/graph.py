"""A mask's skeleton as a graph, with spurs pruned, crossings passed through and gaps closed; in mask pixels."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from retivas.anatomy.skeleton import read_skeleton
from retivas.arrays import Mask, Points

_STRAIGHT = 0.85  # the cosine of the sharpest bend that still counts as running on
_DOUBLING_BACK = 0.0  # the same, beyond which even like vessels are two
_LONGEST_CROSSING = 10  # radii: two vessels that cross at 20 degrees share a centreline for this long
_LONGEST_GAP = 9  # radii
_ALONG_GAP = np.linspace(0, 1, 9)


@dataclass(eq=False, slots=True)
class Node:
    place: complex
    radius: float
    is_on_rim: bool = False  # of the disc
    third_radius: float = 0  # of its third widest arm, before pruning
    arms: list[Arm] = field(default_factory=list)

    @property
    def is_tip(self) -> bool:
        return len(self.arms) == 1 and not self.is_on_rim


@dataclass(eq=False, slots=True)
class Edge:
    """``points`` run from ``ends[0]`` to ``ends[1]``, and may jump across a crossing or a gap."""

    points: Points
    radius: float
    ends: tuple[Node, Node]


type Arm = tuple[Edge, int]  # an edge, seen from one of its ends


def outward(arm: Arm) -> Points:
    edge, end = arm
    return edge.points[::-1] if end else edge.points


def far_node(arm: Arm) -> Node:
    return arm[0].ends[1 - arm[1]]


def clearance(arm: Arm) -> int:
    """How many of an arm's first points a junction distorts. A twig hardly disturbs its trunk."""
    edge, node = arm[0], arm[0].ends[arm[1]]
    reach = 1.3 * node.radius if edge.radius < 2 * node.third_radius else min(1.3 * node.radius, 2 * node.third_radius)
    return min(int(reach + 1), (len(edge.points) - 1) // 2) if len(node.arms) > 1 else 0


def heading(arm: Arm) -> tuple[complex, complex]:
    """A point just clear of an arm's node, and the arm's direction there."""
    points, radius = outward(arm), arm[0].radius
    first = clearance(arm) or min(int(radius), (len(points) - 1) // 2)
    start, stop = points.item(first), points.item(min(first + int(3 * radius) + 6, len(points) - 1))
    step = stop - start or start - arm[0].ends[arm[1]].place or 1
    return start, step / abs(step)


class Graph:
    """``mask`` has one kind of vessel and ``rival`` the other. A gap may be closed through any of ``vessels``."""

    def __init__(self, mask: Mask, rival: Mask, vessels: Mask, disc: Mask) -> None:
        self.nodes: list[Node] = []
        self._read(_without_slits(mask), disc)
        for _ in range(2):
            self._prune(rival)
        self._pass_crossings()
        self._close_gaps(vessels)
        self.nodes = [node for node in self.nodes if node.arms]

    def _read(self, mask: Mask, disc: Mask) -> None:
        skeleton = read_skeleton(mask, disc)
        self.nodes = list(map(Node, skeleton.junctions.tolist(), skeleton.junction_radii.tolist(), strict=True))
        lines = skeleton.lengths.cumsum(), skeleton.lengths, skeleton.usual_radii(), *skeleton.joins.T
        for stop, length, radius, first, last in zip(*(each.tolist() for each in lines), strict=True):
            points = skeleton.points[stop - length : stop]
            one = self.nodes[first] if first >= 0 else self._new_node(points[0], radius)
            other = self.nodes[last] if last >= 0 else self._new_node(points[-1], radius)
            _add(Edge(points, radius, (one, other)))
        near_disc = cv2.dilate(disc.view(np.uint8), np.ones((7, 7), np.uint8))
        for node in self.nodes:
            node.third_radius = sorted([0, 0, 0, *(arm[0].radius for arm in node.arms)])[-3]
            node.is_on_rim = bool(near_disc[round(node.place.imag), round(node.place.real)])
        self._dissolve()

    def _new_node(self, place: complex, radius: float) -> Node:
        self.nodes.append(Node(complex(place), radius))
        return self.nodes[-1]

    def _prune(self, rival: Mask) -> None:
        """Drop spurs, and stretches marked as both kinds that are no crossing: some maps mark unknown vessels so."""
        spurs: dict[Edge, None] = {}
        for node in self.nodes:
            for edge, end in node.arms:
                far, length = edge.ends[1 - end], len(edge.points)
                is_spur = len(node.arms) > 2 and (far.is_tip or far is node) and length < 2.2 * node.radius + 3
                is_loose = far.is_tip or (end and length > 2 * _LONGEST_CROSSING * edge.radius)
                if is_spur or (
                    is_loose
                    and _is_on(rival, edge.points.item(length // 2))
                    and _share_on(rival, edge.points[:: length // 8 + 1]) > 0.8
                ):
                    spurs[edge] = None
        for edge in spurs:
            _remove(edge)
        self._dissolve()

    def _dissolve(self) -> None:
        """A node with two arms is no junction. Its arms are one vessel, or two whose fork has lost its third arm."""
        for node in self.nodes:
            if len(node.arms) == 2 and not node.is_on_rim and node.arms[0][0] is not node.arms[1][0]:
                if _are_two_vessels(*node.arms):
                    self._detach(min(node.arms, key=lambda arm: arm[0].radius))
                else:
                    _join(node.arms[0], node.arms[1])

    def _detach(self, arm: Arm) -> None:
        edge, far, points = arm[0], far_node(arm), outward(arm)[clearance(arm) :]
        _remove(edge)
        _add(Edge(points, edge.radius, (self._new_node(points[0], edge.radius), far)))

    def _pass_crossings(self) -> None:
        """Four arms that pair up straight are two vessels. A slanted crossing thins to two forks and a short link."""
        for node in self.nodes:
            if len(node.arms) == 4:
                _cross(node.arms[:2], node.arms[2:]) or _cross(node.arms[::2], node.arms[1::2])
        links = {
            arm[0]: None
            for node in self.nodes
            for arm in node.arms
            if len(node.arms) == len(far_node(arm).arms) == 3
            and far_node(arm) is not node
            and len(arm[0].points) < _LONGEST_CROSSING * arm[0].radius
        }
        for link in sorted(links, key=lambda edge: len(edge.points)):
            near, far = ([arm for arm in node.arms if arm[0] is not link] for node in link.ends)
            if (link, 0) in link.ends[0].arms and len(near) == len(far) == 2 and _cross(near, far):
                _remove(link)

    def _close_gaps(self, vessels: Mask) -> None:
        """Join free ends that face each other, a hair apart or across another vessel."""
        tips = sorted((node for node in self.nodes if node.is_tip), key=lambda node: node.place.real)
        gaps = []
        for index, one in enumerate(tips):
            reach = _LONGEST_GAP * one.radius + 8
            for other in map(tips.__getitem__, range(index + 1, len(tips))):
                step = other.place - one.place
                if step.real > reach:
                    break
                if abs(step) < reach and _run_on(one.arms[0], other.arms[0]) > _STRAIGHT:
                    path = one.place + step * _ALONG_GAP
                    covered = _share_on(vessels, path)
                    if (1 - covered) * abs(step) < min(one.radius, other.radius) + 2:
                        gaps.append((abs(step), one, other))
        for _, one, other in sorted(gaps, key=lambda gap: gap[0]):
            if one.arms and other.arms and one.arms[0][0] is not other.arms[0][0]:
                _join(one.arms[0], other.arms[0], trim_tips=True)


def _without_slits(mask: Mask) -> Mask:
    """A light reflex or noise can leave narrow holes in a vessel, which would split it in two."""
    filled = mask.astype(np.uint8)
    borders, family = cv2.findContours(filled, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for index, border in enumerate(borders):
        if family[0, index, 3] >= 0 and cv2.contourArea(border) < 1.6 * cv2.arcLength(border, True):
            cv2.fillPoly(filled, [border], (1,))
    return filled.view(bool)


def _run_on(one: Arm, other: Arm) -> float:
    """1 if two arms are one straight vessel; less as they bend or lie apart; -1 if they differ much in width."""
    radii = sorted((one[0].radius, other[0].radius))
    if one[0] is other[0] or radii[1] > 2 * radii[0] + 1:
        return -1
    (start, back), (stop, ahead) = heading(one), heading(other)
    across = stop - start + 3 * (ahead - back)
    across /= abs(across) or 1
    return min((-back * across.conjugate()).real, (ahead * across.conjugate()).real)


def _are_two_vessels(one: Arm, other: Arm) -> bool:
    """They double back, or differ much in width and bend."""
    thin, wide = sorted((one[0].radius, other[0].radius))
    if min(len(one[0].points), len(other[0].points)) < 4 * wide:
        return False
    straightness = -(heading(one)[1] / heading(other)[1]).real
    return straightness < (_STRAIGHT if wide > 1.4 * thin + 0.5 else _DOUBLING_BACK)


def _cross(near: list[Arm], far: list[Arm]) -> bool:
    """Join each of two arms to one of two others, if both pairs run straight."""
    if len({arm[0] for arm in near + far}) < 4:
        return False
    fits = [(min(map(_run_on, near, order, strict=True)), order) for order in (far, far[::-1])]
    fit, far = max(fits, key=lambda pair: pair[0])
    if fit <= _STRAIGHT:
        return False
    for one, other in zip(near, far, strict=True):
        _join(one, other)
    return True


def _join(one: Arm, other: Arm, trim_tips: bool = False) -> None:
    before, after = (
        outward(arm)[min(int(arm[0].radius), len(arm[0].points) // 2) if trim_tips else clearance(arm) :]
        for arm in (one, other)
    )
    radius = (one[0].radius * len(before) + other[0].radius * len(after)) / (len(before) + len(after))
    _remove(one[0])
    _remove(other[0])
    _add(Edge(np.concatenate([before[::-1], after]), radius, (far_node(one), far_node(other))))


def _is_on(mask: Mask, point: complex) -> bool:
    return bool(mask[round(point.imag), round(point.real)])


def _share_on(mask: Mask, points: Points) -> float:
    return sum(_is_on(mask, point) for point in points.tolist()) / len(points)


def _add(edge: Edge) -> None:
    for end, node in enumerate(edge.ends):
        node.arms.append((edge, end))


def _remove(edge: Edge) -> None:
    for end, node in enumerate(edge.ends):
        node.arms.remove((edge, end))
