"""What a benchmark returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from retivas.errors import RetivasError
from retivas.evaluation.benchmark import PhotoScores, paired_rows, reported_cases
from retivas.evaluation.datasets import Case, Dataset
from retivas.evaluation.sources import SECOND_OBSERVER, Source
from retivas.evaluation.tables import Table
from retivas.io.tables import Row

PAIRED_METRICS = ("dice", "cldice")


@dataclass(frozen=True, repr=False)
class BenchmarkResult:
    """``tables`` are those that ``retivas benchmark`` prints. ``sources`` holds what was compared, by name."""

    tables: Sequence[Table]
    sources: Mapping[str, Source]
    datasets: Sequence[Dataset]
    outcomes: Mapping[Case, PhotoScores]

    @property
    def rows(self) -> list[Row]:
        """The rows of all tables, such as for ``pandas.DataFrame``."""
        return [row for table in self.tables for row in table.rows]

    @property
    def photo_rows(self) -> list[Row]:
        """A row for each photo, source and pixel domain."""
        return [
            {"dataset": dataset.layout.name, "image": case.photo.name, "source": source, "pixels": pixels}
            | scores.as_row()
            for dataset in self.datasets
            for case in reported_cases(dataset)
            for (source, pixels), scores in self.outcomes[case].scores.items()
        ]

    def compare(self, source: str, against: str, metrics: Sequence[str] = PAIRED_METRICS) -> Table:
        """One source less another, photo by photo and inside the field, with `retivas.compare_scores`'s columns.

        Each is a name as it was given to the benchmark, or "second observer".
        """
        first, second = (full_name(name, list(self.sources)) for name in (source, against))
        metrics = [metrics] if isinstance(metrics, str) else metrics
        rows = [row for dataset in self.datasets for row in paired_rows(dataset, self.outcomes, first, second, metrics)]
        return Table(f"{first} less {second}", rows, hidden=("source", "against"))

    def __repr__(self) -> str:
        return "\n".join(table.to_text() for table in self.tables)


def full_name(name: str, sources: Sequence[str]) -> str:
    """A source's name in the tables, where "fcm" is "retivas fcm"."""
    known = [*sources, SECOND_OBSERVER]
    for candidate in (name, f"retivas {name}"):
        if candidate in known:
            return candidate
    raise RetivasError(f"'{name}' is not in this benchmark; the choices are {', '.join(known)}")
