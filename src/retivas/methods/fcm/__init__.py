"""Genetic spatial fuzzy c-means with a level set (Memari et al. 2019). docs/fcm.md has the equations."""

from dataclasses import dataclass

import numpy as np

from retivas.imaging.contrast import sample
from retivas.imaging.field import Field
from retivas.imaging.frangi import FrangiScales
from retivas.imaging.gabor import GaborBank
from retivas.imaging.morphology import remove_small_blobs
from retivas.io.photos import Photo
from retivas.methods.enhancement import Enhancement, enhance
from retivas.methods.enhancement.filters import Filters
from retivas.methods.enhancement.mixture import Mixture, Weights
from retivas.methods.fcm.clustering import Clustering, cluster
from retivas.methods.fcm.level_set import LevelSet, balloon_force, edge_indicator, evolve_level_set
from retivas.methods.protocol import VesselMap, graded


@dataclass(frozen=True)
class FcmParameters(Enhancement):
    clustering: Clustering = Clustering()
    level_set: LevelSet = LevelSet()


# The paper's constants, with the gaps in its text filled as docs/fcm.md says.
_PAPER = FcmParameters(
    diameter=0,
    filters=Filters(
        median_weight=1,
        flatten=False,
        clahe_clip=0.0023,
        opening_radius=0,
        opening_weight=1,
        hat_radius=8,
        top_hat_weight=1,
        bottom_hat_weight=1,
        gabor=GaborBank(angles=12, wavelength=8, sigma=4.48, aspect=0.5),
        gabor_weight=3,
        background_size=41,
        ridge_radius=8,
        ridge_percentile=0,
        frangi=FrangiScales(scales=31, smallest_sigma=1, largest_sigma=4, scale_power=1.5, alpha=0.9, beta=13),
    ),
    mixture=Mixture(Weights(**dict.fromkeys(vars(Weights()), 0) | {"frangi": 1}), softness=0),
    clustering=Clustering(neighbour_weight=1),
    level_set=LevelSet(
        steps=100,
        start_membership=0.5,
        start_height=2,
        smoothness=0.1,
        regularity=0.2,
        edge_gain=1,
        neutral_membership=0.5,
    ),
    min_blob=30,
)
PRESETS = {"default": FcmParameters(), "paper": _PAPER}


def find_vessels(photo: Photo, field: Field, parameters: FcmParameters, rng: np.random.Generator) -> VesselMap:
    frame, filtered, feature, stages = enhance(photo, field, parameters)
    membership, search = cluster(feature, frame.inside, parameters.clustering, rng)
    force = balloon_force(membership, parameters.level_set)
    edges = edge_indicator(filtered.ridges, parameters.level_set.edge_gain)
    phi = evolve_level_set(membership, force, edges, parameters.level_set)
    vessels = remove_small_blobs((phi > 0) & frame.inside, parameters.min_blob)
    stages |= {"memberships": membership, "level set": phi}
    # Membership falls again beyond the brightest centre, so the feature ranks the pixels instead.
    edge_level = float(np.quantile(sample(feature, frame.inside), np.mean(sample(force, frame.inside) < 0)))
    centres = {f"centre_{number}": float(centre) for number, centre in enumerate(search.position, 1)}
    return VesselMap(frame, graded(vessels, 2 * (feature - edge_level)) * frame.inside, stages, centres, search)
