"""How far a model that learnt from its own answers has come to call more, or less, of each photo vessel."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy.special import logit

from retivas.errors import PhotoError
from retivas.imaging.field import find_field
from retivas.io.models import Model
from retivas.io.photos import Photo
from retivas.methods.net import NetParameters, run_model

_MOST_PHOTOS = 30
_USUAL, _STRICTER = NetParameters(), NetParameters(threshold=0.56)


def logit_drift(start: Model, adapted: Model, photos: Sequence[Path]) -> float:
    """With this taken off its logits, the adapted model finds as much vessel in the photos as the starting one."""
    trials = (start, _USUAL), (adapted, _USUAL), (adapted, _STRICTER)
    areas = np.zeros(len(trials))
    for path in photos[:: -(-len(photos) // _MOST_PHOTOS)]:
        with suppress(PhotoError):  # it was named when the teacher met it
            photo = Photo(path)
            field = find_field(photo.pixels)
            areas += [np.mean(run_model(model, photo, field, setting).score > 0.5) for model, setting in trials]
    before, after, stricter = areas
    area_per_logit = (after - stricter) / (logit(_STRICTER.threshold) - logit(_USUAL.threshold))
    return float((after - before) / area_per_logit) if area_per_logit > 0 else 0.0
