"""The commands that score masks."""

import sys
from collections.abc import Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from retivas.cli import options
from retivas.cli.display import progress, say
from retivas.errors import RetivasError
from retivas.io.files import write_atomically
from retivas.io.output import NAMES, is_output_folder
from retivas.io.tables import byte_order_mark, columns_of, to_csv, to_json
from retivas.methods import DEFAULT_METHOD

if TYPE_CHECKING:
    from retivas.evaluation.tables import Table


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"
    MARKDOWN = "markdown"
    LATEX = "latex"


_BY_SUFFIX = {
    ".txt": Format.TABLE,
    ".csv": Format.CSV,
    ".json": Format.JSON,
    ".md": Format.MARKDOWN,
    ".tex": Format.LATEX,
}
ReportFormat = Annotated[Format | None, typer.Option("--format", help="Default: the output's extension, or table.")]


def evaluate(
    masks: Annotated[Path, typer.Argument(help="Any tool's masks or score maps: a file, a folder, or an OUT.")],
    truth: Annotated[Path, typer.Argument(help="The labels: a file or a folder.")],
    field: Annotated[Path | None, typer.Option(metavar="DIR", help="Count only pixels inside these masks.")] = None,
    threshold: Annotated[float, typer.Option(min=0, max=1, help="Where score maps are cut.")] = 0.5,
    against: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Another tool's masks, to compare with photo by photo.")
    ] = None,
    report_format: ReportFormat = None,
    output: options.ReportFile = None,
) -> None:
    """Score masks against labels, paired by file name. Artery/vein maps are also scored by class."""
    from retivas.evaluation.folders import Comparison

    report = _Report(report_format, output)
    comparisons = [Comparison(folder, truth, field, threshold) for folder in (masks, against) if folder]
    result, *rivals = results = [each.gather(progress(each, len(each), "Scoring")) for each in comparisons]
    tables = [result.table, *map(result.compare, rivals)]
    document = {"pixels": result.pixels, "scored": len(result.scores), **result.summary, "photos": result.photo_rows}
    report.write(tables, document | {"no_mask": result.no_mask} | ({"paired": tables[1].rows} if rivals else {}))

    failed = [photo for each in results for photo in each.photos if not photo.scores]
    for photo in failed:
        say(f"Failed: {photo.mask}: {photo.message}")
    if result.no_mask:
        say(f"Labels with no mask, left out of the mean: {len(result.no_mask)}, such as {result.no_mask[0]}")
    raise typer.Exit(1 if failed else 0)


