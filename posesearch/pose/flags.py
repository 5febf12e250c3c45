"""What a pose shows, as 16 bits: which parts are in view, which way the body faces, and the shot size."""

import numpy as np

from posesearch.pose.poses import SEEN, Flags, Floats, Ints, Poses
from posesearch.pose.skeleton import OPPOSITE_PART, PARTS, points

FACINGS, SIZES = ("front", "side", "back"), ("close", "medium", "full")
BITS = {name: 1 << bit for bit, name in enumerate((*PARTS, *FACINGS, *SIZES))}

# Shoulder width in torso lengths at a turn of 45 degrees. Seen from the front it is about 0.66 (the median
# of the people on TV), and it shrinks with the cosine of the turn. Depth would be no help: some estimators
# have none.
HALF_TURNED = 0.47


def shoulder_width(poses: Poses) -> Floats:
    """Return (N,) shoulder widths across the torso, in its lengths; negative from behind."""
    across, down = (
        poses.at("left_shoulder") - poses.at("right_shoulder"),
        poses.at("pelvis") - poses.at("neck"),
    )
    return (across[:, 0] * down[:, 1] - across[:, 1] * down[:, 0]) / poses.torso_length**2


def flags_of(poses: Poses) -> Ints:
    """Return (N,) uint16 with the `BITS` of each pose. Close shows no hips, and medium no knees."""
    width = shoulder_width(poses)
    facing = np.where(
        np.abs(width) < HALF_TURNED, BITS["side"], np.where(width > 0, BITS["front"], BITS["back"])
    )
    hips, knees = (
        poses.points[:, points(f"left_{joint}", f"right_{joint}"), 3].max(1) >= SEEN
        for joint in ("hip", "knee")
    )
    size = np.where(knees, BITS["full"], np.where(hips, BITS["medium"], BITS["close"]))
    return (part_bits(poses.visibility >= SEEN) | facing | size).astype(np.uint16)


def part_bits(parts: Flags) -> Ints:
    """Return the bits of (..., 10) chosen parts."""
    return parts @ (1 << np.arange(len(PARTS)))


def has(flags: Ints, *names: str | None) -> Flags:
    """Return whether each pose has all of these `BITS`; None asks for nothing."""
    bits = sum(BITS[name] for name in names if name)
    return flags & bits == bits


def shows(flags: Ints, parts: Flags, or_mirrored: bool) -> Flags:
    """Return whether each pose shows all of (10,) chosen parts, or else those of the other side."""
    sides = [int(part_bits(side)) for side in (parts, parts[OPPOSITE_PART])[: 1 + or_mirrored]]
    return np.logical_or.reduce([flags & bits == bits for bits in sides])
