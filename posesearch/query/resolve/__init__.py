"""Resolve a REF to people: the stored ones where the file is indexed, and otherwise newly estimated ones."""

import logging
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np

from posesearch.db.catalog import KEYPOINTS, Catalog
from posesearch.errors import Error
from posesearch.estimation import PoseSequence, check_time, estimate, follow, nearest_sequence, numbered
from posesearch.media import TIME_TOLERANCE
from posesearch.pose.descriptors import load_descriptor
from posesearch.pose.person import Person, most_prominent
from posesearch.pose.poses import Poses
from posesearch.query.resolve.stored_people import people_at
from posesearch.query.spec import PAPER_RATE
from posesearch.refs import Ref, format_time

log = logging.getLogger(__name__)


def stored_people(catalog: Catalog, path: Path, at: float | None) -> list[Person]:
    """Return the stored people of a picture, or of a video's frame at a time, numbered from the left."""
    file = catalog.files.at(path)
    if file is None:
        raise Error(f"{path} is not in the library; add it with `posesearch index`")
    time = check_time(path, at, picture=not file.rate)
    if file.rate and time >= file.seconds:
        raise Error(f"{path} is only {format_time(file.seconds)} long; choose an earlier time")
    return people_at(catalog.store, {file.id: file}, np.array([file.id]), np.array([time]))[0]


def people_in(catalog: Catalog, ref: Ref) -> list[Person]:
    """Return everybody at a REF's moment, or at the middle of its range."""
    if catalog.stored(ref.path, ref.middle or 0.0):
        return stored_people(catalog, ref.path, ref.middle)
    if catalog.estimator == KEYPOINTS:
        raise Error(f"{ref.path} is not among the imported keypoints; name a file that is, or use --pose")
    return estimate(ref.path, ref.middle, catalog.estimator)


def person_in(catalog: Catalog, ref: Ref) -> Person:
    """Return the person whom a REF numbers, or without a number the most prominent one."""
    people = people_in(catalog, ref)
    if len(ref.numbers) > 1:
        raise Error(f"{ref} names two people; name one, or search with --together")
    if ref.numbers or not people:
        return numbered(ref, people)[0]
    person = most_prominent(people)
    log.info("Took #%d of %d, the most prominent person in %s", person.number, len(people), ref.path.name)
    return person


def checked_pair(people: Person | Sequence[Person]) -> list[Person]:
    """Return the people as a list, if they are two different ones."""
    if isinstance(people, Person) or len(people) != 2 or people[0] is people[1]:
        raise Error("a search for a pair takes two people of one frame, as in people[:2]")
    return list(people)


def pair_in(catalog: Catalog, ref: Ref) -> list[Person]:
    """Return the two people whom a REF numbers, or without numbers its two most prominent."""
    people = people_in(catalog, ref)
    named = numbered(ref, people)
    if len(named) == 1:
        raise Error(f"{ref} names one person; name two, as in #1+2")
    if len(people) == 1:
        raise Error(f"only one person was found in {ref}; choose a frame with two, or search for one")
    if not named:
        first = most_prominent(people)
        second = most_prominent([person for person in people if person is not first])
        named = sorted([first, second], key=lambda person: person.number)
        numbers = "+".join(str(person.number) for person in named)
        log.info("Took #%s of %d, the most prominent people in %s", numbers, len(people), ref.path.name)
    return named


def sequence_of(catalog: Catalog, person: Person, start: float, end: float) -> PoseSequence:
    """Return a person's poses from one time to another, as far as their track goes."""
    if person.time is None:
        return PoseSequence.of(person)
    if not (file := catalog.stored(person.content or person.path, end)):
        return follow(person, start, end, catalog.estimator).during(start, end)
    found = catalog.tracks.during(np.array([file.id]), np.array([start]), np.array([end + TIME_TOLERANCE]))
    tracks = catalog.tracks.load(found[:, 1])
    each = [tracks.only(tracks.pieces["track"] == track) for track in np.unique(tracks.pieces["track"])]
    sequences = [PoseSequence(person.path, one.times, one.poses()) for one in each]
    return nearest_sequence(person, sequences).during(start, end)


def query_interval(catalog: Catalog, person: Person, frames: int) -> PoseSequence:
    """Return a person's own pose, followed by those of the other frames of the interval around it."""
    own = PoseSequence.of(person)
    if frames == 1 or person.time is None:
        return own
    reach = (frames - 1) / 2 / PAPER_RATE
    around = sequence_of(catalog, person, person.time - reach, person.time + reach)
    around = around[np.abs(around.times - person.time) > TIME_TOLERANCE]
    return replace(own, times=np.append(own.times, around.times), poses=Poses.join([own.poses, around.poses]))


def shot_of(catalog: Catalog, person: Person) -> int | None:
    """Return the id of the stored shot in which a person appears, if their file is indexed."""
    file = catalog.stored(person.content or person.path)
    return catalog.tracks.shot_at(file.id, person.time or 0.0) if file else None


def poses_for(sequence: PoseSequence, descriptor: str) -> Poses:
    """Return a sequence's poses, with their HOG features if the descriptor reads those."""
    if not load_descriptor(descriptor).needs_pixels or sequence.poses.appearance is not None:
        return sequence.poses
    from posesearch.indexer.appearances import appearances

    if sequence.path is None:
        raise Error("HOG compares pixels, and this pose comes from no picture; choose another descriptor")
    with sequence.content.reading() if sequence.content else nullcontext(sequence.path) as path:
        return replace(sequence.poses, appearance=appearances(path, sequence.times, sequence.poses))
