"""A pulse coupled neural network, tuned for each photo by the grey wolf optimiser (Ou et al. 2025)."""

from dataclasses import dataclass

import numpy as np

from retivas.arrays import Bytes, Floats, Mask
from retivas.errors import PhotoError, RetivasError
from retivas.imaging.field import Field
from retivas.imaging.morphology import remove_small_blobs
from retivas.io.photos import Photo
from retivas.methods.enhancement import Enhancement, enhance
from retivas.methods.enhancement.mixture import Mixture, Weights
from retivas.methods.pcnn.fitness import DEGENERATE, Criteria, Fitness
from retivas.methods.pcnn.latching import LatchingNetwork
from retivas.methods.pcnn.neurons import Network
from retivas.methods.pcnn.pulsing import PulsingNetwork
from retivas.methods.protocol import VesselMap, graded
from retivas.optimize.grey_wolf import Pack, hunt
from retivas.optimize.optimum import Optimum
from retivas.parameters import Parameters, between

SEARCHED = ("decay", "linking", "amplitude")  # alpha_E, gamma and V_E


@dataclass(frozen=True)
class Box(Parameters):
    """Where the wolves search. Equal ends fix a parameter."""

    least_decay: float = between(0.12, 0, 100)
    most_decay: float = between(0.25, 0, 100)
    least_linking: float = between(0.03, 0, 100)
    most_linking: float = between(0.12, 0, 100)
    least_amplitude: float = between(220.0, 1, 10_000)
    most_amplitude: float = between(330.0, 1, 10_000)

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, least, most in zip(SEARCHED, *self.ends(), strict=True):
            if least > most:
                raise RetivasError(f"least_{name} is above most_{name}")

    def ends(self) -> Floats:
        return np.array([[getattr(self, f"{end}_{name}") for name in SEARCHED] for end in ("least", "most")])


@dataclass(frozen=True)
class PcnnParameters(Enhancement):
    network: Network = Network()
    fitness: Criteria = Criteria()
    box: Box = Box()
    pack: Pack = Pack()


# The printed network, with the gaps in the paper's text filled as docs/pcnn.md says.
_PAPER = PcnnParameters(
    mixture=Mixture(Weights(offset=Weights().offset - 2.5), softness=2),
    network=Network(kind="pulsing", steps=10, feeding_sigma=1.0, sharpening=0.25, gradient_weight=1),
    fitness=Criteria(balanced=False, floor=0, shape_window=3),
    box=Box(0.1, 10, 0.01, 1, 50, 255),
)
PRESETS = {"default": PcnnParameters(), "paper": _PAPER}


def find_vessels(photo: Photo, field: Field, parameters: PcnnParameters, rng: np.random.Generator) -> VesselMap:
    frame, _, feature, stages = enhance(photo, field, parameters)
    firing, margin, search = tune_and_fire(to_stimulus(feature, frame.inside), parameters, rng)
    vessels = remove_small_blobs(margin > 0, parameters.min_blob)
    chosen = dict(zip(SEARCHED, search.position.tolist(), strict=True))
    return VesselMap(frame, graded(vessels, margin) * frame.inside, stages | {"firing map": firing}, chosen, search)


def to_stimulus(feature: Floats, inside: Mask) -> Floats:
    """Whole grey levels from 1 to 255 in the field. Outside it they are 0, so the rim never fires."""
    return np.rint(1 + 254 * feature.clip(0, 1)) * inside


def tune_and_fire(
    stimulus: Floats, parameters: PcnnParameters, rng: np.random.Generator
) -> tuple[Bytes, Floats, Optimum]:
    """Run the fittest network: its firing map, a margin that is positive on vessels, and the search."""
    fitness, (low, high) = Fitness(stimulus, stimulus > 0, parameters.fitness), parameters.box.ends()
    network = (
        LatchingNetwork(stimulus, fitness.terms, parameters.network, low, high)
        if parameters.network.kind == "latching"
        else PulsingNetwork(stimulus, fitness.terms, parameters.network)
    )
    search = hunt(lambda positions: fitness(network.fired_sums(positions)), low, high, parameters.pack, rng)
    if search.curve[-1] == DEGENERATE and np.ptp(stimulus[stimulus > 0]) > 127:  # there was something to find
        raise PhotoError("every network that the search tried fires everywhere or nowhere; change the parameters' box")
    return *network.fire(search.position), search
