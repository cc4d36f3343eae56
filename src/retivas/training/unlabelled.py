"""Photos that come without labels."""

from pathlib import Path

import numpy as np

from retivas.errors import RetivasError
from retivas.io.files import walk_files
from retivas.io.output import is_output_folder
from retivas.io.photos import Photo
from retivas.io.pictures import has_picture_content, is_picture_name

UNLABELLED = "unlabelled"


def photos_in(folder: Path) -> list[Path]:
    files = walk_files(folder, skip=is_output_folder)
    return [path for path in files if is_picture_name(path.name) or has_picture_content(path)]


def unlabelled_photos(folder: Path) -> list[Path]:
    """Those that lie beside labelled ones, in a folder of their own."""
    return photos_in(folder / UNLABELLED) if (folder / UNLABELLED).is_dir() else []


def read_unlabelled(path: Path) -> Photo:
    """A mask among such photos shows that labels were meant to be used, and were not found."""
    photo = Photo(path)
    levels = np.atleast_3d(photo.pixels[::3, ::3]).max(axis=2)
    dark, lit = np.mean(levels < levels.max() / 8), np.mean(levels > levels.max() * 0.75)
    if dark > 0.6 and lit < 0.3 and 1 - dark - lit < lit / 2:
        raise RetivasError(
            f"{path} is a mask, not a photo. To learn from masks, put the photos in images/ and the masks in vessels/; "
            "to learn without them, give the folder of photos alone."
        )
    return photo
