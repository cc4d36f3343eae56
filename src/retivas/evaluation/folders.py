"""Score a folder of any tool's masks against a folder of labels."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from retivas.arrays import Mask
from retivas.errors import PhotoError, RetivasError
from retivas.evaluation.metrics import FIELD, WHOLE_IMAGE, Scores, evaluate, has_classes, read_map, summarise
from retivas.evaluation.paired import difference_rows
from retivas.evaluation.pairing import FIELD_MASK, FIRST_OBSERVER, MaskIndex, Named, list_masks, without_shared_ending
from retivas.evaluation.tables import Table
from retivas.io.masks import read_levels, to_label_mask
from retivas.io.output import is_output_folder, layer_folder
from retivas.io.tables import Row


@dataclass(frozen=True)
class ScoredMask:
    """One mask's scores, or why it has none."""

    mask: str
    truth: str = ""
    scores: Scores | None = None
    message: str = ""


@dataclass(frozen=True)
class FolderScores:
    """What `evaluate_folders` returns.

    ``pixels`` is "field" or "whole image", ``photos`` has an entry for each mask, and ``no_mask`` names the labels
    that no mask was paired with.
    """

    pixels: str
    photos: Sequence[ScoredMask]
    no_mask: Sequence[str]

    @property
    def scores(self) -> dict[str, Scores]:
        """The scores of the masks that have any, by the name of their truth file."""
        return {photo.truth: photo.scores for photo in self.photos if photo.scores}

    @property
    def summary(self) -> dict[str, dict[str, float]]:
        """Each metric under "mean", and the ends of its 95 % interval under "ci95_low" and "ci95_high"."""
        return dict(zip(("mean", "ci95_low", "ci95_high"), summarise(list(self.scores.values())), strict=True))

    @property
    def photo_rows(self) -> list[Row]:
        """A row for each mask, with its scores or the reason why it has none."""
        return [
            {"image": photo.mask, "truth": photo.truth, "pixels": self.pixels}
            | (photo.scores.as_row() if photo.scores else {})
            | {"message": photo.message}
            for photo in self.photos
        ]

    @property
    def table(self) -> Table:
        """A row for each mask, then the summary."""
        title = f"Pixels counted: {self.pixels}. Scored {len(self.scores)} of {len(self.photos)} masks."
        if any(scores.classes for scores in self.scores.values()):
            title += " Only the columns from artery_dice on tell arteries from veins."
        summary = [{"image": name, "pixels": self.pixels, **values} for name, values in self.summary.items()]
        return Table(title, [*self.photo_rows, *summary], hidden=("pixels", "message"))

    def compare(self, other: FolderScores) -> Table:
        """These scores less another folder's, photo by photo, on the labels that both were scored against."""
        if other.pixels != self.pixels:
            raise RetivasError("one folder was scored inside the field and the other on the whole image")
        if not self.scores.keys() & other.scores.keys():
            raise RetivasError("the two folders have no scored photo in common")
        rows = [{"pixels": self.pixels, **row} for row in difference_rows(self.scores, other.scores)]
        return Table("The masks less the other masks, photo by photo", rows, hidden=("pixels",))


def evaluate_folders(
    masks: str | PathLike[str],
    truth: str | PathLike[str],
    field: str | PathLike[str] | None = None,
    *,
    threshold: float = 0.5,
) -> FolderScores:
    """Score a folder of any tool's masks against labels, paired by file name, as ``retivas evaluate`` does.

    Parameters
    ----------
    masks, truth : path
        A file, a folder, or an output folder of retivas.
    field : path, optional
        Only the pixels inside these masks count. Without it, the whole image counts.
    threshold : float from 0 to 1
        The share of their full scale at which score maps are cut.

    Returns
    -------
    FolderScores
        A mask that cannot be scored has a ``message`` there, and the others are still scored.
    """
    comparison = Comparison(Path(masks), Path(truth), Path(field) if field else None, threshold)
    return comparison.gather(comparison)


class Comparison:
    """Iterating gives a `ScoredMask` for each mask. ``unscored`` names the labels that no mask was paired with."""

    def __init__(self, masks: Path, truth: Path, field: Path | None = None, threshold: float = 0.5) -> None:
        self._masks, self._threshold = list_masks(masks), threshold
        self._class_maps = layer_folder(masks, "artery_vein") if is_output_folder(masks) else None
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

    def gather(self, scored: Iterable[ScoredMask]) -> FolderScores:
        """Collect the result of iterating, which the caller may have wrapped in a progress bar."""
        return FolderScores(FIELD if self._fields else WHOLE_IMAGE, list(scored), self.unscored)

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
        true_map = read_map(truth.path)
        labels = true_map if has_classes(true_map) else actual
        scores = evaluate(mask.path, labels, inside, threshold=self._threshold)
        if labels is true_map and self._class_maps and (class_map := self._class_maps / mask.name).is_file():
            scores = replace(scores, classes=evaluate(class_map, labels, inside).classes)
        if inside is not None and actual.any() and not 0.02 * actual.mean() < actual[inside].mean() < 0.9:
            raise PhotoError("the field mask holds no vessels, or nothing else; it must be white on the whole retina")
        refuse_inverted(scores)
        return ScoredMask(mask.name, truth.name, scores)


def refuse_inverted(scores: Scores) -> None:
    """Raise for scores that only a mask with dark vessels can have."""
    if scores.sensitivity < 0.5 and scores.specificity < 0.5:
        raise PhotoError("the mask is inverted, or is a photo; vessels must be lighter than the background")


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
