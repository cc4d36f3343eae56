"""Decode a DICOM file's one frame. Where the header and the compressed stream disagree, the stream is believed."""

import struct
from typing import Any, NamedTuple

import imagecodecs
import numpy as np
import pydicom
from numpy.typing import NDArray
from pydicom import uid

from retivas.errors import PhotoError
from retivas.io.jpeg import decode_jpeg

_JPEG = "1.2.840.10008.1.2.4."  # the start of these transfer syntaxes
_JPEG_SYNTAXES = {f"{_JPEG}{number}" for number in (50, 51, 53, 55, 57, 70, 80, 81)}
_LOSSLESS, _JPEG_LS = 0xC3, 0xF7
_FRAME_MARKERS = (0xC0, 0xC1, 0xC2, _LOSSLESS, _JPEG_LS)
_YCC_TO_RGB = np.array([[1, 1, 1], [0, -0.344136, 1.772], [1.402, -0.714136, 0]], np.float32)


class _JpegFrame(NamedTuple):
    marker: int
    bits: int
    shape: tuple[int, int]
    is_subsampled: bool
    says_rgb: bool


def decode_frame(dataset: Any) -> NDArray:
    """Grey with black as the lowest value, or RGB."""
    syntax, colours = dataset.file_meta.TransferSyntaxUID, dataset.PhotometricInterpretation
    if syntax in _JPEG_SYNTAXES or syntax in uid.JPEG2000TransferSyntaxes:
        content = pydicom.encaps.get_frame(dataset.PixelData, 0, number_of_frames=1)
        pixels = _decode_jpeg(content, dataset) if syntax in _JPEG_SYNTAXES else _decode_jpeg_2000(content, dataset)
        if dataset.get("PixelRepresentation") == 1 and pixels.dtype.kind == "u":  # these streams store no sign
            half = 2 ** (dataset.BitsStored - 1)
            pixels = (pixels.astype(np.int32) + half) % (2 * half) - half
    elif syntax in (*uid.UncompressedTransferSyntaxes, uid.RLELossless):
        plugin = "pydicom" if syntax == uid.RLELossless else ""  # not another one that happens to be installed
        pixels = pydicom.pixels.pixel_array(dataset, index=0, raw=True, decoding_plugin=plugin)
        pixels = _as_tagged(pixels, dataset)
    else:
        raise PhotoError("the DICOM file's compression is not one that can be read")

    if pixels.dtype.kind == "i" and pixels.min() < 0:
        pixels = pixels.astype(np.int32) - pixels.min()
    if colours == "PALETTE COLOR":
        return pydicom.pixels.apply_color_lut(pixels, dataset)
    return 2**dataset.BitsStored - 1 - pixels.astype(np.int32) if colours == "MONOCHROME1" else pixels


def _decode_jpeg_2000(content: bytes, dataset: Any) -> NDArray:
    right, bottom, left, top = struct.unpack_from(">4I", content, content.index(b"\xff\x4f\xff\x51") + 8)
    _check_shape((bottom - top, right - left), dataset)
    pixels = imagecodecs.jpeg2k_decode(content)
    # The decoder undoes the stream's own colour transform, which some headers call YBR_FULL.
    return _as_tagged(pixels, dataset) if pixels.ndim == 3 and _looks_like_ycc(pixels, dataset.BitsStored) else pixels


def _decode_jpeg(content: bytes, dataset: Any) -> NDArray:
    frame, is_grey = _read_jpeg_frame(content), dataset.SamplesPerPixel == 1
    _check_shape(frame.shape, dataset)
    if frame.marker == _JPEG_LS:
        return _as_tagged(imagecodecs.jpegls_decode(content), dataset)
    pixels = decode_jpeg(content, is_grey)  # also where its colours are not used, as it alone notices damage
    if is_grey:
        return imagecodecs.jpeg8_decode(content) if pixels is None else pixels

    if frame.is_subsampled and not frame.says_rgb and pixels is not None:
        return pixels  # as most cameras store it
    stored = imagecodecs.jpeg8_decode(content, colorspace="RGB", outcolorspace="RGB")  # so, unconverted
    if frame.marker == _LOSSLESS:
        return _as_tagged(stored, dataset)
    is_tagged_ycc = dataset.PhotometricInterpretation.startswith("YBR")
    if frame.says_rgb == is_tagged_ycc:  # they disagree, or a silent stream is tagged RGB
        is_ycc = _looks_like_ycc(stored, frame.bits)
    else:  # in YCbCr, no dark colour has both chromas near zero
        is_ycc = is_tagged_ycc and max(_darkest(stored, frame.bits)) > 0.1
    return _ycc_to_rgb(stored, frame.bits) if is_ycc or frame.is_subsampled else stored


def _read_jpeg_frame(content: bytes) -> _JpegFrame:
    """Walk the stream's segments up to the one that describes the frame."""
    place, adobe_says_rgb = 2, False
    while True:
        place = content.index(b"\xff", place)
        marker, length = struct.unpack_from(">BH", content, place + 1)
        if marker == 0xFF:  # a fill byte
            place += 1
            continue
        segment = content[place + 4 : place + 2 + length]
        if marker in _FRAME_MARKERS:
            if content.find(b"\xff\xd9", place) < 0:  # some decoders would fill in the rest
                raise ValueError("the stream has no end")
            bits, height, width = struct.unpack_from(">BHH", segment)
            names, sampling = segment[6::3], segment[7::3]
            return _JpegFrame(marker, bits, (height, width), len(set(sampling)) > 1, adobe_says_rgb or names == b"RGB")
        if marker == 0xEE and segment.startswith(b"Adobe"):
            adobe_says_rgb = segment[11] == 0
        place += 2 + length


def _check_shape(shape: tuple[int, int], dataset: Any) -> None:
    """Before decoding, as only the header's size has been held to the limit."""
    if shape != (dataset.Rows, dataset.Columns):
        raise PhotoError("the DICOM file is damaged: its picture does not have the size that its header states")


def _looks_like_ycc(stored: NDArray, bits: int) -> bool:
    """Black has both chromas at half scale, and dark retina has them to either side. In RGB, its blue is lowest."""
    second, third = _darkest(stored, bits)
    return abs((second + third) / 2 - 0.5) < 0.15 and third > second - 0.04


def _darkest(stored: NDArray, bits: int) -> list[float]:
    """The second and third components, from 0 to 1, where the first is lowest."""
    samples = stored[::4, ::4].reshape(-1, 3) / 2**bits
    return np.median(samples[samples[:, 0] <= np.percentile(samples[:, 0], 2), 1:], axis=0).tolist()


def _as_tagged(stored: NDArray, dataset: Any) -> NDArray:
    is_ycc = dataset.PhotometricInterpretation.startswith("YBR_FULL") and stored.ndim == 3
    return _ycc_to_rgb(stored, dataset.BitsStored) if is_ycc else stored


def _ycc_to_rgb(stored: NDArray, bits: int) -> NDArray:
    """pydicom's conversion takes 8 bits only."""
    centred = stored - np.array([0, 2 ** (bits - 1), 2 ** (bits - 1)], np.float32)
    return np.rint(centred @ _YCC_TO_RGB).clip(0, 2**bits - 1).astype(stored.dtype)
