"""Orient a graph away from the disc, and follow each vessel through its junctions."""

import heapq
from dataclasses import dataclass, field
from itertools import count

from retivas.anatomy.graph import Arm, Graph, Node, far_node, heading

_SHORTEST_PIECE = 5  # radii: a loose piece shorter than this is a blob


@dataclass(eq=False, slots=True)
class DirectedEdge:
    """An edge that points downstream. The first daughter is the one in which the vessel runs on."""

    arm: Arm
    daughters: list[DirectedEdge] = field(default_factory=list)


def grow_trees(graph: Graph, disc_centre: complex | None) -> list[DirectedEdge]:
    """Every node on the disc's rim is a root. A tree with none starts at its widest end near the disc."""

    def rank(node: Node) -> tuple[bool, float]:
        distance = 0 if disc_centre is None else abs(node.place - disc_centre)
        return len(node.arms) > 1, distance - 20 * max(arm[0].radius for arm in node.arms)

    roots: list[DirectedEdge] = []
    reached, taken, tickets = set[Node](), set(), count()
    on_rim = [node for node in graph.nodes if node.is_on_rim]
    for sources in [on_rim, *([node] for node in sorted(graph.nodes, key=rank))]:
        # Wide vessels are cheap to travel, so a twig that touches a trunk does not take the trunk over.
        queue: list[tuple[float, int, Node, DirectedEdge | None]] = [
            (0.0, next(tickets), node, None) for node in sources
        ]
        while queue:
            cost, _, node, parent = heapq.heappop(queue)
            if node in reached:
                continue
            reached.add(node)
            for arm in node.arms:
                if arm[0] not in taken:
                    taken.add(arm[0])
                    (parent.daughters if parent else roots).append(directed := DirectedEdge(arm))
                    toll = len(arm[0].points) / arm[0].radius ** 2
                    heapq.heappush(queue, (cost + toll, next(tickets), far_node(arm), directed))
            if parent and len(parent.daughters) > 1:
                _put_trunk_first(parent)
    return [
        root for root in roots if root.daughters or len(root.arm[0].points) > _SHORTEST_PIECE * root.arm[0].radius + 3
    ]


def _put_trunk_first(parent: DirectedEdge) -> None:
    """The widest and straightest daughter."""
    _, back = heading((parent.arm[0], 1 - parent.arm[1]))
    parent.daughters.sort(
        key=lambda directed: (directed.arm[0].radius + 1) * ((heading(directed.arm)[1] / back).real - 2)
    )
