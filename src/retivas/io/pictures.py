"""Decode a picture file into an upright array, at the depth at which it was stored."""

import gzip
import io
import re
from contextlib import suppress
from os import PathLike
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError
from PIL.PngImagePlugin import PngImageFile
from PIL.TiffImagePlugin import TiffImageFile

from retivas.errors import PhotoError
from retivas.io import dicom
from retivas.io.grid import TOO_LARGE, Header, check_size, tiff_header, upright
from retivas.io.jpeg import decode_jpeg
from retivas.io.pillow import FORMATS, decode_with_pillow, open_with_pillow

# Archives of OCT devices, with the software that opens them. They get a failed row, so that no eye goes missing.
_ARCHIVES = {
    ".fda": "Topcon's IMAGEnet",
    ".fds": "Topcon's IMAGEnet",
    ".e2e": "Heidelberg Eye Explorer",
    ".vol": "Heidelberg Eye Explorer",
}
_UNREAD = "heic|heif|avif|jxl"  # photos all the same: they must fail, not go missing
_SUFFIX = re.compile(
    rf"\.(jpe?g|jpe|jfif|png|tiff?|bmp|gif|p[pgbn]m|webp|jp2|j2k|jpx|dcm|dicom|{_UNREAD})(\.gz)?$", re.IGNORECASE
)
_TIFF_SIGNATURE = re.compile(rb"II[*+]\0|MM\0[*+]")
_SIGNATURE = re.compile(
    rb"\xff\xd8\xff|\x89PNG|II[*+]\0|MM\0[*+]|RIFF....WEBP|....jP  |\xffO\xffQ|BM....\0{4}|P[56]\s+(#|\d+\s+\d+\s)",
    re.DOTALL,
)
_USUAL_COMPRESSIONS = {"raw", "packbits", "tiff_lzw", "tiff_deflate", "tiff_adobe_deflate", "jpeg"}


class _Unpacked(gzip.GzipFile):
    def fileno(self) -> int:
        raise io.UnsupportedOperation  # given one, Pillow would read the packed bytes


def unpacked(stream: io.BufferedIOBase, name: str) -> io.BufferedIOBase:
    return _Unpacked(fileobj=stream) if name.lower().endswith(".gz") else stream


def is_picture_name(name: str) -> bool:
    """Whether a file name has a picture's extension and is not hidden."""
    return not name.startswith(".") and _SUFFIX.search(name) is not None


def is_device_archive(name: str) -> bool:
    return Path(name).suffix.lower() in _ARCHIVES


def has_picture_content(path: Path) -> bool:
    """By its first bytes. DICOM files often have no extension."""
    if not path.is_file() or path.name.upper() == "DICOMDIR":
        return False
    try:
        with path.open("rb") as stream:
            start = stream.read(132)
        return bool(_SIGNATURE.match(start) or dicom.SIGNATURE.match(start))
    except OSError:
        return not path.suffix  # it will fail with its cause


def picture_stem(name: str) -> str:
    """A file name without its picture extension: ``im0001.ah.ppm.gz`` gives ``im0001.ah``."""
    return _SUFFIX.sub("", name)


def read_picture(path: str | PathLike[str]) -> NDArray:
    return read_with_header(path)[0]


def read_with_header(path: str | PathLike[str]) -> tuple[NDArray, Header]:
    """Return (height, width), or (height, width, 3 or 4) as RGB(A), turned as its EXIF orientation says.

    The content decides the format, not the extension; a name that ends in ``.gz`` is unpacked first.
    """
    path = Path(path)
    if software := _ARCHIVES.get(path.suffix.lower()):
        raise PhotoError(
            f"a {path.suffix.lower()} file is an OCT device's own archive; open it in {software}, "
            "and export the fundus photo as TIFF, PNG, JPEG or DICOM"
        )
    try:
        if path.stat().st_size == 0 or not path.is_file():
            raise PhotoError("the file is empty" if path.is_file() else "it is not a file")
        with path.open("rb") as stream:
            return _decode(unpacked(stream, path.name))
    except PhotoError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise PhotoError(TOO_LARGE) from error
    except UnidentifiedImageError as error:
        raise PhotoError(
            f"not a picture in a known format ({', '.join(FORMATS)}, DICOM), or its header is damaged"
        ) from error
    except Exception as error:  # decoders raise many types on damaged bytes
        if isinstance(error, OSError) and error.strerror:
            raise PhotoError(f"cannot read {path.name}: {error.strerror}") from error
        raise PhotoError(f"the file is damaged or cut off: {error}") from error


def _decode(stream: io.BufferedIOBase) -> tuple[NDArray, Header]:
    start = stream.read(132)
    stream.seek(0)
    if dicom.SIGNATURE.match(start):  # first, as its preamble may be that of a TIFF file
        return dicom.decode_dicom(stream)
    if _TIFF_SIGNATURE.match(start):
        return _decode_tiff(stream)
    return _decode_other(stream), Header()


def _decode_tiff(stream: io.BufferedIOBase) -> tuple[NDArray, Header]:
    """Pillow reads the usual file of one shallow page, which spares the import of tifffile."""
    with suppress(UnidentifiedImageError):  # Pillow knows no float colour, nor all BigTIFF
        image = open_with_pillow(stream)
        assert isinstance(image, TiffImageFile)
        tags, tag = image.tag_v2, ExifTags.Base
        is_shallow = np.max(tags.get(tag.BitsPerSample, 8)) <= 8
        has_one_page = not image.is_animated and tag.SubIFDs not in tags
        if is_shallow and has_one_page and image.info["compression"] in _USUAL_COMPRESSIONS:
            check_size(*image.size)
            across, down = (float(tags.get(name, 0)) for name in (tag.XResolution, tag.YResolution))
            header = tiff_header(across, down, tags.get(tag.Orientation, 1))
            return decode_with_pillow(image), header

    from retivas.io.tiff import decode_tiff

    return decode_tiff(io.BytesIO(_content(stream)))


def _decode_other(stream: io.BufferedIOBase) -> NDArray:
    image = open_with_pillow(stream)
    check_size(*image.size)
    # Pillow would cut deep colour to 8 bits, which leaves 16 levels of a 12-bit photo.
    if image.mode in ("RGB", "RGBA") and image.format == "JPEG2000":
        import imagecodecs

        return imagecodecs.jpeg2k_decode(_content(stream))
    if image.mode in ("RGB", "RGBA") and (image.format == "PPM" or _is_deep_png(image)):
        return _decode_with_opencv(_content(stream), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR_RGB)
    if image.format in ("JPEG", "MPO") and image.mode in ("L", "RGB"):
        pixels = decode_jpeg(_content(stream), image.mode == "L")
        if pixels is not None:
            return upright(pixels, image.getexif().get(ExifTags.Base.Orientation, 1))
    return decode_with_pillow(image)


def _decode_with_opencv(content: bytes, flags: int) -> NDArray:
    if (pixels := cv2.imdecode(np.frombuffer(content, np.uint8), flags)) is None:
        raise OSError("its pixels cannot be decoded")
    return pixels


def _is_deep_png(image: Image.Image) -> bool:
    return isinstance(image, PngImageFile) and ";16" in str(image.tile[0].args)


def _content(stream: io.BufferedIOBase) -> bytes:
    stream.seek(0)
    return stream.read()
