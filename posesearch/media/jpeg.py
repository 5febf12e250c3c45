"""Decoding a JPEG at a reduced size, also one that lacks its end."""

import io
import os
import re
from typing import NamedTuple

import numpy as np
import PIL.Image

from posesearch.media.disk import MediaFile
from posesearch.media.frames import Image

END_MARKER = b"\xff\xd9"
BLOCK_ROWS = 16  # pixel rows that are coded together
# A file that lacks only its last few dozen bytes loses no more than this, and counts as whole.
NEGLIGIBLE_ROWS, NEGLIGIBLE_SHARE = 2 * BLOCK_ROWS, 0.02

_BLEED = 2  # rows over which the colours of two blocks are blended
_SCAN_MARKER = b"\xff\xda"


class Decoded(NamedTuple):
    """A JPEG's pixels as stored, not yet upright, and in words how much is there if it is cut off."""

    pixels: Image
    damage: str | None = None


def is_jpeg(opened: PIL.Image.Image) -> bool:
    """Return whether a picture is a JPEG. Pillow calls one with a second picture or a gain map MPO."""
    return opened.format in ("JPEG", "MPO")


def has_end_marker(file: MediaFile) -> bool:
    """Return whether a file ends as a JPEG does. A whole one need not: phones append their own data."""
    file.seek(-len(END_MARKER), os.SEEK_END)
    return file.read() == END_MARKER


def decode(file: MediaFile, opened: PIL.Image.Image, least: tuple[int, int]) -> Decoded:
    """Decode as much of a JPEG as there is. Rows that are missing are grey, unless they are very few.

    Args:
        file: The file.
        opened: Its header, as Pillow has read it.
        least: A width and height. The picture is halved up to three times while it stays that large.

    Raises:
        OSError: Its data is broken, and not just short.
    """
    height, is_progressive = opened.height, opened.info.get("progressive")
    try:
        return Decoded(_pixels(opened, least))
    except OSError:
        file.seek(0)
        content = file.read()
    # At an end marker the decoder finishes the picture with what it has.
    with PIL.Image.open(io.BytesIO(content + END_MARKER), formats=["JPEG"]) as mended:
        header_end = mended.fp.tell() if mended.fp else 0
        pixels = _pixels(mended, least)
        if is_progressive:
            is_whole = _has_all_scans(
                content[content.rfind(_SCAN_MARKER, 0, header_end) :], len(mended.getbands())
            )
            return Decoded(pixels, None if is_whole else "it is cut off, and so lacks its finer detail")
    return _without_slight_loss(pixels, height)


def _pixels(opened: PIL.Image.Image, least: tuple[int, int]) -> Image:
    opened.draft("RGB", least)
    return np.array(opened if opened.mode == "RGB" else opened.convert("RGB"))


def _has_all_scans(scans: bytes, components: int) -> bool:
    """Return whether a progressive JPEG's scans reach the last bit of each component's 64 coefficients."""
    finished = 0
    for marker in re.finditer(_SCAN_MARKER, scans):
        header = scans[marker.end() : marker.end() + 14]
        if len(header) == 14 and (count := header[2]) <= 4:
            first, last, bits = header[3 + 2 * count : 6 + 2 * count]
            finished += count * (last - first + 1) if bits & 0x0F == 0 else 0
    return finished >= 64 * components


def _without_slight_loss(pixels: Image, height: int) -> Decoded:
    """Judge how much the decoder filled with grey. A few rows are filled from the row above instead.

    `height` is that of the picture before it was reduced.
    """
    filler, scale = pixels[-1, -1], height / len(pixels)
    is_filled = (pixels[:, -1] == filler).all(axis=1) & (np.abs(filler.astype(int) - 128).max() <= 1)
    lost = len(pixels) if is_filled.all() else int(is_filled[::-1].argmin())
    if lost == len(pixels) or lost * scale > max(NEGLIGIBLE_ROWS, NEGLIGIBLE_SHARE * height):
        return Decoded(pixels, f"it is cut off: only {1 - lost / len(pixels):.0%} of the picture can be read")
    if lost:
        _fill_from_above(pixels, max(1, len(pixels) - lost - _BLEED), round(BLOCK_ROWS / scale))
    return Decoded(pixels)


def _fill_from_above(pixels: Image, top: int, block: int) -> None:
    """Replace the grey at the ends of the rows from `top` on, and the torn `block` of pixels before it."""
    is_picture = (pixels[top:] != pixels[-1, -1]).any(axis=2)
    for row in range(top, len(pixels)):
        below = is_picture[min(row - top + _BLEED, len(is_picture) - 1)]
        left = max(0, np.flatnonzero(below).max(initial=0) - block)
        pixels[row, left:] = pixels[row - 1, left:]
