"""All that a measurement may look at: one eye's traced vessels, masks and landmarks, and the zones about its disc."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property, wraps
from typing import Concatenate

import cv2
import numpy as np

from retivas.anatomy.class_doubts import ClassDoubts
from retivas.anatomy.landmarks.places import Landmarks
from retivas.arrays import Bytes, Mask, Points
from retivas.flags import Doubt, Flag
from retivas.imaging.field import Field
from retivas.imaging.frame import Frame
from retivas.imaging.kinds import Kind
from retivas.imaging.outlines import Outline
from retivas.io.masks import ARTERY_BIT, UNKNOWN, VEIN_BIT
from retivas.measure.grading import Grade, graded
from retivas.measure.profiles import Profiles
from retivas.measure.vasculature import Segment, Tracer, Tracing, Vessel
from retivas.measure.widths import Optics, estimate_optics

ARTERY, VEIN, VESSEL = KINDS = "artery", "vein", "vessel"  # the last is all of them
UNCLASSED = "unclassed"  # what an artery/vein map leaves white; its segments are of the kind VESSEL
PLURALS = {ARTERY: "arteries", VEIN: "veins", VESSEL: "vessels"}
_SURE_DIRECTION = 0.35
_LARGEST_FRAME = 1800  # a photo is halved until its field is no wider


class Unmeasurable(Exception):
    """Why this eye has no value for a measurement."""

    def __init__(self, flag: Flag, message: str) -> None:
        super().__init__(message)
        self.doubt = Doubt(flag, message)


@dataclass(frozen=True)
class Zone:
    """A ring about the disc's centre, in disc radii; or the whole field."""

    suffix: str
    title: str
    radii: tuple[float, float] | None = None


WHOLE, ZONE_B, ZONE_C = ZONES = Zone("", "the whole field"), Zone("_b", "zone B", (2, 3)), Zone("_c", "zone C", (2, 5))


