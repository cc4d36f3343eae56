"""Write one eye's results into a folder, and bring them back to be measured again."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from retivas.anatomy.landmarks.layout import Layout
from retivas.imaging.field import Field
from retivas.imaging.outlines import Outline
from retivas.io.files import write_atomically
from retivas.io.masks import to_codes
from retivas.io.output import layer_path
from retivas.io.photos import Photo
from retivas.io.tables import csv_line
from retivas.measure.photo_info import PhotoInfo
from retivas.measure.retina import Retina
from retivas.measure.segments import describe_segments


def write_geometry(folder: Path, name: str, retina: Retina, facts: PhotoInfo) -> list[str]:
    """The landmarks and the segments. Returns their paths."""
    layout, paths = retina.layout, [layer_path(layer, name) for layer in ("landmarks", "segments")]
    stored = {
        "field": retina.field_of_view.outline,
        "field_diameter": retina.field_of_view.diameter,
        "disc": layout.disc and layout.disc.points,
        "cup": layout.cup and layout.cup.points,
        "fovea": layout.fovea,
        "temporal": layout.temporal,
        "quality": retina.quality,
        "why_no_artery_vein": retina.why_no_codes,
        "facts": asdict(facts),
    }
    write_atomically(folder / paths[0], json.dumps(stored, default=lambda array: array.tolist()).encode())
    rows = describe_segments(retina, facts.pixel_size_um)
    write_atomically(folder / paths[1], b"".join(csv_line(row.values()) for row in rows))
    return paths


def restore(folder: Path, name: str, row: Mapping[str, Any], photo: Photo) -> tuple[Retina, PhotoInfo]:
    """The eye as it was measured, with no network run."""
    stored = json.loads((folder / layer_path("landmarks", name)).read_bytes())
    disc, cup = (stored[part] and Outline(np.array(stored[part])) for part in ("disc", "cup"))
    fovea, temporal = (stored[part] and np.array(stored[part]) for part in ("fovea", "temporal"))
    codes = to_codes(read_layer(folder / row["artery_vein"])) if row.get("artery_vein") else None
    retina = Retina(
        photo.brightness,
        Field(np.array(stored["field"]), stored["field_diameter"]),
        (read_layer(folder / row["vessels"]) if codes is None else codes) > 0,
        codes,
        Layout(disc, cup, fovea, temporal),
        stored["why_no_artery_vein"],
        stored["quality"],
    )
    return retina, PhotoInfo(**stored["facts"] | {"doubts": tuple(stored["facts"]["doubts"])})


def read_layer(path: Path) -> NDArray:
    """Faster than `read_picture`, as we know what we wrote."""
    picture = np.asarray(cv2.imdecode(np.frombuffer(path.read_bytes(), np.uint8), cv2.IMREAD_UNCHANGED))
    return cv2.cvtColor(picture, cv2.COLOR_BGR2RGB) if picture.ndim == 3 else picture
