"""Which parts of the body a search compares."""

import numpy as np

from posesearch.errors import Error
from posesearch.pose.poses import SEEN, Floats, Poses
from posesearch.pose.skeleton import LIMBS, PARTS

_WORDS = {
    "upper": ("torso", "head", "arm"),
    "full": ("",),
    "arms": ("arm",),
    "legs": ("thigh", "shin"),
    "left-arm": ("left_upper_arm", "left_lower_arm"),
    "right-arm": ("right_upper_arm", "right_lower_arm"),
}
SELECTIONS = {
    name: np.array([any(word in part for word in words) for part in PARTS]) for name, words in _WORDS.items()
}
# The visibilities between which a part comes to count. A query needs more than a candidate, so that what one
# estimate of a person relies on also counts in another, and no clearer stranger outranks them.
IN_CANDIDATE, IN_QUERY = (0.05, 0.18), (0.3, 0.6)
# The same for the clearest part of the arms, or legs. A faint limb beside a clear one is mostly real, as in a
# profile; where all are faint, they are invented.
CLEAREST = (0.4, 0.6)
# Radians from straight down: up to the first a leg only stands, from the second it acts.
LEGS_STANDING = (0.3, 0.7)
STANDING_LEGS_COUNT = 0.08


def trust(poses: Poses) -> Floats:
    """(N, 10) how far each part of a candidate counts: 0 where the estimator made it up, 1 in view."""
    visibility = poses.visibility
    weights = _ramp(visibility, IN_CANDIDATE)
    for limbs in (SELECTIONS["arms"], SELECTIONS["legs"]):
        weights[:, limbs] *= _ramp(visibility.T[limbs].max(0), CLEAREST)[:, None]
    return weights


def _ramp(visibility: Floats, bounds: tuple[float, float]) -> Floats:
    return np.clip((visibility - bounds[0]) / (bounds[1] - bounds[0]), 0, 1)


def compared_parts(query: Poses, parts: str | None) -> Floats:
    """(10,) weights: the selected parts, as far as they can be seen in the query, or on average in several.

    With no selection, legs count as far as they do anything but stand. Most film is framed above the
    knee, and would otherwise lose to every full figure.
    """
    weights = _ramp(query.visibility, IN_QUERY).mean(0)
    if parts is None:
        legs = SELECTIONS["legs"]
        along = np.diff(query.sticks[:, legs], axis=2)[:, :, 0]
        bend = np.max(np.abs(np.arctan2(along[..., 0], along[..., 1])).mean(0) * weights[legs])
        weights[legs] *= np.interp(bend, LEGS_STANDING, (STANDING_LEGS_COUNT, 1))
        return weights if weights.any() else (~LIMBS).astype(np.float32)
    if parts not in SELECTIONS:
        raise Error(f"there are no parts named {parts!r}; choose one of {', '.join(SELECTIONS)}")
    weights = weights * SELECTIONS[parts]
    if not weights.any():
        raise Error(f"nothing of {parts!r} can be seen in the query; choose other parts or another frame")
    return weights


def in_view(pose: Poses) -> list[str]:
    """The whole limbs that can be seen of one pose, in words."""
    seen = pose.visibility[0] >= SEEN
    limbs = [name for name in ("left-arm", "right-arm", "legs") if seen[SELECTIONS[name]].all()]
    return [name.replace("-", " ") for name in limbs] or ["no whole limb"]


def is_one_sided(parts: str | None) -> bool:
    return parts in ("left-arm", "right-arm")
