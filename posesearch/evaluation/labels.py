"""Ground truth for retrieval: which pose somebody holds in a picture, or during a range of a video."""

import logging
from dataclasses import dataclass
from pathlib import Path

from posesearch.errors import Error
from posesearch.labels import LabelledMoment, read_moments
from posesearch.pose.person import Person, most_prominent
from posesearch.tables import Row
from posesearch.texts import bare, name_key

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Label:
    """A labelled moment with its part in an experiment.

    Attributes:
        moment: The row as it was read.
        pose: The pose that it shows. Empty means none of them or, if it is ambiguous, perhaps any.
        group: Its film, episode or subject. Results from a query's own group are ignored.
        query: The time of a frame to use as a query.
        split: "train", "test" or None.
    """

    moment: LabelledMoment
    pose: str
    group: str | None
    query: float | None
    split: str | None

    @property
    def row(self) -> Row:
        """The table's row, for errors that name its line."""
        return self.moment.row

    @property
    def path(self) -> Path:
        """The picture or video."""
        return self.moment.ref.path

    @property
    def start(self) -> float | None:
        """When the pose begins, in seconds; None for the whole file."""
        return self.moment.ref.start

    @property
    def end(self) -> float | None:
        """When it ends, which for a single time is when it begins."""
        return self.start if self.moment.ref.end is None else self.moment.ref.end

    def shows(self, pose: str) -> bool:
        """Return whether the moment is a sure instance of a pose."""
        return self.pose == pose and not self.moment.ambiguous

    def may_show(self, pose: str) -> bool:
        """Return whether the moment is ambiguous for a pose, and so is to be ignored."""
        return self.moment.ambiguous and self.pose in (pose, "")

    def meant(self, people: list[Person]) -> list[Person]:
        """Return those of a frame's people whom the row may be about, the likeliest first."""
        if numbers := self.moment.ref.numbers:
            return [people[number - 1] for number in numbers if number <= len(people)]
        if self.moment.neck:
            return [people[n] for n in self.moment.near_neck([each.pose.at("neck")[0] for each in people])]
        first = [most_prominent(people)] if people else []
        return first + [person for person in people if person not in first]


def read_labels(tables: list[Path]) -> list[Label]:
    """Read tables of labelled moments as ground truth.

    A pose is spelt as in its first row. Rows that say yes are of a pose that is named after their
    table, and so are rows without a label in a table that names no pose.

    Raises:
        Error: A table is faulty, or none labels a pose.
    """
    spellings: dict[str, str] = {}
    labels = []
    for table in tables:
        moments = read_moments(table, ("group", "at", "split"))
        names_poses = any(moment.label and moment.answer is None for moment in moments)
        if names_poses and (blank := [m.row.line for m in moments if not (m.label or m.ambiguous)]):
            log.warning("%s: rows without a label, such as line %d, count as other", table, blank[0])
        for moment in moments:
            if moment.answer or not (moment.label or moment.ambiguous or names_poses):
                name = bare(table.stem)
            else:
                name = "" if moment.answer is False else moment.label
            labels.append(_label(moment, spellings.setdefault(name_key(name), name)))
    if not pose_names(labels):
        raise Error(f"{tables[0]} labels no pose; write its name, such as hips, in the column label")
    return labels


def pose_names(labels: list[Label]) -> list[str]:
    """Return the sorted names of the poses that have a sure instance."""
    return sorted({label.pose for label in labels if label.pose and label.shows(label.pose)})


def _label(moment: LabelledMoment, pose: str) -> Label:
    row = moment.row
    if pose == "mean":
        raise row.error("the results use 'mean' for the mean over all poses; give this pose another name")
    split = name_key(row.text("split") or "") or None
    if split not in (None, "train", "test"):
        raise row.error(f"split is {split!r}; write train or test")
    return Label(moment, pose, name_key(row.text("group") or "") or None, row.time("at"), split)
