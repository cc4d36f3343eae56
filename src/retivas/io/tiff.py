"""Find the photo among a TIFF file's pages and channels, and decode it at its full depth."""

import io
import logging
import struct
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from retivas.errors import PhotoError
from retivas.io.grid import Header, check_size, tiff_header, upright
from retivas.io.pillow import decode_with_pillow, open_with_pillow

_LARGEST_THUMBNAIL = 512
_CUT_OFF = "the TIFF file is damaged or cut off"

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # its warnings quote the file's tags


def decode_tiff(stream: io.BufferedIOBase) -> tuple[NDArray, Header]:
    # An OME file may name other files, which are not to be opened.
    with tifffile.TiffFile(stream, _multifile=False) as tiff:  # type: ignore[arg-type]
        if not tiff.pages:
            raise PhotoError(_CUT_OFF)
        page = _main_page(tiff)
        check_size(page.imagewidth, page.size // max(page.imagewidth * min(page.samplesperpixel, 4), 1))
        orientation = page.tags.valueof("Orientation", 1)
        header = tiff_header(_resolution(page, "XResolution"), _resolution(page, "YResolution"), orientation)
        if page.photometric in (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW):
            raise PhotoError("it is a camera's raw file; export the photo as TIFF, PNG or JPEG")
        if _is_cut_off(page) or (page.samplesperpixel == 1 and _may_lack_channels(tiff)):
            raise PhotoError(_CUT_OFF)
        if not _has_plain_samples(page):
            if page.bitspersample > 8 or page.is_subifd:
                raise PhotoError("the TIFF file's colour model is not one that can be read; save it as RGB")
            image = open_with_pillow(stream)
            image.seek(page.index)
            return decode_with_pillow(image), header
        channels = _channel_pages(tiff, page)
        if any(map(_is_cut_off, channels)):
            raise PhotoError(_CUT_OFF)
        pixels = np.dstack([each.asarray(maxworkers=1) for each in channels]) if channels else _samples(page)
        return upright(pixels, orientation), header


def _main_page(tiff: tifffile.TiffFile) -> Any:
    """The first that is no thumbnail. Not all writers mark theirs, and some put the photo below it."""
    pages: list[Any] = [each for page in tiff.pages[:8] for each in (page.aspage(), *(page.aspage().pages or ()))]
    longest = max(max(page.imagewidth, page.imagelength) for page in pages)

    def is_thumbnail(page: Any) -> bool:
        side = max(page.imagewidth, page.imagelength)
        return bool(side < longest and page.is_reduced) or side <= min(_LARGEST_THUMBNAIL, longest / 2)

    return next(page for page in pages if not is_thumbnail(page))


def _resolution(page: Any, tag: str) -> float:
    pixels, length = page.tags.valueof(tag, (0, 0))
    return pixels / length if length else 0


def _has_plain_samples(page: Any) -> bool:
    """Pillow is better at the rest: palettes, inks, single bits and the old kind of JPEG."""
    if page.bitspersample < 8 or page.compression == COMPRESSION.OJPEG:
        return False
    if page.photometric == PHOTOMETRIC.YCBCR:
        return bool(page.compression == COMPRESSION.JPEG)  # whose decoder gives RGB
    return page.photometric in (PHOTOMETRIC.RGB, PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)


def _is_cut_off(page: Any) -> bool:
    """A decompressor may fill in what is missing. Plain samples are counted as they are read."""
    ends = (offset + count for offset, count in zip(page.dataoffsets, page.databytecounts, strict=False))
    return page.compression != COMPRESSION.NONE and max(ends, default=0) > page.parent.filehandle.size


def _may_lack_channels(tiff: tifffile.TiffFile) -> bool:
    """A cut takes the later pages, or the description that calls them channels. The first then passes for a photo."""

    def number_at(offset: int | None, layout: str) -> int | None:
        tiff.filehandle.seek(offset or 0)
        stored = tiff.filehandle.read(size := struct.calcsize(layout))
        return struct.unpack(layout, stored)[0] if len(stored) == size else None

    pages, first = tiff.pages, tiff.pages.first
    has_last_page = number_at(pages.next_page_offset, tiff.tiff.offsetformat) == 0
    has_all_tags = number_at(first.offset, tiff.tiff.tagnoformat) == len(first.tags)
    return not has_last_page or (pages.is_multipage and not first.description and not has_all_tags)


def _samples(page: Any) -> NDArray:
    pixels = page.asarray(maxworkers=1)
    if "S" in page.axes:
        pixels = np.moveaxis(pixels, page.axes.index("S"), -1)
        has_alpha = page.extrasamples[:1] in ((EXTRASAMPLE.ASSOCALPHA,), (EXTRASAMPLE.UNASSALPHA,))
        pixels = pixels[..., 0] if page.samplesperpixel < 3 else pixels[..., : 4 if has_alpha else 3]
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        return (2**page.bitspersample - 1 if pixels.dtype.kind == "u" else pixels.max()) - pixels
    return pixels


def _channel_pages(tiff: tifffile.TiffFile, page: Any) -> list[Any]:
    """Red, green and blue, if ImageJ or an OME writer gave each a page of its own."""
    if page.samplesperpixel > 1 or not (tiff.is_imagej or tiff.is_ome) or "C" not in (series := tiff.series[0]).axes:
        return []
    axis = series.axes.index("C")
    if (count := series.shape[axis]) != 3:
        raise PhotoError(f"the TIFF file holds {count} separate channels; save the photo as RGB or as one grey picture")
    step = int(np.prod(series.shape[axis + 1 : -2]))
    pages = [series.pages[channel * step] for channel in range(3)]
    # ImageJ may show the channels in other colours than red, green and blue in turn.
    colours = [int(table[:, -1].argmax()) for table in (tiff.imagej_metadata or {}).get("LUTs", ())]
    return [pages[colours.index(colour)] for colour in range(3)] if sorted(colours) == [0, 1, 2] else pages
