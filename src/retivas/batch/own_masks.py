"""Pair photos with the user's own masks of the same name."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from retivas.batch.inputs import Input
from retivas.errors import PhotoError, RetivasError
from retivas.evaluation.pairing import FIRST_OBSERVER, Named, MaskIndex, list_masks
from retivas.io.output import is_written_by_us

_PREFERRED = {"vessels": FIRST_OBSERVER, "artery_vein": "av|avmanual", "disc": "disc|od"}


def with_masks(photos: list[Input], folders: Mapping[str, Path], output: Path) -> list[Input]:
    """A photo that lacks its mask fails: a computed one in its place would pass for the user's."""
    for stage, folder in folders.items():
        real, out = folder.resolve(), output.resolve()
        if real == out or any(each.parent == out and is_written_by_us(each) for each in (real, *real.parents)):
            raise RetivasError(f"the run would write over the masks in {folder}; choose another output folder")
        masks = list_masks(folder, stage)
        partners = MaskIndex(masks, stage.replace("_", "/"), _PREFERRED[stage])
        found: list[Named | str] = []
        for photo in photos:
            try:
                is_named_outright = folder.is_file() and len(photos) == 1
                found.append(masks[0] if is_named_outright else partners.of(Named(Path(photo.path), photo.image)))
            except PhotoError as error:
                found.append(str(error))
        if all(isinstance(each, str) for each in found):
            raise RetivasError(f"no mask in {folder} fits a photo: {found[0]}")
        uses = Counter(found)
        for index, (photo, mask) in enumerate(zip(photos, found, strict=True)):
            if isinstance(mask, str) or uses[mask] > 1:
                fault = mask if isinstance(mask, str) else f"{uses[mask]} photos fit the name of {mask.name}"
                photos[index] = replace(photo, fault=fault)
            else:
                photos[index] = replace(photo, masks=(*photo.masks, (stage, str(mask.path.absolute()))))
    return photos
