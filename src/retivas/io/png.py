"""Write a mostly flat picture as PNG. ISA-L packs long runs many times faster than the encoders' own zlib."""

import struct

import numpy as np
from isal import isal_zlib

from retivas.arrays import Bytes, Mask

_BAND_BYTES = 2**18  # rows are packed in bands that fit the processor's cache


def encode_png(pixels: Bytes | Mask, palette: bytes = b"") -> bytes:
    """8-bit grey or RGB, or a mask as 0 and 255; or, with a palette whose first colour is transparent, its indices."""
    height, width = pixels.shape[:2]
    colour_type = 3 if palette else 2 if pixels.ndim == 3 else 0
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, colour_type, 0, 0, 0),
        *([b"PLTE" + palette, b"tRNS\0"] if palette else []),
        b"IDAT" + _packed_rows(pixels.reshape(height, -1)),
        b"IEND",
    ]
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", isal_zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def _packed_rows(rows: Bytes | Mask) -> bytes:
    band_height = _BAND_BYTES // rows.shape[1] + 1
    band = np.zeros((band_height, 1 + rows.shape[1]), np.uint8)  # each row starts with its filter: none
    packer, parts = isal_zlib.compressobj(1), []
    for top in range(0, len(rows), band_height):
        some = rows[top : top + band_height]
        band[: len(some), 1:] = some.view(np.uint8) * np.uint8(255) if some.dtype == bool else some
        parts.append(packer.compress(band[: len(some)].data))
    return b"".join([*parts, packer.flush()])
