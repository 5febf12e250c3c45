"""The order in which each pose is the nearest to the one before it, as a match cut wants its clips."""

import numpy as np

from posesearch.errors import Error
from posesearch.pose.poses import SEEN, Flags, Ints, Poses

MAX_POSES = 10_000  # the time grows with the square; these take a few seconds
UNSEEN_PENALTY = 0.25  # for a part that only one of two poses shows: as if it had moved by half a torso


def nearest_neighbour_order(poses: Poses, mirrored: Flags) -> Ints:
    """Return rows of `poses`: the first, then always the nearest of the rest to the one before.

    The distance of two poses is the sum over the body's parts of the squared distance between their outer
    ends, measured from the neck in torso lengths. Limbs are paired by their side of the picture.

    Args:
        poses: N poses.
        mirrored: (N,) which of them to flip first.

    Raises:
        Error: There are more than `MAX_POSES`.
    """
    if len(poses) > MAX_POSES:
        raise Error(f"{len(poses)} hits are too many to order by pose; ask for at most {MAX_POSES}")
    poses = Poses(np.where(mirrored[:, None, None], poses.mirrored().points, poses.points))
    ends = (poses.sticks[:, :, 1] - poses.at("neck")[:, None]) / poses.torso_length[:, None, None]
    x, y = np.take_along_axis(ends, poses.picture_order[..., None], 1).transpose(2, 0, 1).copy()
    seen = np.take_along_axis(poses.visibility, poses.picture_order, 1) >= SEEN
    order, rest = [0][: len(poses)], np.arange(1, len(poses))
    while len(rest):
        last = order[-1]
        squares = (x[rest] - x[last]) ** 2 + (y[rest] - y[last]) ** 2
        distances = np.where(seen[rest] == seen[last], squares * seen[last], UNSEEN_PENALTY).sum(1)
        nearest = distances.argmin()
        order.append(rest[nearest])
        rest = np.delete(rest, nearest)
    return np.array(order, int)
