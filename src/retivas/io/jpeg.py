"""Decode a JPEG stream, and notice when it is damaged."""

import re

import simplejpeg
from numpy.typing import NDArray


def decode_jpeg(content: bytes, is_grey: bool) -> NDArray | None:
    """The other decoders return a garbled picture from damaged data. None means a harmless oddity, left to them."""
    try:
        pixels = simplejpeg.decode_jpeg(content, "GRAY" if is_grey else "RGB", strict=True)
    except ValueError as error:
        spare = re.search(r"(\d+) extraneous bytes before marker 0x(..)", str(error))
        is_in_header = spare and not "d0" <= spare[2] <= "d9"
        is_padding = spare and spare[2] == "d9" and bytes(int(spare[1])) + b"\xff\xd9" in content
        if re.search("Corrupt|Premature", str(error)) and not (is_in_header or is_padding):
            raise
        return None
    return pixels[..., 0] if is_grey else pixels
