"""RET-TORT (Grisan et al. 2008): centrelines that a clinician ranked by tortuosity."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from retivas.arrays import Points
from retivas.errors import RetivasError
from retivas.io.sheets import read_sheet, to_number
from retivas.io.tables import Row
from retivas.measure.curves import arc_over_chord, squared_curvature, tortuosity_density


def ranking_rows(table: Path) -> Iterator[Row]:
    """Each measure's rank correlation with the clinician."""
    vessels: dict[str, dict[tuple[str, float], list[complex]]] = defaultdict(lambda: defaultdict(list))
    for row in read_sheet(table, "expert_rank").rows:
        if not {"kind", "vessel", "expert_rank", "x", "y"} <= row.keys():
            raise RetivasError(f"{table} needs the columns kind, vessel, expert_rank, x and y")
        rank, x, y = (to_number(row[name], f"{table}: {name}") for name in ("expert_rank", "x", "y"))
        vessels[row["kind"]][row["vessel"], rank].append(complex(x, y))
    for kind, clicked in vessels.items():
        lines, ranks = [_spline(np.array(points)) for points in clicked.values()], [rank for _, rank in clicked]
        correlations = {
            score.__name__: rank_correlation([score(line) or 0 for line in lines], ranks)
            for score in (tortuosity_density, arc_over_chord, squared_curvature)
        }
        yield {"dataset": "RET-TORT", "subset": kind, "source": "retivas", "vessels": len(lines), **correlations}


def _spline(points: Points) -> Points:
    """The set gives a point every 30 pixels or so. As in its paper, a cubic spline fills in the rest."""
    from scipy.interpolate import CubicSpline

    points = points[np.diff(points, prepend=np.inf) != 0]
    arc = np.concatenate([[0], np.abs(np.diff(points)).cumsum()])
    return CubicSpline(arc, points, bc_type="natural")(np.linspace(0, arc[-1], int(arc[-1]) + 3))


def rank_correlation(first: Sequence[float], second: Sequence[float]) -> float:
    """Spearman's, with tied values at their mean rank."""
    from scipy.stats import spearmanr

    return float(spearmanr(first, second).statistic)
