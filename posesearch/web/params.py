"""The search that the page's address states: its fields, and the query and options that they stand for.

To add an option of `SearchOptions` to the page, give `SearchParams` a field of its name, and add a control to
page/search/options.js.
"""

import base64
from dataclasses import fields
from functools import cached_property
from typing import Annotated, Any, Literal, get_origin
from urllib.parse import parse_qs

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt, model_validator

from posesearch.analysis.counts import Timeline
from posesearch.errors import Error
from posesearch.library import Library
from posesearch.pose.named import FARTHEST, load_pose, named_poses
from posesearch.pose.person import Person
from posesearch.pose.poses import Poses
from posesearch.pose.skeleton import POINTS
from posesearch.query.results import Hit, Hits
from posesearch.query.spec import (
    NOT_FOR_COUNTS,
    ClassifierQuery,
    Facing,
    Order,
    PoseQuery,
    Query,
    SearchOptions,
    Size,
)
from posesearch.web.film_ids import find_file, people_of, ref_of

Verdict = Literal["right", "wrong"]
VERDICTS: tuple[Verdict, ...] = ("right", "wrong")


def _unpack_pose(text: str) -> Poses:
    """Read a (37, 4) table of points from little-endian float32 in URL-safe base64."""
    try:
        table = np.frombuffer(base64.urlsafe_b64decode(text + "=="), "<f4").reshape(1, len(POINTS), 4)
    except ValueError:
        table = np.array(np.nan)
    if not (np.abs(table) < FARTHEST).all():
        raise Error("the pose in this address is cut off or damaged; copy the whole address")
    return Poses(table)


class SearchParams(BaseModel):
    """The fields of an address such as `pose=hips&per-film=2`. An option that is None keeps its default."""

    model_config = ConfigDict(
        alias_generator=lambda name: name.replace("_", "-"), arbitrary_types_allowed=True, allow_inf_nan=False
    )

    # What is searched for: the first of these that is given.
    classifier: str | None = None
    moment: str | None = None  # one or two people in a frame, or their movement in a range
    pose: str | None = None  # a named pose
    points: list[Annotated[Poses, BeforeValidator(_unpack_pose)]] = []
    frame: list[PositiveInt] = Field([], max_length=2)  # the width and height of the picture of `points`

    # The moments that are marked, and the keys of the films to search.
    right: list[str] = []
    wrong: list[str] = []
    film: list[str] = []

    # Passed on to `SearchOptions` as they are.
    min_score: float | None = None
    order: Order | None = None
    parts: str | None = None
    mirror: bool | None = None
    where: list[str] = []
    per_film: int | None = None
    other_shots: bool | None = None
    facing: Facing | None = None
    size: Size | None = None
    min_seconds: float | None = None
    framing: bool | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_query_string(cls, address: Any) -> Any:
        if not isinstance(address, str):
            return address
        lists = {field.alias for field in cls.model_fields.values() if get_origin(field.annotation) is list}
        return {name: values if name in lists else values[0] for name, values in parse_qs(address).items()}


