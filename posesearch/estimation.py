"""The people at a moment of any file, and one person through a stretch of time."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from posesearch import media
from posesearch.errors import Error
from posesearch.estimators import DEFAULT, ESTIMATORS, load_estimator
from posesearch.media.content import Content
from posesearch.pose.boxes import iou
from posesearch.pose.person import Person
from posesearch.pose.poses import Floats, Poses
from posesearch.refs import AnyPath, Ref, resolve_path

SAME_PERSON = 0.3  # IoU of two estimates' busts


@dataclass(frozen=True)
class PoseSequence:
    """One person's pose in each of some successive frames of a file."""

    path: Path | None
    times: Floats
    poses: Poses
    content: Content | None = None  # what was indexed, where they come from a library

    @classmethod
    def of(cls, person: Person) -> "PoseSequence":
        """Return the sequence of a person's one frame."""
        return cls(person.path, np.array([person.time or 0.0]), person.pose, person.content)

    def __getitem__(self, rows: np.ndarray | slice) -> "PoseSequence":
        return replace(self, times=self.times[rows], poses=self.poses[rows])

    def during(self, start: float, end: float) -> "PoseSequence":
        """Return the frames from the one that shows at `start` to the one that shows at `end`."""
        first, last = np.searchsorted(self.times, np.array([start, end]) + media.TIME_TOLERANCE, "right")
        return self[max(first - 1, 0) : max(last, 1)]


def check_time(path: Path, at: float | None, picture: bool) -> float:
    """Return the time in seconds at which to read a file.

    Raises:
        Error: `at` is negative or not finite, is given for a picture, or is missing for a video.
    """
    if at is not None and not 0 <= at < float("inf"):
        raise Error(f"{path} has no time {at}; give seconds from its start")
    if picture:
        if at:
            raise Error(f"{path} is a picture and has no time {at:g}; leave the time out")
    elif at is None:
        raise Error(f"{path} is a video; name a moment in it, as in {path.name}@1:23.5")
    return at or 0.0


def estimate(path: AnyPath, at: float | None = None, estimator: str = DEFAULT) -> list[Person]:
    """Find the people in a picture or in one frame of a video, without a library.

    Args:
        path: The picture or video.
        at: For a video, the frame's time in seconds.
        estimator: An estimator's name, or the folder of one.

    Returns:
        The people, numbered from the left.

    Raises:
        Error: The file cannot be read, the time does not suit it, or the estimator cannot be loaded.
    """
    from posesearch.estimators.view import estimate_frame

    file = resolve_path(Path(path))
    if not file.is_file():
        raise Error(
            f"{file} {'is a folder' if file.is_dir() else 'does not exist'}; name a picture or a video"
        )
    picture = media.is_picture(file)
    if at is None and not picture:
        media.read_frame(file)  # a file that is no video is told so, not asked for a time
    frame = media.read_frame(file, check_time(file, at, picture))
    poses = estimate_frame(load_estimator(ESTIMATORS.spelling(estimator)), frame)
    time = None if picture else frame.time
    return [Person(poses, row, file, time, row + 1) for row in range(len(poses))]


def numbered(ref: Ref, people: list[Person]) -> list[Person]:
    """Return the people of a frame whose numbers a REF gives.

    Raises:
        Error: The frame has nobody, or fewer people than a number needs.
    """
    if not people:
        raise Error(f"nobody was found in {ref}; choose a frame that shows a head and shoulders")
    if max(ref.numbers, default=0) > len(people):
        there = "1 person" if len(people) == 1 else f"{len(people)} people"
        raise Error(f"{ref}: that frame has only {there}; `posesearch pose` shows their numbers")
    return [people[number - 1] for number in ref.numbers]


def follow(person: Person, start: float, end: float, estimator: str) -> PoseSequence:
    """Track somebody through a range of their video, as the indexer would, as far as their shot goes."""
    if person.path is None or person.time is None or person.offline_reason:
        return PoseSequence.of(person)
    from posesearch.indexer.chunks import analyse

    chunk = analyse(
        person.footage(), estimator, max(min(start, person.time), 0), end + 2 * media.TIME_TOLERANCE
    )
    pieces = [piece for shot in chunk.shots for piece in shot.pieces]
    return nearest_sequence(
        person, [PoseSequence(person.path, piece.times, piece.keys.between(piece.places)) for piece in pieces]
    )


def nearest_sequence(person: Person, sequences: list[PoseSequence]) -> PoseSequence:
    """Return the sequence in which somebody stands where the person does, or else their one frame."""

    def overlap(sequence: PoseSequence) -> float:
        then = sequence[np.abs(sequence.times - (person.time or 0.0)) <= media.TIME_TOLERANCE]
        return float(iou(then.poses.busts, person.pose.busts).max(initial=0))

    best = max(sequences, key=overlap, default=None)
    if best is None or overlap(best) <= SAME_PERSON:
        return PoseSequence.of(person)
    return replace(best, content=person.content)
