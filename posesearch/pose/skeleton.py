"""The points and parts of a body. Left and right are always the body's own."""

import numpy as np

# BlazePose's 33 landmarks, then the four points that the torso and head sticks end in.
POINTS = (
    "nose",
    *(f"{side}_eye{corner}" for side in ("left", "right") for corner in ("_inner", "", "_outer")),
    "left_ear",
    "right_ear",
    *(
        f"{side}_{name}"
        for name in (
            *("mouth", "shoulder", "elbow", "wrist", "pinky", "index", "thumb"),
            *("hip", "knee", "ankle", "heel", "toe"),
        )
        for side in ("left", "right")
    ),
    "neck",
    "pelvis",
    "chin",
    "crown",
)
LANDMARKS = 33
POINT = {name: number for number, name in enumerate(POINTS)}

COCO_NAMES = (
    "nose",
    *(
        f"{side}_{name}"
        for name in ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
        for side in ("left", "right")
    ),
)

# Buffy Stickmen order for somebody who faces the camera, then the legs. A stick runs away from the neck.
STICKS = {
    "torso": ("neck", "pelvis"),
    "right_upper_arm": ("right_shoulder", "right_elbow"),
    "left_upper_arm": ("left_shoulder", "left_elbow"),
    "right_lower_arm": ("right_elbow", "right_wrist"),
    "left_lower_arm": ("left_elbow", "left_wrist"),
    "head": ("chin", "crown"),
    "right_thigh": ("right_hip", "right_knee"),
    "left_thigh": ("left_hip", "left_knee"),
    "right_shin": ("right_knee", "right_ankle"),
    "left_shin": ("left_knee", "left_ankle"),
}
PARTS = tuple(STICKS)
PART = {name: number for number, name in enumerate(PARTS)}
UPPER_BODY = 6
LIMBS = np.array([name not in ("torso", "head") for name in PARTS])


def points(*names: str) -> list[int]:
    """Return the indices in `POINTS` of the named points."""
    return [POINT[name] for name in names]


def _opposites(names: tuple[str, ...]) -> np.ndarray:
    """Return for each name the index of its counterpart on the other side of the body."""
    other = {"left": "right", "right": "left"}
    return np.array([names.index("_".join(other.get(word, word) for word in n.split("_"))) for n in names])


COCO = points(*COCO_NAMES)
STICK_ENDS = np.array([points(*ends) for ends in STICKS.values()])
OPPOSITE_POINT = _opposites(POINTS)
OPPOSITE_PART = _opposites(PARTS)
