"""Frames reduced to 64 x 36 pixels, and the measures of their difference by which cuts are found."""

from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from posesearch.media import Frame

SIZE = (64, 36)  # whatever the frame's shape
NOISE = 4.0  # grey levels added to every scale, so that grain in black is not magnified
MIN_CONTRAST = 2.0  # grey levels, under which a frame shows nothing
MAX_PIXEL_CHANGE = 0.36  # a larger difference counts no more, so a small thing that moves counts for little

Box = tuple[int, int, int, int]


class FrameFeatures:
    """A frame's picture at `SIZE`, and its statistics in grey levels, which leave out black bars.

    Attributes:
        time: When the frame is shown.
        colours, grey: The picture, in RGB and in grey.
        box: The part of it within any black bars.
        mean, contrast: The mean and the standard deviation of the grey there.
        brightness, spread: The scales by which `change` divides a difference.
        is_blank: Whether it is all black or all white, as amid a fade.
        is_faint: Whether it is nearly so.
    """

    def __init__(self, frame: Frame) -> None:
        self.time = frame.time
        self.colours = cv2.resize(frame.thumbnail, SIZE, interpolation=cv2.INTER_AREA)
        self.grey = cv2.cvtColor(self.colours, cv2.COLOR_RGB2GRAY)
        self.box = _within_bars(self.grey)
        mean, deviation = cv2.meanStdDev(_crop(self.grey, self.box))
        self.mean, self.contrast = mean.item(), deviation.item()
        self.brightness = (self.mean**2 + self.contrast**2) ** 0.5 + NOISE
        self.spread = 2 * self.contrast + NOISE
        is_extreme = not 30 < self.mean < 225
        self.is_blank = is_extreme and self.contrast < MIN_CONTRAST
        self.is_faint = is_extreme and self.contrast < 2 * MIN_CONTRAST

    @cached_property
    def edges(self) -> np.ndarray:
        """The Laplacian of the grey picture."""
        return cv2.Laplacian(self.grey, cv2.CV_32F)


def change(earlier: FrameFeatures, later: FrameFeatures, follow_pan: bool) -> NDArray[np.float64]:
    """Return two mean differences: as a share of the brightness, and with brightness and contrast made equal.

    With `follow_pan`, the pictures are first shifted so that their middles match.
    """
    box = _union(earlier, later)
    first, second = _crop(earlier.colours, box), _crop(later.colours, box)
    if follow_pan:
        x, y = _pan(earlier, later)
        first, second = _moved(first, -x, -y), _moved(second, x, y)
    gain = 1 / max(earlier.brightness, later.brightness)
    offset = later.mean / later.spread - earlier.mean / earlier.spread
    plain = cv2.addWeighted(first, gain, second, -gain, 0, dtype=cv2.CV_32F)
    equal = cv2.addWeighted(first, 1 / earlier.spread, second, -1 / later.spread, offset, dtype=cv2.CV_32F)
    capped = [cv2.convertScaleAbs(gaps, alpha=255 / MAX_PIXEL_CHANGE) for gaps in (plain, equal)]
    return np.array([cv2.norm(gaps, cv2.NORM_L1) for gaps in capped]) * (MAX_PIXEL_CHANGE / 255 / first.size)


def distance(first: FrameFeatures, second: FrameFeatures) -> float:
    """Return the root mean square difference, in grey levels."""
    return cv2.norm(first.colours, second.colours) / first.colours.size**0.5


def correlation(first: FrameFeatures, second: FrameFeatures) -> float:
    """Return the correlation of two pictures: near 1 if only their light or focus differs."""
    box = _union(first, second)
    one, other = (_crop(frame.colours, box).astype(np.float32).ravel() for frame in (first, second))
    one, other = one - one.mean(), other - other.mean()
    return float(one @ other / (np.sqrt(one @ one) * np.sqrt(other @ other) + 1))


def blend_error(first: FrameFeatures, middle: FrameFeatures, last: FrameFeatures) -> float:
    """Return how far a picture is from the mean of two others, as a share of their distance.

    0 in a dissolve between still pictures; 0.87 for three unrelated ones, as in fast motion.
    """
    mean = cv2.addWeighted(first.colours, 0.5, last.colours, 0.5, 0)
    return cv2.norm(middle.colours, mean) / (cv2.norm(first.colours, last.colours) + 1)


def sharpness(first: FrameFeatures, middle: FrameFeatures, last: FrameFeatures) -> float:
    """Return a picture's edge strength over the mean of two others': 1 in a fade, 0.71 in a dissolve."""
    left, top, right, bottom = _union(first, last)
    box = left + 1, top + 1, right - 1, bottom - 1
    before, between, after = (cv2.norm(_crop(each.edges, box)) for each in (first, middle, last))
    return 2 * between / (before + after + 1)


def _pan(earlier: FrameFeatures, later: FrameFeatures) -> tuple[int, int]:
    """Return by how many pixels the middle of one picture has moved in the next."""
    box = _union(earlier, later)
    first, second = _crop(earlier.grey, box), _crop(later.grey, box)
    top, left = first.shape[0] // 4, first.shape[1] // 3
    scores = cv2.matchTemplate(second, first[top:-top, left:-left], cv2.TM_CCOEFF_NORMED)
    x, y = cv2.minMaxLoc(scores)[3]
    return x - left, y - top


def _moved(picture: np.ndarray, x: int, y: int) -> np.ndarray:
    """Return the part of a picture that was in view before its content moved by (x, y)."""
    height, width = picture.shape[:2]
    return picture[max(0, y) : height + min(0, y), max(0, x) : width + min(0, x)]


def _within_bars(grey: np.ndarray) -> Box:
    """Return the left, top, right and bottom of the picture, less the pixels that it shares with a bar."""
    lit = cv2.threshold(grey, 2 + 0.04 * cv2.minMaxLoc(grey)[1], 1, cv2.THRESH_BINARY)[1]
    left, top, width, height = cv2.boundingRect(lit)
    if width < SIZE[0] // 4 or height < SIZE[1] // 4:
        return 0, 0, *SIZE
    across, down = int(width < SIZE[0]), int(height < SIZE[1])
    return left + across, top + down, left + width - across, top + height - down


def _union(first: FrameFeatures, second: FrameFeatures) -> Box:
    a, b = first.box, second.box
    return min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])


def _crop(picture: np.ndarray, box: Box) -> np.ndarray:
    return picture[box[1] : box[3], box[0] : box[2]]
