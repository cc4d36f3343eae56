"""How much the calibres change when test photos are blurred, turned, shrunk or partly hidden.

python benchmarks/invariance.py DATA
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from retivas import Photo, PhotoError, analyze
from retivas.evaluation.agreement import CALIBRES
from retivas.evaluation.benchmark import reported_cases
from retivas.evaluation.datasets import find_datasets

NAMES = (*CALIBRES, "vessel_fractal_dimension", "vessel_density")
SETS = ("DRIVE", "CHASE_DB1", "HRF", "GAVE", "ORVS")


def blurred(share):
    return lambda pixels, eye, rng: cv2.GaussianBlur(pixels, (0, 0), share * eye.landmarks.disc.diameter)


def as_jpeg(pixels, quality):
    _, content = cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])
    return cv2.imdecode(content, cv2.IMREAD_COLOR_RGB)


def turned(pixels, eye, rng):
    """By 5 to 20 degrees, in a black margin, and saved as JPEG of quality 90."""
    pixels = np.pad(pixels, [(len(pixels) // 7, len(pixels) // 9)] * 2 + [(0, 0)])
    height, width = pixels.shape[:2]
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), rng.uniform(5, 20) * rng.choice([-1, 1]), 1)
    return as_jpeg(cv2.warpAffine(pixels, turn, (width, height), flags=cv2.INTER_CUBIC), 90)


def hidden(pixels, eye, rng):
    """A soft patch of the photo's own colour over the upper or the lower trunks."""
    disc, size = eye.landmarks.disc, pixels.shape[1::-1]
    centre = disc.centre + disc.diameter * np.array(
        [0.3 * np.sign(eye.landmarks.temporal[0]), 1.2 * rng.choice([-1, 1])]
    )
    rows, columns = np.ogrid[: size[1], : size[0]]
    distances = np.hypot(columns - centre[0], rows - centre[1]) / disc.diameter
    cover = np.interp(distances, rng.uniform(0.65, 0.95) + np.array([-0.15, 0.15]), [1, 0]).astype(np.float32)
    small = cv2.resize(pixels, None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA)
    return cv2.blendLinear(
        cv2.resize(cv2.GaussianBlur(small, (0, 0), disc.diameter / 40), size), pixels, cover, 1 - cover
    )


def shrunk(pixels, eye, rng):
    return cv2.resize(pixels, None, fx=1 / 3, fy=1 / 3, interpolation=cv2.INTER_AREA)


CHANGES = {
    "Blur of 1.1 % of the disc": (blurred(0.011), 1),
    "Blur of 2.2 %": (blurred(0.022), 1),
    "Turned, padded, JPEG 90": (turned, 1),
    "Trunks hidden": (hidden, 1),
    "A third of the size": (shrunk, 1 / 3),
    "JPEG 75": (lambda pixels, eye, rng: as_jpeg(pixels, 75), 1),
}


def measured(pixels, zoom=1):
    try:
        eye = analyze(pixels)
    except PhotoError:
        return None, np.full(len(NAMES), np.nan)
    return eye, np.array([eye.measurements[name] for name in NAMES], float) / [zoom, zoom, 1, 1, 1]


def main(data):
    datasets, rng, ratios = {each.layout.name: each for each in find_datasets(data)}, np.random.default_rng(1), []
    for name in SETS:
        for case in (case for case in reported_cases(datasets[name]) if case not in datasets[name].fitted):
            pixels = Photo(case.photo).pixels
            eye, before = measured(pixels)
            if np.isfinite(before[:3]).all():
                ratios.append(
                    [measured(change(pixels, eye, rng), zoom)[1] / before for change, zoom in CHANGES.values()]
                )
    print(f"{len(ratios)} photos\n\n| | Keep an AVR | Median change of CRAE | of CRVE | of fractal dimension ", end="")
    print("| of density | AVR moves over 5 % | A calibre over 8 % off |\n" + "|---" * 8 + "|")
    for title, changes in zip(CHANGES, np.swapaxes(ratios, 0, 1) - 1, strict=True):
        kept = np.isfinite(changes[:, 2]).mean()
        medians = [np.median(each[np.isfinite(each)]) if np.isfinite(each).any() else np.nan for each in changes.T]
        moved, off = (np.abs(changes[:, 2]) > 0.05).mean(), (np.abs(changes[:, :3]) > 0.08).any(axis=1).mean()
        shares = kept, medians[0], medians[1], medians[3], medians[4], moved, off
        print(f"| {title} | " + " | ".join(f"{100 * each:.1f} %" for each in shares) + " |")

    avrs = {
        name: np.array([measured(photo)[1][2] for photo in sorted((data / name).rglob("*.jpg"))])
        for name in ("CHASE_DB1", "ORVS")
    }
    apart = np.abs(np.diff(avrs["CHASE_DB1"].reshape(-1, 2)))
    print(f"\nCHASE_DB1 children whose AVRs differ by over .15: {(apart > 0.15).sum()} of {np.isfinite(apart).sum()}")
    for name, values in avrs.items():
        print(f"{name} photos with an AVR: {np.isfinite(values).sum()} of {len(values)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
