"""Tables of the shade that a vessel casts on a blurred photo, from which `retivas.measure.widths` reads its model."""

import functools

import numpy as np

from retivas.arrays import Floats

ROUND = "round"
# Darkness against the distance from the centreline, in full widths at half depth. A photo's vessels share one shape.
SHAPES = {
    "flat": lambda x: (np.abs(x) < 0.5) * 1.0,
    ROUND: lambda x: np.sqrt((1 - 3 * x**2).clip(0)),
    "bell": lambda x: 0.5 ** (4 * x**2),
}
_REFLEX_SIGMA = 0.12  # widths
REFLEX_AREA = _REFLEX_SIGMA * (2 * np.pi) ** 0.5
# A shade's extent is its width plus twice the blur. Rows go by the blur's share of that, and columns by the distance.
ROWS, PER_EXTENT = 192, 192
COLUMNS = 2 * PER_EXTENT


@functools.cache
def shade_table(shape: str) -> Floats:
    """(`ROWS`, `COLUMNS`, 6): the shade and the light reflex, with their derivatives by place and by log blur."""
    share = (np.arange(ROWS)[:, None] + 0.5) / ROWS
    width, sigma = 1 - share, share / 2
    # Spectra stay exact for a vessel that is far thinner than a column.
    frequencies = 2 * np.pi * np.fft.rfftfreq(2 * COLUMNS, 1 / PER_EXTENT)
    fine = np.fft.fftfreq(2**15, 1 / 64)
    spectrum = np.fft.rfft(SHAPES[shape](fine)).real * fine[1]
    shade = np.interp(frequencies * width, 2 * np.pi * np.fft.rfftfreq(len(fine), fine[1]), spectrum)
    reflex = REFLEX_AREA * np.exp(-0.5 * (frequencies * width * _REFLEX_SIGMA) ** 2)
    spread = (frequencies * sigma) ** 2
    blurring = PER_EXTENT * width * np.exp(-spread / 2)
    parts = [each * blurring * factor for each in (shade, reflex) for factor in (1, 1j * frequencies, -spread)]
    return np.stack([np.fft.irfft(part)[:, :COLUMNS] for part in parts], axis=-1, dtype=np.float32)
