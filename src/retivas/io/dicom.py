"""Read an ophthalmic DICOM file: its pixels, pixel spacing and laterality, and nothing about the patient."""

import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retivas.errors import PhotoError

_JPEG_BASELINE = "1.2.840.10008.1.2.4.50"

warnings.filterwarnings("ignore", module="pydicom")  # they quote the header's values


@dataclass(frozen=True)
class Header:
    pixel_size_um: float | None = None
    eye: str | None = None
    doubts: tuple[str, ...] = ()


def decode_dicom(
    stream: io.BufferedIOBase, check_size: Callable[[int, int], None], check_jpeg: Callable[[bytes, str], object]
) -> tuple[NDArray, Header]:
    import pydicom

    try:
        dataset = pydicom.dcmread(stream, stop_before_pixels=True)
        if "Rows" not in dataset:
            raise PhotoError("the DICOM file holds no picture, or is cut off")
        check_size(dataset.Columns, dataset.Rows)
        if int(dataset.get("NumberOfFrames") or 1) > 1:
            raise PhotoError("the DICOM file holds several frames, as an OCT scan does, not one photo")
        stream.seek(0)
        dataset = pydicom.dcmread(stream)
        syntax = dataset.file_meta.TransferSyntaxUID
        if syntax.is_compressed and not pydicom.pixels.get_decoder(syntax).is_available:
            raise NotImplementedError
        plugin = "pillow" if syntax == _JPEG_BASELINE or syntax in pydicom.uid.JPEG2000TransferSyntaxes else ""
        if syntax == _JPEG_BASELINE:
            check_jpeg(pydicom.encaps.get_frame(dataset.PixelData, 0, number_of_frames=1), "L")
        pixels = pydicom.pixels.pixel_array(dataset, index=0, decoding_plugin=plugin)  # RGB, also from YBR
        if dataset.PhotometricInterpretation == "PALETTE COLOR":
            pixels = pydicom.pixels.apply_color_lut(pixels, dataset)
        elif dataset.PhotometricInterpretation == "MONOCHROME1":
            pixels = 2**dataset.BitsStored - 1 - pixels.astype(np.int32)
        return pixels, _header(dataset)
    except PhotoError:
        raise
    except NotImplementedError:
        raise PhotoError("the DICOM file's compression is not one that can be read") from None
    except Exception:  # its text could quote the header
        raise PhotoError("the DICOM file is damaged or cut off") from None


def _header(dataset: Any) -> Header:
    sides = (str(dataset.get(name, "")).strip().upper() for name in ("ImageLaterality", "Laterality"))
    eye = {"L": "left", "R": "right"}.get(next(filter(None, sides), ""))
    try:
        if not (spacing := dataset.get("PixelSpacing")):
            return Header(eye=eye)
        down, across = (1000 * float(each) for each in spacing)
    except (TypeError, ValueError):
        return Header(eye=eye, doubts=("the DICOM header's pixel spacing is not two numbers",))
    if not abs(down - across) <= 0.01 * down:
        return Header(eye=eye, doubts=("the DICOM header's pixels are not square, so their spacing was not used",))
    return Header(round((down + across) / 2, 9), eye)
