"""The settings of a training run."""

from dataclasses import dataclass

import numpy as np

from retivas.parameters import Parameters, between, switch


@dataclass(frozen=True)
class Recipe(Parameters):
    """A run first learns from the labels. It then polishes, also with photos that the network has labelled by then."""

    steps: int = between(28_000, 1, 10**8)
    batch: int = between(4, 1, 1024)
    matrix_rate: float = between(0.024, 0, 1)  # Muon's, for the convolutions
    vector_rate: float = between(0.003, 0, 1)  # Adam's, for gains, biases and the heads
    weight_decay: float = between(0.02, 0, 10)
    warm_up: int = between(60, 1, 10**6)
    full_rate_share: float = between(0.24, 0, 1)  # of the run; the rates then fall in two straight lines
    polish_start: float = between(0.6, 0, 1)
    polish_pace: float = between(0.357, 0, 1)  # the rates there, as a share of the full ones
    frozen_share: float = between(0.1, 0, 1)  # the last part, which has batch norm fixed and the weights rounded
    validation_share: float = between(0.04, 0, 0.5)  # of each set's photos, held out
    checkpoint_every: int = between(2000, 1, 10**8)  # steps
    seed: int = between(0, 0, 2**32)

    @property
    def first_polish(self) -> int:
        return round(self.polish_start * self.steps)

    def rng(self, step: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, step])

    def pace(self, step: int) -> float:
        """The learning rates at a step, as a share of the full ones."""
        knots = [min(self.full_rate_share, self.polish_start), self.polish_start, 1]
        return min((step + 1) / self.warm_up, float(np.interp(step / self.steps, knots, [1, self.polish_pace, 0])))


@dataclass(frozen=True)
class UNetRecipe(Recipe):
    eight_bit: bool = switch(True, "Write a model that computes in 8-bit integers, which is twice as fast.")


@dataclass(frozen=True)
class VesselRecipe(UNetRecipe):
    """The defaults and `SECOND_ROUND` made the shipped weights. Polishing has larger patches, and taught photos too."""

    steps: int = between(60_000, 1, 10**8)
    patch: int = between(320, 64, 1024)  # working pixels; rounded down to a multiple of 32
    early_patch: int = between(256, 64, 1024)  # the same before polishing, if that is smaller
    gentle_share: float = between(0.45, 0, 1)  # of the patches, which keep their camera's look
    polish_gentle_share: float = between(0.6, 0, 1)
    emphasis: float = between(1.5, 0, 100)  # extra weight on centrelines, which keeps thin vessels whole
    polish_emphasis: float = between(3.0, 0, 100)  # the same while polishing, and on haemorrhages
    dice_weight: float = between(1.0, 0, 100)  # while polishing; it moves each camera's best threshold to one place
    class_weight: float = between(0.25, 0, 100)  # of the artery/vein loss
    teacher_views: int = between(4, 1, 8)  # the turns and mirrors over which the teacher is averaged
    taught_share: float = between(0.5, 0.01, 100)  # how often unlabelled photos are drawn from; a labelled set has 1
    diseased_share: float = between(0.35, 0.01, 100)  # the same for photos with haemorrhage masks
    landmark_photos: int = between(0, 0, 10**6)  # of the public landmark sets, which join the unlabelled ones
    second_round: float = between(0.85, 0, 100)  # after a start from scratch: its steps, as a share of the first's
    deepen: bool = switch(False, "Add layers that see more of the tree to the starting model.")

    @property
    def second_steps(self) -> int:
        return round(self.second_round * self.steps)


@dataclass(frozen=True)
class LandmarkRecipe(UNetRecipe):
    """The defaults made the shipped weights."""

    steps: int = between(16_000, 1, 10**8)
    batch: int = between(15, 1, 1024)
    weight_decay: float = between(0.04, 0, 10)
    polish_start: float = between(0.55, 0, 1)
    polish_pace: float = between(0.45, 0, 1)
    validation_share: float = between(0.08, 0, 0.5)
    decoys: int = between(350, 1, 5000)  # drawn pictures that are no fundus


@dataclass(frozen=True)
class TreeRecipe(Recipe):
    """The defaults made the shipped weights."""

    steps: int = between(5000, 1, 10**8)
    matrix_rate: float = between(0.01, 0, 1)
    weight_decay: float = between(0.1, 0, 10)
    checkpoint_every: int = between(500, 1, 10**8)
    views: int = between(2000, 1, 20_000)  # of the photos through other cameras, shared among the sets


FINE_TUNE = {
    "steps": 1000,
    "matrix_rate": 0.002,
    "vector_rate": 0.0005,
    "polish_start": 0,
    "polish_pace": 1,
    "validation_share": 0.15,
    "checkpoint_every": 200,
}
# The first round's model, averaged and with the tree model's help, teaches a deeper copy of itself.
SECOND_ROUND = {
    "batch": 3,
    "patch": 384,
    "matrix_rate": 0.0025,
    "vector_rate": 0.0007,
    "warm_up": 300,
    "polish_start": 0,
    "polish_pace": 1,
    "class_weight": 0.4,
    "taught_share": 1.5,
    "diseased_share": 0.6,
    "landmark_photos": 200,
    "deepen": True,
}
# With no masks, nothing can pull a model back once it has drifted. So the steps are small, and the teacher careful.
ADAPT = FINE_TUNE | {"steps": 600, "matrix_rate": 0.0007, "vector_rate": 0.0002, "teacher_views": 8, "dice_weight": 0}
