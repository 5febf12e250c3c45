"""Joining segments of videos, and pictures, into one film."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np

from posesearch import media
from posesearch.media.encoding import open_encoder
from posesearch.media.frames import Image, reduced, working_size
from posesearch.media.reframing import Reframing, Size, letterboxed
from posesearch.media.sound import SAMPLE_RATE, Samples, Soundtrack
from posesearch.media.sources import Source

PICTURE_RATE = Fraction(25)  # of a film that is made of pictures alone
PREVIEW_SIDE = 540  # pixels, of the shorter side
FADE_SAMPLES = SAMPLE_RATE // 200  # at each end of a segment, so that no cut clicks


@dataclass(frozen=True)
class Segment:
    """A file from `start` up to, but without, the frame at `end`. A picture is held for that long.

    Without a `reframing`, it is fitted to the film's size.
    """

    path: Path
    source: Source
    start: float
    end: float
    reframing: Reframing | None = None

    def frames(self, rate: Fraction) -> int:
        """Return how many frames it lasts at a rate."""
        return max(1, round((self.end - self.start) * rate))


def usual_rate(segments: Sequence[Segment]) -> Fraction:
    """Return the rate that most segments have; of equals, the first."""
    rates = Counter(segment.source.rate for segment in segments if segment.source.rate)
    return rates.most_common(1)[0][0] if rates else PICTURE_RATE


def canvas_size(segments: Sequence[Segment]) -> Size:
    """Return the size of the largest video, but of a wide one if there is any."""
    return max(
        (segment.source for segment in segments),
        key=lambda source: (bool(source.rate), source.size[0] >= source.size[1], np.prod(source.size)),
    ).size


def join(
    path: Path,
    segments: Sequence[Segment],
    metadata: Mapping[str, str] | None = None,
    preview: bool = False,
    canvas: Size | None = None,
) -> None:
    """Write segments as one MP4, with sound if any has some. Only a few frames are in memory at a time.

    Args:
        path: The file to write.
        segments: What it shows, in order.
        metadata: Its tags, such as "comment".
        preview: Whether to make it small and quickly.
        canvas: Its size before it is reduced to the area of 1920 x 1080; by default `canvas_size`.

    Raises:
        Error: A source cannot be read, or the file cannot be written.
    """
    size, rate = _encoded_size(canvas or canvas_size(segments), preview), usual_rate(segments)
    has_sound = any(segment.source.has_sound for segment in segments)
    with open_encoder(path, size, rate, metadata, has_sound, preview) as encoder:
        for segment in segments:
            first = encoder.samples
            total = round((encoder.frames + segment.frames(rate)) / rate * SAMPLE_RATE) - first
            with closing(Soundtrack(segment.path, segment.start, segment.end)) as soundtrack:
                for image in _images(segment, rate, size):
                    encoder.add_image(image)
                    if has_sound:
                        due = round(encoder.frames / rate * SAMPLE_RATE) - encoder.samples
                        heard = (
                            soundtrack.read(due) if segment.source.has_sound else np.zeros((2, due), np.int16)
                        )
                        encoder.add_sound(_faded(heard, encoder.samples - first, total))


def _encoded_size(canvas: Size, preview: bool) -> Size:
    """Return a canvas reduced for encoding, with the even sides that H.264 needs."""
    factor = min(1.0, PREVIEW_SIDE / min(canvas)) if preview else 1.0
    width, height = min(working_size(canvas), reduced(canvas, factor))
    return width + width % 2, height + height % 2


def _images(segment: Segment, rate: Fraction, size: Size) -> Iterator[Image]:
    """Yield, for each frame at a new rate, the source's frame that is showing at its middle."""
    last, reframing = segment.end - 2 * media.TIME_TOLERANCE, segment.reframing
    with closing(media.read_frames(segment.path, segment.start)) as frames:
        showing, coming, image = next(frames), next(frames, None), None
        for number in range(segment.frames(rate)):
            while coming and coming.time < min(segment.start + (number + 0.5) / rate, last):
                showing, coming, image = coming, next(frames, None), None
            if image is None and reframing:
                image = reframing.apply(showing.image, showing.time, size)
            elif image is None:
                image = letterboxed(showing.image, size)
            yield image


def _faded(samples: Samples, first: int, total: int) -> Samples:
    """Return samples that start at number `first` of `total`, faded in and out at the whole's two ends."""
    places = first + np.arange(samples.shape[1])
    return (samples * np.clip(np.minimum(places, total - places) / FADE_SAMPLES, 0, 1)).astype(np.int16)
