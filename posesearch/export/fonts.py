"""Text on pictures, in any alphabet for which the system has a font. No font is bundled."""

import re
import unicodedata
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

from PIL import ImageDraw, ImageFont

Colour = tuple[int, int, int]

_fallbacks: list[str] = []  # the system's fonts that have served so far, which are tried first


class Typeface:
    """Matplotlib's copy of DejaVu Sans at one size, with a system font for each letter that it lacks."""

    def __init__(self, size: int, bold: bool = False) -> None:
        self._size, self._usual = size, _dejavu(bold)

    def width(self, text: str) -> float:
        """Return how many pixels wide a text is."""
        return sum(font.getlength(run) for font, run in self._runs(text))

    def shortened(self, text: str, width: float) -> str:
        """Return a text that fits a width. It loses its middle, since file names differ most at the ends."""
        shown, kept = text, min(len(text), 400) // 2
        while kept and self.width(shown) > width:
            shown, kept = f"{text[:kept]}…{text[-kept:]}", kept - 1
        return shown

    def draw(self, pen: ImageDraw.ImageDraw, x: float, baseline: float, text: str, colour: Colour) -> None:
        """Write a text that starts at `x`."""
        for font, run in self._runs(text):
            pen.text((x, baseline), run, colour, font, "ls")
            x += font.getlength(run)

    def _runs(self, text: str) -> list[tuple[ImageFont.FreeTypeFont, str]]:
        letters = unicodedata.normalize("NFC", text)  # macOS stores Korean syllables in pieces
        runs = groupby(letters, lambda letter: fallback_for(letter) or self._usual)
        return [(_font(file, self._size), "".join(run)) for file, run in runs]


@cache
def _font(file: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(file, size)


def _dejavu(bold: bool) -> str:
    spec = find_spec("matplotlib")  # importing it would take longer than drawing a sheet
    assert spec and spec.origin
    return str(Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf" / f"DejaVuSans{'-Bold' * bold}.ttf")


@cache
def fallback_for(letter: str) -> str | None:
    """Return the system font for a letter that DejaVu lacks; None if it has it, or if no font does."""
    if letter < "\u0250" or letter == "…" or _has(_dejavu(False), letter):  # it has all Latin letters
        return None
    file = next((file for file in (*_fallbacks, *_system_fonts()) if _has(file, letter)), None)
    if file and file not in _fallbacks:
        _fallbacks.append(file)
    return file


@cache
def _system_fonts() -> list[str]:
    """Return the system's font files, plain sans-serif ones first. A "last resort" font draws only boxes."""
    from matplotlib.font_manager import findSystemFonts

    files = (file for file in findSystemFonts() if "lastresort" not in file.lower())
    styled = re.compile("serif|bold|italic|oblique|light|thin|black|mono", re.IGNORECASE)
    return sorted(files, key=lambda file: (len(styled.findall(Path(file).name)), file))


def _has(file: str, letter: str) -> bool:
    from matplotlib.ft2font import FT2Font

    with suppress(OSError, RuntimeError):
        if FT2Font(file).get_char_index(ord(letter)):
            return bool(_font(file, 14))  # fonts of coloured bitmaps open at a few sizes only
    return False
