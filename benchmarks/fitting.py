"""The photos that constants may be fitted on, held in memory, and what the fitting scripts share."""

import argparse
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from retivas.evaluation.datasets import find_datasets
from retivas.imaging.field import Field, find_field
from retivas.io.masks import read_mask
from retivas.io.photos import Photo

SET_WEIGHTS = {"DRIVE": 1.9, "CHASE_DB1": 0.8, "HRF": 0.8}
LONGEST_SIDE = 1800


@dataclass(frozen=True)
class Labelled:
    photo: Photo
    field: Field
    truth: np.ndarray  # the share of each pixel that is vessel


def load(case):
    """Large photos are halved, which every method would do anyway."""
    pixels, truth = Photo(case.photo).pixels, read_mask(case.truth).astype(np.float32)
    while max(truth.shape) > LONGEST_SIDE:
        pixels, truth = (cv2.resize(a, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for a in (pixels, truth))
    return Labelled(Photo(Photo(pixels).green), find_field(pixels), truth)


def fitting_photos(folder):
    cv2.setNumThreads(1)
    usable = (data for data in find_datasets(folder) if data.fitted and data.layout.strokes == "true")
    return {data.layout.name: [load(case) for case in data.fitted] for data in usable}


def split(photos):
    """Those to fit on, and every fourth to check the fit with."""
    return [photo for number, photo in enumerate(photos) if number % 4 != 1], photos[1::4]


def soft_dice(mask, truth):
    return 2 * truth[mask].sum() / (mask.sum() + truth.sum())


def fitting_parser(description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("method", help="such as fcm or fcm:paper")
    parser.add_argument("--start", type=Path, help="a TOML file to start from")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--drive-weight", type=float, default=SET_WEIGHTS["DRIVE"], help="each other set weighs 0.8")
    return parser


def set_weights(arguments):
    return SET_WEIGHTS | {"DRIVE": arguments.drive_weight}