@dataclass(frozen=True, eq=False)
class Retina:
    """``codes`` is the artery/vein map as `retivas.io.masks` codes it, or None with the reason in ``why_no_codes``."""

    brightness: Bytes
    field_of_view: Field
    vessel_mask: Mask
    codes: Bytes | None
    landmarks: Landmarks
    why_no_codes: str = ""
    quality: float | None = None
    picture_kind: Kind = Kind.COLOUR
    class_doubts: ClassDoubts | None = None
    has_own_vessels: bool = False  # supplied by the user, who then answers for them
    known_optics: Optics | None = None  # so that an edit of one vessel leaves the widths of the others alone
    traced: Retina | None = None  # the eye before a grader's choices, whose tracing stands
    grades: Sequence[Grade] = ()  # those choices, for each of its segments
    memory: dict[object, object] = field(default_factory=dict, init=False, repr=False)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Pickled without what it remembers, which can be worked out again."""
        return Retina, tuple(getattr(self, each.name) for each in fields(self) if each.init)

    @property
    def disc(self) -> Outline:
        if self.landmarks.disc is None:
            if doubt := self.landmarks.doubts.get("disc"):
                raise Unmeasurable(Flag.DOUBTFUL_DISC, doubt)
            raise Unmeasurable(Flag.NO_DISC, "no disc in the picture")
        return self.landmarks.disc

    @property
    def fovea(self) -> complex:
        if self.landmarks.fovea is None:
            if doubt := self.landmarks.doubts.get("fovea"):
                raise Unmeasurable(Flag.DOUBTFUL_FOVEA, doubt)
            raise Unmeasurable(Flag.NO_FOVEA, "no fovea in the picture")
        return complex(*self.landmarks.fovea)

    @cached_property
    def temporal(self) -> complex:
        """The unit direction from the disc to the fovea, or to where the fovea would be."""
        guess = 0 if self.landmarks.temporal is None else complex(*self.landmarks.temporal)
        way = guess if self.landmarks.fovea is None else self.fovea - self.centre
        if abs(way) < _SURE_DIRECTION:
            raise Unmeasurable(Flag.NO_FOVEA, "the fovea's direction is not known")
        return way / abs(way)

    @property
    def any_codes(self) -> Bytes:
        """With no artery/vein map, all vessels are of unknown kind."""
        return self.vessel_mask * np.uint8(UNKNOWN) if self.codes is None else self.codes

    @property
    def has_unclassed_vessels(self) -> bool:
        """Beside arteries and veins."""
        return self.codes is not None and bool(self.vessels(UNCLASSED))

    @cached_property
    def centre(self) -> complex:
        return complex(*self.disc.centre)

    @cached_property
    def frame(self) -> Frame:
        halvings = max(0, int(np.ceil(np.log2(self.field_of_view.diameter / _LARGEST_FRAME))))
        height, width = self.brightness.shape
        return Frame(self.field_of_view, (height, width), self.field_of_view.diameter / 2**halvings, margin=2)

    def mask(self, kind: str) -> Bytes:
        """On the frame, 0 to 255."""
        if kind not in self._masks:
            raise Unmeasurable(Flag.NO_CLASSES, f"no artery/vein map: {self.why_no_codes}")
        return self._masks[kind]

    def vessels(self, kind: str = VESSEL) -> list[Vessel]:
        self.mask(kind)
        return self._vessels[kind]

    def segments(self, kind: str = VESSEL) -> list[Segment]:
        """A segment comes before its daughters."""
        return [segment for vessel in self.vessels(kind) for segment in vessel.segments]

    def disc_radii(self, points: Points | complex) -> np.ndarray:
        return np.abs(points - self.centre) * self._per_radius

    @cached_property
    def _per_radius(self) -> float:
        return 2 / self.disc.diameter

    def in_picture(self, points: Points) -> Mask:
        x, y = np.rint(self.frame.points_to_working(points[:, None].view(float))).astype(int).T
        return self.frame.inside.take(np.ravel_multi_index((y, x), self.frame.shape, "clip"))

    def within(self, zone: Zone, points: Points) -> Mask:
        if zone.radii is None:
            return np.ones(len(points), bool)
        radii = self.disc_radii(points)
        return (radii >= zone.radii[0]) & (radii <= zone.radii[1])

    @cached_property
    def _masks(self) -> dict[str, Bytes]:
        masks = {VESSEL: self.frame.to_working(self.vessel_mask.view(np.uint8) * np.uint8(255))}
        if self.codes is not None:
            for kind, bit in ((ARTERY, ARTERY_BIT), (VEIN, VEIN_BIT), (UNCLASSED, UNKNOWN)):
                marked = self.codes & bit
                masks[kind] = self.frame.to_working(cv2.threshold(marked, 0, 255, cv2.THRESH_BINARY, dst=marked)[1])
        return masks

    @cached_property
    def optics(self) -> Optics:
        """From the vessels about the disc, where calibres are taken, if there is one."""
        if self.known_optics:
            return self.known_optics
        if not any(len(each.at) for each in self._tracings.values()):
            return Optics(None)
        profiles = Profiles.joined([each.profiles for each in self._tracings.values()])
        if self.landmarks.disc and len(near := np.flatnonzero(self.disc_radii(profiles.places) < 4)) > 20:
            profiles = profiles[near]
        return estimate_optics(profiles)

    @cached_property
    def _tracer(self) -> Tracer:
        return Tracer(self.brightness, self.frame, self.mask(VESSEL), self.landmarks.disc)

    @cached_property
    def _tracings(self) -> dict[str, Tracing]:
        """Arteries and veins are traced apart, so that one neither forks into the other nor merges with it."""
        if self.codes is None:
            pairs = {UNCLASSED: (self.mask(VESSEL), np.zeros_like(self.mask(VESSEL)))}
        else:
            arteries, veins = self.mask(ARTERY), self.mask(VEIN)
            pairs = {ARTERY: (arteries, veins), VEIN: (veins, arteries)}
            if (rest := self.mask(UNCLASSED)).any():
                pairs[UNCLASSED] = rest, cv2.max(arteries, veins)
        return {kind: tracing for kind, pair in pairs.items() if (tracing := self._tracer.trace(*pair))}

    @cached_property
    def _vessels(self) -> dict[str, list[Vessel]]:
        found: dict[str, list[Vessel]] = {ARTERY: [], VEIN: [], UNCLASSED: []}
        if self.traced:
            for vessel in (everything := graded(self.traced.vessels(), self.grades)):
                found[UNCLASSED if (kind := vessel.segments[0].kind) == VESSEL else kind].append(vessel)
            return found | {VESSEL: everything}
        for kind, tracing in self._tracings.items():
            found[kind] = self._tracer.vessels_of(tracing, self.optics, VESSEL if kind == UNCLASSED else kind)
        return found | {VESSEL: [vessel for each in found.values() for vessel in each]}


def remembered[**Arguments, Answer](
    work: Callable[Concatenate[Retina, Arguments], Answer],
) -> Callable[Concatenate[Retina, Arguments], Answer]:
    """For work that several measurements share. The answer is kept with the eye, and goes when the eye does."""

    @wraps(work)
    def recall(retina: Retina, /, *arguments: Arguments.args, **named: Arguments.kwargs) -> Answer:
        key = work, arguments, tuple(named.items())
        if key not in retina.memory:
            retina.memory[key] = work(retina, *arguments, **named)
        return retina.memory[key]  # type: ignore[return-value]

    return recall
