"""How much measurements change when HRF's test photos are mirrored, turned, shrunk or recompressed.

python benchmarks/invariance.py DATA
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from retivas import Photo, analyze
from retivas.evaluation.agreement import CALIBRES
from retivas.evaluation.datasets import find_datasets

NAMES = (*CALIBRES, "artery_tortuosity", "vein_tortuosity", "vessel_arcade_angle_deg")


def turned(pixels, degrees=20):
    pixels = np.pad(pixels, [(500, 500), (0, 0), (0, 0)])
    height, width = pixels.shape[:2]
    return cv2.warpAffine(
        pixels, cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1), (width, height), flags=cv2.INTER_CUBIC
    )


def shrunk(pixels):
    return cv2.resize(pixels, None, fx=0.7, fy=0.7, interpolation=cv2.INTER_AREA)


def recompressed(pixels):
    packed = cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 80])[1]
    return cv2.imdecode(packed, cv2.IMREAD_COLOR_RGB)


CHANGES = {
    "Mirrored": (np.fliplr, 1),
    "Turned by 20 degrees": (turned, 1),
    "At 70 % size": (shrunk, 0.7),
    "JPEG quality 80": (recompressed, 1),
    "All four": (lambda pixels: recompressed(shrunk(turned(np.fliplr(pixels)))), 0.7),
}


def measured(pixels, zoom=1):
    values = analyze(pixels).measurements
    return np.array([values[name] for name in NAMES], float) / [zoom, zoom, 1, 1, 1, 1]


def main(data):
    hrf = next(each for each in find_datasets(data) if each.layout.name == "HRF")
    changes = []
    for case in hrf.subsets["11-15"]:
        pixels = Photo(case.photo).pixels
        changes.append(
            np.array([measured(change(pixels), zoom) for change, zoom in CHANGES.values()]) / measured(pixels)
        )
    print(
        "| Median change | CRAE | CRVE | AVR | Artery tortuosity | Vein tortuosity | Arcade angle |\n"
        + "|---" * 7
        + "|"
    )
    for title, medians in zip(CHANGES, np.nanmedian(np.abs(np.array(changes) - 1), axis=0), strict=True):
        print(f"| {title} | " + " | ".join(f"{100 * each:.1f} %" for each in medians) + " |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
