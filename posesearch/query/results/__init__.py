"""`Hit`, one search result, and `Hits`, a search's results together with what was asked."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, SupportsIndex, overload

import numpy as np

from posesearch.errors import Error
from posesearch.media.content import CHANGED
from posesearch.pose.person import Person, portrait_of, ref_of, rounded
from posesearch.pose.poses import Poses
from posesearch.query.results.ordering import nearest_neighbour_order
from posesearch.refs import Ref, format_time

if TYPE_CHECKING:  # it loads OpenCV and Pillow, which a search does not need
    from posesearch.query.results.cards import Card

ORDERS = ("score", "time", "nearest")
NOTEBOOK_HITS = 24  # a notebook shows a result unasked, so only its first hits


class Hit(Mapping[str, Any]):
    """One search result: a time range of a file, and the person in it who matches.

    It is also a mapping of its plain values, so that `pandas.DataFrame(hits)` has a row for each hit, with
    the `COLUMNS`. It is no dataclass, whose people pandas would copy instead.

    Attributes:
        path: The video or picture.
        start: When the first frame shows, in seconds. All three times are 0 in a picture.
        end: When the last frame stops showing.
        time: The best frame. For a movement it is the middle, or the nearest frame that shows its people.
        score: From 0 to 1.
        mirrored: Whether it is the mirror image that matches.
        person: Who matches, at `time`. In a search for two, they take the part of the query's first.
        partner: In a search for two, who takes the part of the query's second.
        moving: Whether a movement was looked for.
    """

    COLUMNS = ("ref", "path", "start", "end", "time", "score", "mirrored", "shot", "track")
    __eq__, __hash__ = object.__eq__, object.__hash__

    def __init__(
        self,
        path: Path,
        start: float,
        end: float,
        time: float,
        score: float,
        mirrored: bool,
        person: Person,
        partner: Person | None = None,
        moving: bool = False,
    ) -> None:
        self.path, self.start, self.end, self.time = path, start, end, time
        self.score, self.mirrored = score, mirrored
        self.person, self.partner, self.moving = person, partner, moving

    def __getitem__(self, column: str) -> Any:
        if column not in self.COLUMNS:
            raise KeyError(column)
        return str(self.path) if column == "path" else getattr(self, column)

    def __iter__(self) -> Iterator[str]:
        return iter(self.COLUMNS)

    def __len__(self) -> int:
        return len(self.COLUMNS)

    def __repr__(self) -> str:
        return f"Hit({self.ref!r}, start={self.start:.3f}, end={self.end:.3f}, score={self.score:.3f})"

    @property
    def shot(self) -> int | None:
        """The id of the shot, as in `Library.table`."""
        return self.person.shot

    @property
    def track(self) -> int | None:
        """The id of the person's track, as in `Library.table`."""
        return self.person.track

    @property
    def people(self) -> list[Person]:
        """The person, and their partner if they have one."""
        return [self.person, self.partner] if self.partner else [self.person]

    @property
    def ref(self) -> str:
        """The REF that names the same people again, and a movement's range too."""
        return str(ref_of(self.people, self.time, self.end - self.start if self.moving else None))

    @property
    def offline(self) -> bool:
        """Whether the footage is out of reach, as on an unplugged drive, or no longer what was indexed."""
        return self.offline_reason is not None

    @property
    def offline_reason(self) -> str | None:
        """Why the hit is offline: "not found" or "changed since it was indexed". None if it is not."""
        return self.person.offline_reason

    @property
    def notes(self) -> list[str]:
        """What a listing says beside the hit, such as "mirrored" and "offline"."""
        return notes_of(self.mirrored, self.offline_reason)

    def record(self) -> dict[str, Any]:
        """Return the hit as `query --format json` prints it."""
        return hit_records([self])[0]


def notes_of(mirrored: bool, offline_reason: str | None) -> list[str]:
    """Return what a listing says beside a hit."""
    return (
        ["mirrored"] * mirrored + ["offline"] * bool(offline_reason) + [CHANGED] * (offline_reason == CHANGED)
    )


def hit_records(hits: Sequence[Hit]) -> list[dict[str, Any]]:
    """Return each hit as `query --format json` prints it. The disk is asked about each file only once."""
    if not hits:
        return []
    people = [person for hit in hits for person in hit.people]
    boxes = iter(rounded(Poses(np.stack([person.poses.points[person.row] for person in people])).boxes))
    one_of_each = {hit.person.content or hit.path: hit for hit in hits}
    reasons = {source: hit.offline_reason for source, hit in one_of_each.items()}
    numbers = np.round([(hit.start, hit.end, hit.time, hit.score) for hit in hits], 4).tolist()
    records = []
    for hit, (start, end, time, score) in zip(hits, numbers, strict=True):
        record: dict[str, Any] = {
            "ref": hit.ref,
            "path": str(hit.path),
            "start": start,
            "end": end,
            "time": time,
        }
        record.update(score=score, mirrored=hit.mirrored, box=next(boxes))
        if hit.partner:
            record.update(partner_box=next(boxes))
        if reason := reasons[hit.person.content or hit.path]:
            record.update(offline=True, offline_reason=reason)
        records.append(record)
    return records


