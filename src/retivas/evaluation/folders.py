"""Score a folder of any tool's masks against a folder of labels."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from retivas.arrays import Mask
from retivas.errors import PhotoError, RetivasError
from retivas.evaluation.metrics import Scores, evaluate
from retivas.evaluation.pairing import FIELD_MASK, FIRST_OBSERVER, MaskIndex, Named, list_masks, without_shared_ending
from retivas.io.masks import read_levels, to_label_mask


@dataclass(frozen=True)
class ScoredMask:
    """One mask's scores, or why it has none."""

    mask: str
    truth: str = ""
    scores: Scores | None = None
    message: str = ""


class Comparison:
    """Iterating gives an `ScoredMask` for each mask. ``unscored`` names the labels that no mask was paired with."""

    def __init__(self, masks: Path, truth: Path, field: Path | None = None, threshold: float = 0.5) -> None:
        self._masks, self._threshold = list_masks(masks), threshold
        self._truths = MaskIndex(list_masks(truth), "truth", FIRST_OBSERVER)
        self._fields = MaskIndex(list_masks(field, "field"), "field", FIELD_MASK) if field else None
        # A file that is named outright needs no pairing.
        self._one_truth = Named(truth, truth.name) if truth.is_file() and masks.is_file() else None
        self._one_field = field if field and field.is_file() else None

        if not self._one_truth and not self._any_name_fits():
            self._masks, example = without_shared_ending(self._masks), next(iter(self._truths.by_id.values()))[0]
            if not self._any_name_fits():
                raise RetivasError(
                    f"no mask's name fits a truth file's: compare {self._masks[0].name} with {example.name}. "
                    "Name each mask like its photo."
                )
        self._uses = Counter[Named]()
        for mask in self._masks:
            with suppress(PhotoError):
                self._uses[self._truth_of(mask)] += 1
        labels = {(file.owner, id): file.name for id, files in self._truths.by_id.items() for file in files}
        paired = {(truth.owner, truth.photo_id) for truth in self._uses}
        self.unscored = [name for key, name in labels.items() if key not in paired]

    def _any_name_fits(self) -> bool:
        return any(mask.photo_id in self._truths.by_id for mask in self._masks)

    def __len__(self) -> int:
        return len(self._masks)

    def __iter__(self) -> Iterator[ScoredMask]:
        for mask in self._masks:
            try:
                yield self._score(mask)
            except PhotoError as error:
                yield ScoredMask(mask.name, message=str(error))

    def _truth_of(self, mask: Named) -> Named:
        return self._one_truth or self._truths.of(mask)

    def _score(self, mask: Named) -> ScoredMask:
        truth = self._truth_of(mask)
        if self._uses[truth] > 1:
            raise PhotoError(f"{self._uses[truth]} masks fit the name of {truth.name}; give a folder with one for each")
        actual = read_vessel_labels(truth.path)
        field = self._one_field or (self._fields.of(mask).path if self._fields else None)
        inside = _read_labels(field, "field") if field else None
        scores = evaluate(mask.path, actual, inside, threshold=self._threshold)
        if inside is not None and actual.any() and not 0.02 * actual.mean() < actual[inside].mean() < 0.9:
            raise PhotoError("the field mask holds no vessels, or nothing else; it must be white on the whole retina")
        if scores.sensitivity < 0.5 and scores.specificity < 0.5:
            raise PhotoError("the mask is inverted, or is a photo; vessels must be lighter than the background")
        return ScoredMask(mask.name, truth.name, scores)


def _read_labels(path: Path, role: str) -> Mask:
    try:
        return to_label_mask(read_levels(path))
    except PhotoError as error:
        raise PhotoError(f"the {role}, {path.name}: {error}") from error


def read_vessel_labels(path: Path) -> Mask:
    labels = _read_labels(path, "truth")
    if 0.6 < labels.mean() < 1 and labels[[0, 0, -1, -1], [0, -1, 0, -1]].all():
        raise PhotoError(f"the truth, {path.name}, is mostly white; vessels must be lighter than the background")
    return labels
