"""Write a mostly flat picture as PNG. ISA-L packs long runs many times faster than the encoders' own zlib."""

import struct

import numpy as np
from isal import isal_zlib

from retivas.arrays import Bytes


def encode_png(pixels: Bytes, palette: bytes = b"") -> bytes:
    """8-bit grey or RGB; or, with a palette whose first colour is transparent, indices into it."""
    height, width = pixels.shape[:2]
    rows = np.empty((height, 1 + pixels[0].size), np.uint8)
    rows[:, 0], rows[:, 1:] = 0, pixels.reshape(height, -1)  # each row starts with its filter: none
    colour_type = 3 if palette else 2 if pixels.ndim == 3 else 0
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, colour_type, 0, 0, 0),
        *([b"PLTE" + palette, b"tRNS\0"] if palette else []),
        b"IDAT" + isal_zlib.compress(rows.data, 1),
        b"IEND",
    ]
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", isal_zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
