"""What an edit needs to know of a file, from its header and first frame alone."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av

from posesearch import media
from posesearch.media.containers import open_video
from posesearch.media.timecode import Timecode

STANDARD_RATES = [Fraction(rate) for rate in (24, 25, 30, 48, 50, 60, 100, 120)] + [
    Fraction(rate * 1000, 1001) for rate in (24, 30, 48, 60, 120)
]
RATE_SLACK = 0.005  # phones miss their nominal rate by about this share


@dataclass(frozen=True)
class Source:
    """A video or picture as a source of clips.

    Attributes:
        size: Width and height as displayed.
        rate: Its nominal frames a second; None for a picture.
        first: When the first frame shows, in seconds. The sound may start earlier.
        seconds: Its length as the header states it, or 0.
        timecode: That of the first frame, where a camera or an editor recorded one.
        channels: Of its first sound track that can be decoded, or 0.
    """

    size: tuple[int, int]
    rate: Fraction | None = None
    first: float = 0.0
    seconds: float = 0.0
    timecode: Timecode | None = None
    channels: int = 0

    @property
    def has_sound(self) -> bool:
        """Whether it has a sound track that can be decoded."""
        return self.channels > 0

    @property
    def origin(self) -> int:
        """The number that editing programs give the first frame."""
        return self.timecode.frame if self.timecode else 0


def nominal_rate(rate: float) -> Fraction:
    """Return the standard rate that a measured or rounded one stands for, if there is one."""
    nearest = min(STANDARD_RATES, key=lambda standard: abs(standard / rate - 1))
    return nearest if abs(nearest / rate - 1) < RATE_SLACK else Fraction(rate).limit_denominator(1001)


def read_source(path: Path) -> Source:
    """Return a file's facts.

    Raises:
        Error: It is no video or picture, or cannot be read.
    """
    frame = media.read_frame(path)
    if media.is_picture(path):
        return Source(frame.size)
    with open_video(path) as video:
        container, stream = video.container, video.stream
        holders = (stream.metadata, container.metadata, *(other.metadata for other in container.streams))
        rate = nominal_rate(video.rate)
        labels = (value for tags in holders for name, value in tags.items() if name.lower() == "timecode")
        timecode = next(filter(None, (Timecode.parse(label, rate) for label in labels)), None)
        whole = (container.duration or 0) / av.time_base - frame.time
        seconds = stream.duration * video.tick if stream.duration else max(whole, 0.0)
        sounds = (sound.codec_context for sound in container.streams.audio)
        channels = next((max(codec.channels, 1) for codec in sounds if codec), 0)
        return Source(frame.size, rate, frame.time, seconds, timecode, channels)
