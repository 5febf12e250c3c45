"""The unit of work: a pure function from a stretch of a file to its shots and tracks."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby
from math import inf
from pathlib import Path

import cv2

from posesearch import media
from posesearch.estimators import load_estimator
from posesearch.estimators.view import estimate_frame
from posesearch.indexer.tracking.keyframes import analyse_shot
from posesearch.indexer.tracking.tracks import build_tracks
from posesearch.pose.tracks import Shot


@dataclass(frozen=True)
class Chunk:
    """The shots and tracks of one stretch of a file."""

    shots: list[Shot]
    goes_on: bool = False  # whether the last shot runs on into the next chunk
    damaged_at: float | None = None  # the first time at which data failed to decode


def analyse(
    path: Path,
    estimator: str,
    start: float = 0.0,
    end: float = inf,
    rate: float = 25.0,
    exhaustive: bool = False,
) -> Chunk:
    """Find the shots and tracks of the frames from `start` up to `end`, in seconds.

    Args:
        path: A video or a picture.
        estimator: The estimator's name.
        start: One of the file's seams.
        end: The next seam.
        rate: Frames a second, which says how long the last frame of a file lasts.
        exhaustive: Whether to decode every frame, and pose everybody in it.

    Raises:
        Error: The file cannot be read, or the estimator cannot be loaded.
    """
    if media.is_picture(path):
        return Chunk([Shot.still(estimate_frame(load_estimator(estimator), media.read_frame(path)))])
    from posesearch.indexer.shots.cuts import mark_cuts

    following: list[tuple[float, bool]] = []
    damaged: list[float] = []

    def numbered(frames: Iterator[media.Frame]) -> Iterator[tuple[int, media.Frame]]:
        shot = 0
        for frame, cut in mark_cuts(frames, end):
            if frame.damaged:
                damaged.append(frame.time)
            if frame.time >= end - media.TIME_TOLERANCE:
                following.append((frame.time, cut))
                return
            shot += cut
            if frame.time >= start - media.TIME_TOLERANCE:
                yield shot, frame

    with closing(media.read_frames(path, start, draft=not exhaustive)) as frames:
        parts = [
            analyse_shot((frame for _, frame in shot), load_estimator(estimator), exhaustive)
            for _, shot in groupby(numbered(frames), lambda pair: pair[0])
        ]
    if not parts:
        return Chunk([], False, min(damaged, default=None))
    after, cut = following[0] if following else (parts[-1][0][-1] + 1 / rate, True)
    ends = [times[0] for times, _ in parts[1:]] + [after]
    shots = [
        build_tracks([*times, end], analysed) for (times, analysed), end in zip(parts, ends, strict=True)
    ]
    return Chunk(shots, not cut, min(damaged, default=None))


def analyse_on_one_core(*arguments: object) -> Chunk:
    """Call `analyse` with OpenCV held to one thread, as a worker does."""
    cv2.setNumThreads(1)
    return analyse(*arguments)  # type: ignore[arg-type]
