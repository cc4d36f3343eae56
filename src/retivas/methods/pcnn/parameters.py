"""The pulse coupled network's parameters and presets. docs/pcnn.md says which were fitted, and on what."""

from dataclasses import dataclass

import numpy as np

from retivas.arrays import Floats
from retivas.errors import RetivasError
from retivas.methods.framing import Framing
from retivas.methods.pcnn.enhancement import Blend, Steering
from retivas.methods.pcnn.fitness import Criteria
from retivas.methods.pcnn.neurons import Network
from retivas.optimize.grey_wolf import Pack
from retivas.parameters import Parameters, between, redeclared

SEARCHED = ("decay", "linking", "amplitude")  # alpha_E, gamma and V_E


@dataclass(frozen=True)
class Box(Parameters):
    """Where the wolves search. Equal ends fix a parameter."""

    least_decay: float = between(0.0, 0, 100, "The slowest decay of the threshold (alpha_E) that is tried.")
    most_decay: float = between(0.012, 0, 100, "The fastest decay that is tried.")
    least_linking: float = between(0.0, 0, 100, "The weakest linking (gamma) that is tried.")
    most_linking: float = between(1.5, 0, 100, "The strongest linking that is tried.")
    least_amplitude: float = between(80.0, 1, 10_000, "The lowest amplitude of the threshold (V_E) that is tried.")
    most_amplitude: float = between(260.0, 1, 10_000, "The highest amplitude that is tried.")

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, least, most in zip(SEARCHED, *self.ends(), strict=True):
            if least > most:
                raise RetivasError(f"least_{name} is above most_{name}")

    def ends(self) -> Floats:
        """The low and the high corner, as (2, 3)."""
        return np.array([[getattr(self, f"{end}_{name}") for name in SEARCHED] for end in ("least", "most")])


@dataclass(frozen=True)
class PcnnParameters(Framing):
    """One table for each stage, in their order."""

    diameter: int = redeclared(Framing, "diameter", 540)
    finest_diameter: int = redeclared(Framing, "finest_diameter", 1000)
    steering: Steering = Steering()
    blend: Blend = Blend()
    network: Network = Network()
    fitness: Criteria = Criteria()
    box: Box = Box()
    pack: Pack = Pack()


_PAPER = PcnnParameters(
    finest_diameter=0,
    steering=Steering(opening_length=0, reflex_radius=0),
    blend=Blend(
        offset=-0.03,
        top_hat=0.14,
        line=0.1,
        opening=0,
        body=0,
        near_line=0,
        depth=0,
        noise=0,
        rim=0,
        knee=0,
        softness=0,
    ),
    network=Network(kind="pulsing", steps=10, feeding_sigma=1.0, sharpening=0.25, gradient_weight=1),
    fitness=Criteria(balanced=False, floor=0, shape_window=3, joining=0),
    box=Box(0.1, 10, 0.01, 1, 50, 255),
)
PRESETS = {"default": PcnnParameters(), "paper": _PAPER}
