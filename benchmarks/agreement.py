"""How much of an exhaustive index the default one keeps. Both are given as results of `Library.arrays`."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from posesearch.pose.poses import SEEN, Floats, Ints, Poses
from posesearch.pose.skeleton import PART, points

ARM_JOINTS = points("left_elbow", "right_elbow", "left_wrist", "right_wrist")
UPPER_LIMBS = [PART[f"{side}_{part}"] for part in ("upper_arm", "thigh") for side in ("left", "right")]
SAME_NECK = 0.35  # torso lengths
NEAR = 0.25  # torso lengths


def matches(reference: dict, default: dict) -> Ints:
    """Return for each row of one film's reference poses the default index's row of that person, or -1."""
    truth, necks = Poses(reference["points"]), Poses(default["points"]).at("neck")
    rows_at = defaultdict(list)
    for row, time in enumerate(default["time"]):
        rows_at[time].append(row)
    found = np.full(len(truth), -1)
    for row, (time, neck, torso) in enumerate(
        zip(reference["time"], truth.at("neck"), truth.torso_length, strict=True)
    ):
        gaps = np.linalg.norm(necks[rows_at[time]] - neck, axis=1) / torso
        if gaps.min(initial=1) < SAME_NECK:
            found[row] = rows_at[time][gaps.argmin()]
    return found


def agreement(reference: dict, default: dict) -> dict[str, float]:
    """Return percentages over every frame of one film's reference poses.

    people: of the reference's people with a visible elbow, those whom the default index has.
    joints: of those people's visible elbows and wrists, those that it has nearby.
    shown: of the same joints, those that it also reports as seen.
    right: of the elbows and wrists that it reports as seen, those that the reference has nearby.
    """
    truth, rows = Poses(reference["points"]), matches(reference, default)
    shows_an_elbow = (truth.points[:, ARM_JOINTS[:2], 3] >= SEEN).any(1)
    true, ours = truth.points[rows >= 0][:, ARM_JOINTS], default["points"][rows[rows >= 0]][:, ARM_JOINTS]
    is_near = np.linalg.norm((true - ours)[..., :2], axis=2) < NEAR * truth.torso_length[rows >= 0, None]
    visible, reported = true[..., 3] >= SEEN, ours[..., 3] >= SEEN
    shares = {
        "people": (rows >= 0)[shows_an_elbow],
        "joints": is_near[visible & shows_an_elbow[rows >= 0, None]],
        "shown": (is_near & reported)[visible],
        "right": is_near[reported],
    }
    return {name: round(100 * float(flags.mean()), 1) for name, flags in shares.items()}


def peak_angles(exhaustive: dict, default: dict) -> Iterator[tuple[float, float]]:
    """Yield each person's largest angle of a visible thigh or upper arm from straight down, in both indexes.

    A person is a track of one film's exhaustive index. Angles are in degrees.
    """
    rows = matches(exhaustive, default)
    true, ours = (_elevations(Poses(table["points"])) for table in (exhaustive, default))
    for track in np.unique(exhaustive["track"]):
        own = exhaustive["track"] == track
        yield true[own].max(), ours[rows[own & (rows >= 0)]].max(initial=0)


def _elevations(poses: Poses) -> Floats:
    """Return (N,) the largest angle from straight down among each pose's visible thighs and upper arms."""
    across, down = np.diff(poses.sticks[:, UPPER_LIMBS], axis=2)[:, :, 0].transpose(2, 0, 1)
    angles = np.degrees(np.abs(np.arctan2(across, down)))
    return (angles * (poses.visibility[:, UPPER_LIMBS] >= SEEN)).max(1)
