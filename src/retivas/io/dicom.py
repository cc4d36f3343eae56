"""Read an ophthalmic DICOM file: its pixels, pixel spacing and laterality, and nothing about the patient."""

import gzip
import io
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retivas.errors import PhotoError

# The preamble, or without one the first element.
SIGNATURE = re.compile(rb".{128}DICM|\x02\0[\0\1]\0(UL|OB)|\x08\0[\0\5\x08\x12\x16]\0([A-Z]{2}.\0|.\0{3})", re.DOTALL)
_JPEG_BASELINE = "1.2.840.10008.1.2.4.50"

warnings.filterwarnings("ignore", module="pydicom")  # they quote the header's values


@dataclass(frozen=True)
class Header:
    pixel_size_um: float | None = None
    eye: str | None = None
    doubts: tuple[str, ...] = ()


def is_dicom(path: Path) -> bool:
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
        return bool(SIGNATURE.match(stream.read(132)))


def decode_dicom(
    stream: io.BufferedIOBase, check_size: Callable[[int, int], None], check_jpeg: Callable[[bytes, str], object]
) -> tuple[NDArray, Header]:
    import pydicom

    try:
        dataset = pydicom.dcmread(stream, stop_before_pixels=True, force=True)
        if "Rows" not in dataset:
            raise PhotoError("the DICOM file holds no picture, or is cut off")
        check_size(dataset.Columns, dataset.Rows)
        if int(dataset.get("NumberOfFrames") or 1) > 1:
            raise PhotoError("the DICOM file holds several frames, as an OCT scan does, not one photo")
        stream.seek(0)
        dataset = pydicom.dcmread(stream, force=True)
        dataset.file_meta.setdefault("TransferSyntaxUID", pydicom.uid.ImplicitVRLittleEndian)  # plain pixels
        syntax = dataset.file_meta.TransferSyntaxUID
        if syntax.is_compressed and not pydicom.pixels.get_decoder(syntax).is_available:
            raise NotImplementedError
        plugin = "pillow" if syntax == _JPEG_BASELINE or syntax in pydicom.uid.JPEG2000TransferSyntaxes else ""
        if syntax == _JPEG_BASELINE:
            check_jpeg(pydicom.encaps.get_frame(dataset.PixelData, 0, number_of_frames=1), "L")
        pixels = pydicom.pixels.pixel_array(dataset, index=0, decoding_plugin=plugin)  # RGB, also from YBR
        if pixels.dtype.kind == "i" and pixels.min() < 0:
            pixels = pixels.astype(np.int32) - pixels.min()
        if dataset.PhotometricInterpretation == "PALETTE COLOR":
            pixels = pydicom.pixels.apply_color_lut(pixels, dataset)
        elif dataset.PhotometricInterpretation == "MONOCHROME1":
            pixels = 2**dataset.BitsStored - 1 - pixels.astype(np.int32)
        return pixels, _header(dataset)
    except PhotoError:
        raise
    except MemoryError as error:
        raise PhotoError("the DICOM file is too large for the memory") from error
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
