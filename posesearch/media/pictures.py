"""Pictures, read with Pillow."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import PIL.Image
from PIL.Image import Resampling, Transpose

from posesearch.errors import Error
from posesearch.media.files import check_readable
from posesearch.media.frames import Image, MediaInfo, check_pixels, thumbnail_size, working_size

MAX_JPEG_PIXELS = 500_000_000  # a JPEG is reduced while it is decoded
MAX_PICTURE_PIXELS = 110_000_000  # others are decoded whole; a medium-format camera has 102 million

# Not EPS and the like, for which Pillow would start other programs. The common ones load fastest.
_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "PPM", "WEBP", "TIFF", "AVIF", "JPEG2000")
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_ORIENTATION = 0x0112  # the EXIF tag
_TURNS = {
    2: Transpose.FLIP_LEFT_RIGHT,
    3: Transpose.ROTATE_180,
    4: Transpose.FLIP_TOP_BOTTOM,
    5: Transpose.TRANSPOSE,
    6: Transpose.ROTATE_270,
    7: Transpose.TRANSVERSE,
    8: Transpose.ROTATE_90,
}
_STRIP_PIXELS = 1 << 22  # converted at a time, so that a large picture is in memory only once

PIL.Image.MAX_IMAGE_PIXELS = MAX_JPEG_PIXELS  # Pillow's own limit is below what phones take


@dataclass(frozen=True)
class Picture:
    size: tuple[int, int]
    image: Image
    time: float = 0.0
    damaged: bool = False

    @cached_property
    def thumbnail(self) -> Image:
        return np.array(PIL.Image.fromarray(self.image).resize(thumbnail_size(self.size), Resampling.BOX))


def probe_media(path: Path) -> MediaInfo:
    with _opened(path) as opened:
        return MediaInfo(_turned(opened.size, _orientation(opened)))


def read(path: Path) -> Picture:
    with _opened(path) as opened:
        stored, orientation = opened.size, _orientation(opened)
        working = working_size(stored)
        draft = opened.draft("RGB", working) if opened.format in ("JPEG", "MPO") else None
        width, height = draft[1][2:] if draft else stored
        step = max(1, int(width / working[0]))
        image = _reduced_rgb(opened, step).resize(working, box=(0, 0, width / step, height / step))
    if orientation in _TURNS:
        image = image.transpose(_TURNS[orientation])
    return Picture(_turned(stored, orientation), np.array(image))


def is_still(path: Path) -> bool:
    """Whether a file's content is a picture and not an animated GIF."""
    try:
        with _opened(path) as opened:
            return opened.format != "GIF" or not getattr(opened, "is_animated", False)
    except Error as error:
        return error.__cause__ is None  # a picture past the limit is still a picture


@contextmanager
def _opened(path: Path) -> Iterator[PIL.Image.Image]:
    check_readable(path)
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            formats: tuple[str, ...] = _FORMATS
            if file.read(12)[8:] in _HEIF_BRANDS:
                import pillow_heif

                pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
                formats += ("HEIF",)
            with PIL.Image.open(file, formats=formats) as opened:
                is_drafted = opened.format in ("JPEG", "MPO") and not opened.info.get("progressive")
                check_pixels(path, opened.size, MAX_JPEG_PIXELS if is_drafted else MAX_PICTURE_PIXELS)
                yield opened
    except PIL.Image.DecompressionBombError:
        raise Error(f"{path} has more pixels than the limit for a picture; scale it down") from None
    except PIL.UnidentifiedImageError as error:
        raise Error(f"{path} is no picture that can be read; save it as JPEG or PNG") from error
    except (OSError, EOFError, RuntimeError, SyntaxError, ValueError) as error:
        cause = " ".join(str(error).split())
        raise Error(f"{path} is cut off or damaged ({cause}); copy or download it again") from error


def _orientation(opened: PIL.Image.Image) -> int:
    """Pillow turns a TIFF by itself. A PNG's own `getexif` would decode the whole picture."""
    if opened.format == "TIFF":
        return 1
    try:
        return PIL.Image.Image.getexif(opened).get(_ORIENTATION, 1)
    except (SyntaxError, ValueError, OSError):
        return 1  # viewers show a picture whose EXIF block is broken


def _turned(size: tuple[int, int], orientation: int) -> tuple[int, int]:
    return (size[1], size[0]) if orientation in (5, 6, 7, 8) else size


def _reduced_rgb(opened: PIL.Image.Image, step: int) -> PIL.Image.Image:
    """8-bit RGB on white, with every `step` by `step` pixels averaged."""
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
    """White in a grey picture of more than 8 bits, which Pillow would clip. Scanners fill 10 to 16 bits."""
    if opened.mode[0] not in "IF":
        return None
    rows = range(0, opened.height, 256)
    brightest = max(np.nanmax(np.asarray(opened.crop((0, top, opened.width, top + 256)))) for top in rows)
    return next((white for white in (1, 255, 1023, 4095, 16383, 65535) if brightest <= white), brightest)
