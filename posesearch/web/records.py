"""Films, people and hits as the JSON that the page receives."""

import json
from typing import Any

from starlette.responses import Response

from posesearch.library import File, Library
from posesearch.media.content import CHANGED
from posesearch.pose.person import Person, most_prominent
from posesearch.pose.poses import Floats
from posesearch.query.results import Hit, printable
from posesearch.web.film_ids import key_of, moment_of

Record = dict[str, Any]


def json_response(value: Any, status: int = 200) -> Response:
    """Return JSON that is escaped to ASCII, which also carries a file name that is not valid Unicode."""
    return Response(json.dumps(value, separators=(",", ":")), status, media_type="application/json")


def points_record(points: Floats) -> list[Any]:
    """Return an array of points as nested lists, to a hundredth of a pixel."""
    return points.astype(float).round(2).tolist()


def film_record(file: File) -> Record:
    """Return a file's facts. Its `state` is that of `info --files`, or "changed"."""
    record = file.record()
    return record | {
        "key": key_of(file),
        "name": printable(file.path.name),
        "state": "changed" if record["note"] == CHANGED else record["state"],
        "rate": file.rate,
        "indexed_until": record["seconds"] if file.resume_at is None else file.resume_at,
    }


def person_record(person: Person) -> Record:
    """Return a person's number in their frame, their track and their pose."""
    return {"number": person.number, "track": person.track, "points": points_record(person.pose.points[0])}


def frame_record(people: list[Person]) -> Record:
    """Return everybody in a frame, and the number of the most prominent."""
    prominent = most_prominent(people).number if people else None
    return {"people": [person_record(person) for person in people], "prominent": prominent}


def moment_record(library: Library, *people: Person) -> Record:
    """Return one or two people of a frame, with their `film`, `time` and `moment` if they are indexed."""
    record: Record = {"people": [person_record(person) for person in people]}
    if people and people[0].path and (file := library.file(people[0].path)):
        moment = moment_of(file, people[0].time, *(person.number for person in people))
        record |= {"film": film_record(file), "time": people[0].time or 0.0, "moment": moment}
    return record


def hit_record(library: Library, hit: Hit) -> Record:
    """Return a hit. Its `moment` names its best frame, and `as_query` what "More like this" searches for."""
    record = hit.record() | moment_record(library, *hit.people)
    as_query = record["film"]["key"] + hit.ref.removeprefix(str(hit.path)) if hit.moving else record["moment"]
    times = {"start": hit.start, "end": hit.end, "time": hit.time}  # unrounded: they come back for export
    return record | times | {"as_query": as_query, "moving": hit.moving}
