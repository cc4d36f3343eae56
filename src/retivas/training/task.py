"""What a training run needs to know about its task."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from retivas.training.network import Network
from retivas.training.recipe import Recipe

T = TypeVar("T")


class Task(ABC):
    name: str  # as `--task` and the model file have it
    architecture: Callable[[], Network]
    recipe: Recipe
    start: Path | None  # a model file to fine-tune, or None for random weights
    files: Sequence[Path]  # all that is learnt from; a checkpoint is only resumed with the same
    notes: Mapping[str, str]  # for the model file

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


def hold_out(cases: Sequence[T], recipe: Recipe) -> tuple[list[T], list[T]]:
    """The photos to train on, and those to validate on."""
    count = round(recipe.validation_share * len(cases))
    held = set(np.random.default_rng(recipe.seed).permutation(len(cases))[:count].tolist())
    return [case for index, case in enumerate(cases) if index not in held], [cases[index] for index in sorted(held)]
