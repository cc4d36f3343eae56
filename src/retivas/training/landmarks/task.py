"""What the landmark network learns from, its loss, and how it is judged."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from retivas.anatomy.landmarks import views
from retivas.anatomy.landmarks.finding import find_landmarks
from retivas.arrays import Floats
from retivas.errors import PhotoError, RetivasError
from retivas.evaluation.landmark_sets import LandmarkCase
from retivas.evaluation.metrics import dice
from retivas.io.models import LANDMARKS, UPRIGHT_KEY, load_model
from retivas.io.photos import Photo
from retivas.training.entropy import entropy
from retivas.training.landmarks.decoys import draw_decoy
from retivas.training.landmarks.examples import LandmarkExample, completed, make_example, make_scene
from retivas.training.landmarks.patches import draw_view
from retivas.training.landmarks.sources import LandmarkSources
from retivas.training.network import LandmarkNet
from retivas.training.recipe import LandmarkRecipe
from retivas.training.task import Task, hold_out

# Of every fifteen views: close-ups with people's masks or any, wide views with a fovea or any, and a decoy.
_TURNS = (
    "masked",
    "fovea",
    "any",
    "masked",
    "fovea",
    "close",
    "decoy",
    "masked",
    "fovea",
    "masked",
    "any",
    "masked",
    "fovea",
    "close",
    "any",
)
_WEIGHTS = (4.0, 3.0, 0.15, 0.3, 0.3, 0.3, 0.6, 0.35)  # of each output's loss
_RATIO_WEIGHT = 6.0


class LandmarkTask(Task):
    name, architecture = LANDMARKS, LandmarkNet
    recipe: LandmarkRecipe

    def __init__(
        self, sources: LandmarkSources, recipe: LandmarkRecipe, start: Path | None, report: Callable[[str], None]
    ) -> None:
        self.recipe, self.start, self.notes = recipe, start, {UPRIGHT_KEY: "true"}
        cases = [case for _, cases in sources.sets for case in cases]
        self.files = [path for case in cases for path in (case.photo, case.disc, case.cup) if path]
        self._sets, self._held = [], {}
        for name, cases in sources.sets:
            kept, held = hold_out(cases, recipe)
            masks = sum(bool(case.disc) for case in kept)
            report(f"{name}: {len(kept)} to train on, {masks} of them with disc masks; {len(held)} held out")
            self._sets.append(list(_examples(kept, report)))
            self._held[name] = list(_examples([case for case in held if case.has_labels], report))
        self._decoys: list[LandmarkExample] = []
        rng = np.random.default_rng(recipe.seed)
        while len(self._decoys) < recipe.decoys:
            with suppress(PhotoError):
                self._decoys.append(LandmarkExample(make_scene(Photo(draw_decoy(rng)))[0], is_fundus=False))

    def prepare(self, teacher: Path | None, workspace: Path) -> None:
        sets = self._sets
        if teacher:
            model = load_model(teacher, LANDMARKS)
            sets = [[completed(each, find_landmarks(model, each.scene)) for each in examples] for examples in sets]
        masked = [
            [new for old, new in zip(*pair, strict=True) if old.disc] for pair in zip(self._sets, sets, strict=True)
        ]
        pools = {
            "masked": masked,
            "close": [[each for each in examples if each.disc] for examples in sets],
            "fovea": [[each for each in examples if each.fovea is not None] for examples in self._sets],
            "any": sets,
            "decoy": [self._decoys],
        }
        self._pools = {kind: list(filter(None, pool)) or sets for kind, pool in pools.items()}

    def draw(self, step: int, rng: Generator) -> list[Sequence[Floats]]:
        turns = range(step * self.recipe.batch, (step + 1) * self.recipe.batch)
        return [self._view(_TURNS[turn % len(_TURNS)], rng) for turn in turns]

    def _view(self, kind: str, rng: Generator) -> Sequence[Floats]:
        """A set counts by the root of its size, so that a small set's camera is not drowned."""
        pool = self._pools[kind]
        sizes = np.sqrt([len(examples) for examples in pool])
        examples = pool[rng.choice(len(pool), p=sizes / sizes.sum())]
        example = examples[int(rng.integers(len(examples)))]
        return draw_view(example, kind in ("masked", "close") and example.disc is not None, rng)

    def loss(self, *tensors: Tensor) -> Tensor:
        maps, masks, cells, known = tensors
        logits = functional.interpolate(maps[:, :2].contiguous(), scale_factor=views.CELL, mode="bilinear")
        chance = logits.sigmoid()
        overlap = (2 * (chance * masks).sum((2, 3)) + 50) / ((chance + masks).sum((2, 3)) + 50)
        regions = entropy(logits, masks).mean((2, 3)) + 1 - overlap

        # The cells compete with "not in the picture", whose logit is 0.
        peaks, targets = (each[:, [views.DISC_CENTRE, views.FOVEA]].flatten(2) for each in (maps, cells))
        points = functional.pad(peaks, (0, 1)).logsumexp(2) - (peaks * targets).sum(2)

        field = cells[:, [views.DISC]]  # the disc's own label is in the masks
        field = field / (field.sum((2, 3), keepdim=True) + 1)
        pair, last = [views.TEMPORAL_X, views.TEMPORAL_Y], [views.FUNDUS, views.UPRIGHT]
        directions = ((maps[:, pair] - cells[:, pair]) ** 2 * (field + cells[:, [views.DISC_CENTRE]])).sum((2, 3))
        verdicts = entropy((maps[:, last] * field).sum((2, 3)), cells[:, last, 0, 0])
        local_verdicts = (entropy(maps[:, last], cells[:, last]) * field).sum((2, 3))
        parts = torch.cat([regions, points, directions, (verdicts + local_verdicts) / 2], dim=1)
        ratios = (_cup_disc_ratio(chance) - _cup_disc_ratio(masks)).abs() * known[:, views.CUP]
        return ((parts * known * parts.new_tensor(_WEIGHTS)).sum(1) + _RATIO_WEIGHT * ratios).mean()

    def judge(self, model: Path) -> list[str]:
        network, parts = load_model(model, LANDMARKS), []
        for name, examples in self._held.items():
            scores: dict[str, list[float]] = {"disc Dice": [], "cup Dice": [], "fovea error in % of the field": []}
            discs, cups, foveas = scores.values()
            for example in examples:
                found = find_landmarks(network, example.scene)
                for dices, ours, truth in ((discs, found.disc, example.disc), (cups, found.cup, example.cup)):
                    if truth:
                        dices.append(dice(ours.mask(truth.picture.shape), truth.picture > 127) if ours else 0)
                if example.fovea is not None and found.fovea is not None:
                    foveas.append(100 * np.hypot(*(found.fovea - example.fovea)) / example.scene.diameter)
            if means := ", ".join(f"{title} {np.mean(values):.3f}" for title, values in scores.items() if values):
                parts.append(f"{name} {means}")
        return parts


def _cup_disc_ratio(regions: Tensor) -> Tensor:
    """Of the heights. It hangs on a few pixels at the top and bottom, which count for little in an overlap."""
    heights = regions.amax(3).sum(2)
    return heights[:, views.CUP] / (heights[:, views.DISC] + 1)


def _examples(cases: Sequence[LandmarkCase], report: Callable[[str], None]) -> Iterator[LandmarkExample]:
    for case in cases:
        try:
            yield make_example(case)
        except RetivasError as error:
            if case.has_labels:
                raise
            report(f"Left out: {error}")
