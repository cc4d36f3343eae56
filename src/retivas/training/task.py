"""What a training run needs to know about its task."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from itertools import count, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from retivas.io.models import load_model
from retivas.training.model_file import from_model, to_eight_bit_file, to_model_file
from retivas.training.network import Network, UNet
from retivas.training.recipe import Recipe, UNetRecipe

_RANGE_PIXELS, _MOST_SAMPLES = 4_000_000, 99  # of the samples that set an 8-bit model's ranges, which take memory


class Task(ABC):
    name: str  # as `--task` and the model file have it
    architecture: Callable[[], Network]
    recipe: Recipe
    start: Path | None  # a model file to fine-tune, or None for random weights
    files: Sequence[Path]  # all that is learnt from; a checkpoint is only resumed with the same
    notes: Mapping[str, str]  # for the model file

    @property
    def is_eight_bit(self) -> bool:
        return isinstance(self.recipe, UNetRecipe) and self.recipe.eight_bit

    def model_file(self, network: Network, notes: Mapping[str, str]) -> bytes:
        """The finished model. The examples are still there."""
        if not (self.is_eight_bit and isinstance(network, UNet)):
            return to_model_file(network, notes)
        batches = (self.draw(step, self.recipe.rng(step)) for step in count(self.recipe.steps))
        samples = (planes for batch in batches for planes, *_ in batch)
        first = next(samples)
        rest = islice(samples, min(_RANGE_PIXELS // first[0].size, _MOST_SAMPLES))
        return to_eight_bit_file(network, notes, [first, *rest])

    def first_network(self) -> Network:
        network = self.architecture()
        return from_model(load_model(self.start, self.name), network) if self.start else network

    @abstractmethod
    def prepare(self, teacher: Path | None, workspace: Path) -> None:
        """Make the examples. While polishing, ``teacher`` is the model that labels what people have not.

        ``workspace`` is a folder that lasts as long as the run.
        """

    @abstractmethod
    def draw(self, step: int, rng: np.random.Generator) -> Sequence[Sequence[NDArray]]:
        """A step's batch. Each of its items has the network's inputs, then the labels."""

    @abstractmethod
    def loss(self, *tensors: Tensor) -> Tensor:
        """From the network's outputs, then the labels."""

    @abstractmethod
    def judge(self, model: Path) -> list[str]:
        """Each set's scores on its held-out photos, in words."""


def hold_out[T](cases: Sequence[T], recipe: Recipe) -> tuple[list[T], list[T]]:
    """The photos to train on, and those to validate on."""
    count = round(recipe.validation_share * len(cases))
    held = set(np.random.default_rng(recipe.seed).permutation(len(cases))[:count].tolist())
    return [case for index, case in enumerate(cases) if index not in held], [cases[index] for index in sorted(held)]
