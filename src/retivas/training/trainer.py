"""The optimisation: the schedule, and the state that a checkpoint keeps."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from retivas.training.eight_bit import rounded_weights
from retivas.training.muon import Muon
from retivas.training.network import Network, UNet
from retivas.training.recipe import Recipe

_AVERAGE_EVERY, _AVERAGE_DECAY = 10, 0.96  # so the average spans about 250 steps


def _is_bfloat16_fast(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class Trainer:
    def __init__(self, network: Network, recipe: Recipe, is_eight_bit: bool) -> None:
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        torch.backends.cudnn.benchmark = True  # the patches have only two sizes
        self.network = network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.recipe, self.steps_done, self._is_eight_bit = recipe, 0, is_eight_bit
        self._is_mixed = isinstance(network, UNet) and _is_bfloat16_fast(self.device)
        weights = dict(network.named_parameters())
        matrices = [weights.pop(name) for name in list(weights) if weights[name].ndim > 1 and "head" not in name]
        self.optimisers = [
            Muon(matrices, recipe.matrix_rate, recipe.weight_decay),
            torch.optim.Adam(weights.values(), recipe.vector_rate, betas=(0.9, 0.99), fused=True),
        ]
        # While the rates are high, the mean of recent weights is a far better teacher than the latest ones.
        self.average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(_AVERAGE_DECAY), use_buffers=True)

    @property
    def is_polishing(self) -> bool:
        return self.steps_done >= self.recipe.first_polish

    def step(self, batch: Sequence[Tensor], loss: Callable[..., Tensor]) -> float:
        """Learn from a batch that has the inputs, then the labels. ``loss`` gets the outputs, then the labels."""
        recipe, left = self.recipe, 1 - self.steps_done / self.recipe.steps
        self.network.train(left > recipe.frozen_share)
        parts, count = list(batch), len(self.network.input_axes)
        if isinstance(self.network, UNet):
            parts[0] = parts[0].contiguous(memory_format=torch.channels_last)
        rounded = rounded_weights(self.network) if self._is_eight_bit and not self.network.training else {}
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self._is_mixed):
            outputs = torch.func.functional_call(self.network, rounded, tuple(parts[:count]))
        error = loss(*(output.float() for output in outputs), *parts[count:])
        self.network.zero_grad()
        error.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = recipe.pace(self.steps_done) * optimiser.defaults["lr"]
            optimiser.step()
        self.steps_done += 1
        if self.steps_done % _AVERAGE_EVERY == 0:
            self.average.update_parameters(self.network)
        return error.item()

    def state(self) -> dict[str, Any]:
        optimisers = [optimiser.state_dict() for optimiser in self.optimisers]
        weights = {"network": self.network.state_dict(), "average": self.average.state_dict()}
        return {"steps_done": self.steps_done, "optimisers": optimisers, **weights}

    def restore(self, state: dict[str, Any]) -> None:
        self.steps_done = state["steps_done"]
        self.network.load_state_dict(state["network"])
        self.average.load_state_dict(state["average"])
        for optimiser, saved in zip(self.optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)
