"""One person at one moment, and one search result: what the Python interface hands out."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from posesearch.pose.poses import Floats, Poses
from posesearch.pose.skeleton import COCO, COCO_NAMES
from posesearch.refs import Ref


@dataclass(frozen=True, eq=False)
class Person:
    """Row `row` of `poses`, with where it was seen. Positions are pixels of the picture as displayed."""

    poses: Poses = field(repr=False)
    row: int = field(default=0, repr=False)
    path: Path | None = None  # None for a pose that comes from no picture
    time: float | None = None  # None in a picture
    number: int = 1  # counted from the left
    track: int | None = None  # where the person comes from a library

    @property
    def pose(self) -> Poses:
        return self.poses[self.row : self.row + 1]

    @property
    def stickman(self) -> Floats:
        """(6, 2, 2) in Buffy Stickmen order."""
        return self.poses.stickmen[self.row]

    @property
    def box(self) -> tuple[float, ...]:
        return tuple(self.pose.boxes[0].tolist())

    @property
    def joints(self) -> dict[str, tuple[float, ...]]:
        """x, y and visibility by COCO name."""
        table = self.poses.points[self.row, COCO][:, [0, 1, 3]]
        return dict(zip(COCO_NAMES, map(tuple, table.tolist()), strict=True))

    @property
    def ref(self) -> str:
        return str(Ref(self.path, self.time, numbers=(self.number,))) if self.path else ""

    def _repr_png_(self) -> bytes:
        from posesearch.export.thumbnails import person_png

        return person_png(self)

    def record(self) -> dict[str, Any]:
        """As `pose --format json` prints it."""
        joints = {name: _rounded(joint) for name, joint in self.joints.items()}
        return {
            "number": self.number,
            "box": _rounded(self.box),
            "stickman": _rounded(self.stickman),
            "joints": joints,
        }


@dataclass(frozen=True, eq=False)
class Hit:
    """A stretch of a file, in seconds; `end` is when its last frame stops showing, `time` its best frame.

    In a search for two, `person` takes the part of the query's first and `partner` that of its second.
    A movement's `time` is its middle, or the nearest frame to that which shows its people.
    """

    path: Path
    start: float
    end: float
    time: float
    score: float
    mirrored: bool
    person: Person
    partner: Person | None = None
    moving: bool = False  # whether a movement was looked for

    @property
    def people(self) -> list[Person]:
        return [self.person, self.partner] if self.partner else [self.person]

    @property
    def ref(self) -> str:
        """Pasted back, it names the same people, and a movement's stretch too."""
        return str(ref_of(self.people, self.time, self.end - self.start if self.moving else None))

    @property
    def offline(self) -> bool:
        """Whether the file is out of reach at present, as on an unplugged drive."""
        return not self.path.exists()

    def record(self) -> dict[str, Any]:
        """As `query --format json` prints it."""
        return {
            "ref": self.ref,
            "path": str(self.path),
            **{name: round(getattr(self, name), 4) for name in ("start", "end", "time", "score")},
            "mirrored": self.mirrored,
            "box": _rounded(self.person.box),
            **({"partner_box": _rounded(self.partner.box)} if self.partner else {}),
        } | ({"offline": True} if self.offline else {})


def ref_of(people: list[Person], middle: float, seconds: float | None) -> Ref:
    """Of some people in one frame or, with `seconds`, in a range whose `middle` that frame shows."""
    path, numbers = people[0].path or Path(), tuple(person.number for person in people)
    if seconds is None:
        return Ref(path, people[0].time, numbers=numbers)
    half = round(min(seconds / 2, middle), 3)
    return Ref(path, middle - half, middle + half, numbers)


def _rounded(values: Any) -> Any:
    return np.asarray(values, float).round(2).tolist()


def most_prominent(people: list[Person]) -> Person:
    """The one who takes up most of the picture, favouring those whose limbs can be seen."""
    poses = Poses.join([person.pose for person in people])
    extent = np.linalg.norm(poses.boxes[:, 2:] - poses.boxes[:, :2], axis=1)
    return people[int(np.argmax(extent * (1 + poses.visibility[:, 1:5].sum(1))))]
