"""DICOM files as fundus cameras write them."""

import imagecodecs
import numpy as np
from pydicom import Dataset, FileMetaDataset, encaps, uid

PATIENT = "Secretname^Jane"
ENCODINGS = {
    "jpeg": (uid.JPEGBaseline8Bit, lambda pixels: imagecodecs.jpeg8_encode(pixels, 97)),
    "lossless": (
        uid.JPEGLosslessSV1,
        lambda pixels: imagecodecs.jpeg8_encode(pixels, lossless=True, predictor=1, bitspersample=8 * pixels.itemsize),
    ),
    "jpeg-ls": (uid.JPEGLSLossless, imagecodecs.jpegls_encode),
    "jpeg2000": (
        uid.JPEG2000Lossless,
        lambda pixels: imagecodecs.jpeg2k_encode(pixels, 0, codecformat="j2k", mct=False),
    ),
}


def write_dicom(path, pixels, encoding=None, **fields):
    dataset, is_colour = Dataset(), pixels.ndim == 3
    dataset.file_meta = FileMetaDataset()
    dataset.SOPClassUID, dataset.SOPInstanceUID = uid.OphthalmicPhotography8BitImageStorage, "1.2.3.4"
    dataset.PatientName, dataset.PatientID = PATIENT, "ID90210"
    dataset.set_pixel_data(np.ascontiguousarray(pixels), "RGB" if is_colour else "MONOCHROME2", 8 * pixels.itemsize)
    if encoding:
        dataset.file_meta.TransferSyntaxUID, encode = ENCODINGS[encoding]
        dataset.PixelData = encaps.encapsulate([bytes(encode(np.ascontiguousarray(pixels)))])
        dataset["PixelData"].VR = "OB"
        if encoding == "jpeg" and is_colour:
            dataset.PhotometricInterpretation = "YBR_FULL_422"
    for name, value in fields.items():
        setattr(dataset, name, value)
    dataset.save_as(path, enforce_file_format=True)
    return path
