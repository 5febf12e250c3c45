"""What the page asks about poses."""

from typing import Any

from posesearch.errors import Error
from posesearch.pose.named import named_poses
from posesearch.pose.poses import SEEN
from posesearch.pose.skeleton import POINTS
from posesearch.query.results import Hit
from posesearch.web.films import file_of, film_record
from posesearch.web.params import Question
from posesearch.web.records import sighting, table
from posesearch.web.state import AppState

MOST_HITS = 2000  # in the grid


def skeleton(site: AppState) -> dict[str, Any]:
    """What drawing and posing need to know."""
    poses = [
        {"name": name, "description": pose.description, "points": table(pose.person.pose.points[0])}
        for name, pose in named_poses().items()
    ]
    return {"points": POINTS, "seen": SEEN, "poses": poses}


def search(site: AppState, address: str, top: int) -> dict[str, Any]:
    top = min(top, MOST_HITS)
    with site.searches() as library:
        question = Question(library, address)
        hits, movement = question.hits(top), question.movement
        query = sighting(library, *question.people) | {
            "range": movement and (movement.start, movement.end),
            "plain": question.is_plain,
            "mirror": hits.settings["mirror"],
        }
        marks = [
            sighting(library, person) | {"moment": moment, "verdict": verdict}
            for verdict, people in question.marks.items()
            for moment, person in people.items()
        ]
        return {
            "query": query,
            "hits": [_hit_record(question, hit) for hit in hits],
            "marks": marks,
            "more": len(hits) == top < MOST_HITS,
            "like": question.least,
        }


def _hit_record(question: Question, hit: Hit) -> dict[str, Any]:
    """Its `moment` names its frame, and `again` what "more like this" asks for: for a movement, a range."""
    record = hit.record() | sighting(question.library, *hit.people)
    record.update(start=hit.start, end=hit.end, time=hit.time)  # unrounded, as they come back for export
    again = record["moment"]
    if hit.moving:
        again = record["film"]["key"] + hit.ref.removeprefix(str(hit.path))
    return record | {"again": again, "moving": hit.moving, "right": question.mark_in(hit, "right")}


def timelines(site: AppState, address: str) -> dict[str, Any]:
    """One for each video; pictures have no time, and are only counted."""
    with site.scans() as library:
        question = Question(library, address)
        found, least = question.timelines(), question.least
        files = {file.path: file for file in library.files()}
    stills = [bool(timeline.spans) for timeline in found if not timeline.length]
    films = [
        timeline.record() | {"film": film_record(files[timeline.path]), "spans": timeline.spans}
        for timeline in found
        if timeline.length and timeline.path in files
    ]
    return {"films": films, "pictures": {"all": len(stills), "hits": sum(stills)}, "least": least}


def film_hits(site: AppState, address: str, film: str) -> list[dict[str, Any]]:
    """The hits on one film's timeline, in time order."""
    with site.scans() as library:
        question = Question(library, address)
        options: dict[str, Any] = question.comparison | {"films": file_of(library, film).path}
        hits = library.query(question.subject, top=None, min_score=question.least, **options)
        return [_hit_record(question, hit) for hit in sorted(hits, key=lambda hit: hit.time)]


def overview(site: AppState) -> list[dict[str, Any]]:
    with site.scans() as library:
        return [
            vars(pose) | {"examples": [sighting(library, person) for person in pose.examples]}
            for pose in library.common_poses()
        ]


def save_classifier(site: AppState, address: str, name: str) -> dict[str, Any]:
    if not name.isprintable():
        raise Error("that name holds a character that cannot be typed; choose another")
    with site.searches() as library:
        classifier = library.save_classifier(name.strip(), Question(library, address).refined().classifier)
    return classifier.record()
