"""Verdicts: what the user has said of a person in a moment, with a mark or by giving an example."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from posesearch.db.catalog import Catalog
from posesearch.media import TIME_TOLERANCE
from posesearch.moments import SAME_PERSON, PoseSequence
from posesearch.pose.boxes import iou
from posesearch.pose.poses import Flags, Floats, Ints, Poses
from posesearch.query.pins import KNOWN, Pins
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


def merged(catalog: Catalog, verdicts: Sequence[Verdict]) -> list[Verdict]:
    """Return the verdicts with each moment once: a mark overrules whatever was said of its moment before."""
    result, kept = list(verdicts), np.ones(len(verdicts), bool)
    moments = _Moments(catalog, verdicts)
    for number, verdict in enumerate(verdicts):
        if verdict.marked:
            earlier = np.flatnonzero((moments.holding(number) & moments.held_by(number) & kept)[:number])
            kept[earlier] = False
            if agreeing := [row for row in earlier.tolist() if verdicts[row].right == verdict.right]:
                kept[agreeing[0]], kept[number] = True, False
                result[agreeing[0]] = replace(result[agreeing[0]], marked=True)
    return [verdict for verdict, is_kept in zip(result, kept, strict=True) if is_kept]


def covering(catalog: Catalog, verdicts: Sequence[Verdict], others: Sequence[Verdict]) -> Flags:
    """Return (others, verdicts) whether each verdict is on the person and at the time of each other."""
    moments = _Moments(catalog, [*verdicts, *others])
    rows = [moments.holding(len(verdicts) + number)[: len(verdicts)] for number in range(len(others))]
    return np.reshape(rows, (len(others), len(verdicts))).astype(bool)


def _busts(verdicts: Sequence[Verdict]) -> Floats:
    middles = [verdict.poses.points[len(verdict.poses) // 2] for verdict in verdicts]
    return Poses(np.array(middles)).busts if middles else np.zeros((0, 4), np.float32)


class _Moments:
    """Tells which of some verdicts are on the same person, also where their film is not in the library."""

    def __init__(self, catalog: Catalog, verdicts: Sequence[Verdict]) -> None:
        pins = pins_of(catalog, verdicts)
        self._known, self._tracks = pins.known, pins.tracks
        sources = [
            str(file or v.digest or v.path or v.poses.points.tobytes().hex())
            for v, file in zip(verdicts, pins.known["file"].tolist(), strict=True)
        ]
        numbers = {source: number for number, source in enumerate(sources)}
        self._sources = np.array([numbers[source] for source in sources])

    def holding(self, number: int) -> Flags:
        """Return whether each verdict is on this one's person, and spans its time."""
        known, time = self._known, self._known["time"][number]
        result = (
            (self._sources == self._sources[number])
            & (known["start"] - TIME_TOLERANCE <= time)
            & (time <= known["end"] + TIME_TOLERANCE)
        )
        rows = np.flatnonzero(result)
        if self._tracks[number]:
            result[rows] = self._tracks[rows] == self._tracks[number]
        else:
            result[rows] = iou(known["bust"][rows], known["bust"][number]) > SAME_PERSON
        return result

    def held_by(self, number: int) -> Flags:
        """Return whether each verdict's time lies in this one's span."""
        start, end = self._known[["start", "end"]][number].tolist()
        return (start - TIME_TOLERANCE <= self._known["time"]) & (self._known["time"] <= end + TIME_TOLERANCE)
