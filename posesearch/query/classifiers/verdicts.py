"""Verdicts: what the user has said of a person in a moment, with a mark or by giving an example."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import Any, Self

import numpy as np

from posesearch.db.catalog import Catalog
from posesearch.estimation import SAME_PERSON, PoseSequence
from posesearch.media import TIME_TOLERANCE
from posesearch.pose.boxes import iou
from posesearch.pose.poses import Floats, Ints, Poses
from posesearch.query.ranking.pinned_moments import KNOWN, Pins
from posesearch.refs import Ref


@dataclass(frozen=True, eq=False)
class Verdict:
    """That a person holds the pose from `start` to `end`, or does not.

    It names the film by its content and the person by where they stand, so it outlives moving the file,
    indexing it again, and going to another library.

    Attributes:
        right: Whether they hold the pose.
        poses: The frames that train the classifier. The middle one is at `time`.
        digest: The SHA-256 of the file, if it was in a library.
        path: Where the file was, if the pose comes from one.
        time: In seconds. All three times are 0 in a picture.
        start: When the moment starts.
        end: When it ends.
        marked: True for a mark, which is kept when the classifier is given new examples.
    """

    right: bool
    poses: Poses = field(repr=False)
    digest: str | None = None
    path: Path | None = None
    time: float = 0.0
    start: float = 0.0
    end: float = 0.0
    marked: bool = False

    @classmethod
    def of(cls, catalog: Catalog, frames: PoseSequence, right: bool, marked: bool) -> Self:
        """Return the verdict on one frame, or on the range that several frames span."""
        file = catalog.stored(frames.content or frames.path)
        start, time, end = frames.times[[0, len(frames.times) // 2, -1]].tolist()
        end += (end - start) / max(len(frames.times) - 1, 1)  # the last frame's own length
        return cls(right, frames.poses, file.digest if file else None, frames.path, time, start, end, marked)

    @property
    def pose(self) -> Poses:
        """The pose at `time`."""
        return self.poses[len(self.poses) // 2 :][:1]

    @property
    def is_range(self) -> bool:
        """Whether the user named its start and end, and not one frame."""
        return len(self.poses) > 1

    def spans(self, time: float) -> bool:
        """Return whether a time lies between its start and its end."""
        return self.start - TIME_TOLERANCE <= time <= self.end + TIME_TOLERANCE

    def repeats(self, other: "Verdict") -> bool:
        """Return whether it says nothing new beside another verdict on the same person."""
        same = self.right == other.right and abs(self.time - other.time) <= TIME_TOLERANCE
        return same and other.spans(self.start) and other.spans(self.end)

    @property
    def where(self) -> str:
        """Its file and time as a REF, without a person's number."""
        return str(Ref(self.path or Path(), self.time if self.end or self.time else None))

    def settings(self) -> dict[str, Any]:
        """Return all but the poses as plain values, from which `from_settings` makes it again."""
        plain = {name: getattr(self, name) for name in ("digest", "time", "start", "end", "marked")}
        return plain | {"path": self.path and str(self.path)}

    @classmethod
    def from_settings(cls, right: bool, poses: Poses, settings: dict[str, Any]) -> Self:
        """Return the verdict whose `settings` these are. With none, it only trains."""
        verdict = cls(right, poses, **settings)
        return replace(verdict, path=Path(verdict.path)) if verdict.path else verdict


def file_ids(catalog: Catalog, verdicts: Sequence[Verdict]) -> Ints:
    """Return the id of each verdict's film in this library, or 0."""
    ids = catalog.files.ids_by_digest({verdict.digest for verdict in verdicts if verdict.digest})
    later = {v.path: catalog.stored(v.path) for v in verdicts if v.path and not v.digest}  # indexed since
    files = {path: file.id for path, file in later.items() if file}
    return np.array([ids.get(v.digest, 0) if v.digest else files.get(v.path, 0) for v in verdicts], int)  # type: ignore[arg-type]


def pins_of(catalog: Catalog, verdicts: Sequence[Verdict]) -> Pins:
    """Find some verdicts' people among the library's tracks."""
    known = np.zeros(len(verdicts), KNOWN)
    for name in ("time", "start", "end", "right"):
        known[name] = [getattr(verdict, name) for verdict in verdicts]
    known["file"], known["bust"] = file_ids(catalog, verdicts), _busts(verdicts)
    return Pins.locate(catalog.tracks, known)


def merged(catalog: Catalog, earlier: Sequence[Verdict], later: Sequence[Verdict]) -> list[Verdict]:
    """Return some verdicts and later ones together, with each moment once.

    Two that agree on a moment become one, which lasts as long as both. A later one overrules an earlier
    one on its moment. Those that were given together overrule each other only on the very same frame.
    """
    kept = dict(enumerate([*earlier, *later]))
    same_person = _same_person(catalog, [*earlier, *later], len(earlier))
    for number, (new, rows) in enumerate(zip(later, same_person, strict=True), len(earlier)):
        before = {row: kept[row] for row in rows if row in kept}
        repeated = any(new.repeats(old) for old in before.values())
        for row, old in before.items():
            same_frame = abs(old.time - new.time) <= TIME_TOLERANCE
            same_moment = new.spans(old.time) and (old.spans(new.time) or new.is_range)
            if old.right != new.right:
                if same_frame or (same_moment and row < len(earlier) and not repeated):
                    del kept[row]
            elif same_frame or (new.marked and (same_moment or (old.marked and old.spans(new.time)))):
                start, end = min(old.start, new.start), max(old.end, new.end)
                kept[row] = replace(old, start=start, end=end, marked=old.marked or new.marked)
                kept.pop(number, None)
    return list(kept.values())


def covering(catalog: Catalog, verdicts: Sequence[Verdict], others: Sequence[Verdict]) -> list[list[int]]:
    """Return for each other the indices of the verdicts on its person, at its time or in its range."""
    same_person = _same_person(catalog, [*verdicts, *others], len(verdicts))
    return [
        [
            row
            for row in rows
            if row < len(verdicts)
            and (verdicts[row].spans(other.time) or (other.is_range and other.spans(verdicts[row].time)))
        ]
        for other, rows in zip(others, same_person, strict=True)
    ]


def _busts(verdicts: Sequence[Verdict]) -> Floats:
    middles = [verdict.poses.points[len(verdict.poses) // 2] for verdict in verdicts]
    return Poses(np.array(middles)).busts if middles else np.zeros((0, 4), np.float32)


def _same_person(catalog: Catalog, verdicts: Sequence[Verdict], first: int) -> Iterator[list[int]]:
    """Yield for each verdict from the `first` on the indices of those before it that are on its person.

    That is their track or, where the library has none, their place in the same film.
    """
    pins = pins_of(catalog, verdicts)
    files, tracks, busts = pins.known["file"].tolist(), pins.tracks.tolist(), pins.known["bust"]
    seen: dict[tuple[object, int], list[int]] = defaultdict(list)
    for number, (verdict, file, track) in enumerate(zip(verdicts, files, tracks, strict=True)):
        rows = seen[file or verdict.digest or verdict.path or verdict.poses.points.tobytes(), track]
        if number >= first:
            yield list(rows if track else compress(rows, iou(busts[rows], busts[number]) > SAME_PERSON))
        rows.append(number)
