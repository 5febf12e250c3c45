"""Resolving a REF to a movement: the samples of one person or two, over a range of any video."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from posesearch import media
from posesearch.db.catalog import Catalog
from posesearch.db.tracks import StoredTracks
from posesearch.errors import Error
from posesearch.estimation import check_time, numbered
from posesearch.pose.person import Person, ref_of
from posesearch.pose.poses import Ints, Poses
from posesearch.pose.tracks import PIECE_FIELDS, Shot, Tracks
from posesearch.query.motion.features import CONTEXT
from posesearch.query.motion.resampling import RATE, Samples, Windows, resample
from posesearch.query.motion.subject_selection import chosen_runs, run_showing, shared_rows
from posesearch.query.resolve import people_in
from posesearch.refs import Ref, format_time

SHORTEST, LONGEST = 0.3, 120.0  # seconds that a movement may last

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Movement:
    """What one person or two do over a range of time, as a query.

    Attributes:
        path: The video.
        start: In seconds.
        end: In seconds.
        time: A moment near the middle at which all of them are seen.
        people: Those people at that moment.
        samples: Everybody's samples, from a little before the range to a little after it.
        rows: (people, T) the movement's own rows in `samples`.
    """

    path: Path
    start: float
    end: float
    time: float
    people: list[Person]
    samples: Samples = field(repr=False)
    rows: Ints = field(repr=False)

    @property
    def ref(self) -> str:
        """The REF that names this range and these people."""
        return str(ref_of(self.people, self.time, self.end - self.start))

    @property
    def span(self) -> str:
        """The range in words, such as "0:12 to 0:14.5"."""
        return " to ".join(format_time(round(time, 1)) for time in (self.start, self.end))


def movement_ref(ref: Ref, start: float | None, end: float | None, numbers: Sequence[int]) -> Ref:
    """Return a REF with the range and the people that were given beside it.

    Raises:
        Error: It is one moment, or the numbers are not those of one person or two.
    """
    if len(numbers) > 2 or len(set(numbers)) < len(numbers) or min(numbers, default=1) < 1:
        raise Error(f"{numbers} are not one or two people's numbers; give (1,) or (1, 2), for example")
    if ref.start is not None and ref.end is None and end is None:
        raise Error(f"{ref} is one moment, and a movement needs a range, as in {ref.path.name}@12-14.5")
    start, end = ref.start if start is None else start, ref.end if end is None else end
    start = 0.0 if start is None and end is not None else start
    return replace(ref, start=start, end=end, numbers=tuple(numbers) or ref.numbers)


def movement_in(catalog: Catalog, ref: Ref, together: bool | None) -> Movement:
    """Return the movement that a REF names.

    Args:
        catalog: The library. The video need not be in it.
        ref: A missing start or end is the file's own. Without numbers, whoever moves most is taken.
        together: True insists on two people, False on one, and None takes two if they interact.

    Raises:
        Error: The range is too short or long, or the people cannot be followed through enough of it.
    """
    if together is not None and len(ref.numbers) == 2 - together:
        raise Error(
            f"{ref} names {'one person; name two, as in #1+2' if together else 'two people; name one'}"
        )
    start, end = _range(catalog, ref)
    tracks = _tracks(catalog, ref.path, max(start - CONTEXT, 0), end + CONTEXT)
    shots = np.unique(tracks.pieces["shot"])
    samples = resample(
        tracks, Windows(shots, np.full(len(shots), start - CONTEXT), np.full(len(shots), end + CONTEXT))
    )
    inside = np.flatnonzero((samples.numbers >= round(start * RATE)) & (samples.numbers < round(end * RATE)))
    rows = inside[
        _subject_rows(catalog, ref, samples[inside], Ref(ref.path, start, ref.end or end), together)
    ]
    shown = np.flatnonzero(samples.present[rows].all(0))
    if len(shown) < int(SHORTEST * RATE):
        raise Error(f"nobody is seen for {SHORTEST:g} s on end in {ref}; choose a range within one shot")
    first, last = samples.numbers[rows[0, [0, -1]]].tolist()
    start, end = first / RATE, min((last + 1) / RATE, end)
    middle = rows[:, shown[np.abs(shown - rows.shape[1] / 2).argmin()]]
    time = np.array((start + end) / 2)
    for row in middle:
        time = samples.within_piece(row, time)
    people = _people(catalog, ref.path, float(time), samples.poses[middle])
    movement = Movement(ref.path, start, end, float(time), people, samples, rows)
    if not ref.numbers:
        whose = "the pair who move most" if len(people) == 2 else "the one who moves most"
        numbers = "+".join(str(person.number) for person in people)
        log.info("Took #%s, %s, from %s of %s", numbers, whose, movement.span, ref.path.name)
    return movement


def _subject_rows(catalog: Catalog, ref: Ref, samples: Samples, span: Ref, together: bool | None) -> Ints:
    """Return the (people, T) rows of those whom a REF means. They are numbered at the middle of `span`."""
    if not len(samples):
        raise Error(f"nobody was found in {ref}; choose a range that shows a head and shoulders")
    if ref.numbers:
        found = [run_showing(samples, person) for person in numbered(ref, people_in(catalog, span))]
        runs = list(dict.fromkeys(run for run in found if run is not None))
    else:
        runs = chosen_runs(samples, together)
    if len(runs) < max(len(ref.numbers), 1 + bool(together)):
        cause = "that person cannot be followed" if ref.numbers else "no two people are seen together"
        raise Error(f"{cause} in {ref}; choose another range")
    return shared_rows(samples, runs)


def _range(catalog: Catalog, ref: Ref) -> tuple[float, float]:
    """Return a REF's start and end within its video, or raise an Error if they can be no movement's."""
    if file := catalog.stored(ref.path):
        seconds, picture = file.seconds, not file.rate
    elif ref.path.is_file():
        picture = media.is_picture(ref.path)
        seconds = 0.0 if picture else media.probe_media(ref.path).seconds
    else:
        raise Error(f"{ref.path} {'is a folder' if ref.path.is_dir() else 'does not exist'}; name a video")
    if picture:
        raise Error(
            f"{ref.path} is a picture and shows no movement; name a range of a video, as in dance.mp4@12-14.5"
        )
    start, end = (
        check_time(ref.path, at, False) for at in (ref.start or 0.0, seconds if ref.end is None else ref.end)
    )
    if start >= seconds:
        raise Error(f"{ref.path} is only {format_time(seconds)} long; choose an earlier time")
    end = min(end, seconds)
    if not SHORTEST - 1e-6 <= end - start <= LONGEST:
        raise Error(
            f"{ref} lasts {end - start:.3g} s, and a movement must last from {SHORTEST:g} to {LONGEST:g} s; "
            f"name its range, as in {ref.path.name}@12-14.5"
        )
    return start, end


def _tracks(catalog: Catalog, path: Path, start: float, end: float) -> Tracks:
    """Return the tracks that overlap a time range: stored ones, or else as the indexer would make them."""
    if file := catalog.stored(path, end):
        stored = StoredTracks(catalog.store)
        return stored.load(stored.during(np.array([file.id]), np.array([start]), np.array([end]))[:, 1])
    from posesearch.indexer.chunks import analyse

    return as_tracks(analyse(path, catalog.estimator, start, end).shots)


def as_tracks(shots: list[Shot]) -> Tracks:
    """Return shots that are in no library as if loaded from one. Each piece is a track, in file 0."""
    each = [(number, shot, piece) for number, shot in enumerate(shots) for piece in shot.pieces]
    table = np.zeros(len(each), PIECE_FIELDS)
    for row, (number, shot, piece) in enumerate(each):
        counts, times = (len(piece.times), len(piece.keys)), (piece.start, piece.end)
        table[row] = (row, row, number, 0, *counts, *times, *times, shot.start, shot.end, RATE)
    pieces = [piece for _, _, piece in each]
    first_keys = np.cumsum(table["keys"]) - table["keys"]
    return Tracks(
        table,
        np.concatenate([[], *(piece.times for piece in pieces)]),
        np.concatenate([[], *(piece.places for piece in pieces)]) + first_keys.repeat(table["frames"]),
        Poses.join([piece.keys for piece in pieces]),
    )


def _people(catalog: Catalog, path: Path, time: float, poses: Poses) -> list[Person]:
    """Return those of a frame's numbered people who stand where some poses do."""
    there = people_in(catalog, Ref(path, time))
    people = []
    for row, neck in enumerate(poses.at("neck")):
        there.sort(key=lambda person: float(np.linalg.norm(person.pose.at("neck") - neck)))
        people.append(there.pop(0) if there else Person(poses, row, path, time))
    return people
