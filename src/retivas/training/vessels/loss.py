"""The vessel network's loss."""

from torch import Tensor

from retivas.training.entropy import entropy

_TYPICAL_VESSEL_SHARE = 0.06
_DICE_SMOOTHING = 50  # pixels, for patches with hardly a vessel


def loss(
    vessel: Tensor, classes: Tensor, labels: Tensor, kinds: Tensor, emphasis: float, class_weight: float
) -> Tensor:
    """Cross-entropy for vessels, and for classes where they are known."""
    truth, trust, extra = labels.unbind(1)
    artery, vein, crossed = kinds.unbind(1)
    single = artery + vein
    kind = (single * entropy(classes[:, 0], artery / (single + 1e-6))).mean()
    crossing = ((single + crossed) * entropy(classes[:, 1], crossed / (single + crossed + 1e-6))).mean()
    class_loss = (kind + 0.6 * crossing) / _TYPICAL_VESSEL_SHARE
    vessel_loss = ((trust + emphasis * extra) * entropy(vessel[:, 0], truth)).mean()
    return 2 * vessel_loss + class_weight * class_loss


def dice_loss(vessel: Tensor, labels: Tensor) -> Tensor:
    truth, trust, _ = labels.unbind(1)
    chance = vessel[:, 0].sigmoid()
    shared, total = ((each * trust).sum((1, 2)) for each in (chance * truth, chance + truth))
    overlap = (2 * shared + _DICE_SMOOTHING) / (total + _DICE_SMOOTHING)
    return (trust.mean((1, 2)) * (1 - overlap)).mean()
