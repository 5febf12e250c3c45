"""One person at one moment, as the Python interface hands them out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from posesearch.errors import Error
from posesearch.media.content import NOT_FOUND, Content
from posesearch.pose.poses import Floats, Poses
from posesearch.pose.skeleton import COCO, COCO_NAMES
from posesearch.refs import Ref

if TYPE_CHECKING:  # it loads OpenCV and Pillow, which a search does not need
    from posesearch.pose.thumbnails import Portrait

# From a start and an end in seconds to the (F,) times of a track's frames about that range, and their poses.
TrackReader = Callable[[float, float], tuple[Floats, Poses]]


@dataclass(frozen=True, eq=False)
class Person:
    """A pose, with where it was seen. Positions are pixels of the picture as displayed.

    A notebook shows a person as a picture.

    Attributes:
        poses: Any number of poses, of which `row` is this person's.
        path: The picture or video; None for a pose that comes from no picture.
        time: Seconds into the video; None in a picture.
        number: The person's number in that frame, counted from the left.
        track: The id of their track, where they come from a library.
        content: What was indexed, where they come from a library. `path` may hold something else by now.
        shot: The id of their shot, where they come from a library.
        shot_span: When their shot starts and ends, where they come from a library.
        frame_size: The frame's width and height, for a person who has no `path` to tell it.
        read_track: Reads their poses in other frames, where they come from a library.
    """

    poses: Poses = field(repr=False)
    row: int = field(default=0, repr=False)
    path: Path | None = None
    time: float | None = None
    number: int = 1
    track: int | None = None
    content: Content | None = field(default=None, repr=False, kw_only=True)
    shot: int | None = field(default=None, repr=False, kw_only=True)
    shot_span: tuple[float, float] | None = field(default=None, repr=False, kw_only=True)
    frame_size: tuple[int, int] | None = field(default=None, repr=False, kw_only=True)
    read_track: TrackReader | None = field(default=None, repr=False, kw_only=True)

    @property
    def pose(self) -> Poses:
        """This person's pose alone."""
        return self.poses[self.row : self.row + 1]

    @property
    def stickman(self) -> Floats:
        """The (6, 2, 2) ends of the upper body's sticks, in Buffy Stickmen order."""
        return self.poses.stickmen[self.row]

    @property
    def box(self) -> tuple[float, ...]:
        """x0, y0, x1, y1 around the joints that are in view."""
        return tuple(self.pose.boxes[0].tolist())

    @property
    def joints(self) -> dict[str, tuple[float, ...]]:
        """Each joint's x, y and visibility, by its COCO name."""
        table = self.poses.points[self.row, COCO][:, [0, 1, 3]]
        return dict(zip(COCO_NAMES, map(tuple, table.tolist()), strict=True))

    @property
    def ref(self) -> str:
        """The REF that names this person; empty for a pose that comes from no picture."""
        return str(Ref(self.path, self.time, numbers=(self.number,))) if self.path else ""

    @property
    def offline_reason(self) -> str | None:
        """Why their footage cannot be shown, such as "changed since it was indexed"; None if it can."""
        if self.content:
            return self.content.offline_reason
        return NOT_FOUND if self.path and not self.path.exists() else None

    def footage(self) -> Path:
        """Return the file from which this person's frames may be read. Every export asks here.

        Raises:
            Error: There is no such file at present; the message says why.
        """
        if self.content:
            return self.content.verified_path()
        if self.path is None:
            raise Error("this pose comes from no picture; choose a person in a picture or a video")
        if not self.path.exists():
            raise Error(f"{self.path} is offline; plug in its drive")
        return self.path

    def record(self) -> dict[str, Any]:
        """Return the person as `pose --format json` prints them."""
        joints = {name: rounded(joint) for name, joint in self.joints.items()}
        return {
            "number": self.number,
            "box": rounded(self.box),
            "stickman": rounded(self.stickman),
            "joints": joints,
        }

    def _repr_png_(self) -> bytes:
        from posesearch.pose.thumbnails import encoded, thumbnails

        return encoded(thumbnails([portrait_of([self])])[0], "PNG")


def portrait_of(people: Sequence[Person]) -> "Portrait":
    """Return what a thumbnail of some people of one frame shows: without footage, their stickmen alone."""
    from posesearch.pose.thumbnails import Portrait

    first = people[0]
    try:
        path = first.footage()
    except Error:
        path = None
    poses = Poses.join([person.pose for person in people])
    return Portrait(poses, path, first.time or 0.0, synthetic=first.path is None)


def ref_of(people: list[Person], middle: float, seconds: float | None) -> Ref:
    """Return the REF of some people of one frame or, with `seconds`, of a range of that length about it."""
    path, numbers = people[0].path or Path(), tuple(person.number for person in people)
    if seconds is None:
        return Ref(path, people[0].time, numbers=numbers)
    half = round(min(seconds / 2, middle), 3)
    return Ref(path, middle - half, middle + half, numbers)


def rounded(values: Any) -> Any:
    """Return an array as nested lists, to two decimals."""
    return np.asarray(values, float).round(2).tolist()


def most_prominent(people: list[Person]) -> Person:
    """Return the person who takes up most of the picture, favouring those whose arms can be seen."""
    poses = Poses.join([person.pose for person in people])
    extent = np.linalg.norm(poses.boxes[:, 2:] - poses.boxes[:, :2], axis=1)
    return people[int(np.argmax(extent * (1 + poses.visibility[:, 1:5].sum(1))))]
