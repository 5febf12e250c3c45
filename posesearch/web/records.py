"""People and hits as the page receives them."""

from typing import Any

from posesearch.db.files import File, Files
from posesearch.library import Library
from posesearch.pose.person import Person
from posesearch.pose.poses import Floats
from posesearch.web.films import film_record, moment_of


def table(points: Floats) -> list[Any]:
    return points.astype(float).round(2).tolist()


def person_record(person: Person) -> dict[str, Any]:
    return {"number": person.number, "track": person.track, "points": table(person.pose.points[0])}


def indexed_file(library: Library, person: Person) -> File | None:
    return Files(library.store).at(person.path) if person.path else None


def sighting(library: Library, *people: Person) -> dict[str, Any]:
    """One or two people of a frame, with their film and moment if they come from one."""
    record: dict[str, Any] = {"people": [person_record(person) for person in people]}
    if people and (file := indexed_file(library, people[0])):
        moment = moment_of(file, people[0].time, *(person.number for person in people))
        record |= {"film": film_record(file), "time": people[0].time or 0.0, "moment": moment}
    return record
