"""Reading a film's shots, and when each of their tracks starts and ends."""

from dataclasses import dataclass

from posesearch.db.store import Store


@dataclass(frozen=True)
class ShotOutline:
    """A shot without its poses. Times are in seconds.

    Attributes:
        start: When its first frame shows.
        end: When its last frame stops showing.
        tracks: The start and end of each of its tracks, by the id that `Person.track` gives.
    """

    start: float
    end: float
    tracks: dict[int, tuple[float, float]]


def shots_during(store: Store, file: int, start: float, end: float) -> list[ShotOutline]:
    """Return the shots of a file that overlap a time range, in order."""
    rows = store.rows(
        """SELECT shots.id, shots.start, shots.end, tracks.id AS track,
            tracks.start AS first, tracks.end AS last
        FROM shots LEFT JOIN tracks ON shot = shots.id
        WHERE file = ? AND shots.end > ? AND shots.start <= ? ORDER BY shots.start""",
        [file, start, end],
    )
    shots: dict[int, ShotOutline] = {}
    for row in rows:
        shot = shots.setdefault(row["id"], ShotOutline(row["start"], row["end"], {}))
        if row["track"] is not None:
            shot.tracks[row["track"]] = row["first"], row["last"]
    return list(shots.values())