class Search:
    """An address's search in a library. Marks and filters on films that have been removed are left out.

    Args:
        library: The open library.
        params: The address's fields.
    """

    def __init__(self, library: Library, params: SearchParams) -> None:
        self.library, self.params = library, params

    @cached_property
    def marks(self) -> dict[Verdict, dict[str, Person]]:
        """The people who are marked right and wrong, by their moments."""
        return {
            verdict: {
                moment: people_of(self.library, moment)[0]
                for moment in getattr(self.params, verdict)
                if find_file(self.library, moment)
            }
            for verdict in VERDICTS
        }

    @cached_property
    def removed_films(self) -> list[str]:
        """The keys in the filter that name no file of the library."""
        return [key for key in self.params.film if not find_file(self.library, key)]

    @cached_property
    def _moment(self) -> str | None:
        """The moment that is searched for. If its film has been removed, a right mark takes its place."""
        moment = self.params.moment
        if moment and not find_file(self.library, moment):
            return next(iter(self.marks["right"]), moment)
        return moment

    def notes(self) -> list[str]:
        """Return what the user should know of the parts of the address that are left out."""
        lost_marks = len({*self.params.right, *self.params.wrong}) - len(
            self.marks["right"] | self.marks["wrong"]
        )
        rest = "all films are" if self.options.get("films") is None else "the others are"
        notes = {
            "the film that this search began with has been removed; it goes on from your marks": (
                self._moment != self.params.moment
            ),
            f"the search goes on without {lost_marks} of your marks, whose film was removed": lost_marks,
            f"a film that you chose has been removed, so {rest} searched": self.removed_films,
        }
        return [note for note, applies in notes.items() if applies]

    @cached_property
    def unmarked_query(self) -> Query:
        """What is searched for, before any marks."""
        library, params = self.library, self.params
        if params.classifier:
            return library.make_query(library.classifier(params.classifier))
        if self._moment and (ref := ref_of(library, self._moment)).end is not None:
            return library.make_query(library.movement(ref))
        if self._moment:
            people = people_of(library, self._moment)
        elif params.pose:
            if params.pose not in named_poses():  # `load_pose` would take it for a file's path
                raise Error(f"there is no pose named {params.pose!r}; choose one from the list")
            return PoseQuery(load_pose(params.pose), params.pose)
        else:
            size = (params.frame[0], params.frame[-1]) if params.frame else None
            people = [
                Person(pose, number=number, frame_size=size) for number, pose in enumerate(params.points, 1)
            ]
        if not people:
            raise Error("this address names no pose; choose one")
        return (
            library.make_query(people[0]) if len(people) == 1 else library.make_query(people, together=True)
        )

    @property
    def is_single_pose(self) -> bool:
        """Whether it is one person's pose that is searched for. Only that can be marked and counted."""
        return isinstance(self.unmarked_query, PoseQuery | ClassifierQuery)

    def refined_query(self) -> ClassifierQuery:
        """Return the query after learning from the marks."""
        right, wrong = (self.marks[verdict].values() for verdict in VERDICTS)
        return self.library.refine(self.unmarked_query, right, wrong, self.params.parts, self.params.mirror)

    @cached_property
    def query(self) -> Query:
        """What is searched for, with any marks."""
        return (
            self.refined_query() if self.is_single_pose and any(self.marks.values()) else self.unmarked_query
        )

    @property
    def threshold(self) -> float:
        """The score from which a hit counts as the pose."""
        return self.query.threshold if self.params.min_score is None else self.params.min_score

    @cached_property
    def options(self) -> dict[str, Any]:
        """The keywords for `Library.query`. `min-score` is for counting only."""
        given = {field.name: getattr(self.params, field.name, None) for field in fields(SearchOptions)}
        files = [file for key in self.params.film if (file := find_file(self.library, key))]
        given |= {"films": [file.path for file in files] or None, "min_score": None}
        if self.params.classifier:
            given["parts"] = None  # it keeps those that it was trained with
        if not (self.params.moment or self.params.frame):
            given["framing"] = None  # left from an earlier query; this one comes from no frame
        return {name: value for name, value in given.items() if value is not None}

    @property
    def count_options(self) -> dict[str, Any]:
        """The keywords for `Library.timelines`."""
        kept = {name: value for name, value in self.options.items() if name not in (*NOT_FOR_COUNTS, "order")}
        return kept | {"min_score": self.threshold}

    def hits(self, top: int) -> Hits:
        """Return the best so many hits."""
        return self.library.query(self.query, top, **self.options)

    def timelines(self) -> list[Timeline]:
        """Return each film's counts."""
        return self.library.timelines(self.query, **self.count_options)

    def right_mark_in(self, hit: Hit) -> str | None:
        """Return the moment of a right mark that lies in a hit. A new ranking may move its best frame."""
        for moment, person in self.marks["right"].items():
            if person.track == hit.person.track and hit.start <= (person.time or 0.0) <= hit.end:
                return moment
        return None
