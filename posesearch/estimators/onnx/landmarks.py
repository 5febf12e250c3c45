"""From a pose network's 17 scored keypoints to whole poses, with a plausible place for what is hidden."""

import numpy as np

from posesearch.pose.poses import SEEN, Floats, Poses
from posesearch.pose.skeleton import COCO, LANDMARKS, POINT, points

# Scores, in multiples of the one from which a point is in view, and the visibilities that they stand for.
# On COCO these are about the chances that the point is right.
SCORES, VISIBILITIES = (0.4, 1.0, 1.6), (0.0, SEEN, 1.0)
TRUSTED_HIP_VISIBILITY = 0.2  # the visibility from which the network's place for a hip is taken as it is
HIDDEN_EAR = 0.01  # a profile's far ear is placed well, and the head's stick needs both
# A limb's joint scores up to so many times more as its neighbours' scores go from the first to the second.
MAX_NEIGHBOUR_GAIN, CLEAR_NEIGHBOUR = 1.3, (1.0, 1.4)
MAX_WRIST_GAIN = 1.9  # a hand that is tucked into a folded arm scores little, but is placed well (FLIC)
LIMB_CHAINS = np.array([(5, 7, 9), (6, 8, 10), (11, 13, 15), (12, 14, 16)])  # arms and legs, in COCO's order

SHOULDERS, HIPS = points("left_shoulder", "right_shoulder"), points("left_hip", "right_hip")
EARS = points("left_ear", "right_ear")
FACE = [*points("nose", "left_eye", "right_eye"), *EARS]
# A torso's length in the face's width, the shoulders' width and the face's distance from the neck: medians
# of COCO and FLIC. The median of the three is within 10% for most people.
TORSO_IN_FACE, TORSO_IN_SHOULDERS, TORSO_IN_NECK = 3.2, 1.7, 2.55
HIPS_IN_SHOULDERS = 0.65  # their widths
LEAN_PER_TILT = 0.6  # the share of the shoulders' tilt that comes from a leaning torso
# Each joint of a limb, the joint that it hangs from, and the length between them in torso lengths.
BONES = (("elbow", "shoulder", 0.55), ("wrist", "elbow", 0.5), ("knee", "hip", 0.75), ("ankle", "knee", 0.75))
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
    places[:, COCO] = keypoints[..., :2]
    visibility[:, COCO] = np.interp(_supported(keypoints[..., 2]), SCORES, VISIBILITIES)
    visibility[:, EARS] = np.maximum(visibility[:, EARS], HIDDEN_EAR)
    belief = np.minimum(visibility[:, HIPS, None].max(1, keepdims=True) / TRUSTED_HIP_VISIBILITY, 1)
    places[:, HIPS] = belief * places[:, HIPS] + (1 - belief) * _implied_hips(places)
    torso = (places[:, HIPS] - places[:, SHOULDERS]).mean(1, keepdims=True)
    for joint, parent, length in BONES:
        joints, parents = (points(f"left_{name}", f"right_{name}") for name in (joint, parent))
        hanging = places[:, parents] + length * torso
        places[:, joints] = np.where(visibility[:, joints, None] > 0, places[:, joints], hanging)
    places[:, MISSING] = places[:, STAND_INS]
    return Poses.from_landmarks(landmarks)


def _supported(scores: Floats) -> Floats:
    """Raise the (N, 17) scores of joints whose neighbours on the limb are clear, as a folded arm's wrist."""
    inner, middle, outer = scores[:, LIMB_CHAINS].T
    neighbours = np.stack([np.minimum(inner, outer), middle]).T
    raised = scores.copy()
    gains = np.full((len(LIMB_CHAINS), 2), MAX_NEIGHBOUR_GAIN)
    gains[:2, 1] = MAX_WRIST_GAIN
    raised[:, LIMB_CHAINS[:, 1:]] *= 1 + (gains - 1) * np.interp(neighbours, CLEAR_NEIGHBOUR, (0, 1))
    return raised


def implied_torso_length(places: Floats) -> Floats:
    """Return the (N,) torso lengths that go with the faces and shoulders of (N, 33 or more, 2) landmarks."""
    face, shoulders = places[:, FACE], places[:, SHOULDERS]
    face_width = np.linalg.norm(face[:, :, None] - face[:, None], axis=3).max((1, 2))
    shoulder_width = np.linalg.norm(shoulders[:, 0] - shoulders[:, 1], axis=1)
    neck_length = np.linalg.norm(face.mean(1) - shoulders.mean(1), axis=1)
    lengths = [TORSO_IN_FACE * face_width, TORSO_IN_SHOULDERS * shoulder_width, TORSO_IN_NECK * neck_length]
    return np.sort(lengths, 0)[1]


def _implied_hips(places: Floats) -> Floats:
    """Return (N, 2, 2) hips below the shoulders of (N, 33, 2) landmarks."""
    shoulders = places[:, SHOULDERS]
    neck = shoulders.mean(1, keepdims=True)
    across, tilt = (shoulders[:, 0] - shoulders[:, 1]).T
    torso = np.column_stack([-LEAN_PER_TILT * tilt * np.sign(across), implied_torso_length(places)])
    return neck + torso[:, None] + HIPS_IN_SHOULDERS * (shoulders - neck)
