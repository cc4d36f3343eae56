"""What the tree network learns from, its loss, and how it is judged."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from retivas.errors import RetivasError
from retivas.evaluation.datasets import Case
from retivas.io.models import TREES, load_model
from retivas.training.recipe import TreeRecipe
from retivas.training.task import Task, hold_out
from retivas.training.trees.examples import TreeExample, joined, make_example, misled
from retivas.training.trees.network import TreeNet
from retivas.training.trees.views import LabelledEye
from retivas.training.vessels.sources import Sources

_TIE_WEIGHT = 0.3


class TreeTask(Task):
    name, architecture = TREES, TreeNet
    recipe: TreeRecipe

    def __init__(self, sources: Sources, recipe: TreeRecipe, start: Path | None, report: Callable[[str], None]) -> None:
        self.recipe, self.start, self.notes = recipe, start, {}
        mapped = [(each.name, [case for case in each.cases if case.artery_vein]) for each in sources.sets]
        splits = [(name, *hold_out(cases, recipe)) for name, cases in mapped if cases]
        if not splits:
            raise RetivasError("the tree model learns from artery/vein maps, and these folders hold none")
        self.files = [path for _, cases in mapped for case in cases for path in (case.photo, case.artery_vein) if path]
        self._kept, self._held, self._sets = [kept for _, kept, _ in splits], {}, list[list[TreeExample]]()
        for name, kept, held in splits:
            report(f"{name}: {len(kept)} with artery/vein maps to train on; {len(held)} held out")
            self._held[name] = list(self._examples(held, len(held)))

    def prepare(self, teacher: Path | None, workspace: Path) -> None:
        views = self.recipe.views // len(self._kept) + 1
        self._sets = self._sets or list(filter(None, (list(self._examples(cases, views)) for cases in self._kept)))
        if not self._sets:
            raise RetivasError("the vessel model finds none of the vessels of these artery/vein maps")

    def _examples(self, cases: Sequence[Case], views: int) -> Iterator[TreeExample]:
        """Each photo's first view is as it was taken. A later one is also used with the vessel model misled."""
        for index, case in enumerate(cases[:views]):
            eye, rng = LabelledEye(case), np.random.default_rng([self.recipe.seed, index])
            for view in range(len(range(index, views, len(cases)))):
                evidence, truth = eye.look(is_harsh=view > 0, rng=rng)
                for each in [evidence, misled(evidence, truth, rng)] if view else [evidence]:
                    if example := make_example(each, truth, rng):
                        yield example

    def draw(self, step: int, rng: Generator) -> list[Sequence[NDArray]]:
        """The sets take turns, and the batch's eyes make one graph."""
        turns = range(step * self.recipe.batch, (step + 1) * self.recipe.batch)
        pools = [self._sets[turn % len(self._sets)] for turn in turns]
        batch = joined([pool[int(rng.integers(len(pool)))] for pool in pools])
        return [(*batch.inputs, batch.owners, batch.pixels, batch.neighbours)]

    def loss(self, *tensors: Tensor) -> Tensor:
        """Cross-entropy for pixels; and for ties, on whether the pieces that they join have one class."""
        offset, gain, sameness, owners, pixels, neighbours = (each[0] for each in tensors)
        first, is_artery, weights = pixels.unbind(1)
        entropy = functional.binary_cross_entropy_with_logits
        logits = offset.index_select(0, owners) + gain.index_select(0, owners) * first
        counts, votes = (torch.zeros_like(offset).index_add(0, owners, each) for each in (weights, weights * is_artery))
        leaning = (2 * votes - counts) / (counts + 0.5)
        agreement = (leaning[:, None] * leaning[neighbours])[..., None].expand_as(sameness)
        ties = entropy(sameness, (agreement > 0).float(), agreement.abs())
        return entropy(logits, is_artery, weights) + _TIE_WEIGHT * ties

    def judge(self, model: Path) -> list[str]:
        network, parts = load_model(model, TREES), []
        for name, examples in self._held.items():
            if examples:
                batch = joined(examples)
                offset, gain, _ = network(*batch.inputs)
                first, is_artery, weights = batch.pixels.T
                before, after = (
                    np.average((logits > 0) == is_artery, weights=weights)
                    for logits in (first, offset[batch.owners] + gain[batch.owners] * first)
                )
                parts.append(f"{name} right class {after:.3f}, from {before:.3f}")
        return parts
