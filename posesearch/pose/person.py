"""One person at one moment, as the Python interface hands them out."""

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
        from posesearch.pose.thumbnails import person_png

        return person_png(self)

    def record(self) -> dict[str, Any]:
        """As `pose --format json` prints it."""
        joints = {name: rounded(joint) for name, joint in self.joints.items()}
        return {
            "number": self.number,
            "box": rounded(self.box),
            "stickman": rounded(self.stickman),
            "joints": joints,
        }


def ref_of(people: list[Person], middle: float, seconds: float | None) -> Ref:
    """Of some people in one frame or, with `seconds`, in a range whose `middle` that frame shows."""
    path, numbers = people[0].path or Path(), tuple(person.number for person in people)
    if seconds is None:
        return Ref(path, people[0].time, numbers=numbers)
    half = round(min(seconds / 2, middle), 3)
    return Ref(path, middle - half, middle + half, numbers)


def rounded(values: Any) -> Any:
    return np.asarray(values, float).round(2).tolist()


def most_prominent(people: list[Person]) -> Person:
    """The one who takes up most of the picture, favouring those whose limbs can be seen."""
    poses = Poses.join([person.pose for person in people])
    extent = np.linalg.norm(poses.boxes[:, 2:] - poses.boxes[:, :2], axis=1)
    return people[int(np.argmax(extent * (1 + poses.visibility[:, 1:5].sum(1))))]
