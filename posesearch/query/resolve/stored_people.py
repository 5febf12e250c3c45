"""Look up the stored people at given times, numbered from the left as `pose` numbers them."""

from functools import partial

import numpy as np

from posesearch.db.files import File, Files
from posesearch.db.store import Store
from posesearch.db.tracks import StoredTracks
from posesearch.media import TIME_TOLERANCE
from posesearch.pose.person import Person
from posesearch.pose.poses import Floats, Ints
from posesearch.pose.tracks import Tracks
from posesearch.query.array_lookups import by_group, rows_of
from posesearch.query.resolve.track_reader import read_track
from posesearch.query.results import Hit

BATCH = 1000  # times that are looked up together


def frames_near(tracks: Tracks, rows: Ints, times: Floats) -> Ints:
    """Return the frame that shows at each time in the piece at each row, or else that piece's nearest."""
    clock = by_group(tracks.piece_of, tracks.times)
    frames = np.searchsorted(clock, by_group(rows, times + TIME_TOLERANCE), "right") - 1
    return np.maximum(frames, tracks.first_frames[rows])


def people_at(
    store: Store, files: dict[int, File], ids: Ints, times: Floats, tracks: Ints | None = None
) -> list[list[Person]]:
    """Return, for each file id and time, everybody in the frame that is showing, or one track's person."""
    found: list[list[Person]] = [[] for _ in ids]
    for lookup, person in zip(*_look_up(store, files, ids, times, tracks), strict=True):
        found[lookup].append(person)
    return found


def _look_up(
    store: Store, files: dict[int, File], ids: Ints, times: Floats, tracks: Ints | None
) -> tuple[list[int], list[Person]]:
    """Return the people of `people_at` in one list, and beside it the position of each one's time."""
    stored = StoredTracks(store)
    lookups, wanted = stored.during(ids, times - TIME_TOLERANCE, times + TIME_TOLERANCE).T
    loaded = stored.load(np.unique(wanted))
    there = np.isin(wanted, loaded.pieces["id"])
    lookups, rows = lookups[there], rows_of(wanted[there], loaded.pieces["id"])
    showing = (times[lookups] + TIME_TOLERANCE < loaded.pieces["end"][rows]) | (
        loaded.pieces["rate"][rows] == 0
    )
    lookups, rows = lookups[showing], rows[showing]
    frames = frames_near(loaded, rows, times[lookups])
    poses = loaded.poses(frames)
    order = np.lexsort((poses.at("neck")[:, 0], lookups))
    numbers = np.arange(len(order)) - np.searchsorted(lookups[order], lookups[order]) + 1
    if tracks is not None:
        own = (loaded.pieces["track"][rows] == tracks[lookups])[order]
        order, numbers = order[own], numbers[own]
    poses, pieces = poses[order], loaded.pieces[rows[order]]
    paths = {number: files[number].path for number in set(pieces["file"].tolist())}
    facts = pieces[["file", "track", "shot", "shot_start", "shot_end", "rate"]].tolist()
    people = [
        Person(
            poses,
            row,
            paths[file],
            time if rate else None,
            number,
            track,
            content=files[file].content,
            shot=shot,
            shot_span=(start, end),
            read_track=partial(read_track, store.path, track),
        )
        for row, ((file, track, shot, start, end, rate), time, number) in enumerate(
            zip(facts, loaded.times[frames[order]].tolist(), numbers.tolist(), strict=True)
        )
    ]
    return lookups[order].tolist(), people


def hits_of(store: Store, matches: np.ndarray, moving: bool = False) -> list[Hit]:
    """Return the hits of some `MATCH` records, less those of a file that has been removed meanwhile."""
    files = Files(store).by_id(np.unique(matches["file"]).tolist())
    matches = matches[np.isin(matches["file"], list(files))]
    people, partners = (_people_of(store, files, matches, role) for role in ("track", "partner"))
    facts = matches[["start", "end", "time", "score", "mirrored"]].tolist()
    return [
        Hit(person.path, start, end, time, score, mirrored, person, partners.get(row), moving)
        for row, (start, end, time, score, mirrored) in enumerate(facts)
        if (person := people.get(row)) and person.path
    ]


def _people_of(store: Store, files: dict[int, File], matches: np.ndarray, role: str) -> dict[int, Person]:
    """Return the person whose track a field of the matches names, by the match's row."""
    order = np.lexsort((matches["time"], matches["file"]))
    order = order[matches[role][order] > 0]
    people: dict[int, Person] = {}
    for first in range(0, len(order), BATCH):
        rows = order[first : first + BATCH]
        lookups, found = _look_up(store, files, *(matches[name][rows] for name in ("file", "time", role)))
        people.update(zip(rows[lookups].tolist(), found, strict=True))
    return people
