"""From the detections of a shot to its tracks, with a pose for every frame."""

from itertools import combinations

import numpy as np

from posesearch.indexer.tracking.cliques import partition
from posesearch.indexer.tracking.detections import AnalysedFrame, Detection
from posesearch.indexer.tracking.limb_checks import KeyPoses, with_checked_limbs
from posesearch.pose.poses import Floats, Poses, same_body
from posesearch.pose.tracks import Piece, Shot

Track = dict[int, Detection]  # by frame number


def build_tracks(times: list[float], analysed: list[AnalysedFrame]) -> Shot:
    """Group a shot's detections into tracks.

    Args:
        times: The time of each of its frames, and then that of its end.
        analysed: The people in its analysed frames.
    """
    clock = np.array(times)
    detections = [(frame.number, detection) for frame in analysed for detection in frame.detections]
    cliques = partition([frame.poses.busts for frame in analysed], [each.tracklet for _, each in detections])
    tracks = {n: dict(detections[member] for member in clique) for n, clique in enumerate(cliques)}
    pieces = {n: _piece(_key_poses(track), clock) for n, track in tracks.items()}
    for a, b in combinations(list(tracks), 2):
        if a in pieces and b in pieces and _coincide(pieces[a], pieces[b]):
            estimated = {number: detection for number, detection in tracks[b].items() if detection.estimated}
            tracks[a] = tracks[b] | tracks[a] | estimated
            pieces[a] = _piece(_key_poses(tracks[a]), clock)
            del pieces[b]
    people = with_checked_limbs([_key_poses(tracks[n]) for n in pieces], clock)
    return Shot(times[0], times[-1], [_piece(person, clock) for person in people])


def _key_poses(track: Track) -> KeyPoses:
    """Return the poses that the rest of a track is interpolated from."""
    numbers = sorted(track)
    keys = {number: pose for each in track.values() for number, pose in each.in_between.items()}
    keys = {number: pose for number, pose in keys.items() if numbers[0] < number < numbers[-1]}
    # Of a run of frames in which a pose was seen to hold, only the last needs to be a key frame.
    held = [track[number].holds and not track[number].estimated for number in numbers]
    for number, is_held, next_is_held in zip(numbers, held, [*held[1:], False], strict=True):
        is_end = number in (numbers[0], numbers[-1])
        if is_end or track[number].estimated or (is_held and not next_is_held):
            keys[number] = track[number].pose
    return KeyPoses(np.array(sorted(keys)), Poses.join([keys[number] for number in sorted(keys)]))


def _piece(track: KeyPoses, clock: Floats) -> Piece:
    numbers, keys = track
    frames = clock[numbers[0] : numbers[-1] + 1]
    places = np.interp(frames, clock[numbers], np.arange(len(numbers)))
    return Piece(frames, places, keys, float(clock[numbers[-1] + 1]))


def _coincide(a: Piece, b: Piece) -> bool:
    """Return whether two tracks are of one person, who outran their last pose and passed for a newcomer."""
    start, end = max(a.start, b.start), min(a.times[-1], b.times[-1])
    if start > end:
        return False
    times = np.linspace(start, end, 9)
    first, second = (piece.keys.between(np.interp(times, piece.times, piece.places)) for piece in (a, b))
    return bool(same_body(first, second).mean() > 0.6)
