"""What the readers return."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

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

    @property
    def damaged(self) -> bool:
        """Whether data in this frame, or between it and the one before, failed to decode."""


@dataclass(frozen=True)
class MediaInfo:
    """A file's outline. `seams` are the times at which its chunks start, the first being 0.

    A chunk is the frames from its seam up to the next, both less `TIME_TOLERANCE`.
    """

    size: tuple[int, int]
    seconds: float = 0.0
    rate: float = 0.0  # frames a second; 0 for a picture
    seams: tuple[float, ...] = (0.0,)
    damage: str | None = None  # why not all of the file can be read, where that shows without decoding


def reduced(size: tuple[int, int], factor: float) -> tuple[int, int]:
    return max(1, round(size[0] * factor)), max(1, round(size[1] * factor))


def working_size(size: tuple[int, int]) -> tuple[int, int]:
    return reduced(size, min(1.0, (WORKING_PIXELS / (size[0] * size[1])) ** 0.5))


def thumbnail_size(size: tuple[int, int]) -> tuple[int, int]:
    return reduced(size, THUMBNAIL_WIDTH / max(size))


def check_pixels(path: Path, size: tuple[int, int], limit: int) -> None:
    if size[0] * size[1] > limit:
        raise Error(
            f"{path} has {size[0]} x {size[1]} pixels, more than the limit of {limit // 10**6} million; "
            "scale it down"
        )
