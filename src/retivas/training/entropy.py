"""The cross-entropy of logits."""

from torch import Tensor


def entropy(logits: Tensor, truth: Tensor) -> Tensor:
    """For each element. On a CPU, torch's own takes three times as long, which is a seventh of a training step."""
    return logits.relu() - logits * truth + (1 + (-logits.abs()).exp()).log()
