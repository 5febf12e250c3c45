"""Pictures, read with Pillow."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, cast

import numpy as np
import PIL.Image

from posesearch.errors import Error, ReadError
from posesearch.media import jpeg
from posesearch.media.disk import MediaFile, open_media
from posesearch.media.frames import (
    Image,
    MediaInfo,
    Turn,
    check_pixels,
    preview_size,
    resized,
    thumbnail_size,
    working_size,
)

MAX_JPEG_PIXELS = 500_000_000  # a JPEG is reduced while it is decoded
MAX_PICTURE_PIXELS = 110_000_000  # others are decoded whole; a medium-format camera has 102 million

# Not EPS and the like, for which Pillow would start other programs. The common ones load fastest.
_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "PPM", "WEBP", "TIFF", "AVIF", "JPEG2000")
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_ORIENTATION = 0x0112  # the EXIF tag
_TURNS = {
    2: Turn(mirror_x=True),
    3: Turn(mirror_x=True, mirror_y=True),
    4: Turn(mirror_y=True),
    5: Turn(swap=True),
    6: Turn(swap=True, mirror_x=True),
    7: Turn(swap=True, mirror_x=True, mirror_y=True),
    8: Turn(swap=True, mirror_y=True),
}
_STRIP_PIXELS = 1 << 22  # converted at a time, so that a large picture is in memory only once

PIL.Image.MAX_IMAGE_PIXELS = MAX_JPEG_PIXELS  # Pillow's own limit is below what phones take


@dataclass(frozen=True)
class Picture:
    """The one `Frame` of a picture."""

    size: tuple[int, int]
    image: Image
    damaged: bool = False
    time: float = 0.0
    decoded: bool = True

    @cached_property
    def thumbnail(self) -> Image:
        """The picture at `THUMBNAIL_WIDTH`."""
        return resized(self.image, thumbnail_size(self.size))

    def preview(self, side: int) -> Image:
        """Return the frame with at most `side` pixels on its longer side."""
        return resized(self.image, preview_size(self.size, side))


def probe(file: MediaFile) -> MediaInfo:
    """Return a picture's upright size and, for a JPEG that is cut off, how much of it is there."""
    with _opened(file) as opened:
        size, damage = _turn(opened).size(opened.size), None
        if jpeg.is_jpeg(opened) and not jpeg.has_end_marker(file):
            damage = jpeg.decode(file, opened, (1, 1)).damage
        return MediaInfo(size, damage=damage)


def read(path: Path) -> Picture:
    """Decode a picture, upright and reduced to at most `WORKING_PIXELS`."""
    with open_media(path) as file, _opened(file) as opened:
        stored, turn, damage = opened.size, _turn(opened), None
        working = working_size(stored)
        if jpeg.is_jpeg(opened):
            pixels, damage = jpeg.decode(file, opened, working)
        else:
            pixels = np.array(_reduced_rgb(opened, step=max(1, stored[0] // working[0])))
    return Picture(turn.size(stored), turn.apply(resized(pixels, working)), damage is not None)


def is_still(path: Path) -> bool:
    """Return whether a file's content is a picture and not an animated GIF."""
    try:
        with open_media(path) as file, _opened(file) as opened:
            return opened.format != "GIF" or not getattr(opened, "is_animated", False)
    except ReadError:
        raise
    except Error as error:
        return error.__cause__ is None  # a picture past the limit is still a picture


@contextmanager
def _opened(file: MediaFile) -> Iterator[PIL.Image.Image]:
    """Read a picture's header, and turn Pillow's errors, also those of decoding it, into ours."""
    path = file.path
    try:
        with warnings.catch_warnings(action="ignore"):
            formats: tuple[str, ...] = _FORMATS
            if file.read(12)[8:] in _HEIF_BRANDS:
                import pillow_heif

                pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
                formats += ("HEIF",)
            with PIL.Image.open(cast(IO[bytes], file), formats=formats) as opened:
                is_reducible = jpeg.is_jpeg(opened) and not opened.info.get("progressive")
                check_pixels(path, opened.size, MAX_JPEG_PIXELS if is_reducible else MAX_PICTURE_PIXELS)
                yield opened
    except PIL.Image.DecompressionBombError:
        raise Error(f"{path} has more pixels than the limit for a picture; scale it down") from None
    except PIL.UnidentifiedImageError as error:
        raise Error(f"{path} is no picture that can be read; save it as JPEG or PNG") from error
    except (OSError, EOFError, RuntimeError, SyntaxError, ValueError) as error:
        cause = " ".join(str(error).split())
        raise Error(f"{path} is cut off or damaged ({cause}); copy or download it again") from error


def _turn(opened: PIL.Image.Image) -> Turn:
    """Return what makes a picture upright, from its EXIF orientation. Pillow turns a TIFF by itself."""
    if opened.format == "TIFF":
        return Turn()
    try:
        exif = PIL.Image.Image.getexif(opened)  # a PNG's own method would decode the whole picture
        return _TURNS.get(exif.get(_ORIENTATION, 1), Turn())
    except (SyntaxError, ValueError, OSError):
        return Turn()  # viewers show a picture whose EXIF block is broken


def _reduced_rgb(opened: PIL.Image.Image, step: int) -> PIL.Image.Image:
    """Return 8-bit RGB on white, with every `step` by `step` pixels averaged."""
    width, height = opened.size
    white = _white_level(opened)
    reduced = PIL.Image.new("RGB", (-(-width // step), -(-height // step)), "white")
    rows = step * max(1, _STRIP_PIXELS // (width * step))
    for top in range(0, height, rows):
        strip = opened.crop((0, top, width, min(height, top + rows)))
        if white:
            levels = np.nan_to_num(np.asarray(strip, np.float32)) * (255 / white)
            strip = PIL.Image.fromarray(np.rint(levels.clip(0, 255)).astype(np.uint8))
        strip = strip.convert("RGBA" if strip.has_transparency_data else "RGB").reduce(step)
        reduced.paste(strip, (0, top // step), strip if strip.mode == "RGBA" else None)
    return reduced


def _white_level(opened: PIL.Image.Image) -> float | None:
    """Return white's value in a grey picture of over 8 bits, which Pillow would clip; else None."""
    if opened.mode[0] not in "IF":
        return None
    rows = range(0, opened.height, 256)
    brightest = max(np.nanmax(np.asarray(opened.crop((0, top, opened.width, top + 256)))) for top in rows)
    return next((white for white in (1, 255, 1023, 4095, 16383, 65535) if brightest <= white), brightest)
