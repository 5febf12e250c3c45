"""Reading a stored person's track after the search, as an aligned export does."""

from contextlib import closing
from pathlib import Path

from posesearch.db.store import Store
from posesearch.db.tracks import StoredTracks
from posesearch.pose.poses import Floats, Poses


def read_track(library: Path, track: int, start: float, end: float) -> tuple[Floats, Poses]:
    """Return the times of a track's frames about a range, and its poses in them; none if it was removed.

    The library is opened anew, since hits may be exported after their `Library` was closed.

    Raises:
        Error: The library is no longer there.
    """
    with closing(Store(library, create=False)) as store:
        stored = StoredTracks(store)
        tracks = stored.load(stored.of_tracks([track], start, end))
    return tracks.times, tracks.poses()
