"""Calls about poses: searching, counting, the common poses and saving a classifier."""

import re

from starlette.responses import Response

from posesearch import Library, TooLittleShown
from posesearch.pose.named import named_poses
from posesearch.pose.poses import SEEN
from posesearch.pose.skeleton import POINTS
from posesearch.query.results import Hit
from posesearch.query.spec import MotionQuery
from posesearch.web.film_ids import file_of
from posesearch.web.params import Search, SearchParams
from posesearch.web.records import (
    Record,
    film_record,
    hit_record,
    json_response,
    moment_record,
    points_record,
)
from posesearch.web.state import AppState

MAX_HITS = 2000  # in the grid


def skeleton(app: AppState) -> Record:
    """Return the names of a pose's points, the visibility from which one is drawn, and the named poses."""
    poses = [
        {"name": name, "description": pose.description, "points": points_record(pose.person.pose.points[0])}
        for name, pose in named_poses().items()
    ]
    return {"points": POINTS, "min_visibility": SEEN, "poses": poses}


def search(app: AppState, address: SearchParams, top: int) -> Record | Response:
    """Return a search's best hits, with its query, its marks and notes for the user."""
    top = min(top, MAX_HITS)
    with app.searches() as library:
        search = Search(library, address)
        try:
            hits, query = search.hits(top), search.query
        except TooLittleShown as error:
            return _too_little_shown(library, error)
        app.previews.expect(
            (hit.person.content.digest, round(hit.time, 3)) for hit in hits if hit.person.content
        )
        query_record = moment_record(library, *query.people) | {
            "range": (query.movement.start, query.movement.end) if isinstance(query, MotionQuery) else None,
            "is_single_pose": search.is_single_pose,
            "mirror": hits.settings["mirror"],
        }
        marks = [
            moment_record(library, person) | {"moment": moment, "verdict": verdict}
            for verdict, people in search.marks.items()
            for moment, person in people.items()
        ]
        return {
            "query": query_record,
            "hits": [_marked_hit_record(search, hit) for hit in hits],
            "has_more": len(hits) == top < MAX_HITS,
            "threshold": search.threshold,
            "marks": marks,
            "removed_films": search.removed_films,
            "notes": search.notes() + ([hits.note] if hits.note else []),
        }


def _too_little_shown(library: Library, error: TooLittleShown) -> Response:
    """Refuse a query, with the same person's nearest moment that shows more in place of its REF."""
    lacking = re.findall(r"shows (no whole .*?); ", str(error))[0]
    advice = "they show more at another moment" if error.suggestion else "choose somebody who shows more"
    refusal = {
        "error": f"this person shows {lacking}; {advice}",
        "shows_too_little": True,
        "suggestion": error.suggestion and moment_record(library, error.suggestion),
    }
    return json_response(refusal, 400)


def _marked_hit_record(search: Search, hit: Hit) -> Record:
    return hit_record(search.library, hit) | {"right": search.right_mark_in(hit)}


def timelines(app: AppState, address: SearchParams) -> Record:
    """Return each video's counts and hits' bounds. Pictures have no time, and are only counted."""
    with app.scans() as library:
        search = Search(library, address)
        found, threshold = search.timelines(), search.threshold
    pictures = [bool(timeline.spans) for timeline in found if not timeline.length]
    films = [
        timeline.record() | {"film": film_record(timeline.file), "spans": timeline.spans}
        for timeline in found
        if timeline.length
    ]
    return {"films": films, "pictures": {"all": len(pictures), "hits": sum(pictures)}, "threshold": threshold}


def film_hits(app: AppState, address: SearchParams, film: str) -> list[Record]:
    """Return the hits on one film's timeline, in time order."""
    with app.scans() as library:
        search = Search(library, address)
        options = search.count_options | {"films": file_of(library, film).path, "order": "time"}
        return [_marked_hit_record(search, hit) for hit in library.query(search.query, None, **options)]


def common_poses(app: AppState) -> list[Record]:
    """Return the library's most common poses, each with its share and some examples."""
    with app.scans() as library:
        return [
            vars(pose) | {"examples": [moment_record(library, person) for person in pose.examples]}
            for pose in library.common_poses()
        ]


def save_classifier(app: AppState, address: SearchParams, name: str) -> Record:
    """Store what a search's marks teach, under a name."""
    with app.searches() as library:
        classifier = Search(library, address).refined_query().classifier
        return library.save_classifier(name.strip(), classifier).record()


CALLS = (skeleton, search, timelines, film_hits, common_poses, save_classifier)
