"""Pair photos with the user's own masks of the same name."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath

from retivas.batch.inputs import Input
from retivas.errors import PhotoError, RetivasError
from retivas.evaluation.pairing import FIRST_OBSERVER, MaskIndex, Named, list_masks
from retivas.io.output import is_written_by_us

_PREFERRED = {"vessels": FIRST_OBSERVER, "artery_vein": "av|avmanual", "disc": "disc|od"}


def with_masks(photos: list[Input], folders: Mapping[str, Path], output: Path) -> list[Input]:
    """A photo that lacks its mask fails: a computed one in its place would pass for the user's."""
    cohort = [photo for photo in photos if not photo.is_dropped]
    for stage, folder in folders.items():
        real, out = folder.resolve(), output.resolve()
        if real == out or any(each.parent == out and is_written_by_us(each) for each in (real, *real.parents)):
            raise RetivasError(f"the run would write over the masks in {folder}; choose another output folder")
        masks, role = list_masks(folder, stage), stage.replace("_", "/")
        by_owner = defaultdict(list)
        for file in masks:
            by_owner[file.owner].append(file)
        lookups = {owner: MaskIndex(files, role, _PREFERRED[stage]) for owner, files in by_owner.items()}
        found: list[Named | str] = []
        for photo in cohort:
            try:
                is_named_outright = folder.is_file() and len(cohort) == 1
                found.append(masks[0] if is_named_outright else _mask_of(photo, lookups, role))
            except PhotoError as error:
                found.append(str(error))
        if all(isinstance(each, str) for each in found):
            raise RetivasError(f"no mask in {folder} fits a photo: {found[0]}")
        uses = Counter(found)
        for index, (photo, mask) in enumerate(zip(cohort, found, strict=True)):
            if isinstance(mask, str) or uses[mask] > 1:
                fault = mask if isinstance(mask, str) else f"{uses[mask]} photos fit the name of {mask.name}"
                cohort[index] = replace(photo, fault=fault)
            else:
                cohort[index] = replace(photo, masks=(*photo.masks, (stage, str(mask.path.absolute()))))
    return [*cohort, *(photo for photo in photos if photo.is_dropped)]


def _mask_of(photo: Input, lookups: Mapping[str, MaskIndex], role: str) -> Named:
    """A mask in a subfolder fits only a photo that lies in a folder of that name: ``v2/x`` is not for ``v1/x``."""
    path, depth = Path(photo.path), photo.image.count("/") + 1
    longer_names = ("/".join(path.parts[-length:]) for length in range(depth + 1, len(path.parts)))
    for name in (photo.image, *longer_names, path.name):
        named = Named(path, name)
        if (lookup := lookups.get(named.owner)) and named.photo_id in lookup.by_id:
            return lookup.of(named)
    named = Named(path, photo.image)
    raise PhotoError(f"no {role} file has a name like '{PurePosixPath(named.owner, named.photo_id)}'")
