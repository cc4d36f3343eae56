"""An output folder's results as a pandas table."""

from __future__ import annotations  # so that `inspect.signature` needs none of the slow imports

from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from retivas.errors import RetivasError
from retivas.io.output import TABLE, is_output_folder
from retivas.store.migrate import open_folder
from retivas.store.rows import is_metric

if TYPE_CHECKING:
    from pandas import DataFrame


def read_results(output: str | PathLike[str]) -> DataFrame:
    """The rows of results.csv, at full precision and with the right types. It needs pandas.

    Measurements are floats, counts are integers that may be missing, and the rest is text. An ``id`` such as
    ``007`` stays text. Another column of the manifest is numbers if all its cells are, with no leading zeros.
    Columns in micrometres are left out if no photo has a scale.

    Args:
        output: a folder that ``retivas analyze`` or ``retivas segment`` made.

    Returns:
        A ``pandas.DataFrame`` with a row for each photo.
    """
    try:
        import pandas as pd
    except ImportError as error:
        raise RetivasError("read_results needs pandas; install it with: pip install pandas") from error
    if not is_output_folder(path := Path(output)):
        raise RetivasError(f"{path} is not a folder that retivas made")
    with closing(open_folder(path, needs_index=True)) as folder:
        index = folder.index
        table = pd.DataFrame(
            [folder.row(entry.name) for entry in index.entries()], columns=index.state("columns"), dtype=object
        )
        units = {row["column"]: row["unit"] for row in index.state("dictionary") if row["file"] == TABLE}
        manifest_columns = set(index.state("manifest columns"))
        units |= dict.fromkeys(manifest_columns, "text")
    types = {name: {"text": "string", "count": "Int64"}.get(units.get(name, ""), "float64") for name in table}
    table = table.mask(table == "", None).astype(types)
    for name in manifest_columns - {"id"}:
        numbers = pd.to_numeric(table[name], errors="coerce")
        if numbers.count() == table[name].count() > 0 and not table[name].str.match(r"0\d").any():
            table[name] = numbers
    has_scale = "pixel_size_um" in table and table["pixel_size_um"].notna().any()
    return (
        table
        if has_scale
        else table.drop(columns=[name for name in table if is_metric(name) and units.get(name) != "text"])
    )
