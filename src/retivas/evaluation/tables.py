"""Tables of scores as plain text, Markdown and LaTeX. A user's words stay text in each."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from retivas.io.tables import Row, columns_of, is_missing

_SHORT_NAMES = {
    "sensitivity": "sens",
    "specificity": "spec",
    "accuracy": "acc",
    "precision": "prec",
    "balanced_accuracy": "bal_acc",
}
# Brackets and a star would be read as arguments of the \\ that ends the row before.
_LATEX = str.maketrans(
    {letter: "\\" + letter for letter in "&%$#_{}"}
    | {letter: "{" + letter + "}" for letter in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)
# An underscore between two letters or digits means nothing in Markdown, and most column names have one.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])")


class _Column(NamedTuple):
    cells: list[str]  # the heading first
    is_text: bool


@dataclass(frozen=True)
class Table:
    """Rows of named values under a title. Empty columns, and those in ``hidden``, are not printed."""

    title: str
    rows: Sequence[Row]
    hidden: Sequence[str] = ()

    def to_text(self) -> str:
        """Aligned plain text, so that nothing is cut to fit a window."""
        lines = ("  ".join(line).rstrip() for line in _aligned(self._columns(str)))
        return "".join(f"{line}\n" for line in (_printable(self.title), *lines))

    def to_markdown(self) -> str:
        """The title and a pipe table, as GitHub, Pandoc and notebooks read them."""
        columns = self._columns(_escape_markdown)
        lines = [f"| {' | '.join(line)} |" for line in _aligned(columns)]
        lines.insert(1, "|" + "".join("---|" if column.is_text else "--:|" for column in columns))
        return "".join(f"{line}\n" for line in (_escape_markdown(_printable(self.title)), "", *lines))

    def to_latex(self) -> str:
        """A ``table`` environment with the title as its caption. It needs no package."""
        columns = self._columns(_escape_latex)
        rows = [" & ".join(line) + r" \\" for line in _aligned(columns)]
        alignment = "".join("l" if column.is_text else "r" for column in columns)
        lines = [
            r"\begin{table}",
            rf"\caption{{{_escape_latex(_printable(self.title))}}}",
            rf"\begin{{tabular}}{{{alignment}}}",
            *(r"\hline", *rows[:1], r"\hline", *rows[1:], r"\hline"),
            r"\end{tabular}",
            r"\end{table}",
        ]
        return "".join(f"{line}\n" for line in lines)

    def __str__(self) -> str:
        return self.to_text()

    def _repr_markdown_(self) -> str:
        return self.to_markdown()

    def _columns(self, escape: Callable[[str], str]) -> list[_Column]:
        columns = []
        for name in columns_of(self.rows):
            values = [row.get(name) for row in self.rows]
            cells = [_cell(name, value) for value in values]
            if any(cells) and name not in self.hidden:
                escaped = [escape(cell) for cell in (_SHORT_NAMES.get(name, name), *cells)]
                columns.append(_Column(escaped, any(isinstance(value, str) for value in values)))
        return columns


def _cell(column: str, value: Any) -> str:
    if is_missing(value):
        return ""
    if not isinstance(value, float):
        return _printable(str(value))
    if column.startswith("p_") and value < 1e-4:
        return "<0.0001"
    return f"{value:.1f}" if column == "fragments" else f"{value:.4f}"


def _aligned(columns: Sequence[_Column]) -> list[tuple[str, ...]]:
    padded = []
    for cells, is_text in columns:
        width = max(map(len, cells))
        padded.append([cell.ljust(width) if is_text else cell.rjust(width) for cell in cells])
    return list(zip(*padded, strict=True))


def _escape_markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", text)


def _escape_latex(text: str) -> str:
    return text.translate(_LATEX)


def _printable(text: str) -> str:
    """A file's name must not be able to end a row or steer the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
