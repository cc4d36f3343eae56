"""What searching for each photo adds to `pcnn` on degraded photos, against one fixed network.

python benchmarks/degraded.py DATA
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
from ablation import print_header, print_row, reported_photos, variants, vessels_of

import retivas
from retivas.evaluation.metrics import dice
from retivas.imaging.field import find_field

FIXED = "No search: one fixed network"


def veiled(green, inside, clarity):
    """Scattered light lifts every pixel towards the field's mean."""
    return np.where(inside, clarity * green + (1 - clarity) * green[inside].mean(), green)


# From the green channel, the field, and the photo's pixels to one of a 540-pixel field.
DEGRADATIONS = {
    "As taken": lambda green, inside, zoom: green,
    "Dark": lambda green, inside, zoom: 0.25 * green,
    "Low contrast": lambda green, inside, zoom: veiled(green, inside, 0.25),
    "Hazy": lambda green, inside, zoom: veiled(cv2.GaussianBlur(green, (0, 0), 1.5 * zoom), inside, 0.4),
}
NOISE = 1.5  # grey levels that the sensor adds after each degradation


def degraded(photo, kind, rng):
    if kind == "As taken":
        return photo
    field = find_field(photo.pixels)
    inside = field.mask(photo.shape)
    green = DEGRADATIONS[kind](photo.green.astype(np.float32), inside, field.diameter / 540)
    pixels = np.atleast_3d(photo.pixels).copy()  # red still shows where the field is
    pixels[..., pixels.shape[2] // 2] = np.rint(green + rng.normal(0, NOISE, green.shape) * inside).clip(0, 255)
    return retivas.Photo(pixels.squeeze())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--every", type=int, default=2, help="use only every n-th photo")
    arguments = parser.parse_args()
    sets, rng = reported_photos(arguments.data), np.random.default_rng(0)
    pairs = [pair for name, pairs in sets.items() if name != "HRF" for pair in pairs[:: arguments.every]]
    print_header(f"{len(pairs)} photos", "Fixed network", "Searched", "Difference", "95 % interval")
    for kind in DEGRADATIONS:
        photos = [(degraded(photo, kind, rng), truth) for photo, truth in pairs]
        fixed, searched = (
            [dice(vessels_of(photo, "pcnn", changes), truth) for photo, truth in photos]
            for changes in (variants("pcnn")[FIXED], {})
        )
        gain = retivas.compare_scores(searched, fixed)
        interval = f"{gain.low:+.3f} to {gain.high:+.3f}"
        print_row(kind, np.mean(fixed), np.mean(searched), f"{gain.difference:+.3f}", interval)


if __name__ == "__main__":
    main()