def benchmark(
    folders: Annotated[list[Path], typer.Argument(metavar="DATASET...", help="Folders that hold public sets.")],
    methods: Annotated[
        list[str] | None,
        typer.Option(
            "--method", metavar="NAME[:PRESET]", help=f"Any of {options.METHOD_CHOICES}, or none; may be repeated."
        ),
    ] = None,
    masks: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=DIR", help="A folder of any tool's masks or score maps; may be repeated."),
    ] = None,
    against: Annotated[
        str | None, typer.Option(metavar="NAME", help="Compare the others with this one. Default: the first.")
    ] = None,
    preset: options.Preset = "default",
    parameter_file: options.ParameterFile = None,
    model: options.Model = None,
    landmark_model: options.LandmarkModel = None,
    tree_model: options.TreeModel = None,
    classes: Annotated[bool, typer.Option(help="Score arteries, veins and calibres too.")] = True,
    published: Annotated[bool, typer.Option(help="Show the papers' tables too.")] = True,
    per_photo: Annotated[bool, typer.Option("--per-photo", help="Add a table of each photo's scores.")] = False,
    figures: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Also draw per-photo scores, ROC curves, a zoomed region and Bland-Altman plots."
        ),
    ] = None,
    figure_format: Annotated[Literal["png", "pdf", "svg"], typer.Option(help="For --figures.")] = "png",
    report_format: ReportFormat = None,
    output: options.ReportFile = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
) -> None:
    """Score our methods and anyone's masks on public sets, beside the second observer and the papers."""
    from retivas.batch.benchmark import benchmark as run_benchmark
    from retivas.evaluation.sources import OurMethod
    from retivas.evaluation.tables import Table
    from retivas.io.models import load_model

    report = _Report(report_format, output)
    if figures and figures.is_file():
        raise RetivasError(f"{figures} is a file; --figures needs a folder")
    weights = load_model(model).sha256
    result = run_benchmark(
        folders,
        [name for name in methods or [DEFAULT_METHOD] if name != "none"],
        others=_named_folders(masks or []),
        against=against,
        preset=preset,
        parameters=parameter_file,
        seed=seed,
        model=model,
        landmark_model=landmark_model,
        tree_model=tree_model,
        classes=classes,
        published=published,
        jobs=jobs,
        progress=progress,
    )
    tables = [*result.tables, *([Table("Each photo", result.photo_rows)] if per_photo else [])]
    settings = {
        name.removeprefix("retivas "): source.parameters.flat()
        for name, source in result.sources.items()
        if isinstance(source, OurMethod)
    }
    rows = [row for table in tables for row in table.rows]
    document = {"weights_sha256": weights, "preset": preset, "seed": seed, "parameters": settings, "rows": rows}
    changed = ", changed" if parameter_file else ""
    heading = f"Means over photos, against the first observer. Preset, where none is named: {preset}{changed}.\n\n"
    report.write(tables, document, heading)

    for row in rows:
        if row.get("missing") and row["pixels"] == "field":
            say(f"{row['dataset']} ({row['subset']}): {row['source']} lacks {row['missing']} of the photos")
    if figures:
        from retivas.figures.comparison import draw_benchmark

        draw_benchmark(result, figures, figure_format)


def _named_folders(arguments: Sequence[str]) -> dict[str, Path]:
    folders = {}
    for argument in arguments:
        name, _, folder = argument.partition("=")
        if not (name and folder):
            raise RetivasError(f"--masks takes a name and a folder, as in mine=masks/, not '{argument}'")
        if name in folders:
            raise RetivasError(f"two folders of masks are named '{name}'")
        folders[name] = Path(folder).expanduser()  # a shell leaves a ~ after = as it is
    return folders


class _Report:
    """Where a command's result goes, checked before the work starts."""

    def __init__(self, chosen: Format | None, file: Path | None) -> None:
        if file and (file.is_dir() or file.suffix.lower() not in _BY_SUFFIX):
            raise RetivasError(f"the report's name must end in one of {', '.join(_BY_SUFFIX)}, not {file}")
        if file and file.name.lower() in NAMES and is_output_folder(file.parent):
            raise RetivasError(f"{file} belongs to a run's results; give the report another name")
        self.file, self.format = file, chosen or (_BY_SUFFIX[file.suffix.lower()] if file else Format.TABLE)

    def write(self, tables: Sequence[Table], document: Mapping[str, Any], heading: str = "") -> None:
        if self.format is Format.CSV:
            rows = [row for table in tables for row in table.rows]
            content = to_csv(columns_of(rows), rows)
        else:
            content = self._text(tables, document, heading).encode(errors="backslashreplace")
        if self.file:
            mark = byte_order_mark(content.isascii()) if self.format is Format.CSV else b""
            write_atomically(self.file, mark + content)
        else:
            sys.stdout.buffer.write(content)

    def _text(self, tables: Sequence[Table], document: Mapping[str, Any], heading: str) -> str:
        if self.format is Format.JSON:
            return to_json(document)
        if self.format is Format.LATEX:
            return "\n".join(table.to_latex() for table in tables)
        if self.format is Format.MARKDOWN:
            return heading + "\n".join(table.to_markdown() for table in tables)
        return heading + "\n".join(table.to_text() for table in tables)
