"""Find the landmarks in a view of the whole field and in close-ups, and leave out those that are in doubt."""

from dataclasses import dataclass

import cv2
import numpy as np

from retivas.anatomy.landmarks import views
from retivas.anatomy.landmarks.places import Landmarks
from retivas.anatomy.landmarks.views import CELL, CLOSE_SPAN, SIDE, Scene, to_planes, upright_warp
from retivas.arrays import Bytes, Floats, Mask
from retivas.imaging.frame import Frame
from retivas.imaging.outlines import Outline
from retivas.io.models import Model

_DISC_SHARES = (0.08, 0.6)  # of the field's diameter, for a first close-up
_PEAK_REACH = 4  # cells within which the network's chances belong to one place
_LEAST_DISC_CHANCE, _LEAST_FOVEA_CHANCE = 0.6, 0.85  # a shadow can pass for a fovea, and then gets up to 0.8
_LEAST_CRISPNESS = 0.75
_FOVEA_DISTANCES = (1.7, 3.6)  # disc diameters
_DISC_SAY = 0.5  # in which way is up, against the whole field's 1


@dataclass(frozen=True, eq=False)
class _Peak:
    place: Floats
    chance: float  # that the landmark is here, and neither elsewhere nor out of the picture


@dataclass(frozen=True, eq=False)
class _CloseUp:
    disc: Outline
    cup: Outline | None
    crispness: float  # the area that is surely disc, as a share of the area that may be
    upright: float  # a logit; 0 from a model that did not learn this


def locate(model: Model, frame: Frame, pixels: Bytes, vessel_score: Floats) -> Landmarks:
    """In the photo's pixels, from the photo and its vessels on a frame."""
    scene = Scene.of(pixels, frame.inside, vessel_score, frame.diameter)
    return find_landmarks(model, scene).moved(frame.points_to_photo)


def find_landmarks(model: Model, scene: Scene) -> Landmarks:
    """In the scene's pixels. A picture that is no fundus has no landmarks."""
    warp = upright_warp(scene.middle, scene.diameter)
    maps, inside = _look(model, scene, warp, is_close=False)
    means = _means(maps, inside)
    if means[views.FUNDUS] < 0:
        return Landmarks(is_fundus=False)
    weight = inside * np.exp(maps[views.DISC_CENTRE].clip(-5, 0)) + 1e-9
    temporal = (maps[[views.TEMPORAL_X, views.TEMPORAL_Y]] * weight).sum(axis=(1, 2)) / weight.sum()

    close, disc_doubt = _find_disc(model, scene, maps, inside > 0, warp)
    disc, cup = (close.disc, close.cup) if close else (None, None)
    fovea, fovea_doubt = _find_fovea(maps[views.FOVEA], inside > 0, warp, disc)
    upright = means[views.UPRIGHT] if len(means) > views.UPRIGHT else 0  # not in format 1
    is_upside_down = upright + (_DISC_SAY * close.upright if close else 0) < 0
    doubts = {"disc": disc_doubt, "fovea": fovea_doubt, "side": "it may be upside down" * bool(is_upside_down)}
    return Landmarks(disc, cup, fovea, temporal, doubts={name: doubt for name, doubt in doubts.items() if doubt})


def _find_disc(model: Model, scene: Scene, maps: Floats, inside: Mask, warp: Floats) -> tuple[_CloseUp | None, str]:
    """The disc, or why it is in doubt; neither if it is out of the picture."""
    peak = _peak(maps[views.DISC_CENTRE], inside, warp)
    if peak is None:
        return None, ""
    rough = _outline(maps[views.DISC], warp, peak.place)
    diameter = float(np.clip(rough.diameter if rough else 0, *np.multiply(_DISC_SHARES, scene.diameter)))
    close = _close_up(model, scene, peak.place, diameter, with_mirror=False)
    if close:  # again, now framed as in training
        close = _close_up(model, scene, close.disc.centre, close.disc.diameter, with_mirror=True)
    if not close or close.crispness < _LEAST_CRISPNESS:
        return None, "the disc's edge cannot be made out"
    if peak.chance < _LEAST_DISC_CHANCE or close.disc.depth_of(peak.place) < 0:
        return None, "the disc's place is in doubt"
    return close, ""


