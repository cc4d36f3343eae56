"""The optimisation: batches, the loss, the schedule, and the state that a checkpoint keeps."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from retivas.arrays import Floats
from retivas.methods.net.inputs import MULTIPLE, STRIDE
from retivas.training.augment import GENTLE, HARSH, ORDINARY, draw_patch
from retivas.training.examples import Example
from retivas.training.muon import Muon
from retivas.training.network import VesselNet
from retivas.training.recipe import Recipe

Sets: TypeAlias = Sequence[Sequence[Example]]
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


class Trainer:
    """Each step's patches depend only on the seed and the step's number, so a resumed run equals an unbroken one."""

    def __init__(self, network: VesselNet, lesions: Sequence[Floats], recipe: Recipe) -> None:
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.network = network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.lesions, self.recipe, self.steps_done = lesions, recipe, 0
        weights = dict(network.named_parameters())
        matrices = [weights.pop(name) for name in list(weights) if weights[name].ndim == 4 and "head" not in name]
        self.optimisers = [
            Muon(matrices, recipe.matrix_rate, recipe.weight_decay),
            torch.optim.Adam(weights.values(), recipe.vector_rate, betas=(0.9, 0.99), fused=True),
        ]

    @property
    def is_polishing(self) -> bool:
        return self.recipe.is_polishing(self.steps_done)

    def step(self, sets: Sets) -> float:
        """Learn from one batch, and return its loss."""
        recipe, left = self.recipe, 1 - self.steps_done / self.recipe.steps
        self.network.train(left > recipe.frozen_share)
        inputs, labels, inside = self._batch(sets)
        vessel, classes = self.network(inputs.contiguous(memory_format=torch.channels_last))
        emphasis = recipe.polish_emphasis if self.is_polishing else recipe.emphasis
        error = loss(vessel, classes, labels, inside, emphasis, recipe.class_weight)
        self.network.zero_grad()
        error.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = recipe.pace(self.steps_done) * optimiser.defaults["lr"]
            optimiser.step()
        self.steps_done += 1
        return error.item()

    def state(self) -> dict[str, Any]:
        optimisers = [optimiser.state_dict() for optimiser in self.optimisers]
        return {"steps_done": self.steps_done, "network": self.network.state_dict(), "optimisers": optimisers}

    def restore(self, state: dict[str, Any]) -> None:
        self.steps_done = state["steps_done"]
        self.network.load_state_dict(state["network"])
        for optimiser, saved in zip(self.optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)

    def _batch(self, sets: Sets) -> list[Tensor]:
        """The sets take turns, so a small set's camera counts as much as a large one's."""
        recipe, rng = self.recipe, np.random.default_rng([self.recipe.seed, self.steps_done])
        patches = []
        for turn in range(self.steps_done * recipe.batch, (self.steps_done + 1) * recipe.batch):
            examples = sets[turn % len(sets)]
            example = examples[int(rng.integers(len(examples)))]
            variety = (GENTLE if rng.random() < recipe.gentle_share else HARSH) if self.is_polishing else ORDINARY
            patches.append(draw_patch(example, self.lesions, recipe.patch // MULTIPLE * MULTIPLE, variety, rng))
        return [torch.from_numpy(np.stack(part)).to(self.device) for part in zip(*patches, strict=True)]
