"""Tables that say which pose somebody holds in a picture, or during a time range of a video."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from posesearch.errors import Error
from posesearch.pose.person import Person, most_prominent
from posesearch.tables import Row, read_table

NECK_TOLERANCE = 0.35  # torso lengths between an estimated and a labelled neck
NO_POSE = ("", "other")
OPTIONAL = ("group", "x", "y", "size", "start", "end", "person", "at", "split")


@dataclass(frozen=True)
class Label:
    """One row. An empty `pose` is none of the poses or, if `ambiguous`, perhaps any of them."""

    row: Row
    path: Path
    pose: str
    ambiguous: bool
    group: str | None  # results from the query's own group are ignored
    neck: tuple[float, float, float] | None  # x, y and the torso's length
    number: int | None  # as `pose` prints it
    start: float | None
    end: float | None
    query: float | None  # the time of a query frame
    split: str | None  # "train" or "test"

    def shows(self, pose: str) -> bool:
        return self.pose == pose and not self.ambiguous

    def may_show(self, pose: str) -> bool:
        return self.ambiguous and self.pose in (pose, "")

    def meant(self, people: list[Person]) -> list[Person]:
        """Those of a frame's people whom the row may be about, the likeliest first."""
        if self.number is not None:
            return people[self.number - 1 : self.number]
        if self.neck is None:
            first = [most_prominent(people)] if people else []
            return first + [person for person in people if person not in first]
        x, y, size = self.neck
        distances = [np.hypot(*person.pose.at("neck")[0] - (x, y)) / size for person in people]
        return [people[n] for n in np.argsort(distances, kind="stable") if distances[n] < NECK_TOLERANCE]


def read_labels(tables: list[Path]) -> list[Label]:
    """A pose keeps the letter case of its first row."""
    spellings = dict.fromkeys(NO_POSE, "")
    labels = [
        _label(row, spellings) for table in tables for row in read_table(table, ["file", "label"], OPTIONAL)
    ]
    if not pose_names(labels):
        raise Error(f"{tables[0]} labels no pose; write its name, such as hips, in the column label")
    return labels


def pose_names(labels: list[Label]) -> list[str]:
    return sorted({label.pose for label in labels if label.pose and not label.ambiguous})


def _label(row: Row, spellings: dict[str, str]) -> Label:
    path, text = row.file("file"), row.text("label") or ""
    if path is None:
        raise row.error("it names no file")
    name = text.rstrip("? ")
    if name == "mean":
        raise row.error("the results use 'mean' for the mean over all poses; give this pose another name")
    start, end, query = (row.time(column) for column in ("start", "end", "at"))
    if (start is None) != (end is None) or (start or 0) > (end or 0):
        raise row.error("a range needs a start and a later end; give both, or neither for the whole file")
    split = (row.text("split") or "").casefold() or None
    if split not in (None, "train", "test"):
        raise row.error(f"split is {split!r}; write train or test")
    pose, group = spellings.setdefault(name.casefold(), name), row.text("group")
    return Label(
        row, path, pose, text.endswith("?"), group, _neck(row), _number(row), start, end, query, split
    )


def _number(row: Row) -> int | None:
    number = (row.text("person") or "").lstrip("#").removesuffix(".0")
    if number and not (number.isdecimal() and len(number) < 9 and int(number)):
        raise row.error(f"person is {number!r}; write the number that `posesearch pose` prints")
    return int(number) if number else None


def _neck(row: Row) -> tuple[float, float, float] | None:
    x, y, size = (row.number(column) for column in ("x", "y", "size"))
    if x is None and y is None:
        return None
    if x is None or y is None or size is None or size <= 0:
        raise row.error("a person is marked by the neck's x and y and the torso's size; give all three")
    return x, y, size
