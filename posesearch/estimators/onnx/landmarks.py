"""From a pose network's 17 scored keypoints to whole poses, with a plausible place for what is hidden."""

import numpy as np

from posesearch.pose.poses import SEEN, Floats, Poses
from posesearch.pose.skeleton import COCO, LANDMARKS, POINT, points

# Scores, in multiples of the one from which a point is in view, and the visibilities that they stand for.
SCORES, VISIBILITIES = (0.4, 1.0, 1.5), (0.0, SEEN, 1.0)

SHOULDERS, HIPS = points("left_shoulder", "right_shoulder"), points("left_hip", "right_hip")
FACE = points("nose", "left_eye", "right_eye", "left_ear", "right_ear")
# A torso's length in the face's width, the shoulders' width and the height of the face above the shoulders.
TORSO_IN_FACE, TORSO_IN_SHOULDERS, TORSO_IN_NECK = 3.3, 1.45, 2.6
HIPS_IN_SHOULDERS = 0.65  # their widths
# Each joint of a limb, the joint that it hangs from, and the length between them in torso lengths.
BONES = (("elbow", "shoulder", 0.58), ("wrist", "elbow", 0.5), ("knee", "hip", 0.78), ("ankle", "knee", 0.75))
# The landmarks that COCO lacks lie, unseen, on the nearest one that it has.
NEAREST = {"mouth": "nose", "eye_inner": "eye", "eye_outer": "eye", "heel": "ankle", "toe": "ankle"}
NEAREST |= dict.fromkeys(("pinky", "index", "thumb"), "wrist")
MISSING = [POINT[f"{side}_{name}"] for name in NEAREST for side in ("left", "right")]
STAND_INS = [
    POINT.get(f"{side}_{name}", POINT["nose"]) for name in NEAREST.values() for side in ("left", "right")
]


def to_poses(keypoints: Floats) -> Poses:
    """Make whole poses of a network's keypoints.

    A network puts a joint that it cannot see anywhere in its crop. Descriptors and tracking measure from the
    torso, so hidden hips go where the head and shoulders imply, and a limb that is not there hangs down.

    Args:
        keypoints: (N, 17, 3) x, y and a score that is 1 where a point comes into view.

    Returns:
        Poses with no depth, in which the landmarks that COCO lacks have visibility 0.
    """
    landmarks = np.zeros((len(keypoints), LANDMARKS, 4), np.float32)
    places, visibility = landmarks[..., :2], landmarks[..., 3]
    places[:, COCO], visibility[:, COCO] = (
        keypoints[..., :2],
        np.interp(keypoints[..., 2], SCORES, VISIBILITIES),
    )
    places[:, HIPS] = _hips(places, visibility)
    torso = (places[:, HIPS] - places[:, SHOULDERS]).mean(1, keepdims=True)
    for joint, parent, length in BONES:
        joints, parents = (points(f"left_{name}", f"right_{name}") for name in (joint, parent))
        hanging = places[:, parents] + length * torso
        places[:, joints] = np.where(visibility[:, joints, None] > 0, places[:, joints], hanging)
    places[:, MISSING] = places[:, STAND_INS]
    return Poses.from_landmarks(landmarks)


def implied_torso_length(places: Floats) -> Floats:
    """Return the (N,) torso lengths that go with the faces and shoulders of (N, 33, 2) landmarks."""
    face, shoulders = places[:, FACE], places[:, SHOULDERS]
    face_width = np.linalg.norm(face[:, :, None] - face[:, None], axis=3).max((1, 2))
    shoulder_width = np.linalg.norm(shoulders[:, 0] - shoulders[:, 1], axis=1)
    neck_height = np.linalg.norm(face.mean(1) - shoulders.mean(1), axis=1)
    lengths = [TORSO_IN_FACE * face_width, TORSO_IN_SHOULDERS * shoulder_width, TORSO_IN_NECK * neck_height]
    return np.median(lengths, 0)


def _hips(places: Floats, visibility: Floats) -> Floats:
    """Return (N, 2, 2) hips: the network's as far as it sees them, and else below the shoulders."""
    shoulders = places[:, SHOULDERS]
    neck = shoulders.mean(1, keepdims=True)
    down = implied_torso_length(places)[:, None, None] * np.array([0, 1])
    implied = neck + down + HIPS_IN_SHOULDERS * (shoulders - neck) * np.array([1, 0])
    belief = np.minimum(visibility[:, HIPS, None] / 0.15, 1)
    return belief * places[:, HIPS] + (1 - belief) * implied
