"""Frames from videos and pictures: upright, in proportion, and timed as a player shows them.

Each reader is imported when it is first needed, so a query with a picture never loads the video codecs.
"""

from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from posesearch.errors import Error
from posesearch.media.files import find_media, is_picture
from posesearch.media.frames import TIME_TOLERANCE, Frame, Image, MediaInfo
from posesearch.refs import format_time

if TYPE_CHECKING:
    from posesearch.media.decoder_pool import DecoderPool

__all__ = [
    "TIME_TOLERANCE",
    "Frame",
    "Image",
    "MediaInfo",
    "find_media",
    "is_picture",
    "probe_media",
    "read_frame",
    "read_frames",
]

LONGEST_FREEZE = 1.0  # seconds for which the last good frame may stand in for lost ones


def probe_media(path: Path) -> MediaInfo:
    """What a file holds, learnt without decoding all of it."""
    if is_picture(path):
        from posesearch.media import pictures

        return pictures.probe_media(path)
    from posesearch.media import probing

    return probing.probe_media(path)


def read_frames(
    path: Path, start: float = 0.0, decoders: "DecoderPool | None" = None
) -> Generator[Frame, None, None]:
    """The frame that is showing at `start` and all that follow, in rising time. A picture has one."""
    if is_picture(path):
        from posesearch.media import pictures

        yield pictures.read(path)
    else:
        from posesearch.media import videos

        yield from videos.read(path, start, decoders)


def read_frame(path: Path, at: float | None = None, decoders: "DecoderPool | None" = None) -> Frame:
    """A picture, or the frame of a video that is showing at a time."""
    with closing(read_frames(path, at or 0.0, decoders)) as frames:
        frame = next(frames)
    if at and frame.damaged and at > frame.time + LONGEST_FREEZE:
        raise Error(f"{path} is damaged after {format_time(frame.time)}; choose an earlier time")
    return frame
