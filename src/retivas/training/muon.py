"""Muon (Jordan et al. 2024): momentum whose update matrix is made orthogonal. torch's own takes no convolutions."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor


class Muon(torch.optim.Optimizer):
    def __init__(self, weights: Iterable[Tensor], lr: float, weight_decay: float, momentum: float = 0.92) -> None:
        super().__init__(weights, {"lr": lr, "weight_decay": weight_decay, "momentum": momentum})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        updates = {}
        for weight in group["params"]:
            if not self.state[weight]:
                self.state[weight]["average"] = torch.zeros_like(weight)
            average = self.state[weight]["average"].lerp_(weight.grad, 1 - group["momentum"])
            updates[weight] = weight.grad.lerp(average, group["momentum"]).flatten(1)
        for side in {min(update.shape) for update in updates.values()}:
            alike = {weight: update for weight, update in updates.items() if min(update.shape) == side}
            for weight, update in zip(alike, orthogonalise(list(alike.values())), strict=True):
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(update.reshape(weight.shape), alpha=group["lr"])


def orthogonalise(matrices: Sequence[Tensor]) -> list[Tensor]:
    """Move every singular value near 1, by five Newton-Schulz steps.

    The matrices have the same shorter side. They go together, since on a GPU the time is in the number of calls.
    """
    wide = [matrix.T if len(matrix) > matrix.shape[1] else matrix for matrix in matrices]
    # The steps work on the small Gram matrices, and their product is applied to the wide ones at the end.
    gram = torch.stack([matrix @ matrix.T for matrix in wide])
    squared_norm = gram.diagonal(dim1=1, dim2=2).sum(1)[:, None, None] + 1e-24
    identity = torch.eye(gram.shape[1], device=gram.device)
    gram, product = gram / squared_norm, identity / squared_norm.sqrt()
    for _ in range(5):
        factor = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315).add_(identity, alpha=3.4445)
        product, gram = factor @ product, factor @ gram @ factor
    return [
        matrix @ each.T if len(matrix) > matrix.shape[1] else each @ matrix
        for matrix, each in zip(matrices, product, strict=True)
    ]
