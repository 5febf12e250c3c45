"""The main joint angles, in degrees, as they appear in the picture."""

import numpy as np

from posesearch.pose.poses import SEEN, Floats, Poses
from posesearch.pose.skeleton import POINT

# Each joint, and the two points towards which its angle opens.
JOINTS = {
    f"{side}_{joint}": (f"{side}_{one}", f"{side}_{other}")
    for joint, (one, other) in {
        "elbow": ("shoulder", "wrist"),
        "shoulder": ("hip", "elbow"),
        "hip": ("shoulder", "knee"),
        "knee": ("hip", "ankle"),
    }.items()
    for side in ("left", "right")
}


def joint_angles(poses: Poses) -> dict[str, Floats]:
    """Return (N,) angles by name, such as `left_elbow`, with NaN where a point that one needs is not in view.

    A joint's angle is from 0 to 180: a straight elbow, hip or knee has 180, and a hanging arm about 0 at
    the shoulder. `torso` is its lean from upright, positive towards the picture's right.
    """
    places = poses.points[..., 0] + 1j * poses.points[..., 1]
    places[poses.points[..., 3] < SEEN] = np.nan

    def towards(start: str, end: str) -> np.ndarray:
        return places[:, POINT[end]] - places[:, POINT[start]]

    angles = {
        joint: np.abs(np.angle(towards(joint, one) * towards(joint, other).conj(), deg=True))
        for joint, (one, other) in JOINTS.items()
    }
    return angles | {"torso": np.angle(towards("pelvis", "neck") * 1j, deg=True)}
