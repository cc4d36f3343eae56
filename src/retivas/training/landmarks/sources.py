"""Find the photos that the landmark model may be fitted on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from retivas.errors import RetivasError
from retivas.evaluation.datasets import find_datasets
from retivas.evaluation.landmark_sets import LandmarkCase, find_landmark_sets
from retivas.io.output import is_output_folder
from retivas.store.labels import reviewed_eyes
from retivas.training.unlabelled import UNLABELLED, unlabelled_photos

MAX_PHOTOS = 2000  # each takes about 4 MB of memory


@dataclass
class LandmarkSources:
    sets: list[tuple[str, list[LandmarkCase]]] = field(default_factory=list)
    has_own: bool = False


def find_landmark_sources(folders: Sequence[Path]) -> LandmarkSources:
    """The vessel sets and the unlabelled photos have no such labels, but they show the network more cameras."""
    sources = LandmarkSources()
    for folder in folders:
        if is_output_folder(folder):
            reviewed = [LandmarkCase(eye.photo, False, eye.disc, fovea=eye.fovea) for eye in reviewed_eyes(folder)]
            sources.sets.append((folder.resolve().name, reviewed))
            sources.has_own = True
            continue
        others = find_datasets(folder, required=False)
        labelled = find_landmark_sets(folder)
        known = {case.photo for cases in labelled.values() for case in cases}
        sets = [(name, [case for case in cases if not case.is_test]) for name, cases in labelled.items()]
        for data in others:
            plain = [LandmarkCase(case.photo.resolve(), False, side=data.side_of(case)) for case in data.fitted]
            sets.append((data.layout.name, [case for case in plain if case.photo not in known]))
        sets.append((UNLABELLED, [LandmarkCase(photo, False) for photo in unlabelled_photos(folder)]))
        if not any(cases for _, cases in sets):
            raise RetivasError(
                f"{folder} holds no part of a public set that may be fitted on. A folder of your own needs images/ "
                "and disc/, with files of the same names, and may have cup/ and centres.csv."
            )
        sources.sets += [(name, cases) for name, cases in sets if cases]
        sources.has_own |= not others and any(photo.parents[1] == folder.resolve() for photo in known)
    cases = [case for _, cases in sources.sets for case in cases]
    if not any(case.disc for case in cases) or len(cases) > MAX_PHOTOS:
        raise RetivasError(f"training takes up to {MAX_PHOTOS} photos, of which at least one has a disc mask")
    return sources
