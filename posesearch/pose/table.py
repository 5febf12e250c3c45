"""Poses as rows of a table, one for each person in each frame, and a person from such a row."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from posesearch.errors import Error
from posesearch.pose.angles import joint_angles
from posesearch.pose.named import person_from_record
from posesearch.pose.person import Person
from posesearch.pose.poses import Flags, Floats, Ints, Poses
from posesearch.pose.skeleton import COCO, COCO_NAMES, POINTS
from posesearch.refs import Ref

AXES = {"x": 0, "y": 1, "visibility": 3}  # their places in `Poses.points`


@dataclass(frozen=True)
class PoseTable:
    """N rows, in the order of their files, then of time, then of the people from the left.

    Attributes:
        file: Each row's file id.
        path: The paths of those files, as objects.
        size: (N, 2) width and height of the frame.
        is_picture: Whether the file is a picture, whose REFs have no time.
        time: Seconds into the video; 0 in a picture.
        shot: The shot's id.
        track: The track's id.
        person: The person's number in the frame.
        key_frame: False where the pose is interpolated.
        poses: The poses.
    """

    file: Ints
    path: np.ndarray
    size: Ints
    is_picture: Flags
    time: Floats
    shot: Ints
    track: Ints
    person: Ints
    key_frame: Flags
    poses: Poses

    def columns(self) -> dict[str, np.ndarray]:
        """Return the columns of `Library.table` by name."""
        places = zip(self.path, self.time.tolist(), self.is_picture, self.person.tolist(), strict=True)
        refs = [Ref(path, None if still else time, None, (number,)) for path, time, still, number in places]
        columns = {
            "path": np.array([str(path) for path in self.path], object),
            "time": self.time,
            "shot": self.shot,
            "track": self.track,
            "person": self.person,
            "ref": np.array([str(ref) for ref in refs], object),
            "width": self.size[:, 0],
            "height": self.size[:, 1],
            "key_frame": self.key_frame,
        }
        for name, point in zip(COCO_NAMES, COCO, strict=True):
            columns |= {f"{name}_{axis}": self.poses.points[:, point, at].copy() for axis, at in AXES.items()}
        return columns | {f"{name}_angle": angle for name, angle in joint_angles(self.poses).items()}


def row_cells(row: Any) -> dict[str, Any] | None:
    """Return the cells of a dict, a named tuple, a pandas row or a table of one row; None for anything else.

    Raises:
        Error: It is a table of several rows, or of none.
    """
    row = row._asdict() if hasattr(row, "_asdict") else row
    if not hasattr(row, "keys") or not hasattr(row, "__getitem__"):
        return None
    cells = {str(name): np.asarray(row[name], "O") for name in row.keys()}  # noqa: SIM118 (pandas)
    if (count := cells.get("left_shoulder_x", cells.get("ref", np.zeros(1))).size) != 1:
        raise Error(f"a query is one row, and this table has {count}; choose one, as in table.iloc[0]")
    return {name: cell.item() if cell.size == 1 else cell for name, cell in cells.items()}


def person_from_row(cells: Mapping[str, Any]) -> Person | None:
    """Return the person whose joints a row holds, or None if it has no columns of joints.

    Raises:
        Error: The joints are no numbers, or lack a shoulder or a hip.
    """
    if not any(f"{name}_x" in cells for name in COCO_NAMES):
        return None
    defaults = {"x": None, "y": None, "visibility": 1}
    joints = [[cells.get(f"{name}_{axis}", defaults[axis]) for axis in AXES] for name in COCO_NAMES]
    return person_from_array([[None if cell == "" else cell for cell in joint] for joint in joints])


def person_from_array(joints: Any) -> Person:
    """Return the person of an array of joints.

    Args:
        joints: (17, 2) x and y in COCO's order, (17, 3) with visibility, or a row of the `points` of
            `Library.arrays`. A joint with NaN is not in view.

    Raises:
        Error: The array has another shape, holds no numbers, or lacks a shoulder or a hip.
    """
    try:
        array = np.array(joints, float)
    except (TypeError, ValueError):
        raise Error("these joints are not all numbers; give x and y in pixels, or NaN") from None
    if array.shape == (len(POINTS), len(AXES) + 1) and np.isfinite(array).all():
        return Person(Poses(array[None].astype(np.float32)))
    if array.shape not in ((len(COCO), 2), (len(COCO), 3)):
        raise Error(
            f"an array of shape {array.shape} is no pose; give (17, 2) or (17, 3): "
            "x, y and visibility of the joints in COCO's order"
        )
    known = [None if np.isnan(joint).any() else joint for joint in array]
    return person_from_record({"joints": dict(zip(COCO_NAMES, known, strict=True))})


def same_joints(one: Person, other: Person) -> bool:
    """Return whether two people's joints differ by no more than writing them to a CSV file does."""
    joints = [list(person.joints.values()) for person in (one, other)]
    return bool(np.allclose(joints[0], joints[1], rtol=0, atol=0.01))
