"""Pictures, read with Pillow."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageOps

from posesearch.errors import Error
from posesearch.media.frames import Image, Survey, thumbnail_size, working_size


@dataclass(frozen=True)
class Picture:
    size: tuple[int, int]
    image: Image
    time: float = 0.0
    damaged: bool = False

    @property
    def thumbnail(self) -> Image:
        return np.asarray(PIL.Image.fromarray(self.image).resize(thumbnail_size(self.size)))


def read(path: Path) -> Picture:
    try:
        with PIL.Image.open(path) as opened:
            upright = PIL.ImageOps.exif_transpose(opened).convert("RGB")
    except OSError as error:
        raise Error(f"{path} cannot be read as a picture: {error}") from error
    return Picture(upright.size, np.asarray(upright.resize(working_size(upright.size))))


def survey(path: Path) -> Survey:
    return Survey(read(path).size)
