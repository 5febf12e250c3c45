"""From the sightings of a shot to its tracks, with a pose for every frame."""

from itertools import combinations

import numpy as np

from posesearch.indexer.tracking.cliques import partition
from posesearch.indexer.tracking.keyframes import Analysed, Detection
from posesearch.pose.poses import Floats, Poses, same_body
from posesearch.pose.tracks import Piece, Shot

Track = dict[int, Detection]  # by frame number


def tracked(times: list[float], analysed: list[Analysed]) -> Shot:
    """`times` has one more entry than the shot has frames: its end."""
    clock = np.array(times)
    sightings = [(frame.number, sighting) for frame in analysed for sighting in frame.sightings]
    cliques = partition([frame.poses.busts for frame in analysed], [each.trail for _, each in sightings])
    tracks = {n: dict(sightings[member] for member in clique) for n, clique in enumerate(cliques)}
    pieces = {n: _piece(track, clock) for n, track in tracks.items()}
    for a, b in combinations(list(tracks), 2):
        if a in pieces and b in pieces and _coincide(pieces[a], pieces[b]):
            fresh = {number: sighting for number, sighting in tracks[b].items() if sighting.fresh}
            tracks[a] = tracks[b] | tracks[a] | fresh
            pieces[a] = _piece(tracks[a], clock)
            del pieces[b]
    return Shot(times[0], times[-1], list(pieces.values()))


def _piece(track: Track, clock: Floats) -> Piece:
    numbers = np.array(sorted(track))
    seen = [track[number] for number in numbers]
    # Of a run in which a pose was seen to hold, only the last frame needs to be a key frame.
    holds = np.array([sighting.sure and not sighting.fresh for sighting in seen])
    key = np.array([sighting.fresh for sighting in seen]) | (holds & ~np.roll(holds, -1))
    key[[0, -1]] = True
    frames = clock[numbers[0] : numbers[-1] + 1]
    places = np.interp(frames, clock[numbers[key]], np.arange(key.sum()))
    return Piece(
        frames,
        places,
        Poses.join([seen[row].pose for row in np.flatnonzero(key)]),
        float(clock[numbers[-1] + 1]),
    )


def _coincide(a: Piece, b: Piece) -> bool:
    """Whether two tracks are of one person, who outran their last pose and was taken for a newcomer."""
    start, end = max(a.start, b.start), min(a.times[-1], b.times[-1])
    if start > end:
        return False
    times = np.linspace(start, end, 9)
    return bool(
        same_body(
            *(piece.keys.between(np.interp(times, piece.times, piece.places)) for piece in (a, b))
        ).mean()
        > 0.6
    )
