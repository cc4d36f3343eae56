"""From a table of photos to eyes, people, change and a report."""

from retivas.study.alignment import align
from retivas.study.change import Change, compare
from retivas.study.writing import Study, write_study

__all__ = ["Change", "Study", "align", "compare", "write_study"]
