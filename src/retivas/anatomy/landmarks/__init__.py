"""The optic disc and its cup, the fovea and the eye's side, from one small network. See docs/model.md."""

from dataclasses import dataclass

import cv2
import numpy as np

from retivas.anatomy.landmarks import views
from retivas.anatomy.landmarks.views import CELL, CLOSE_SPAN, SIDE, Scene, make_warp, to_planes
from retivas.arrays import Floats
from retivas.imaging.outlines import Outline
from retivas.io.models import Model

_DISC_SHARES = (0.08, 0.3)  # of the field's diameter, for a first close-up


@dataclass(frozen=True, eq=False)
class Landmarks:
    """In the pixels of the scene. What is not in the picture is None."""

    fundus_chance: float
    temporal: Floats  # the direction from the disc to the fovea; shorter than 1 when in doubt
    disc: Outline | None = None
    cup: Outline | None = None
    fovea: Floats | None = None


def find_landmarks(model: Model, scene: Scene) -> Landmarks:
    warp = make_warp(scene.middle, scene.diameter)
    maps, inside = _look(model, scene, warp, is_close=False)
    fundus_logit = float((maps[views.FUNDUS] * inside).sum() / (inside.sum() + 1e-6))
    centre, fovea = (_peak(maps[index], inside, warp) for index in (views.DISC_CENTRE, views.FOVEA))
    weight = inside * np.exp(maps[views.DISC_CENTRE].clip(-5, 0)) + 1e-9
    temporal = (maps[[views.TEMPORAL_X, views.TEMPORAL_Y]] * weight).sum(axis=(1, 2)) / weight.sum()

    disc = cup = None
    if centre is not None:
        rough = _outline(maps[views.DISC], warp, centre)
        diameter = float(np.clip(rough.diameter if rough else 0, *np.multiply(_DISC_SHARES, scene.diameter)))
        disc, cup = _close_up(model, scene, centre, diameter, with_mirror=False)
    if disc:  # again, now framed as in training
        disc, cup = _close_up(model, scene, disc.centre, disc.diameter, with_mirror=True)
    return Landmarks(float(1 / (1 + np.exp(-np.clip(fundus_logit, -30, 30)))), temporal, disc, cup, fovea)


def _close_up(
    model: Model, scene: Scene, centre: Floats, diameter: float, with_mirror: bool
) -> tuple[Outline | None, Outline | None]:
    warp = make_warp(centre, CLOSE_SPAN * diameter)
    maps, _ = _look(model, scene, warp, is_close=True, with_mirror=with_mirror)
    disc = _outline(maps[views.DISC], warp, centre)
    return disc, disc and _outline(np.minimum(maps[views.CUP], maps[views.DISC]), warp, centre)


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


def _peak(logits: Floats, inside: Floats, warp: Floats) -> Floats | None:
    """The cells compete with "not in the picture", whose logit is 0."""
    odds = np.exp(logits.astype(float).clip(-60, 60)) * (inside > 0)
    if odds.sum() < 1:
        return None
    places = np.indices(odds.shape)[::-1].reshape(2, -1).T
    place = places[cv2.GaussianBlur(odds, (0, 0), 1.5).argmax()]
    for _ in range(3):  # the mean of this peak alone
        place = np.average(places, 0, odds.ravel() * np.exp(-((places - place) ** 2).sum(axis=1) / 32))
    return warp @ [*((place + 0.5) * CELL - 0.5), 1]


def _outline(logits: Floats, warp: Floats, near: Floats) -> Outline | None:
    """The region above 0 that lies deepest around ``near``. It is traced finely, as the photo may be large."""
    zoom = 3
    region = cv2.resize(logits, (zoom * SIDE,) * 2) > 0
    outlines = [
        Outline(np.column_stack([(each.points + 0.5) / zoom - 0.5, np.ones(len(each.points))]) @ warp.T)
        for each in Outline.all_in(region)
    ]
    return max(outlines, key=lambda outline: outline.depth_of(near), default=None)
