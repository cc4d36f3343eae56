"""The architecture: a residual U-Net in which no layer runs at the working size."""

import copy
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import ClassVar, Self

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from retivas.anatomy.landmarks import views
from retivas.methods.net.inputs import MULTIPLE, STRIDE


def _layer(inputs: int, outputs: int, size: int = 3, stride: int = 1, gain: float = 1.0) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, padding=(size - stride + 1) // 2, bias=False)
    norm = nn.BatchNorm2d(outputs, momentum=0.01)
    nn.init.kaiming_normal_(convolution.weight)
    nn.init.constant_(norm.weight, gain)
    return nn.Sequential(convolution, norm)


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.layer = _layer(width, width, gain=0.3)

    def forward(self, features: Tensor) -> Tensor:
        return self.layer(features).add_(features).relu_()


class Network(nn.Module):
    """What can be written as a model file. The inputs and outputs are named, each with its axes of free length."""

    input_axes: ClassVar[Mapping[str, Sequence[int]]]
    output_axes: ClassVar[Mapping[str, Sequence[int]]]

    def example_inputs(self) -> tuple[Tensor, ...]:
        raise NotImplementedError

    def folded(self) -> Self:
        """A copy on the CPU with each batch norm folded into its convolution, as a model file stores it."""
        plain = copy.deepcopy(self).to("cpu", memory_format=torch.contiguous_format).eval()  # type: ignore[call-overload]
        for layer in list(plain.modules()):
            if isinstance(layer, nn.Sequential) and isinstance(layer[-1], nn.BatchNorm2d):
                layer[0] = fuse_conv_bn_eval(layer[0], layer.pop(1))  # type: ignore[type-var, arg-type]
        return plain


class UNet(Network):
    """The body, which gives features at a quarter of the input's size. Subclasses add heads."""

    input_axes: ClassVar = {"photo": (2, 3)}
    float_layers: ClassVar[Sequence[str]] = ()  # the convolutions that an 8-bit model leaves as they are

    def __init__(self, inputs: int, widths: Sequence[int], depths: Sequence[int], stem: int = 0) -> None:
        """``stem`` is the width of a first layer that is wider than the first level, if there is one."""
        super().__init__()
        self.inputs = inputs
        steps = list(pairwise(widths))
        first = _layer(inputs, stem or widths[0], STRIDE + 2, STRIDE)
        entries = [
            nn.Sequential(first, nn.ReLU(inplace=True), _layer(stem, widths[0], size=1)) if stem else first,
            *(_layer(fine, coarse, stride=2) for fine, coarse in steps),
        ]
        self.encoder = nn.ModuleList(
            nn.Sequential(entry, nn.ReLU(inplace=True), *(Residual(width) for _ in range(depth)))
            for entry, width, depth in zip(entries, widths, depths, strict=True)
        )
        self.narrow = nn.ModuleList(_layer(coarse, fine, size=1, gain=0.5) for fine, coarse in reversed(steps))
        self.enlarge: nn.Module = nn.Upsample(scale_factor=2.0)
        self.decoder = nn.ModuleList(Residual(fine) for fine, _ in reversed(steps))

    def features(self, features: Tensor) -> Tensor:
        skips = []
        for level in self.encoder:
            features = level(features)
            skips.append(features)
        for narrow, decode, skip in zip(self.narrow, self.decoder, skips[-2::-1], strict=True):
            features = decode(self.enlarge(narrow(features)).add_(skip))
        return features

    def example_inputs(self) -> tuple[Tensor, ...]:
        return (torch.zeros(1, self.inputs, MULTIPLE, MULTIPLE),)


class VesselNet(UNet):
    """Gives vessel logits at the working size, and artery-against-vein and crossing logits at a quarter of it."""

    output_axes: ClassVar = {"vessel": (2, 3), "classes": (2, 3)}
    WIDTHS, _ADDED_DEPTHS = (32, 48, 64, 96), (0, 1, 1, 2)

    def __init__(self, depths: Sequence[int] = (1, 1, 2, 3), is_plain: bool = False) -> None:
        """A cell stands for 16 pixels, so the first and last layers are wider. In format 1 they are plain."""
        stem, last = (0, 32) if is_plain else (48, 64)
        super().__init__(3, self.WIDTHS, depths, stem)
        self.widen = nn.Identity() if is_plain else nn.Sequential(_layer(32, last, size=1), nn.ReLU(inplace=True))
        self.vessel_head = nn.Conv2d(last, STRIDE**2, 1)
        self.class_head = nn.Conv2d(last, 2, 1)
        nn.init.constant_(self.vessel_head.get_parameter("bias"), -2)

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        features = self.widen(self.features(planes))
        return functional.pixel_shuffle(self.vessel_head(features), STRIDE), self.class_head(features)

    def deepen(self) -> None:
        """Give a folded network more blocks, which change nothing until they have learnt."""
        for level, width, count in zip(self.encoder, self.WIDTHS, self._ADDED_DEPTHS, strict=True):
            for _ in range(count):
                block = Residual(width)
                block.layer = nn.Sequential(nn.Conv2d(width, width, 3, padding=1))
                for weights in block.parameters():
                    nn.init.zeros_(weights)
                level.append(block)  # type: ignore[operator]


class LandmarkNet(UNet):
    """Gives the maps that `retivas.anatomy.landmarks.views` names."""

    output_axes: ClassVar = {"maps": (2, 3)}
    float_layers: ClassVar = ("head",)  # its outputs differ too much in range to share one

    def __init__(self) -> None:
        super().__init__(views.PLANES, widths=(24, 48, 80, 112), depths=(1, 2, 3, 4))
        self.head = nn.Conv2d(24, len(views.OUTPUTS), 1)
        self.head.get_parameter("bias").data[[views.DISC_CENTRE, views.FOVEA]] = -6

    def forward(self, planes: Tensor) -> tuple[Tensor]:
        return (self.head(self.features(planes)),)