class Hits(list[Hit]):
    """A list of hits that knows its search. A notebook shows it, or any slice of it, as pictures.

    Args:
        hits: The hits.
        query: The person or pair that was looked for, if any.
        settings: The search's options, by their names in Python. Exports record them.
        name: That of a named pose or classifier.
    """

    note: str | None = None  # what is compared, if the query shows less than both arms
    more = False  # whether `top` cut off further hits that reach `min_score`

    def __init__(
        self,
        hits: Iterable[Hit] = (),
        query: Person | Sequence[Person] | None = None,
        settings: Mapping[str, Any] | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(hits)
        self.query = [query] if isinstance(query, Person) else list(query or ())
        self.settings, self.name = dict(settings or {}), name

    @overload
    def __getitem__(self, index: SupportsIndex) -> Hit: ...
    @overload
    def __getitem__(self, index: slice) -> "Hits": ...
    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return Hits(found, self.query, self.settings, self.name) if isinstance(index, slice) else found

    def ordered(self, order: str) -> "Hits":
        """Return the same hits in another order.

        Args:
            order: "score" puts the best first. "time" goes through each film from its start. "nearest"
                starts with the best, and goes on always to the pose that is nearest to the one before.

        Raises:
            Error: There is no such order, or there are too many hits for "nearest".
        """
        if order not in ORDERS:
            raise Error(f"hits cannot be ordered by {order!r}; choose one of {', '.join(ORDERS)}")
        hits = sorted(self, key=lambda hit: -hit.score)
        if order == "time":
            hits.sort(key=lambda hit: (hit.path, hit.time))
        elif order == "nearest":
            poses = Poses.join([Poses(hit.person.pose.points) for hit in hits])
            mirrored = np.array([hit.mirrored for hit in hits], bool)
            hits = [hits[row] for row in nearest_neighbour_order(poses, mirrored)]
        settings = self.settings | {"order": None if order == "score" else order}
        return Hits(hits, self.query, settings, self.name)

    @property
    def title(self) -> str:
        """The search in a few words."""
        if self.query and not self.name and (path := self.query[0].path):
            numbers = tuple(person.number for person in self.query)
            return printable(Ref(path.relative_to(path.parent), self.query[0].time, numbers=numbers))
        return printable(self.name or "pose search")

    def shown_settings(self) -> dict[str, str]:
        """Return the settings that were given, as text, under their names on the command line."""
        return {
            name.replace("_", "-"): _words(value)
            for name, value in self.settings.items()
            if value is not None and value != () and value != []
        }

    def cards(self, pictures: int) -> list["Card"]:
        """Return a card for the query, if there is one, and for each hit; the first `pictures` have one."""
        from posesearch.query.results.cards import Card

        cards = []
        if self.query:
            refs = [printable(person.ref) for person in self.query]
            cards.append(Card(portrait_of(self.query), "Query", self.title, refs))
        for rank, hit in enumerate(self, 1):
            portrait = portrait_of(hit.people) if rank <= pictures else None
            notes = [span(hit), *hit.notes] if hit.end else hit.notes
            name, ref = printable(hit.path.name), printable(hit.ref)
            cards.append(Card(portrait, str(rank), name, [ref], notes, hit.score))
        return cards

    def _repr_html_(self) -> str:
        from posesearch.query.results.cards import STYLE, grid_html

        more = f"<p>The first {NOTEBOOK_HITS} of {len(self)} hits; take a slice to see others.</p>"
        note = more if len(self) > NOTEBOOK_HITS else "" if self else "<p>No hits</p>"
        return f"<style>{STYLE}</style>{grid_html(self[:NOTEBOOK_HITS].cards(NOTEBOOK_HITS))}{note}"


def _words(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return ", ".join(map(_words, value)) if isinstance(value, list | tuple) else printable(value)


def printable(value: object) -> str:
    """Return a line that every format can hold: a file's name may have control characters or stray bytes."""
    return "".join("\ufffd" if _is_unsafe(letter) else letter for letter in str(value))


def _is_unsafe(letter: str) -> bool:
    return letter < " " or "\ud800" <= letter <= "\udfff" or letter in "\x7f\x85\u2028\u2029\ufffe\uffff"


def span(hit: Hit) -> str:
    """Return a hit's time range as text, to a tenth of a second; nothing for a picture."""
    return " to ".join(format_time(round(time, 1)) for time in (hit.start, hit.end)) if hit.end else ""


def file_stem(path: Path) -> str:
    """Return a film's name as part of a new file's, short and plain enough for any drive."""
    return re.sub(r'[<>:"/\\|?*\ufffd]', "_", printable(path.stem)).encode()[:120].decode(errors="ignore")
