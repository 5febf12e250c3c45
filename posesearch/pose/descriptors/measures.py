"""What the `limbs` descriptor measures of a body: directions of limbs, and places of hands and elbows.

Only the 2-D points that every estimator gives are read: the nose, shoulders, elbows, wrists, hips, knees
and ankles. Points and limbs are complex numbers here, so `np.angle` is a direction and `abs` a length.
"""

from typing import NamedTuple

import numpy as np

from posesearch.pose.descriptors.frame import TURNED_AWAY
from posesearch.pose.poses import SEEN, Floats, Poses
from posesearch.pose.skeleton import OPPOSITE_PART, PARTS, POINT, points

SIDES = ("left", "right")
JOINTS = ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
PAIRED_POINTS = np.array([points(*(f"{side}_{joint}" for side in SIDES)) for joint in JOINTS])
LEG_PARTS = np.array([part.endswith(("thigh", "shin")) for part in PARTS])
USUAL_NOSE = -0.36  # of the way from the neck to the pelvis; it stands in for a nose that is not seen
TINY = 1e-6


class Measure(NamedTuple):
    """One number of a pose, as a phase in radians."""

    name: str
    parts: tuple[str, ...]  # it counts only where all of these are seen
    harmonics: int  # Fourier terms that the descriptor keeps of it


PAIRED = (
    Measure("upper_arm", ("upper_arm",), 3),
    Measure("lower_arm", ("lower_arm",), 3),
    Measure("elbow", ("upper_arm", "lower_arm"), 2),
    Measure("foreshortening", ("upper_arm", "lower_arm"), 2),
    Measure("wrist_across", ("lower_arm",), 3),
    Measure("wrist_down", ("lower_arm",), 3),
    Measure("wrist_to_hip", ("lower_arm",), 2),
    Measure("wrist_to_nose", ("lower_arm",), 2),
    Measure("thigh", ("thigh",), 3),
    Measure("shin", ("shin",), 3),
    Measure("knee", ("thigh", "shin"), 2),
    Measure("knee_drop", ("thigh",), 2),
    Measure("leg", ("thigh", "shin"), 3),
)
SINGLE = (
    Measure("wrist_gap", ("left_lower_arm", "right_lower_arm"), 3),
    Measure("elbow_gap", ("left_upper_arm", "right_upper_arm"), 3),
    Measure("torso", ("torso",), 3),
    Measure("turn", ("torso",), 2),
    Measure("head", ("head",), 2),
)
# A paired measure comes twice, for the left side and then the right.
MEASURES = (
    *(m._replace(parts=tuple(f"{side}_{part}" for part in m.parts)) for m in PAIRED for side in SIDES),
    *SINGLE,
)


class Bodies:
    """N poses as seen from the front, in torso lengths about the neck.

    Estimators often confuse the left leg with the right, so the legs are told apart by their place
    instead: the one that reaches further to the body's left is called the left.
    """

    def __init__(self, poses: Poses) -> None:
        table = np.ascontiguousarray(poses.points, np.float32)
        places = table.view(np.complex64)[..., 0].T  # (37, N): each point's x and y as one number
        neck = places[POINT["neck"]]
        pelvis, nose = places[POINT["pelvis"]] - neck, places[POINT["nose"]] - neck
        joints = places[PAIRED_POINTS] - neck
        scale = 1 / np.maximum(abs(pelvis), 1e-3)
        # Positive from the front, about 0 in profile, negative from behind.
        self.shoulder_width = ((joints[0, 0] - joints[0, 1]).conj() * pelvis).imag * scale**2
        nose = np.where(table[:, POINT["nose"], 3] >= SEEN, nose, USUAL_NOSE * pelvis)
        across = np.where(self.shoulder_width < -TURNED_AWAY, -scale, scale)
        for place in (joints, pelvis, nose):
            place.real *= across
            place.imag *= scale
        self.pelvis, self.nose = pelvis, nose
        self.shoulder, self.elbow, self.wrist, self.hip, knee, ankle = joints
        self.upper_arm, self.lower_arm = self.elbow - self.shoulder, self.wrist - self.elbow

        seen = table.T[3][PAIRED_POINTS[4:]] >= SEEN
        sideways = ((joints[4:] - pelvis).real * seen).sum(0)
        self._legs_swapped = sideways[0] < sideways[1]
        legs = np.stack([knee - self.hip, ankle - knee])
        self.thigh, self.shin = np.where(self._legs_swapped, legs[:, ::-1], legs)

    def ordered(self, parts: Floats) -> Floats:
        """Return (N, 10) or (10,) values of the parts as (N, 10), with the legs in this frame's order."""
        return np.where(self._legs_swapped[:, None] & LEG_PARTS, parts[..., OPPOSITE_PART], parts)

    def phases(self) -> Floats:
        """Return the (M, N) `MEASURES`. A length is scaled so that its range fills about half a turn."""
        upper_arm, lower_arm, thigh, shin = map(
            np.angle, (self.upper_arm, self.lower_arm, self.thigh, self.shin)
        )
        arm_ratio = (abs(self.lower_arm) + TINY) / (abs(self.upper_arm) + TINY)
        values = {
            "upper_arm": upper_arm,
            "lower_arm": lower_arm,
            "elbow": lower_arm - upper_arm,
            "foreshortening": 2 * np.log(arm_ratio).clip(-0.9, 0.6),
            "wrist_across": 1.3 * self.wrist.real.clip(-1.4, 1.4),
            "wrist_down": 1.3 * self.wrist.imag.clip(-1.2, 1.4),
            "wrist_to_hip": 2.2 * np.minimum(abs(self.wrist - self.hip), 1.4),
            "wrist_to_nose": 2.2 * np.minimum(abs(self.wrist - self.nose), 1.4),
            "thigh": thigh,
            "shin": shin,
            "knee": shin - thigh,
            "knee_drop": 1.5 * self.thigh.imag.clip(-1, 1),
            "leg": np.angle(self.thigh + self.shin),
            "wrist_gap": 1.8 * (self.wrist[0] - self.wrist[1]).real.clip(-0.8, 1.8),
            "elbow_gap": 2.2 * (self.elbow[0] - self.elbow[1]).real.clip(-0.3, 1.9),
            "torso": np.angle(self.pelvis),
            "turn": 2.5 * self.shoulder_width.clip(-0.6, 0.6),
            "head": 2.5 * self.nose.real.clip(-0.6, 0.6),
        }
        return np.vstack([values[measure.name] for measure in PAIRED + SINGLE], dtype=np.float32)

    def levers(self) -> Floats:
        """Return the (M, N) length of the limb whose direction each measure is; infinite for the others.

        A limb that points at the camera looks short, and a small error in a joint then turns it far.
        """
        upper_arm, lower_arm, thigh, shin = map(abs, (self.upper_arm, self.lower_arm, self.thigh, self.shin))
        lengths = {
            "upper_arm": upper_arm,
            "lower_arm": lower_arm,
            "elbow": np.minimum(upper_arm, lower_arm),
            "thigh": thigh,
            "shin": shin,
            "knee": np.minimum(thigh, shin),
            "leg": abs(self.thigh + self.shin),
        }
        endless = np.full_like(thigh, np.inf)
        paired = [lengths.get(measure.name, endless) for measure in PAIRED]
        return np.maximum(np.vstack([*paired, *[endless[0]] * len(SINGLE)]), 0.02)
