"""A search as the page's address states it, so that a bookmark asks it again."""

import base64
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qs

import numpy as np

from posesearch.analysis.counts import LIKE, Timeline
from posesearch.errors import Error
from posesearch.library import Library
from posesearch.moments import PoseSequence, numbered
from posesearch.pose.named import FARTHEST, load_pose, named_poses
from posesearch.pose.parts import is_one_sided
from posesearch.pose.person import Person, most_prominent
from posesearch.pose.poses import Poses
from posesearch.pose.skeleton import POINTS
from posesearch.query.classifiers.classifier import Classifier, Examples
from posesearch.query.classifiers.feedback import steadied
from posesearch.query.results import Hit
from posesearch.refs import Ref
from posesearch.web.films import file_of, ref_of

if TYPE_CHECKING:
    from posesearch.query.motion.movement import Movement


def person_from_points(text: str, number: int) -> Person:
    """From the (37, 4) table as little-endian float32, in base64 for URLs."""
    try:
        table = np.frombuffer(base64.urlsafe_b64decode(text + "=="), "<f4").reshape(1, len(POINTS), 4)
    except ValueError:
        table = np.array(np.nan)
    if not (np.abs(table) < FARTHEST).all():
        raise Error("the pose in this address is cut off or damaged; copy the whole address")
    return Person(Poses(table), number=number)


def people_of(library: Library, ref: Ref) -> list[Person]:
    """The stored ones, whom the page showed, also if the file has been touched since."""
    everybody = library.people(ref.path, ref.middle)
    return numbered(ref, everybody) or [most_prominent(everybody)]


@dataclass
class Question:
    """The subject is a `classifier`, a `moment`, a named `pose`, or the `points` of one or two people."""

    library: Library
    address: str

    @cached_property
    def _fields(self) -> dict[str, list[str]]:
        return parse_qs(self.address)

    def all(self, name: str) -> list[str]:
        return self._fields.get(name, [])

    def text(self, name: str) -> str | None:
        return next(iter(self.all(name)), None)

    def number(self, name: str, kind: type = int) -> Any:
        try:
            return None if (text := self.text(name)) is None else kind(text)
        except ValueError:
            raise Error(f"{name} is {text!r} in this address; give a number") from None

    @property
    def name(self) -> str | None:
        return self.text("classifier") or self.text("pose")

    @cached_property
    def movement(self) -> "Movement | None":
        """If the moment is a range."""
        ref = ref_of(self.library, moment) if (moment := self.text("moment")) else None
        return self.library.movement(ref) if ref and ref.end is not None else None

    @cached_property
    def people(self) -> list[Person]:
        """Who shows the pose or the movement; nobody, for a classifier."""
        if self.text("classifier"):
            return []
        if moment := self.text("moment"):
            return (
                self.movement.people
                if self.movement
                else people_of(self.library, ref_of(self.library, moment))
            )
        if pose := self.text("pose"):
            if pose not in named_poses():
                raise Error(f"there is no pose named {pose!r}; choose one from the list")
            return [load_pose(pose)]
        if not self.all("points"):
            raise Error("this address names no pose; choose one")
        return [person_from_points(text, number) for number, text in enumerate(self.all("points"), 1)]

    @property
    def is_plain(self) -> bool:
        """Whether it asks for one person's pose. Only that can be marked and counted."""
        return not self.movement and len(self.people) < 2

    @cached_property
    def marks(self) -> dict[str, dict[str, Person]]:
        """The people marked right and wrong, by their moments."""
        return {
            verdict: {
                each: people_of(self.library, ref_of(self.library, each))[0] for each in self.all(verdict)
            }
            for verdict in ("right", "wrong")
        }

    def mark_in(self, hit: Hit, verdict: str) -> str | None:
        """A new ranking may move a hit's best frame, so a mark belongs to any hit that spans it."""
        for moment, person in self.marks[verdict].items():
            if person.track == hit.person.track and hit.start <= (person.time or 0.0) <= hit.end:
                return moment
        return None

    def learn(self, name: str) -> Classifier:
        """From the marks, and from the pose or the classifier's examples that the search began with."""
        right: list[Person | PoseSequence] = [*self.people, *self.marks["right"].values()]
        wrong: list[Person | PoseSequence] = [*self.marks["wrong"].values()]
        parts, descriptor = self.text("parts"), None
        if base := self.text("classifier"):
            training_set = self.library.classifier(base).training_set
            right, wrong = (
                _passages(training_set.positives) + right,
                _passages(training_set.negatives) + wrong,
            )
            parts, descriptor = training_set.parts, training_set.descriptor
        return steadied(self.library.train(name, right, wrong, descriptor, parts, sample=True, save=False))

    @cached_property
    def subject(self) -> Person | Classifier:
        if not self.is_plain:
            raise Error("only one person's pose can be counted; search for that, or look at the moments")
        if any(self.marks.values()):
            return self.learn("marks")
        return self.people[0] if self.people else self.library.classifier(self.text("classifier") or "")

    @property
    def least(self) -> float:
        """The score from which a hit counts as the pose."""
        usual = 0.5 if self.is_plain and isinstance(self.subject, Classifier) else LIKE
        return self.number("min-score", float) or usual

    @property
    def is_mirrored(self) -> bool:
        """Whether mirror images match, which by default depends on what is asked."""
        if self.comparison["mirror"] is not None:
            return self.comparison["mirror"]
        if self.is_plain and isinstance(self.subject, Classifier):
            return not self.subject.one_sided
        return not is_one_sided(self.comparison["parts"])

    @cached_property
    def comparison(self) -> dict[str, Any]:
        """The options that searching and counting share."""
        return {
            "parts": None if self.text("classifier") else self.text("parts"),
            "mirror": {"on": True, "off": False}.get(self.text("mirror") or ""),
            "films": [file_of(self.library, key).path for key in self.all("film")] or None,
        }

    @cached_property
    def options(self) -> dict[str, Any]:
        listing = {"per_film": self.number("per-film"), "other_shots": bool(self.text("other-shots"))}
        return self.comparison | listing

    def hits(self, top: int) -> list[Hit]:
        """Without those that are marked wrong."""
        if self.movement:
            return self.library.query_motion(self.movement, top=top, **self.options)
        if not self.is_plain:
            return self.library.query_together(self.people, top=top, **self.options)
        own_shot = self._own_shot()
        wanted = top + len(self.all("wrong"))
        while True:
            found = self.library.query(self.subject, top=wanted, **self.options)
            kept = [hit for hit in found if not self.mark_in(hit, "wrong")]
            kept = [hit for hit in kept if not own_shot or self.library.shot_of(hit.person) != own_shot]
            if len(kept) >= top or len(found) < wanted:
                return kept[:top]
            wanted *= 2

    def _own_shot(self) -> int | None:
        """The shot to leave out here: a classifier that is learnt from marks knows of none."""
        if self.options["other_shots"] and self.people and isinstance(self.subject, Classifier):
            return self.library.shot_of(self.people[0])
        return None

    def timelines(self) -> list[Timeline]:
        return self.library.timelines(self.subject, self.least, **self.comparison)


def _passages(examples: Examples) -> list[PoseSequence]:
    groups = (examples.poses[examples.groups == group] for group in np.unique(examples.groups))
    return [PoseSequence(None, np.zeros(len(poses)), poses) for poses in groups]
