"""What a search looks for (one of four kinds of query) and how (`SearchOptions`). Every default is here.

The command line reads its defaults from this module, so it must not import NumPy.
"""

from __future__ import annotations

from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, ClassVar, Literal, get_args

from posesearch.errors import Error

if TYPE_CHECKING:
    from collections.abc import Sequence

    from posesearch.pose.person import Person
    from posesearch.query.classifiers.classifier import Classifier
    from posesearch.query.motion.movement import Movement
    from posesearch.refs import Paths

Per = Literal["moment", "shot", "person"]
Facing = Literal["front", "side", "back"]
Size = Literal["close", "medium", "full"]
Order = Literal["score", "time", "nearest"]

PAPER_RATE = 25.0  # frames a second at which `top_k` and `interval` are counted, as in the paper

# The scores from which a hit counts as the pose, unless the user names another.
POSE_THRESHOLD = 0.8
CLASSIFIER_THRESHOLD = 0.5  # its decision boundary

AUDIT_SIZE = 200  # frames in an audit's sample: a few minutes' judging
AUDIT_SIZES = range(20, 2001)


def as_conditions(where: str | Sequence[str] | None) -> tuple[str, ...]:
    """Return no condition, one or several as a tuple. Raise `Error` for what is not text."""
    conditions = (where,) if isinstance(where, str) else where or ()
    if not isinstance(conditions, list | tuple) or not all(isinstance(one, str) for one in conditions):
        raise Error(f'where is {where!r}; give a list of conditions, as in ["year>=1990"]')
    return tuple(conditions)


@dataclass(frozen=True)
class SearchOptions:
    """How to search. These are the options of `posesearch query`, and the keywords of `Library.query`.

    Options:
        top: How many hits to return. None scores every frame exactly and returns them all.
        min_score: Leave out hits that score less, from 0 to 1.
        per: List each "moment" in which the pose is held, each "shot", or each "person" (track).
        order: Sort the hits by "score", by file and "time", or each "nearest" in pose to the one before.
        descriptor: How poses are compared: "limbs" (the default), "A", "B", "C", "hog" or a plug-in's.
        parts: What is compared: "upper", "full", "arms", "legs", "left-arm" or "right-arm".
            By default, what is visible in the query.
        mirror: Whether mirror images match. By default they do, unless the query is one-sided.
        top_k: A hit scores as the mean of its best so many frames, at 25 frames a second.
        interval: So many frames around a query from a video stand for it.
        films: Search only these files and folders.
        where: Search only the films whose tags meet all these conditions, as in ["year>=1990"].
        per_film: At most so many hits from each file.
        other_shots: Leave out the query's own shot.
        facing: Only people seen from the "front" or the "back", within 45 degrees, or from the "side".
        size: Only people in a "close" shot (no hips), a "medium" one (no knees) or a "full" one.
        min_seconds: Only hits that last so long.
        framing: Also match where the person is in the frame, and how large.
    """

    top: int | None = 20
    min_score: float | None = None
    per: Per = "moment"
    order: Order = "score"
    descriptor: str | None = None
    parts: str | None = None
    mirror: bool | None = None
    top_k: int = 10
    interval: int = 5
    films: Paths | None = None
    where: Sequence[str] = ()
    per_film: int | None = None
    other_shots: bool = False
    facing: Facing | None = None
    size: Size | None = None
    min_seconds: float | None = None
    framing: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "where", as_conditions(self.where))
        for name, choices in {"per": Per, "order": Order, "facing": Facing, "size": Size}.items():
            if (value := getattr(self, name)) not in (*get_args(choices), getattr(SearchOptions, name)):
                raise Error(f"{name} is {value!r}; choose one of {', '.join(get_args(choices))}")
        for name in ("top", "top_k", "interval", "per_film"):
            if (value := getattr(self, name)) is not None and not (
                isinstance(value, Integral) and int(value) >= 1
            ):
                raise Error(f"{name} is {value!r}; give a number from 1 up (top=None ranks everything)")
        if self.min_score is not None and not (isinstance(self.min_score, Real) and 0 <= self.min_score <= 1):
            raise Error(f"the least score is {self.min_score}; give one from 0 to 1")
        if self.min_seconds is not None and not (
            isinstance(self.min_seconds, Real) and self.min_seconds >= 0
        ):
            raise Error(f"min_seconds is {self.min_seconds}; give a number of seconds from 0 up")

    def changed(self) -> dict[str, Any]:
        """Return the options that differ from their defaults."""
        return {f.name: getattr(self, f.name) for f in fields(self) if getattr(self, f.name) != f.default}

    def mirrors(self, one_sided: bool = False) -> bool:
        """Return whether mirror images match. Unless told, they do not for one arm or a one-sided query."""
        by_default = not one_sided and self.parts not in ("left-arm", "right-arm")
        return by_default if self.mirror is None else self.mirror

    def refuse(self, names: tuple[str, ...], purpose: str) -> None:
        """Raise an Error if an option was given that would be ignored for this purpose."""
        for name in self.changed().keys() & names:
            raise Error(f"{name} does not go with {purpose}; leave it out")


NOT_FOR_COUNTS = ("per", "per_film", "other_shots")
NOT_FOR_MOTION = ("descriptor", "top_k", "interval")


@dataclass(frozen=True)
class PoseQuery:
    """One person's pose. `name` is that of a named pose."""

    person: Person
    name: str | None = None
    threshold: ClassVar = POSE_THRESHOLD

    @property
    def people(self) -> list[Person]:
        """The one person."""
        return [self.person]


@dataclass(frozen=True)
class PairQuery:
    """The poses of two people in one frame, and how they are placed towards each other."""

    people: list[Person]
    name: ClassVar = None
    threshold: ClassVar = POSE_THRESHOLD


@dataclass(frozen=True)
class MotionQuery:
    """A query for a movement: what one or two people do over a range of time."""

    movement: Movement
    name: ClassVar = None
    threshold: ClassVar = POSE_THRESHOLD

    @property
    def people(self) -> list[Person]:
        """Those who make the movement, near its middle."""
        return self.movement.people


@dataclass(frozen=True)
class ClassifierQuery:
    """A trained classifier. If it was learnt from marks on the hits of a pose, `origin` is that query."""

    classifier: Classifier
    origin: PoseQuery | None = None
    threshold: ClassVar = CLASSIFIER_THRESHOLD

    @property
    def name(self) -> str | None:
        """The classifier's name, or that of the pose that it refines."""
        return self.origin.name if self.origin else self.classifier.name

    @property
    def people(self) -> list[Person]:
        """The person of the query that it refines, if any."""
        return self.origin.people if self.origin else []


Query = PoseQuery | PairQuery | MotionQuery | ClassifierQuery
