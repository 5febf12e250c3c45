"""Joining stretches of videos, and pictures, into one film."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np

from posesearch import media
from posesearch.media.encoding import open_encoder
from posesearch.media.frames import Image, reduced, working_size
from posesearch.media.sound import SAMPLE_RATE, Samples, Soundtrack
from posesearch.media.sources import Source

PICTURE_RATE = Fraction(25)  # of a film that is made of pictures alone
PREVIEW_SIDE = 540  # pixels, of the shorter side
FADE = SAMPLE_RATE // 200  # samples at each end of a stretch, so that no cut clicks


@dataclass(frozen=True)
class Stretch:
    """From `start` up to, but without, the frame at `end`. A picture is held for that long."""

    path: Path
    source: Source
    start: float
    end: float

    def frames(self, rate: Fraction) -> int:
        return max(1, round((self.end - self.start) * rate))


def usual_rate(stretches: Sequence[Stretch]) -> Fraction:
    """The rate that most stretches have; of equals, the first."""
    rates = Counter(stretch.source.rate for stretch in stretches if stretch.source.rate)
    return rates.most_common(1)[0][0] if rates else PICTURE_RATE


def _canvas(stretches: Sequence[Stretch], shorter_side: float) -> tuple[int, int]:
    """The largest video's size, but a wide one's if there is any. H.264 needs even sides."""
    largest = max(
        (stretch.source for stretch in stretches),
        key=lambda source: (bool(source.rate), source.size[0] >= source.size[1], np.prod(source.size)),
    )
    width, height = min(
        working_size(largest.size), reduced(largest.size, min(1.0, shorter_side / min(largest.size)))
    )
    return width + width % 2, height + height % 2


def _boxed(image: Image, size: tuple[int, int]) -> Image:
    """In proportion, between black bars."""
    if image.shape[1::-1] == size:
        return image
    height, width = image.shape[:2]
    factor = min(size[0] / width, size[1] / height)
    inner = reduced((width, height), factor)
    image = np.asarray(
        cv2.resize(image, inner, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC)
    )
    across, down = size[0] - inner[0], size[1] - inner[1]
    return np.pad(image, ((down // 2, down - down // 2), (across // 2, across - across // 2), (0, 0)))


def _images(stretch: Stretch, rate: Fraction, size: tuple[int, int]) -> Iterator[Image]:
    """For each frame at a new rate, the one that is showing at its middle."""
    last = stretch.end - 2 * media.TIME_TOLERANCE
    with closing(media.read_frames(stretch.path, stretch.start)) as frames:
        showing, coming, image = next(frames), next(frames, None), None
        for number in range(stretch.frames(rate)):
            while coming and coming.time < min(stretch.start + (number + 0.5) / rate, last):
                showing, coming, image = coming, next(frames, None), None
            if image is None:
                image = _boxed(showing.image, size)
            yield image


def _faded(samples: Samples, first: int, total: int) -> Samples:
    places = first + np.arange(samples.shape[1])
    return (samples * np.clip(np.minimum(places, total - places) / FADE, 0, 1)).astype(np.int16)


def join(path: Path, stretches: Sequence[Stretch], comment: str = "", preview: bool = False) -> None:
    """Write an MP4, with sound if any source has some. Each stretch's sound is as long as its frames.

    A `preview` is small and quickly made.
    """
    size, rate = _canvas(stretches, PREVIEW_SIDE if preview else np.inf), usual_rate(stretches)
    has_sound = any(stretch.source.has_sound for stretch in stretches)
    with open_encoder(path, size, rate, comment, has_sound, preview) as encoder:
        for stretch in stretches:
            first = encoder.samples
            total = round((encoder.frames + stretch.frames(rate)) / rate * SAMPLE_RATE) - first
            with closing(Soundtrack(stretch.path, stretch.start, stretch.end)) as soundtrack:
                for image in _images(stretch, rate, size):
                    encoder.show(image)
                    if has_sound:
                        due = round(encoder.frames / rate * SAMPLE_RATE) - encoder.samples
                        heard = (
                            soundtrack.read(due) if stretch.source.has_sound else np.zeros((2, due), np.int16)
                        )
                        encoder.play(_faded(heard, encoder.samples - first, total))
