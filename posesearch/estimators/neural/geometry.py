"""Heads and crops: where people are, and where to point the landmark network.

A head is (3,): the x and y of its centre, and its radius. A crop is (2, 2): the centre of the hips, and the
top of a circle about it that holds the whole body. All are in the image's pixels.
"""

import numpy as np

from posesearch.pose.poses import SEEN, Flags, Floats, Poses, distances_to_sticks
from posesearch.pose.skeleton import LIMBS, POINT, points

HEAD_RADIUS = 0.75  # face widths
HIPS_BELOW_FACE, TOP_ABOVE_FACE = 3.9, 1.3  # face widths
MAX_SIZE_RATIO = 3.0  # two measures of one head hardly ever differ so much
MIN_CROP_VISIBILITY = 0.1  # points below it jump from frame to frame, and would take the crop along
CROP_REACH = 1.05  # the network's own crops reach this far beyond the point farthest from the hips
TORSO_HALF_WIDTH, LIMB_HALF_WIDTH = 0.22, 0.12  # torso lengths
USUAL_TORSO = 2.4  # in heights of the head's centre above the neck: the median of people on TV
SHORTEST_TORSO = 1.45  # in widths of the shoulders: the lower quartile of people on TV


def heads_of(poses: Poses) -> Floats:
    """Return the (N, 3) heads of posed people."""
    centres = poses.points[:, points("nose", "left_ear", "right_ear"), :2].mean(1)
    return np.column_stack([centres, 0.7 * np.linalg.norm(centres - poses.at("neck"), axis=1)])


def same_head(a: Floats, b: Floats) -> Flags:
    """Return whether heads have their centres within about one radius of each other; broadcasts."""
    return np.linalg.norm(a[..., :2] - b[..., :2], axis=-1) < 0.45 * (a[..., 2] + b[..., 2])


def matching_head(a: Floats, b: Floats) -> Flags:
    """Return whether heads agree in place and size: a speck on a face can pass for a whole figure."""
    radii = a[..., 2], b[..., 2]
    return same_head(a, b) & (np.maximum(*radii) < MAX_SIZE_RATIO * np.minimum(*radii))


def other_heads(head: Floats, heads: Floats) -> Floats:
    """Return those of (M, 3) heads that are not `head`, each shrunk so that it stays on its own side."""
    others = heads[~same_head(head, heads)]
    others[:, 2] = np.minimum(others[:, 2], np.linalg.norm(others[:, :2] - head[:2], axis=1) / 2)
    return others


def lies_on_a_body(place: Floats, people: Poses) -> bool:
    """Return whether a (2,) place is on somebody's torso, head or visible limb."""
    half_widths = np.where(LIMBS, LIMB_HALF_WIDTH, TORSO_HALF_WIDTH) * people.torso_length[:, None]
    shown = (people.visibility >= SEEN) | ~LIMBS
    return bool((distances_to_sticks(place, people.sticks[shown]) < half_widths[shown]).any())


def crop_below(head: Floats) -> Floats:
    """Return the crop of an upright body of usual proportions under a head."""
    return head[:2] + head[2] / HEAD_RADIUS * np.array([[0, HIPS_BELOW_FACE], [0, -TOP_ABOVE_FACE]])


def crops_around(poses: Poses) -> Floats:
    """Return (N, 2, 2) crops around posed people, like those that the network was trained on."""
    hips = poses.at("pelvis")
    distances = np.linalg.norm(poses.points[..., :2] - hips[:, None], axis=2)
    farthest = (distances * (poses.points[..., 3] > MIN_CROP_VISIBILITY)).max(1)
    reach = CROP_REACH * np.maximum(farthest, distances[:, POINT["crown"]])
    return np.stack([hips, hips + (poses.at("neck") - hips) * (reach / poses.torso_length)[:, None]], 1)


def crops_to_follow(poses: Poses) -> Floats:
    """Return `crops_around`, but where no knee is seen, with hips as far down as head and shoulders imply.

    The network puts hidden hips at the middle of its crop, so from frame to frame a torso could shrink away.
    """
    down = (poses.at("pelvis") - poses.at("neck")) / poses.torso_length[:, None]
    head_height = ((poses.at("neck") - heads_of(poses)[:, :2]) * down).sum(1)
    legless = poses.points[:, points("left_knee", "right_knee"), 3].max(1) < SEEN
    width = np.linalg.norm(poses.at("left_shoulder") - poses.at("right_shoulder"), axis=1)
    implied = np.maximum(USUAL_TORSO * head_height, SHORTEST_TORSO * width)
    lacking = np.maximum(implied - poses.torso_length, 0) * legless
    table = poses.points.copy()
    table[:, POINT["pelvis"], :2] += down * lacking[:, None]
    return crops_around(Poses(table))
