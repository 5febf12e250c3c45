"""The stored people at given times, numbered from the left as `pose` numbers them."""

from functools import partial

import numpy as np

from posesearch.db.files import File, Files
from posesearch.db.store import Store
from posesearch.db.tracks import StoredTracks
from posesearch.media import TIME_TOLERANCE
from posesearch.pose.person import Person
from posesearch.pose.poses import Floats, Ints
from posesearch.query.results import Hit
from posesearch.query.track_reader import read_track

BATCH = 2000  # times that are looked up together


def people_at(
    store: Store, files: dict[int, File], ids: Ints, times: Floats, tracks: Ints | None = None
) -> list[list[Person]]:
    """For each file id and time, everybody in the frame that is showing, or just one track's person."""
    stored, times = StoredTracks(store), times + TIME_TOLERANCE
    asks, wanted = stored.during(ids, times - 2 * TIME_TOLERANCE, times).T
    loaded = stored.load(np.unique(wanted))
    there = np.isin(wanted, loaded.pieces["id"])
    order = np.argsort(loaded.pieces["id"])
    asks, rows = asks[there], order[np.searchsorted(loaded.pieces["id"], wanted[there], sorter=order)]
    showing = (times[asks] < loaded.pieces["end"][rows]) | (loaded.pieces["rate"][rows] == 0)
    asks, rows = asks[showing], rows[showing]
    # Complex numbers sort by their real part, then their imaginary one: here by piece, then by time.
    frames = np.searchsorted(loaded.piece_of + 1j * loaded.times, rows + 1j * times[asks], "right") - 1
    order = np.lexsort((loaded.poses(frames).at("neck")[:, 0], asks))
    asks, frames, pieces = asks[order], frames[order], loaded.pieces[rows[order]]
    numbers = np.arange(len(asks)) - np.searchsorted(asks, asks) + 1
    if tracks is not None:
        own = pieces["track"] == tracks[asks]
        asks, frames, pieces, numbers = asks[own], frames[own], pieces[own], numbers[own]
    poses, paths = loaded.poses(frames), {number: file.path for number, file in files.items()}
    found: list[list[Person]] = [[] for _ in ids]
    columns = (asks, pieces["file"], loaded.times[frames], numbers, pieces["track"])
    shots = pieces[["shot", "shot_start", "shot_end"]].tolist()
    for row, (ask, file, time, number, track) in enumerate(
        zip(*(column.tolist() for column in columns), strict=True)
    ):
        person = Person(
            poses,
            row,
            paths[file],
            time if files[file].rate else None,
            number,
            track,
            content=files[file].content,
            shot=shots[row][0],
            shot_span=shots[row][1:],
            read_track=partial(read_track, store.path, track),
        )
        found[ask].append(person)
    return found


def hits_of(store: Store, matches: np.ndarray, moving: bool = False) -> list[Hit]:
    """From `MATCH` records. Those of a file that has been removed meanwhile are left out."""
    files = Files(store).by_id(matches["file"].tolist())
    matches = matches[np.isin(matches["file"], list(files))]
    people, partners = (_people_of(store, files, matches, role) for role in ("track", "partner"))
    return [
        Hit(person.path, *fields, person, partners.get(row), moving)  # type: ignore[arg-type, call-arg]
        for row, fields in enumerate(matches[["start", "end", "time", "score", "mirrored"]].tolist())
        if (person := people.get(row))
    ]


def _people_of(store: Store, files: dict[int, File], matches: np.ndarray, role: str) -> dict[int, Person]:
    """By the match's row, whoever's track a field names."""
    order = np.lexsort((matches["time"], matches["file"]))
    order, people = order[matches[role][order] > 0], {}
    for first in range(0, len(order), BATCH):
        rows = order[first : first + BATCH]
        found = people_at(store, files, *(matches[name][rows] for name in ("file", "time", role)))
        people.update({row: one[0] for row, one in zip(rows.tolist(), found, strict=True) if one})
    return people
