"""What the readers of videos and pictures return, and the sizes at which frames are used."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from posesearch.errors import Error

Image = NDArray[np.uint8]  # (height, width, 3) RGB

TIME_TOLERANCE = 0.0006  # seconds: a time printed to the millisecond still names its frame
WORKING_PIXELS = 1920 * 1080  # larger frames are reduced to this area: no estimator gains from more
THUMBNAIL_WIDTH = 128


class Frame(Protocol):
    """One frame, converted only as far as it is used."""

    @property
    def time(self) -> float:
        """Seconds from the start, as a player shows them; 0 for a picture."""

    @property
    def size(self) -> tuple[int, int]:
        """Width and height as displayed. Poses are in these pixels. All frames of a file have one size."""

    @property
    def image(self) -> Image:
        """The displayed frame, reduced in proportion to at most `WORKING_PIXELS`."""

    @property
    def thumbnail(self) -> Image:
        """The displayed frame, `THUMBNAIL_WIDTH` on its longer side. Cheap enough for every frame."""

    def preview(self, side: int) -> Image:
        """Return the displayed frame with at most `side` pixels on its longer side. It needs no `image`."""

    @property
    def decoded(self) -> bool:
        """False for a frame that a draft reading has skipped. Its pixels can be had, but slowly."""

    @property
    def damaged(self) -> bool:
        """Whether data in this frame, or between it and the one before, failed to decode."""


@dataclass(frozen=True)
class MediaInfo:
    """The basic properties of a video or a picture, as probing finds them.

    Attributes:
        size: Width and height as displayed.
        seconds: Its length; 0 for a picture.
        rate: Its nominal frames a second; 0 for a picture.
        seams: The times at which its chunks start, the first being 0. A chunk is the frames from its
            start up to the next one's, both less `TIME_TOLERANCE`.
        damage: Why not all of the file can be read, where that shows without decoding.
    """

    size: tuple[int, int]
    seconds: float = 0.0
    rate: float = 0.0
    seams: tuple[float, ...] = (0.0,)
    damage: str | None = None


class Turn(NamedTuple):
    """One of the eight orientations: swap the axes or not, then mirror each or not."""

    swap: bool = False
    mirror_x: bool = False
    mirror_y: bool = False

    def size(self, size: tuple[int, int]) -> tuple[int, int]:
        """Return a width and height after the turn, or before it."""
        return (size[1], size[0]) if self.swap else size

    def apply(self, image: Image) -> Image:
        """Return an image turned."""
        import cv2

        if self.swap:
            image = cv2.transpose(image)
        if self.mirror_x or self.mirror_y:
            image = cv2.flip(image, -1 if self.mirror_x and self.mirror_y else int(self.mirror_x))
        return image


def resized(image: Image, size: tuple[int, int]) -> Image:
    """Return an image at another width and height, without aliasing.

    Averaging areas is quick only for whole factors. So the image is halved while it is at least twice too
    large, and the rest is interpolated.
    """
    import cv2

    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return image if image.shape[1::-1] == size else cv2.resize(image, size)


def reduced(size: tuple[int, int], factor: float) -> tuple[int, int]:
    """Return a width and height times a factor, in whole pixels."""
    return max(1, round(size[0] * factor)), max(1, round(size[1] * factor))


def working_size(size: tuple[int, int]) -> tuple[int, int]:
    """Return the width and height of `Frame.image` for a frame of this size."""
    return reduced(size, min(1.0, (WORKING_PIXELS / (size[0] * size[1])) ** 0.5))


def thumbnail_size(size: tuple[int, int]) -> tuple[int, int]:
    """Return the width and height of `Frame.thumbnail` for a frame of this size."""
    return reduced(size, THUMBNAIL_WIDTH / max(size))


def preview_size(size: tuple[int, int], side: int) -> tuple[int, int]:
    """Return the width and height of `Frame.preview` for a frame of this size."""
    return min(working_size(size), reduced(size, side / max(size)))


def check_pixels(path: Path, size: tuple[int, int], limit: int) -> None:
    """Raise `Error` if a file's frames have more pixels than a limit."""
    if size[0] * size[1] > limit:
        raise Error(
            f"{path} has {size[0]} x {size[1]} pixels, more than the limit of {limit // 10**6} million; "
            "scale it down"
        )
