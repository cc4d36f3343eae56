"""What the vessel network learns from, its loss, and how it is judged."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain, count
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor

from retivas.errors import PhotoError, RetivasError
from retivas.evaluation.datasets import Case, Strokes
from retivas.evaluation.metrics import evaluate
from retivas.imaging.frame import Frame
from retivas.io.masks import read_mask
from retivas.io.models import CLASSES_KEY, VESSELS, Model, load_model
from retivas.io.photos import Photo
from retivas.methods.net.inputs import MULTIPLE
from retivas.pipeline import segment
from retivas.training.network import Network, VesselNet
from retivas.training.recipe import VesselRecipe
from retivas.training.task import Task, hold_out
from retivas.training.unlabelled import read_unlabelled
from retivas.training.vessels.drift import logit_drift
from retivas.training.vessels.examples import Labels, VesselExample, drawn_labels, example_frame
from retivas.training.vessels.lesions import cut_out_lesions
from retivas.training.vessels.loss import dice_loss, loss
from retivas.training.vessels.patches import GENTLE, HARSH, draw_patch
from retivas.training.vessels.sources import Sources, read_case
from retivas.training.vessels.teacher import taught_labels

# How often a set is drawn from, by its strokes and whatever its size, so that a small set's camera counts.
_SHARES = {"true": 1.0, "thin": 0.55, "wide": 0.3}
_PATCHES_PER_TAUGHT_PHOTO = 20  # the teacher labels no more photos than a run has use for
_GOLDEN_RATIO = (5**0.5 - 1) / 2
_MOST_THREADS = 16  # each holds a photo


def _on_all_cores[Item, Result](work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    with ThreadPoolExecutor(min(cv2.getNumberOfCPUs(), _MOST_THREADS)) as threads:
        return list(threads.map(work, items))


class VesselTask(Task):
    name, architecture = VESSELS, VesselNet
    recipe: VesselRecipe

    def __init__(
        self, sources: Sources, recipe: VesselRecipe, start: Path | None, report: Callable[[str], None]
    ) -> None:
        if not (sources.sets or (start and recipe.first_polish == 0)):
            raise RetivasError(
                "photos without masks can only adapt a model; leave out --start scratch and polish_start"
            )
        self.recipe, self.start, self._sources, self._report = recipe, start, sources, report
        self._splits = [(each, *hold_out(each.cases, recipe)) for each in sources.sets]
        for each, kept, held in self._splits:
            maps = sum(bool(case.artery_vein) for case in kept)
            report(f"{each.name}: {len(kept)} to train on, {maps} of them with artery/vein maps; {len(held)} held out")
            for case in held:
                read_case(case)  # a fault must show now, not at the first checkpoint
        rng = np.random.default_rng(recipe.seed)
        unlabelled = sources.unlabelled
        if recipe.landmark_photos:
            spare = rng.permutation(len(sources.landmark_photos))[: recipe.landmark_photos]
            unlabelled = unlabelled + [sources.landmark_photos[index] for index in spare]
        most = max(recipe.steps * recipe.batch // _PATCHES_PER_TAUGHT_PHOTO, 10)
        order = rng.permutation(len(unlabelled))
        self._unlabelled = [unlabelled[index] for index in sorted(order[:most])]
        if self._unlabelled:
            report(f"Without masks: {len(self._unlabelled)} of {len(order)} photos, to be model-labelled")
        has_maps = any(case.artery_vein for _, kept, _ in self._splits for case in kept)
        knows_classes = has_maps or (start is not None and load_model(start).knows_artery_vein)
        self.notes = {CLASSES_KEY: str(knows_classes).lower()}
        labelled = [(case.photo, case.truth, case.artery_vein) for each in sources.sets for case in each.cases]
        self.files = list(filter(None, chain(*labelled, *sources.lesions, self._unlabelled)))
        self._lesions = list(chain(*_on_all_cores(lambda pair: cut_out_lesions(*pair), sources.lesions)))
        self._pools: list[tuple[str, list[VesselExample]]] = []
        self._numbers = count()

    def first_network(self) -> Network:
        network = super().first_network()
        if self.recipe.deepen and self.start and isinstance(network, VesselNet):
            network.deepen()
        return network

    def model_file(self, network: Network, notes: Mapping[str, str]) -> bytes:
        """With no masks to hold them, the vessels grow a little wider, which would shift every density."""
        if not self._sources.sets:
            (trial := self._workspace / "trial.onnx").write_bytes(super().model_file(network, notes))
            drift = logit_drift(load_model(self.start), load_model(trial), self._unlabelled)
            network.get_parameter("vessel_head.bias").data -= drift
        return super().model_file(network, notes)

    def prepare(self, teacher: Path | None, workspace: Path) -> None:
        self._workspace = workspace
        if not self._pools:
            self._pools = [
                (each.strokes, _on_all_cores(partial(self._drawn_example, strokes=each.strokes), kept))
                for each, kept, _ in self._splits
            ]
        if teacher:
            model = load_model(teacher)
            taught = {
                "unlabelled": _on_all_cores(partial(self._taught_example, model), self._unlabelled),
                "diseased": _on_all_cores(lambda pair: self._taught_example(model, *pair), self._sources.lesions),
            }
            self._pools += [(kind, list(filter(None, examples))) for kind, examples in taught.items() if any(examples)]
        if not self._pools:
            raise RetivasError("none of the photos can be learnt from")
        self._is_polishing = teacher is not None

    def draw(self, step: int, rng: Generator) -> list[Sequence[NDArray]]:
        recipe = self.recipe
        batch: list[Sequence[NDArray]] = []
        side = (recipe.patch if self._is_polishing else min(recipe.patch, recipe.early_patch)) // MULTIPLE * MULTIPLE
        gentle_share = recipe.polish_gentle_share if self._is_polishing else recipe.gentle_share
        shares = _SHARES | {"unlabelled": recipe.taught_share, "diseased": recipe.diseased_share}
        bounds = np.cumsum([shares[kind] for kind, _ in self._pools])
        for turn in range(step * recipe.batch, (step + 1) * recipe.batch):
            # Steps of the golden ratio spread each batch evenly over the sets.
            _, examples = self._pools[bounds.searchsorted(turn * _GOLDEN_RATIO % 1 * bounds[-1])]
            example = examples[int(rng.integers(len(examples)))]
            variety = GENTLE if rng.random() < gentle_share else HARSH
            batch.append(draw_patch(example, self._lesions, side, variety, rng))
        return batch

    def loss(self, *tensors: Tensor) -> Tensor:
        vessel, classes, labels, kinds = tensors
        recipe, labels, kinds = self.recipe, labels / 255, kinds / 255
        if not self._is_polishing:
            return loss(vessel, classes, labels, kinds, recipe.emphasis, recipe.class_weight)
        by_pixel = loss(vessel, classes, labels, kinds, recipe.polish_emphasis, recipe.class_weight)
        return by_pixel + recipe.dice_weight * dice_loss(vessel, labels)

    def judge(self, model: Path) -> list[str]:
        """Dice; or clDice where the strokes say nothing of widths. The classes are this network's alone."""
        parts = []
        for each, _, cases in (split for split in self._splits if split[2]):
            overlaps, right = [], []
            for case in cases:
                photo, vessels, classes = read_case(case)
                found = segment(photo, model=model)
                scores = evaluate(found.vessels, vessels)
                overlaps.append(scores.dice if each.strokes == "true" else scores.cldice)
                if classes and (logits := found.working.class_logits) is not None:
                    frame = found.working.frame
                    is_artery = frame.to_photo(cv2.resize(logits[0], frame.shape[::-1])) > 0
                    if (judged := found.vessels & (classes[0] ^ classes[1])).any():
                        right.append((is_artery == classes[0])[judged].mean())
            text = f"{each.name} {'Dice' if each.strokes == 'true' else 'clDice'} {np.mean(overlaps):.3f}"
            parts.append(text + (f", right class {np.mean(right):.3f}" if right else ""))
        return parts

    def _drawn_example(self, case: Case, strokes: Strokes) -> VesselExample:
        photo, vessels, classes = read_case(case)
        frame = example_frame(photo)
        labels = drawn_labels(frame, vessels, classes, strokes)
        # Without labels for them, the classes would be forgotten. The starting model's stand in.
        if not classes and self.start:
            labels = replace(labels, classes=self._taught_labels(load_model(self.start), photo, frame).classes)
        return VesselExample.save(self._next_path(), photo, frame, labels)

    def _taught_example(self, teacher: Model, path: Path, lesions: Path | None = None) -> VesselExample | None:
        """``lesions`` is a mask of what is surely no vessel."""
        try:
            photo = read_unlabelled(path)
            frame = example_frame(photo)
        except PhotoError as error:
            self._report(f"Left out: {path}: {error}")
            return None
        labels = self._taught_labels(teacher, photo, frame)
        if lesions:
            marked = frame.to_working(read_mask(lesions) * np.uint8(255))
            labels = replace(labels, vessel=labels.vessel * (marked < 128), emphasis=marked)
        return VesselExample.save(self._next_path(), photo, frame, labels)

    def _taught_labels(self, teacher: Model, photo: Photo, frame: Frame) -> Labels:
        """The tree model knows the maps of finished models only."""
        return taught_labels(teacher, photo, frame, self.recipe.teacher_views, asks_trees=self.start is not None)

    def _next_path(self) -> Path:
        return self._workspace / f"{next(self._numbers)}.npy"
