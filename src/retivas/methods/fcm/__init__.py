"""Genetic spatial fuzzy c-means with a level set (Memari et al. 2019). docs/fcm.md has the equations."""

import math

import cv2
import numpy as np

from retivas.arrays import Floats
from retivas.imaging.field import Field
from retivas.imaging.frame import Frame
from retivas.imaging.morphology import remove_small_blobs
from retivas.io.photos import Photo
from retivas.methods.enhancement.filters import apply_filters
from retivas.methods.fcm.clustering import cluster
from retivas.methods.fcm.level_set import balloon_force, edge_indicator, evolve_level_set
from retivas.methods.fcm.local_edge import edge_force
from retivas.methods.fcm.parameters import PRESETS, FcmParameters
from retivas.methods.fcm.responses import stack_responses
from retivas.methods.framing import nothing_found
from retivas.methods.protocol import VesselMap, graded

__all__ = ["PRESETS", "FcmParameters", "find_vessels", "level_set_frame"]


def find_vessels(photo: Photo, field: Field, parameters: FcmParameters, rng: np.random.Generator) -> VesselMap:
    """Filter and cluster on the working frame, then let the level set place the edges on a finer one."""
    frame = parameters.frame(field, photo)
    green = frame.to_working(photo.green)
    if parameters.is_blank(green, frame):
        return nothing_found(frame, green)
    filtered = apply_filters(green, frame.inside, parameters.filters)
    responses = stack_responses(filtered, parameters.responses)
    membership, search = cluster(responses, frame.inside, parameters.clustering, rng)

    settings = parameters.level_set
    fine = level_set_frame(frame, settings.largest_diameter)
    zoom, fine_membership = fine.diameter / frame.diameter, _carried(membership, frame, fine)
    refinement = parameters.refinement(frame)
    force = edge_force(fine.to_working(photo.green), fine.inside, zoom, refinement, parameters.local_edge)
    force += balloon_force(fine_membership, settings)
    edges = _carried(edge_indicator(filtered.ridges, settings.edge_gain), frame, fine)
    phi = evolve_level_set(fine_membership, force, edges, settings)
    vessels = remove_small_blobs((phi > 0) & fine.inside, parameters.min_blob * zoom**2)

    stages = {"green": green, **filtered.pictures(), "memberships": membership, "force": force, "level set": phi}
    strengths = search.position.reshape(parameters.clustering.clusters, -1).mean(axis=1)
    centres = {f"centre_{number}": float(strength) for number, strength in enumerate(strengths, 1)}
    return VesselMap(fine, graded(vessels, force) * fine.inside, stages, centres, search, early_frame=frame)


def level_set_frame(frame: Frame, largest_diameter: int) -> Frame:
    """The photo's own pixels, halved until the field is no larger than a diameter; for 0, the working frame."""
    if not largest_diameter:
        return frame
    halvings = max(0, math.ceil(math.log2(frame.field.diameter / largest_diameter)))
    return Frame(frame.field, frame.photo_shape, frame.field.diameter / 2**halvings, margin=4)


def _carried(picture: Floats, source: Frame, target: Frame) -> Floats:
    """A picture on one frame of a photo, interpolated on another."""
    if target is source:
        return picture
    origin, step = source.points_to_working(target.points_to_photo([[0, 0], [1, 1]]))
    matrix = np.column_stack([np.diag(step - origin), origin])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(picture, matrix, target.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
