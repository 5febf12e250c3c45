"""Frames from videos and pictures: upright, in proportion, and timed as a player shows them.

Each reader is imported when it is first needed, so a query with a picture never loads the video codecs.
"""

from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from posesearch.errors import Error
from posesearch.media.disk import MediaFile, open_media
from posesearch.media.files import PICTURE_SUFFIXES, VIDEO_SUFFIXES, find_media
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
    "frames_at",
    "group_times",
    "is_picture",
    "probe_and_hash",
    "probe_media",
    "read_frame",
    "read_frames",
]

MAX_FREEZE = 1.0  # seconds for which the last good frame may stand in for lost ones


def is_picture(path: Path) -> bool:
    """Return whether a file is a picture, by its suffix or else its content. A GIF of one frame is one."""
    suffix = path.suffix.lower()
    if suffix in PICTURE_SUFFIXES or (suffix in VIDEO_SUFFIXES and suffix != ".gif"):
        return suffix in PICTURE_SUFFIXES
    from posesearch.media import pictures

    return pictures.is_still(path)


def probe_media(path: Path) -> MediaInfo:
    """Return a file's size, length, frame rate, chunks and visible damage, without decoding all of it.

    Raises:
        ReadError: The system failed to read the file.
        Error: It is no video or picture, or is past a limit.
    """
    with open_media(path) as file:
        return _probe(file)


def probe_and_hash(path: Path) -> tuple[MediaInfo, str]:
    """Return what `probe_media` does and the SHA-256 of the content, from one reading of the file."""
    with open_media(path) as file:
        file.start_hashing()
        return _probe(file), file.digest()


def _probe(file: MediaFile) -> MediaInfo:
    if is_picture(file.path):
        from posesearch.media import pictures

        return pictures.probe(file)
    from posesearch.media import probing

    return probing.probe(file)


def read_frames(
    path: Path, start: float = 0.0, decoders: "DecoderPool | None" = None, draft: bool = False
) -> Generator[Frame, None, None]:
    """Yield the frame that is showing at a time and all that follow, in rising time. A picture has one.

    Args:
        path: A video or a picture.
        start: Seconds from its start.
        decoders: Keeps the video open for the next call.
        draft: Decode less, as for indexing. Frames that no other refers to may be skipped (see
            `Frame.decoded`), and deblocking is left out. All frames come, with their exact times.

    Raises:
        ReadError: The system failed to read the file.
        Error: It is no video or picture, or it ends before that time.
    """
    if is_picture(path):
        from posesearch.media import pictures

        yield pictures.read(path)
    else:
        from posesearch.media import videos

        yield from videos.read(path, [start], True, decoders, draft)


def frames_at(
    path: Path, times: Sequence[float], decoders: "DecoderPool | None" = None, draft: bool = False
) -> Generator[Frame, None, None]:
    """Yield the frame that is showing at each of some rising times, decoding only what these need.

    It seeks only once, so split times that may lie far apart with `group_times`. The other arguments and
    the errors are those of `read_frame`.
    """
    if is_picture(path):
        from posesearch.media import pictures

        yield from [pictures.read(path)] * len(times)
    else:
        from posesearch.media import videos

        with closing(videos.read(path, times, False, decoders, draft)) as frames:
            for time, frame in zip(times, frames, strict=False):
                if frame.damaged and time > frame.time + MAX_FREEZE:
                    raise Error(f"{path} is damaged after {format_time(frame.time)}; choose an earlier time")
                yield frame


def group_times(
    path: Path, times: Sequence[float], decoders: "DecoderPool | None" = None
) -> list[list[float]]:
    """Split rising times into the groups that `frames_at` reads most quickly, in turn or side by side.

    Raises:
        Error: The file cannot be opened.
    """
    if len(times) == 1 or is_picture(path):
        return [list(times)]
    from posesearch.media import videos

    return videos.group_times(path, times, decoders)


def read_frame(
    path: Path, at: float | None = None, decoders: "DecoderPool | None" = None, draft: bool = False
) -> Frame:
    """Return a picture, or the frame of a video that is showing at a time.

    Args:
        path: A video or a picture.
        at: Seconds from its start; by default the first frame.
        decoders: Keeps the video open for the next call.
        draft: Leave deblocking out, which is quicker and does not show in a reduced picture.

    Raises:
        ReadError: The system failed to read the file.
        Error: It is no video or picture, it ends before that time, or it is damaged there.
    """
    (frame,) = frames_at(path, [at or 0.0], decoders, draft)
    return frame
