"""Random poses and hand-made tracks, for tests that need no pictures."""

import numpy as np

from posesearch.db.files import IMPORTED, Files
from posesearch.db.tracks import StoredTracks
from posesearch.media import MediaInfo
from posesearch.pose.named import named_poses
from posesearch.pose.poses import Poses
from posesearch.pose.skeleton import LANDMARKS, LIMBS, STICK_ENDS
from posesearch.pose.tracks import Piece, Shot


def figure(name):
    return named_poses()[name].figure.transformed(1, (300, 200))


def swung(poses, angles):
    """With each of the eight limb parts turned by (N, 8) angles."""
    table = poses.points[:, :LANDMARKS].repeat(len(angles) // len(poses), 0)
    before = table[..., :2] @ [1, 1j]
    after = before.copy()
    for (inner, outer), angle in zip(STICK_ENDS[LIMBS], np.transpose(angles), strict=True):
        after[:, outer] = after[:, inner] + (before[:, outer] - before[:, inner]) * np.exp(1j * angle)
    table[..., 0], table[..., 1] = after.real, after.imag
    return Poses.from_landmarks(table)


def random_poses(rng, count, around="rest", spread=1.0):
    return swung(figure(around), rng.normal(0, spread, (count, 8)))


def held(*stretches):
    """Poses for each frame, from pairs of a name and a number of frames."""
    return Poses.join([figure(name)[[0] * frames] for name, frames in stretches])


def hiding(poses, *points):
    table = poses.points.copy()
    table[:, list(points), 3] = 0
    return Poses(table)


def piece(keys, start=0.0, step=1, rate=25):
    """Key poses `step` frames apart."""
    frames = np.arange((len(keys) - 1) * step + 1)
    first = round(start * rate)
    return Piece((first + frames) / rate, frames / step, keys, (first + len(frames)) / rate)


def add_film(library, name, shots, rate=25):
    """An offline film. Each shot is a list of pieces, one for each track."""
    shots = [Shot(min(p.start for p in pieces), max(p.end for p in pieces), pieces) for pieces in shots]
    path, tracks = library.path.parent / name, StoredTracks(library.store)
    with library.store.writing():
        file = Files(library.store).place(
            path, IMPORTED, name, MediaInfo((640, 360), shots[-1].end, rate), False
        )
        for shot in shots:
            tracks.add_shot(file.id, shot)
        tracks.advance(file.id, None, None, None)
    return path


def add_wandering(library, name, rng, shots, keys=12):
    """A film of one-person shots whose limbs drift at random."""
    drifts = rng.normal(0, 0.8, (shots, 1, 8)) + rng.normal(0, 0.1, (shots, keys, 8)).cumsum(1)
    poses = swung(figure("rest"), drifts.reshape(-1, 8))
    return add_film(
        library, name, [[piece(poses[n * keys : (n + 1) * keys], 2.0 * n, 3)] for n in range(shots)]
    )
