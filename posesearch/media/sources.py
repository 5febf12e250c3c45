"""What an edit needs to know of a file, from its header and first frame alone."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av

from posesearch import media
from posesearch.media.containers import open_video

STANDARD_RATES = [Fraction(rate) for rate in (24, 25, 30, 48, 50, 60, 100, 120)] + [
    Fraction(rate * 1000, 1001) for rate in (24, 30, 48, 60, 120)
]
RATE_SLACK = 0.005  # phones miss their nominal rate by about this share


@dataclass(frozen=True)
class Source:
    size: tuple[int, int]
    rate: Fraction | None = None  # None for a picture
    first: float = 0.0  # when the first frame shows; the sound may start earlier
    seconds: float = 0.0  # as the header states it, or 0
    timecode: str | None = None  # of the first frame, where a camera or an editor recorded one
    has_sound: bool = False


def nominal_rate(rate: float) -> Fraction:
    """The standard rate that a measured or rounded one stands for, if there is one."""
    nearest = min(STANDARD_RATES, key=lambda standard: abs(standard / rate - 1))
    return nearest if abs(nearest / rate - 1) < RATE_SLACK else Fraction(rate).limit_denominator(1001)


def read_source(path: Path) -> Source:
    frame = media.read_frame(path)
    if media.is_picture(path):
        return Source(frame.size)
    with open_video(path) as video:
        container, stream = video.container, video.stream
        holders = (stream.metadata, container.metadata, *(other.metadata for other in container.streams))
        codes = (value for tags in holders for name, value in tags.items() if name.lower() == "timecode")
        timecode = next(filter(str.isascii, codes), None)  # a tag may hold bytes that are no text
        whole = (container.duration or 0) / av.time_base - frame.time
        seconds = stream.duration * video.tick if stream.duration else max(whole, 0.0)
        has_sound = any(sound.codec_context for sound in container.streams.audio)
        return Source(frame.size, nominal_rate(video.rate), frame.time, seconds, timecode, has_sound)
