"""The people in every frame of a range of time."""

from pathlib import Path

import numpy as np

from posesearch.db.catalog import KEYPOINTS, Catalog
from posesearch.db.files import File
from posesearch.errors import Error
from posesearch.estimation import estimate, numbered
from posesearch.media import TIME_TOLERANCE
from posesearch.pose.person import Person
from posesearch.query import resolve
from posesearch.query.resolve.stored_people import people_at
from posesearch.refs import Ref

LONGEST_RANGE = 600  # seconds; `export` streams, and has no limit


def people_during(catalog: Catalog, ref: Ref) -> list[Person]:
    """Return the people of a REF's frame or of every frame of its range, by time and from the left.

    Those of an indexed file are the stored ones. A REF's numbers choose tracks at the middle of its range.
    """
    if ref.start is None or ref.end is None:
        return _chosen(ref, resolve.people_in(catalog, ref))
    _check_length(ref.end - ref.start, ref)
    if not (file := catalog.stored(ref.path, ref.end)):
        if catalog.estimator == KEYPOINTS:
            raise Error(f"{ref.path} is not among the imported keypoints; name a file that is")
        return estimate_during(ref, catalog.estimator)
    resolve.stored_people(catalog, ref.path, ref.start)  # it refuses a picture, and a time after the end
    return _on_chosen_tracks(ref, _stored(catalog, file, ref.start, ref.end))


def estimate_during(ref: Ref, estimator: str) -> list[Person]:
    """Return what `people_during` does, from the pixels, tracked as the indexer would."""
    if ref.start is None or ref.end is None:
        return _chosen(ref, estimate(ref.path, ref.start, estimator))
    _check_length(ref.end - ref.start, ref)
    estimate(ref.path, ref.start, estimator)  # it refuses what is no video, and a time after the end
    return _on_chosen_tracks(ref, _estimated(ref.path, ref.start, ref.end, estimator))


def _check_length(seconds: float, ref: Ref) -> None:
    if seconds > LONGEST_RANGE:
        raise Error(f"{ref} is longer than 10 minutes; `posesearch export` writes a whole film's poses")


def _chosen(ref: Ref, people: list[Person]) -> list[Person]:
    return numbered(ref, people) if ref.numbers else people


def _stored(catalog: Catalog, file: File, start: float, end: float) -> list[Person]:
    pieces = catalog.tracks.during(np.array([file.id]), np.array([start]), np.array([end + TIME_TOLERANCE]))
    tracks = catalog.tracks.load(pieces[:, 1])
    if not len(tracks):
        return []
    times = np.unique(
        tracks.times[(tracks.ends > start + TIME_TOLERANCE) & (tracks.times <= end + TIME_TOLERANCE)]
    )
    frames = people_at(catalog.store, {file.id: file}, np.full(len(times), file.id), times)
    return [person for people in frames for person in people]


def _estimated(path: Path, start: float, end: float, estimator: str) -> list[Person]:
    from posesearch import media
    from posesearch.indexer.chunks import analyse

    chunk = analyse(path, estimator, media.read_frame(path, start).time, end + 2 * TIME_TOLERANCE)
    rows = []
    for track, piece in enumerate((piece for shot in chunk.shots for piece in shot.pieces), 1):
        poses = piece.keys.between(piece.places)
        places = zip(piece.times.tolist(), poses.at("neck")[:, 0].tolist(), strict=True)
        rows += [(place, track, poses, row) for row, place in enumerate(places)]
    people: list[Person] = []
    for (time, _), track, poses, row in sorted(rows, key=lambda row: row[:2]):
        number = people[-1].number + 1 if people and people[-1].time == time else 1
        people.append(Person(poses, row, path, time, number, track))
    return people


def _on_chosen_tracks(ref: Ref, people: list[Person]) -> list[Person]:
    if not ref.numbers:
        return people
    tracks = {person.track for person in numbered(ref, frame_at(people, ref.middle))}
    return [person for person in people if person.track in tracks]


def frame_at(people: list[Person], time: float | None) -> list[Person]:
    """Return those of the people of successive frames who are in the frame that is showing at a time."""
    if time is None:
        return people
    times = np.unique([person.time or 0.0 for person in people])
    earlier, step = times[times <= time + TIME_TOLERANCE], np.median(np.diff(times)) if len(times) > 1 else 1
    if not len(earlier) or time - earlier[-1] >= step + TIME_TOLERANCE:
        return []
    return [person for person in people if person.time == earlier[-1]]
