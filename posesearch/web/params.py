"""A search as the page's address states it, so that a bookmark asks it again."""

import base64
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qs

import numpy as np

from posesearch.analysis.counts import Timeline
from posesearch.errors import Error
from posesearch.library import Library
from posesearch.moments import numbered
from posesearch.pose.named import FARTHEST, load_pose, named_poses
from posesearch.pose.person import Person, most_prominent
from posesearch.pose.poses import Poses
from posesearch.pose.skeleton import POINTS
from posesearch.query.results import Hit, Hits
from posesearch.query.spec import ClassifierQuery, PoseQuery, Query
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

    @cached_property
    def query(self) -> Query:
        """What is searched for, before any marks."""
        if name := self.text("classifier"):
            return self.library.make_query(self.library.classifier(name))
        if self.is_plain:
            return PoseQuery(self.people[0], self.text("pose"))
        return self.library.make_query(self.movement or self.people, together=True)

    def refined(self) -> ClassifierQuery:
        """The query after learning from the marks."""
        right, wrong = (self.marks[verdict].values() for verdict in ("right", "wrong"))
        return self.library.refine(self.query, right, wrong, self.text("parts"))

    @cached_property
    def subject(self) -> Query:
        return self.refined() if self.is_plain and any(self.marks.values()) else self.query

    @property
    def least(self) -> float:
        """The score from which a hit counts as the pose."""
        return self.number("min-score", float) or self.subject.threshold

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

    def hits(self, top: int) -> Hits:
        return self.library.query(self.subject, top=top, **self.options)

    def timelines(self) -> list[Timeline]:
        return self.library.timelines(self.subject, self.least, **self.comparison)
