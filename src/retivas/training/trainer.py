"""The optimisation: the schedule, and the state that a checkpoint keeps."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from retivas.arrays import Floats
from retivas.training.muon import Muon
from retivas.training.network import UNet
from retivas.training.recipe import Recipe


class Trainer:
    def __init__(self, network: UNet, recipe: Recipe) -> None:
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.network = network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.recipe, self.steps_done = recipe, 0
        weights = dict(network.named_parameters())
        matrices = [weights.pop(name) for name in list(weights) if weights[name].ndim == 4 and "head" not in name]
        self.optimisers = [
            Muon(matrices, recipe.matrix_rate, recipe.weight_decay),
            torch.optim.Adam(weights.values(), recipe.vector_rate, betas=(0.9, 0.99), fused=True),
        ]

    @property
    def is_polishing(self) -> bool:
        return self.recipe.is_polishing(self.steps_done)

    def step(self, batch: Sequence[Sequence[Floats]], loss: Callable[..., Tensor]) -> float:
        """Learn from patches, each an input and its labels. ``loss`` gets the outputs, then the labels."""
        recipe, left = self.recipe, 1 - self.steps_done / self.recipe.steps
        self.network.train(left > recipe.frozen_share)
        inputs, *labels = (torch.from_numpy(np.stack(part)).to(self.device) for part in zip(*batch, strict=True))
        error = loss(*self.network(inputs.contiguous(memory_format=torch.channels_last)), *labels)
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
