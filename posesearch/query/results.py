"""`Hit`, one search result, and `Hits`, a search's results together with what was asked."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, SupportsIndex, overload

from posesearch.pose.person import Person, ref_of, rounded
from posesearch.refs import Ref, format_time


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
            "box": rounded(self.person.box),
            **({"partner_box": rounded(self.partner.box)} if self.partner else {}),
        } | ({"offline": True} if self.offline else {})


class Hits(list[Hit]):
    """A list that a notebook shows as pictures.

    `query` is the person or pair that was looked for, if any; `name` that of a named pose or classifier.
    """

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

    @property
    def title(self) -> str:
        """The search in a few words."""
        if self.query and not self.name and (path := self.query[0].path):
            numbers = tuple(person.number for person in self.query)
            return printable(Ref(path.relative_to(path.parent), self.query[0].time, numbers=numbers))
        return printable(self.name or "pose search")

    def shown_settings(self) -> dict[str, str]:
        """Those that were given, as text, under their names on the command line."""
        return {
            name.replace("_", "-"): _words(value)
            for name, value in self.settings.items()
            if value is not None and value != () and value != []
        }

    def _repr_html_(self) -> str:
        from posesearch.export.gallery import notebook_html

        return notebook_html(self)


def _words(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return ", ".join(map(_words, value)) if isinstance(value, list | tuple) else printable(value)


def printable(value: object) -> str:
    """One line that every format can hold: a file's name may have control characters or undecodable bytes."""
    return "".join("\ufffd" if _is_unsafe(letter) else letter for letter in str(value))


def _is_unsafe(letter: str) -> bool:
    return letter < " " or "\ud800" <= letter <= "\udfff" or letter in "\x7f\x85\u2028\u2029\ufffe\uffff"


def span(hit: Hit) -> str:
    """From when to when, to a tenth of a second; nothing for a picture."""
    return " to ".join(format_time(round(time, 1)) for time in (hit.start, hit.end)) if hit.end else ""


def file_stem(path: Path) -> str:
    """A film's name as part of a new file's, short and plain enough for any drive."""
    return re.sub(r'[<>:"/\\|?*\ufffd]', "_", printable(path.stem)).encode()[:120].decode(errors="ignore")
