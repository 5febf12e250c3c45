"""Frames from videos and pictures: upright, in proportion, and timed as a player shows them."""

from collections.abc import Generator
from pathlib import Path

from posesearch.errors import Error
from posesearch.media import pictures, videos
from posesearch.media.files import find_media, is_picture
from posesearch.media.frames import TIME_TOLERANCE, Frame, Image, Survey

__all__ = ["TIME_TOLERANCE", "Frame", "Image", "Survey", "find_media", "read_frame", "read_frames", "survey"]


def survey(path: Path) -> Survey:
    """What a file holds, learnt without decoding all of it."""
    return (pictures if is_picture(path) else videos).survey(path)


def read_frames(path: Path, start: float = 0.0) -> Generator[Frame, None, None]:
    """The frame that is showing at `start` and all that follow, in rising time. A picture has one."""
    if is_picture(path):
        yield pictures.read(path)
    else:
        yield from videos.read(path, start)


def read_frame(path: Path, at: float | None = None) -> Frame:
    """A picture, or the frame of a video that is showing at a time."""
    for frame in read_frames(path, at or 0.0):
        return frame
    raise Error(f"{path} ends before {at:g} s; choose an earlier time")
