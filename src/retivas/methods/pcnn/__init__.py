"""A pulse coupled neural network, tuned for each photo by the grey wolf optimiser (Ou et al. 2025)."""

import numpy as np

from retivas.arrays import Bytes, Floats, Mask
from retivas.errors import PhotoError
from retivas.imaging.field import Field
from retivas.imaging.morphology import remove_small_blobs
from retivas.io.photos import Photo
from retivas.methods.framing import nothing_found
from retivas.methods.pcnn.enhancement import steer, to_stimulus
from retivas.methods.pcnn.fitness import DEGENERATE, Fitness
from retivas.methods.pcnn.latching import LatchingNetwork
from retivas.methods.pcnn.parameters import PRESETS, SEARCHED, PcnnParameters
from retivas.methods.pcnn.pulsing import PulsingNetwork
from retivas.methods.protocol import VesselMap, graded
from retivas.optimize.grey_wolf import hunt
from retivas.optimize.optimum import Optimum

__all__ = ["PRESETS", "PcnnParameters", "find_vessels", "tune_and_fire"]


def find_vessels(photo: Photo, field: Field, parameters: PcnnParameters, rng: np.random.Generator) -> VesselMap:
    """Enhance the green channel, search for the fittest network, and keep what it fires on."""
    frame = parameters.frame(field, photo)
    green = frame.to_working(photo.green)
    if parameters.is_blank(green, frame):
        return nothing_found(frame, green)
    steered = steer(green, frame.inside, parameters.steering)
    stimulus = to_stimulus(steered, parameters.blend, parameters.refinement(frame))
    firing, margin, search = tune_and_fire(stimulus, steered.crest, parameters, rng)
    vessels = remove_small_blobs(margin > 0, parameters.min_blob)
    stages = {"green": green, **steered.pictures(), "stimulus": stimulus, "firing map": firing}
    chosen = dict(zip(SEARCHED, search.position.tolist(), strict=True))
    return VesselMap(frame, graded(vessels, margin) * frame.inside, stages, chosen, search)


def tune_and_fire(
    stimulus: Floats, crest: Mask, parameters: PcnnParameters, rng: np.random.Generator
) -> tuple[Bytes, Floats, Optimum]:
    """Let the wolves choose alpha, gamma and V_E, and run that network.

    Parameters
    ----------
    stimulus : (H, W) float32
        Whole grey levels from 1 to 255 in the field, and 0 outside it.
    crest : (H, W) bool
        The neurons that link in the latching network. In the others, all do.

    Returns
    -------
    firing : (H, W) bytes
        The steps at which each neuron was on.
    margin : (H, W) float32
        Positive on the vessels.
    search : Optimum
    """
    fitness, (low, high) = Fitness(stimulus, stimulus > 0, parameters.fitness), parameters.box.ends()
    network = (
        LatchingNetwork(stimulus, crest, fitness.terms, parameters.network, low, high)
        if parameters.network.kind == "latching"
        else PulsingNetwork(stimulus, fitness.terms, parameters.network)
    )
    search = hunt(lambda positions: fitness(*network.measure(positions)), low, high, parameters.pack, rng)
    if search.curve[-1] == DEGENERATE and np.ptp(stimulus[stimulus > 0]) > 127:  # there was something to find
        raise PhotoError("every network that the search tried fires everywhere or nowhere; change the parameters' box")
    return *network.fire(search.position), search
