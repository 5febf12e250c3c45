"""How much of an exhaustive index the default one keeps."""

import numpy as np

from posesearch.pose.poses import SEEN, Poses
from posesearch.pose.skeleton import points

ARM_JOINTS = points("left_elbow", "right_elbow", "left_wrist", "right_wrist")
SAME_NECK = 0.35  # torso lengths
NEAR = 0.25  # torso lengths


def agreement(exhaustive: dict, default: dict) -> dict[str, float]:
    """From two results of `Library.arrays`, over every frame: the percentage of the exhaustive index's people
    with a visible elbow whom the default one has, and of their visible elbows and wrists that it has nearby.
    """
    people, joints = [], []
    for time in np.unique(exhaustive["time"]):
        truth, found = (Poses(table["points"][table["time"] == time]) for table in (exhaustive, default))
        for row in np.flatnonzero((truth.points[:, ARM_JOINTS[:2], 3] >= SEEN).any(1)):
            gaps = np.linalg.norm(found.at("neck") - truth.at("neck")[row], axis=1) / truth.torso_length[row]
            people.append(gaps.min(initial=1) < SAME_NECK)
            if people[-1]:
                true, other = truth.points[row, ARM_JOINTS], found.points[gaps.argmin(), ARM_JOINTS]
                errors = np.linalg.norm(true[:, :2] - other[:, :2], axis=1) / truth.torso_length[row]
                joints += list(errors[true[:, 3] >= SEEN] < NEAR)
    return {
        "people": round(100 * float(np.mean(people)), 1),
        "joints": round(100 * float(np.mean(joints)), 1),
    }
