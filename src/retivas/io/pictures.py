"""Decode a picture file into an upright array, at the depth at which it was stored."""

import gzip
import io
import re
import warnings
from os import PathLike
from pathlib import Path

import cv2
import numpy as np
import simplejpeg
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError
from PIL.PngImagePlugin import PngImageFile

from retivas.errors import PhotoError
from retivas.io import dicom
from retivas.io.dicom import Header, decode_dicom, is_dicom

MAX_PIXELS = 100_000_000
_TOO_LARGE = f"the picture is past the limit of {MAX_PIXELS // 10**6} megapixels"
_UNREAD = "heic|heif|avif|jxl"  # photos all the same: they must fail, not go missing
_SUFFIX = re.compile(
    rf"\.(jpe?g|jpe|jfif|png|tiff?|bmp|gif|p[pgbn]m|webp|jp2|j2k|jpx|dcm|dicom|{_UNREAD})(\.gz)?$", re.IGNORECASE
)
_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "GIF", "PPM", "WEBP", "JPEG2000")
_SIGNATURE = re.compile(
    rb"\xff\xd8\xff|\x89PNG|II[*+]\0|MM\0[*+]|RIFF....WEBP|....jP  |BM....\0{4}|P[56]\s+(#|\d+\s+\d+\s)", re.DOTALL
)
_PLAIN_MODES = {"L", "RGB", "RGBA", "I", "I;16", "I;16B", "I;16L", "F"}

# Pillow warns from 89 megapixels on; MAX_PIXELS is the limit that holds here.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning, module="PIL")


class _Unpacked(gzip.GzipFile):
    def fileno(self) -> int:
        raise io.UnsupportedOperation  # given one, Pillow would read the packed bytes


def is_picture_name(name: str) -> bool:
    """Whether a file name has a picture's extension and is not hidden."""
    return not name.startswith(".") and _SUFFIX.search(name) is not None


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
    try:
        if path.stat().st_size == 0 or not path.is_file():
            raise PhotoError("the file is empty" if path.is_file() else "it is not a file")
        with _Unpacked(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            return decode_dicom(stream, _check_size, _decode_jpeg) if is_dicom(path) else (_decode(stream), Header())
    except PhotoError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise PhotoError(_TOO_LARGE) from error
    except UnidentifiedImageError as error:
        raise PhotoError(
            f"not a picture in a known format ({', '.join(_FORMATS)}, DICOM), or its header is damaged"
        ) from error
    except Exception as error:  # decoders raise many types on damaged bytes
        if isinstance(error, OSError) and error.strerror:
            raise PhotoError(f"cannot read {path.name}: {error.strerror}") from error
        raise PhotoError(f"the file is damaged or cut off: {error}") from error


def from_pillow(image: Image.Image) -> NDArray:
    """A Pillow image's pixels, with any palette or other colour model resolved."""
    if image.mode not in _PLAIN_MODES:
        image = image.convert("L" if image.mode == "1" else "RGBA" if image.mode.endswith("A") else "RGB")
    return np.asarray(image)


def _decode(stream: io.BufferedIOBase) -> NDArray:
    try:
        image = Image.open(stream, formats=_FORMATS)  # type: ignore[arg-type]
    except UnidentifiedImageError:
        stream.seek(0)
        if stream.read(4) in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"):  # Pillow knows no float colour, nor all BigTIFF
            return _decode_deep_tiff(_content(stream))
        raise
    _check_size(*image.size)
    # Pillow would cut deep colour to 8 bits, which leaves 16 levels of a 12-bit photo.
    if image.format == "TIFF" and np.max(image.getexif().get(ExifTags.Base.BitsPerSample, 8)) > 8:
        return _decode_deep_tiff(_content(stream))
    if image.mode in ("RGB", "RGBA") and (image.format in ("JPEG2000", "PPM") or _is_deep_png(image)):
        return _decode_with_opencv(_content(stream), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR_RGB)
    if image.format in ("JPEG", "MPO") and image.mode in ("L", "RGB"):
        pixels = _decode_jpeg(_content(stream), image.mode)
        if pixels is not None:
            return _upright(pixels, image.getexif().get(ExifTags.Base.Orientation, 1))
    ImageOps.exif_transpose(image, in_place=True)
    return from_pillow(image)


def _decode_jpeg(content: bytes, mode: str) -> NDArray | None:
    """Pillow and OpenCV return a garbled picture from damaged data. None means a harmless oddity, left to Pillow."""
    try:
        pixels = simplejpeg.decode_jpeg(content, "GRAY" if mode == "L" else "RGB", strict=True)
    except ValueError as error:
        spare = re.search(r"(\d+) extraneous bytes before marker 0x(..)", str(error))
        is_in_header = spare and not "d0" <= spare[2] <= "d9"
        is_padding = spare and spare[2] == "d9" and bytes(int(spare[1])) + b"\xff\xd9" in content
        if re.search("Corrupt|Premature", str(error)) and not (is_in_header or is_padding):
            raise
        return None
    return pixels[..., 0] if mode == "L" else pixels


def _decode_deep_tiff(content: bytes) -> NDArray:
    import tifffile  # slow to import; it reads the layout, and OpenCV unpacks

    stream = io.BytesIO(content)
    page = tifffile.TiffFile(stream, mode="r+").pages.first
    _check_size(page.imagewidth, page.size // max(page.imagewidth * min(page.samplesperpixel, 4), 1))
    tags, orientation = page.tags, page.tags.valueof("Orientation", 1)
    if "Orientation" in tags:
        tags["Orientation"].overwrite(1)
    if page.compression == tifffile.COMPRESSION.NONE and page.bitspersample % 8 == 0:
        pixels = np.moveaxis(page.asarray(), page.axes.index("S"), -1) if "S" in page.axes else page.asarray()
    elif page.planarconfig == tifffile.PLANARCONFIG.SEPARATE and (count := page.samplesperpixel) > 1:
        # OpenCV garbles deep planar files, so each plane is shown to it as a grey picture.
        part = "Tile" if page.is_tiled else "Strip"
        places = {f"{part}Offsets": page.dataoffsets, f"{part}ByteCounts": page.databytecounts}
        for name in ("SamplesPerPixel", "PhotometricInterpretation"):
            tags[name].overwrite(1)
        if "ExtraSamples" in tags:
            tags["ExtraSamples"].overwrite(())
        planes = []
        for plane in range(min(count, 3)):
            for name, values in places.items():
                tags[name].overwrite(np.reshape(values, (count, -1))[plane].tolist())
            planes.append(_decode_with_opencv(stream.getvalue(), cv2.IMREAD_ANYDEPTH))
        pixels = np.dstack(planes)
    else:
        pixels = _decode_with_opencv(
            stream.getvalue(), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR_RGB * (page.samplesperpixel > 2)
        )
    if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
        pixels = (np.iinfo(pixels.dtype).max if pixels.dtype.kind == "u" else pixels.max()) - pixels
    return _upright(pixels, orientation)


def _decode_with_opencv(content: bytes, flags: int) -> NDArray:
    if (pixels := cv2.imdecode(np.frombuffer(content, np.uint8), flags)) is None:
        raise OSError("its pixels cannot be decoded")
    return pixels


def _is_deep_png(image: Image.Image) -> bool:
    return isinstance(image, PngImageFile) and ";16" in str(image.tile[0].args)


def _upright(pixels: NDArray, orientation: int) -> NDArray:
    pixels = pixels.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else pixels
    return pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise PhotoError(f"{_TOO_LARGE} ({width} x {height})")


def _content(stream: io.BufferedIOBase) -> bytes:
    stream.seek(0)
    return stream.read()
