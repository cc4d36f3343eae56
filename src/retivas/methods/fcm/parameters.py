"""The fuzzy method's parameters and presets. docs/fcm.md says which were fitted, and on what."""

from dataclasses import dataclass

from retivas.imaging.frangi import FrangiScales
from retivas.imaging.gabor import GaborBank
from retivas.methods.enhancement.filters import Filters
from retivas.methods.fcm.clustering import Clustering
from retivas.methods.fcm.level_set import LevelSet
from retivas.methods.fcm.local_edge import LocalEdge
from retivas.methods.fcm.responses import Responses
from retivas.methods.framing import Framing
from retivas.parameters import redeclared

_FILTERS = Filters(
    median_weight=0.309,
    flatten_offset=0.274,
    bright_limit=0.161,
    bright_slope=0.5,
    clahe_clip=0.00269,
    opening_weight=0.144,
    top_hat_weight=-0.737,
    bottom_hat_weight=1.69,
    gabor=GaborBank(angles=12, wavelength=12.4, sigma=0.858, aspect=0.156),
    gabor_weight=6.6,
    wide_gabor=GaborBank(angles=8, wavelength=8.67, sigma=1.4, aspect=0.181),
    frangi=FrangiScales(scales=3, smallest_sigma=0.906, largest_sigma=5.0, scale_power=0.329, alpha=0.3, beta=0.234),
)


@dataclass(frozen=True)
class FcmParameters(Framing):
    """One table for each stage, in their order."""

    diameter: int = redeclared(Framing, "diameter", 540)
    finest_diameter: int = redeclared(Framing, "finest_diameter", 1100)
    filters: Filters = _FILTERS
    responses: Responses = Responses()
    clustering: Clustering = Clustering(clusters=3, fuzziness=3.81)
    local_edge: LocalEdge = LocalEdge()
    level_set: LevelSet = LevelSet()


_PAPER = FcmParameters(
    diameter=620,
    finest_diameter=0,
    filters=Filters(
        # As printed.
        median_weight=1,
        border_rings=50,
        flatten=False,
        clahe_clip=0.0023,
        ridge_radius=8,
        frangi=FrangiScales(scales=31, smallest_sigma=1, largest_sigma=4, alpha=0.9, beta=13, scale_power=0.846),
        # The printed radius of 8 erases most vessels.
        opening_radius=1,
        opening_weight=1,
        # Left open by the paper, as is Frangi's scale_power.
        hat_radius=6,
        top_hat_weight=-0.244,
        bottom_hat_weight=0.907,
        gabor=GaborBank(angles=12, wavelength=3.33, sigma=1.15, aspect=0.156),
        gabor_weight=4.16,
        background_size=48,
        ridge_level=11.1,
    ),
    responses=Responses(frangi=1, frangi_power=0.489, ridge=0, gabor=0, wide_gabor=0, rim_fade=0),
    clustering=Clustering(clusters=2, fuzziness=3.98, neighbour_weight=0.877),
    local_edge=LocalEdge(weight=0),
    level_set=LevelSet(
        largest_diameter=0,
        steps=10,
        start_membership=0.345,
        start_height=1,
        smoothness=0.02,
        regularity=0.05,
        edge_gain=0.1,
        neutral_membership=0.432,
    ),
    min_blob=30,
)
PRESETS = {"default": FcmParameters(), "paper": _PAPER}
