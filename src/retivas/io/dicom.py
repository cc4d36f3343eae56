"""Read an ophthalmic DICOM file: its pixels, pixel spacing and laterality, and nothing about the patient."""

import io
import re
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retivas.arrays import Bytes
from retivas.errors import PhotoError
from retivas.io.grid import Header, check_size, is_pixel_shape, pixel_aspect

# The preamble, or without one the first element.
SIGNATURE = re.compile(rb".{128}DICM|\x02\0[\0\1]\0(UL|OB)|\x08\0[\0\5\x08\x12\x16]\0([A-Z]{2}.\0|.\0{3})", re.DOTALL)
_SIDES = {"L": "left", "R": "right"}

warnings.filterwarnings("ignore", module="pydicom")  # they quote the header's values


def decode_dicom(stream: io.BufferedIOBase) -> tuple[NDArray, Header]:
    import pydicom

    from retivas.io.dicom_pixels import decode_frame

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
        return decode_frame(dataset), _header(dataset)
    except PhotoError:
        raise
    except MemoryError as error:
        raise PhotoError("the DICOM file is too large for the memory") from error
    except Exception:  # its text could quote the header
        raise PhotoError("the DICOM file is damaged or cut off") from None


def encode_dicom(pixels: Bytes, header: Header) -> bytes:
    """A file that holds these square pixels, their size and the eye, and nothing else."""
    import pydicom

    dataset, stream = pydicom.Dataset(), io.BytesIO()
    dataset.SOPClassUID = pydicom.uid.SecondaryCaptureImageStorage
    dataset.SOPInstanceUID = pydicom.uid.generate_uid(entropy_srcs=["retivas"])  # the same photo gives the same file
    colours = "RGB" if pixels.ndim == 3 else "MONOCHROME2"
    dataset.set_pixel_data(np.ascontiguousarray(pixels), colours, 8, generate_instance_uid=False)
    if header.pixel_size_um:
        dataset.PixelSpacing = [f"{header.pixel_size_um / 1000:.10g}"] * 2
    if header.eye:
        dataset.ImageLaterality = header.eye[0].upper()
    dataset.save_as(stream, enforce_file_format=True)
    return stream.getvalue()


def _header(dataset: Any) -> Header:
    sides = [dataset.get("ImageLaterality"), *_in_groups(dataset, "FrameAnatomySequence", "FrameLaterality")]
    side = next(filter(None, (str(each or "").strip() for each in [*sides, dataset.get("Laterality")])), "")
    eye = _SIDES.get(side.upper())

    spacings = [dataset.get("PixelSpacing"), *_in_groups(dataset, "PixelMeasuresSequence", "PixelSpacing")]
    spacing = next(filter(None, spacings), None)
    if millimetres := _pixel_sides(spacing):
        aspect = pixel_aspect(*millimetres)
        size = sum(millimetres) / 2 if aspect == 1 else min(millimetres)
        return Header(round(1000 * size, 9), eye, pixel_aspect=aspect)
    # These give the shape of a pixel, but not its size on the retina.
    shape = _pixel_sides(dataset.get("PixelAspectRatio")) or _pixel_sides(dataset.get("ImagerPixelSpacing")) or (1, 1)
    doubts = ("the DICOM header's pixel spacing is not two plausible numbers",) if spacing else ()
    return Header(None, eye, doubts, pixel_aspect(*shape))


def _in_groups(dataset: Any, sequence: str, name: str) -> Iterator[Any]:
    """An attribute's values in the functional groups, where the newer kinds of file keep it."""
    for groups in ("PerFrameFunctionalGroupsSequence", "SharedFunctionalGroupsSequence"):
        for group in dataset.get(groups) or ():
            yield from (item.get(name) for item in group.get(sequence) or ())


def _pixel_sides(value: Any) -> tuple[float, float] | None:
    """The height and the width."""
    try:
        height, width = map(float, value)
    except TypeError, ValueError:
        return None
    return (height, width) if is_pixel_shape(height, width) else None
