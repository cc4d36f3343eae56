"""A bank of even Gabor filters (Memari eq. 1-4), applied through the Fourier transform."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from retivas.arrays import Floats
from retivas.parameters import Parameters, between


@dataclass(frozen=True)
class GaborBank(Parameters):
    """Lengths are in pixels."""

    angles: int = between(12, 1, 90, "The number of directions.")
    wavelength: float = between(15.8, 2, 100, "The stripes' wavelength; a longer one favours wider vessels.")
    sigma: float = between(1.18, 0.3, 30, "The width of the envelope across the vessel.")
    aspect: float = between(0.169, 0.05, 5, "The envelope's width over its length; smaller makes the kernel longer.")


def gabor_kernel(bank: GaborBank, angle: float) -> Floats:
    """The kernel whose stripes are normal to ``angle``. It sums to 0, and its positive part to 1."""
    reach = int(np.ceil(3 * bank.sigma * max(1, 1 / bank.aspect)))
    y, x = np.ogrid[-reach : reach + 1, -reach : reach + 1]
    cos, sin = np.cos(angle), np.sin(angle)
    across, along = x * cos + y * sin, y * cos - x * sin  # eq. 3-4, with the sign that makes them a rotation
    envelope = np.exp(-(across**2 + (bank.aspect * along) ** 2) / (2 * bank.sigma**2))
    carrier = np.cos(2 * np.pi * across / bank.wavelength)  # eq. 2
    weights = envelope * (carrier - np.average(carrier, weights=envelope))
    return weights / weights[weights > 0].sum()


def gabor_response(image: Floats, bank: GaborBank) -> Floats:
    """Each pixel's greatest response over the angles: positive on a bright line, negative beside it."""
    best = np.full(image.shape, -np.inf, np.float32)
    for _, response in responses_by_angle(image, bank):
        np.maximum(best, response, out=best)
    return best


def responses_by_angle(image: Floats, bank: GaborBank) -> Iterator[tuple[float, Floats]]:
    """Each kernel's angle and its response to an (H, W) picture. A response is overwritten by the next.

    The transform wraps around, so the picture needs a margin that holds nothing of interest.
    """
    height, width = image.shape
    shape = cv2.getOptimalDFTSize(height), cv2.getOptimalDFTSize(width)
    padded = cv2.copyMakeBorder(image, 0, shape[0] - height, 0, shape[1] - width, cv2.BORDER_REPLICATE)
    spectrum = cv2.dft(padded.astype(np.float32, copy=False), flags=cv2.DFT_SCALE)
    response = np.empty(shape, np.float32)
    # Only grids of the working size are remembered: a bank for a photo's own size can take gigabytes.
    spectra = _remembered_spectra if padded.size <= 2**20 else _spectra
    for number, gains in enumerate(spectra(shape, bank)):
        np.multiply(spectrum, gains, out=response)
        yield number * np.pi / bank.angles, cv2.idft(response, response, cv2.DFT_REAL_OUTPUT)[:height, :width]


def _spectra(shape: tuple[int, int], bank: GaborBank) -> Iterator[Floats]:
    """Each angle's frequency response, to multiply element by element with OpenCV's packed spectrum."""
    height, width = shape
    for angle in np.arange(bank.angles) * np.pi / bank.angles:
        weights = gabor_kernel(bank, angle)
        offsets = np.arange(len(weights)) - len(weights) // 2
        centred = np.zeros(shape, np.float32)
        np.add.at(centred, np.ix_(offsets % height, offsets % width), weights)
        # An even kernel's response is real, so each real part is copied over the imaginary part beside it.
        packed = cv2.dft(centred)
        packed[:, 2::2] = packed[:, 1:-1:2]
        for column in (0, -1) if width % 2 == 0 else (0,):
            packed[2::2, column] = packed[1:-1:2, column]
        yield packed


@functools.lru_cache(maxsize=8)
def _remembered_spectra(shape: tuple[int, int], bank: GaborBank) -> list[Floats]:
    return list(_spectra(shape, bank))
