"""Which parts of the body a search compares."""

import numpy as np

from posesearch.errors import Error
from posesearch.pose.poses import SEEN, Floats, Poses
from posesearch.pose.skeleton import LIMBS, PART, PARTS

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
UPPER_ARMS, LOWER_ARMS = (
    [PART[f"{side}_{part}_arm"] for side in ("left", "right")] for part in ("upper", "lower")
)
# Radians from straight down: up to the first a leg only stands, from the second it acts.
LEGS_STANDING = (0.3, 0.7)
STANDING_LEGS_COUNT = 0.08


def trust(poses: Poses) -> Floats:
    """Return (N, 10) how far each part counts in a match: 1 if it is seen, and so drawn, or else 0."""
    return (poses.visibility >= SEEN).astype(np.float32)


def compared_parts(query: Poses, parts: str | None) -> Floats:
    """Return (10,) weights: the selected parts that are seen in the query, or their mean over several poses.

    With no selection, legs count as far as they do anything but stand, unless no arm is whole. Most film
    is framed above the knee, and would otherwise lose to every full figure.

    Args:
        query: One or more poses.
        parts: One of `SELECTIONS`, or None to choose by what the query shows.

    Raises:
        Error: There is no such selection, or nothing of it is seen.
    """
    weights = trust(query).mean(0)
    if parts is None:
        legs = SELECTIONS["legs"]
        along = np.diff(query.sticks[:, legs], axis=2)[:, :, 0]
        bend = np.max(np.abs(np.arctan2(along[..., 0], along[..., 1])).mean(0) * weights[legs])
        if np.minimum(weights[UPPER_ARMS], weights[LOWER_ARMS]).any():
            weights[legs] *= np.interp(bend, LEGS_STANDING, (STANDING_LEGS_COUNT, 1))
        return weights if weights.any() else (~LIMBS).astype(np.float32)
    if parts not in SELECTIONS:
        raise Error(f"there are no parts named {parts!r}; choose one of {', '.join(SELECTIONS)}")
    weights = weights * SELECTIONS[parts]
    if not weights.any():
        raise Error(f"nothing of {parts!r} can be seen in the query; choose other parts or another frame")
    return weights


def in_view(pose: Poses) -> list[str]:
    """Return the whole limbs that are seen of one pose, in words."""
    seen = pose.visibility[0] >= SEEN
    limbs = [name for name in ("left-arm", "right-arm", "legs") if seen[SELECTIONS[name]].all()]
    return [name.replace("-", " ") for name in limbs] or ["no whole limb"]


def is_one_sided(parts: str | None) -> bool:
    """Return whether a selection is one arm, so that a mirror image would be the other."""
    return parts in ("left-arm", "right-arm")
