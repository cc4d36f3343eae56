"""What the vessel network learns from, its loss, and how it is judged."""

from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from retivas.anatomy.artery_vein import classify
from retivas.arrays import Bytes, Floats, Mask
from retivas.evaluation.artery_vein import evaluate_classes
from retivas.evaluation.datasets import Case
from retivas.evaluation.folders import read_vessel_labels
from retivas.evaluation.metrics import dice
from retivas.io.masks import from_codes, read_mask, to_classes
from retivas.io.models import CLASSES_KEY, VESSELS, load_model
from retivas.io.photos import Photo
from retivas.methods.net.inputs import MULTIPLE, STRIDE
from retivas.pipeline import segment
from retivas.results import Segmentation
from retivas.training.course import Course, hold_out
from retivas.training.network import VesselNet
from retivas.training.recipe import VesselRecipe
from retivas.training.vessels.examples import Example, cut_out_lesions, make_example
from retivas.training.vessels.patches import GENTLE, HARSH, ORDINARY, draw_patch
from retivas.training.vessels.sources import Sources, read_case

_TYPICAL_VESSEL_SHARE = 0.06


def loss(
    vessel: Tensor, classes: Tensor, labels: Tensor, inside: Tensor, emphasis: float, class_weight: float
) -> Tensor:
    """Cross-entropy and half a Dice loss for vessels; cross-entropy for classes, where they are known."""
    entropy = functional.binary_cross_entropy_with_logits
    vessel, truth = vessel[:, 0], labels[:, 0]
    weight = inside + emphasis * labels[:, 3]
    total = entropy(vessel, truth, weight, reduction="sum") / (inside.sum() + 1)
    chance = vessel.sigmoid() * inside
    total += 0.5 * (1 - (2 * (chance * truth).sum((1, 2)) + 50) / ((chance + truth).sum((1, 2)) + 50)).mean()

    artery, vein = functional.avg_pool2d(labels[:, 1:3].contiguous(), STRIDE).unbind(1)
    either, both = torch.maximum(artery, vein), torch.minimum(artery, vein)
    kind = entropy(classes[:, 0], (artery > vein).float(), either - both)
    crossing = entropy(classes[:, 1], both / (either + 1e-6), either)
    return total + class_weight / _TYPICAL_VESSEL_SHARE * (kind + 0.6 * crossing)


class VesselCourse(Course):
    task, architecture = VESSELS, VesselNet
    recipe: VesselRecipe

    def __init__(
        self, sources: Sources, recipe: VesselRecipe, start: Path | None, report: Callable[[str], None]
    ) -> None:
        self.recipe, self.start, self._sources = recipe, start, sources
        self._splits = [(name, *hold_out(cases, recipe)) for name, cases in sources.sets]
        for name, kept, held in self._splits:
            maps = sum(bool(case.artery_vein) for case in kept)
            report(f"{name}: {len(kept)} to train on, {maps} of them with artery/vein maps; {len(held)} held out")
            for case in held:
                read_case(case)  # a fault must show now, not at the first checkpoint
        has_maps = any(case.artery_vein for _, kept, _ in self._splits for case in kept)
        knows_classes = has_maps or (start is not None and load_model(start).knows_artery_vein)
        self.notes = {CLASSES_KEY: str(knows_classes).lower()}
        labelled = [(case.photo, case.truth, case.artery_vein) for _, cases in sources.sets for case in cases]
        self.files = list(filter(None, chain(*labelled, *sources.lesions)))
        self._lesions = [lesion for pair in sources.lesions for lesion in cut_out_lesions(*pair)]

    def prepare(self, teacher: Path | None) -> None:
        self._is_polishing = teacher is not None
        self._sets = sets = [[self._example(case) for case in kept] for _, kept, _ in self._splits]
        if teacher:
            # Telling arteries from veins is the slower thing to learn, so sets that teach it get a second turn.
            again = [
                each
                for each, (_, kept, _) in zip(sets, self._splits, strict=True)
                if any(case.artery_vein for case in kept)
            ]
            diseased = [
                _lesion_example(Photo(photo), read_mask(mask), teacher) for photo, mask in self._sources.lesions
            ]
            self._sets = [*sets, *again, *[diseased] * bool(diseased)]

    def draw(self, turn: int, rng: Generator) -> Sequence[Floats]:
        """The sets take turns, so a small set's camera counts as much as a large one's."""
        examples = self._sets[turn % len(self._sets)]
        example = examples[int(rng.integers(len(examples)))]
        variety = (GENTLE if rng.random() < self.recipe.gentle_share else HARSH) if self._is_polishing else ORDINARY
        return draw_patch(example, self._lesions, self.recipe.patch // MULTIPLE * MULTIPLE, variety, rng)

    def loss(self, *tensors: Tensor) -> Tensor:
        vessel, classes, labels, inside = tensors
        emphasis = self.recipe.polish_emphasis if self._is_polishing else self.recipe.emphasis
        return loss(vessel, classes, labels, inside, emphasis, self.recipe.class_weight)

    def judge(self, model: Path) -> list[str]:
        parts = []
        for name, _, cases in (split for split in self._splits if split[2]):
            dices, right = [], []
            for case in cases:
                found = segment(case.photo, model=model)
                dices.append(dice(found.vessels, read_vessel_labels(case.truth)))
                if case.artery_vein and (classes := _classes(found)) is not None:
                    right.append(evaluate_classes(classes, case.artery_vein).right_class)
            parts.append(f"{name} Dice {np.mean(dices):.3f}" + (f", right class {np.mean(right):.3f}" if right else ""))
        return parts

    def _example(self, case: Case) -> Example:
        photo, vessels, classes = read_case(case)
        # Without labels for them, the classes would be forgotten. The starting model's own opinion stands in.
        if not classes and self.start and (guess := _classes(segment(photo, model=self.start))) is not None:
            arteries, veins = to_classes(guess)
            classes = arteries & vessels, veins & vessels
        return make_example(photo, vessels, classes, own_size=self._is_polishing)


def _classes(found: Segmentation) -> Bytes | None:
    if (logits := found.working.class_logits) is None:
        return None
    return from_codes(classify(found.vessels, found.working.frame, logits).codes(found.vessels))


def _lesion_example(photo: Photo, lesions: Mask, teacher: Path) -> Example:
    chances = segment(photo, parameters={"threshold": 0.5}, model=teacher).score
    return make_example(photo, chances, None, own_size=True, lesions=lesions)