def _find_fovea(logits: Floats, inside: Mask, warp: Floats, disc: Outline | None) -> tuple[Floats | None, str]:
    """The fovea, or why it is in doubt; neither if it is out of the picture."""
    peak = _peak(logits, inside, warp)
    if peak is None:
        return None, ""
    if peak.chance < _LEAST_FOVEA_CHANCE:
        return None, "the fovea's place is in doubt"
    if disc and not _FOVEA_DISTANCES[0] < np.hypot(*(peak.place - disc.centre)) / disc.diameter < _FOVEA_DISTANCES[1]:
        return None, "what looks like the fovea lies too near the disc, or too far from it"
    return peak.place, ""


def _close_up(model: Model, scene: Scene, centre: Floats, diameter: float, with_mirror: bool) -> _CloseUp | None:
    warp = upright_warp(centre, CLOSE_SPAN * diameter)
    maps, inside = _look(model, scene, warp, is_close=True, with_mirror=with_mirror)
    disc = _outline(maps[views.DISC], warp, centre)
    if disc is None:
        return None
    cup = _outline(np.minimum(maps[views.CUP], maps[views.DISC]), warp, centre)
    crispness = np.count_nonzero(maps[views.DISC] > 2) / np.count_nonzero(maps[views.DISC] > -2)
    return _CloseUp(disc, cup, crispness, _means(maps, inside)[views.UPRIGHT] if model.knows_upright_discs else 0)


def _means(maps: Floats, inside: Floats) -> Floats:
    return (maps * inside).sum(axis=(1, 2)) / (inside.sum() + 1e-6)


def _look(model: Model, scene: Scene, warp: Floats, is_close: bool, with_mirror: bool = True) -> tuple[Floats, Floats]:
    """The outputs, averaged with the mirror image's so that left and right eyes fare alike; and the field."""
    colour = scene.colour.view(warp)
    inside = colour[..., 3] > 250
    planes = to_planes(colour[..., :3], inside, scene.vessels.view(warp) / np.float32(255), is_close)
    (maps,) = model(planes)
    if with_mirror:
        (mirrored,) = model(np.ascontiguousarray(planes[..., ::-1]))
        mirrored[views.TEMPORAL_X] *= -1
        maps = (maps + mirrored[..., ::-1]) / 2
    return maps, cv2.resize(inside.astype(np.float32), maps.shape[1:], interpolation=cv2.INTER_AREA)


def _peak(logits: Floats, inside: Mask, warp: Floats) -> _Peak | None:
    """The cells compete with "not in the picture", whose logit is 0."""
    odds = np.exp(logits.astype(float).clip(-60, 60)) * inside
    if odds.sum() < 1:
        return None
    places = np.indices(odds.shape)[::-1].reshape(2, -1).T
    place = places[cv2.GaussianBlur(odds, (0, 0), 1.5).argmax()]
    for _ in range(3):  # the mean of this peak alone
        place = np.average(places, 0, odds.ravel() * np.exp(-((places - place) ** 2).sum(axis=1) / 32))
    chance = odds.ravel()[np.hypot(*(places - place).T) < _PEAK_REACH].sum() / (odds.sum() + 1)
    return _Peak(warp @ [*((place + 0.5) * CELL - 0.5), 1], float(chance))


def _outline(logits: Floats, warp: Floats, near: Floats) -> Outline | None:
    """The region above 0 that lies deepest around ``near``. It is traced finely, as the photo may be large."""
    zoom = 3
    region = cv2.resize(logits, (zoom * SIDE,) * 2) > 0
    outlines = [
        Outline(np.column_stack([(each.points + 0.5) / zoom - 0.5, np.ones(len(each.points))]) @ warp.T)
        for each in Outline.all_in(region)
    ]
    return max(outlines, key=lambda outline: outline.depth_of(near), default=None)
