"""What a body does at each tick: how it stands, which way its limbs go, and how they swing to and fro.

Every measure is a vector of length 1, so an inner product says how far two samples agree on it. A speed
is lifted onto a sphere whose pole is rest: stillness agrees with stillness alone, and a movement with
the same movement at any brisk tempo. Positions are complex numbers here, and samples the last axis.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from posesearch.pose.plane import gaze, plane, waves
from posesearch.pose.poses import Floats, Ints
from posesearch.pose.skeleton import LIMBS, PART, STICK_ENDS, points
from posesearch.query.motion.resampling import RATE, Samples

SIDES = ("left", "right")
# Speeds are in torso lengths a second.
BRISK = 0.5  # halfway between rest and movement: a little above the estimator's jitter
BUSY = 1.8  # the same, where a query's limbs and moments are weighed
SWINGING = 0.15  # the same for the mean speed that a tip spends on going to and fro
FASTEST = 2.0  # a swing counts for little more beyond this, so that one stray estimate does not make one
SWING_REACH = 5  # ticks either way: one slow wave of a hand
SIZE_REACH = 6  # ticks either way over which the torso's length is averaged
AXIS, TURN = 1.3, 3.0  # they make a straight and a round swing about as marked as the swinging itself
AXES = np.exp(0.25j * np.pi * np.arange(4), dtype=np.complex64)[:, None, None]
PLACE_WAVES = (2.0, 4.0)  # radians a torso length
IN_SIGHT = 0.1  # the visibility from which a limb counts in full; the far arm of a profile has about half
STILL_LIMB = 0.15  # what a limb that rests throughout the query counts, against the busiest
HELD = 0.8  # what a limb that is held out or up counts, against one that moves briskly


class Measure(NamedTuple):
    kind: str  # a method of `MotionFeatures`
    part: str  # a limb's place, velocity and swing are those of its outer end
    weight: float


# Round numbers that do about equally well on UT-Interaction and on drawn arm signals.
PAIRED = (
    Measure("direction", "upper_arm", 1.0),
    Measure("direction", "lower_arm", 1.0),
    Measure("place", "lower_arm", 1.0),
    Measure("velocity", "upper_arm", 0.5),
    Measure("velocity", "lower_arm", 1.0),
    Measure("swing", "upper_arm", 0.75),
    Measure("swing", "lower_arm", 2.5),
    Measure("direction", "thigh", 1.5),
    Measure("direction", "shin", 1.0),
    Measure("place", "shin", 1.0),
    Measure("velocity", "thigh", 0.5),
    Measure("velocity", "shin", 1.0),
    Measure("swing", "shin", 1.0),
)
MEASURES = [
    *(m._replace(part=f"{side}_{m.part}") for m in PAIRED for side in SIDES),
    Measure("direction", "torso", 1.0),
    Measure("velocity", "torso", 1.0),
    Measure("facing", "head", 0.5),
]
KINDS = {kind: [m for m in MEASURES if m.kind == kind] for kind in dict.fromkeys(m.kind for m in MEASURES)}
PARTS_OF = {kind: [PART[m.part] for m in measures] for kind, measures in KINDS.items()}
WIDTHS = {"direction": 6, "place": 8, "velocity": 3, "swing": 5, "facing": 4}
DIMENSIONS = sum(WIDTHS[measure.kind] for measure in MEASURES)
# The dimensions that sketch a pose: the cosine and sine of each direction, which is the first kind.
SKETCH = np.ravel([order * len(KINDS["direction"]) + np.arange(len(KINDS["direction"])) for order in (0, 3)])


def lifted(speeds: list[Floats], rest: float) -> Floats:
    """(K + 1, ...) of length 1: at the pole for no movement, near the equator well beyond `rest`."""
    stacked = np.stack([*speeds, np.full_like(speeds[0], rest)])
    return stacked / np.sqrt((stacked * stacked).sum(0))


class MotionFeatures:
    """The measures of some samples. Each is (D, parts, N)."""

    def __init__(self, samples: Samples) -> None:
        self._samples, poses = samples, samples.poses
        self._scale = 1 / samples.smoothed(poses.torso_length, SIZE_REACH)
        inner, outer = (plane(poses, ends) for ends in STICK_ENDS.T)
        self._sticks = outer - inner
        for side in SIDES:  # the hand stands for the wrist where it is known, so that a flick of it shows
            hand, arm = points(f"{side}_index", f"{side}_pinky", f"{side}_wrist"), PART[f"{side}_lower_arm"]
            outer[arm] = np.where(poses.points[:, hand[0], 3] > 0, plane(poses, hand).mean(0), outer[arm])
        neck = inner[PART["torso"]]
        self._tips = outer - neck
        self._tips[PART["torso"]] = (neck + outer[PART["torso"]]) / 2  # the trunk moves through the picture
        later, earlier = samples.shifted(1), samples.shifted(-1)
        pace = RATE * self._scale / np.maximum(later - earlier, 1, dtype=np.float32)
        self.velocities = (self._tips.take(later, 1) - self._tips.take(earlier, 1)) * pace
        self.sight = np.sqrt(np.clip(poses.visibility.T / IN_SIGHT, 0, 1), order="C")

    def direction(self, parts: list[int]) -> Floats:
        angles = np.angle(self._sticks[parts])
        return waves([angles, 2 * angles, 3 * angles])

    def place(self, parts: list[int]) -> Floats:
        tips = self._tips[parts] * self._scale
        return waves([wave * axis for wave in PLACE_WAVES for axis in (tips.real, tips.imag)])

    def velocity(self, parts: list[int]) -> Floats:
        return lifted([self.velocities[parts].real, self.velocities[parts].imag], BRISK)

    def swing(self, parts: list[int]) -> Floats:
        """How much a tip goes to and fro, along which axis and which way round, whatever the phase.

        Along each axis it is the way gone less the way gained, which is nothing for an arm that only rises.
        """
        samples, velocities = self._samples, self.velocities[parts]
        speeds, later = np.abs(velocities), samples.shifted(1)
        along = (velocities / np.sqrt(1 + (speeds / FASTEST) ** 2) * AXES).real
        spare = samples.smoothed(np.abs(along), SWING_REACH) - np.abs(samples.smoothed(along, SWING_REACH))
        turns = (velocities.take(later, 1) * velocities.conj()).imag / (
            speeds * speeds.take(later, 1) + BRISK**2
        )
        mean, axis = spare.mean(0), AXIS * (spare[:2] - spare[2:])
        return lifted([mean, *axis, TURN * mean * samples.smoothed(turns, SWING_REACH)], SWINGING)

    def facing(self, parts: list[int]) -> Floats:
        """Which way the face looks and the shoulders are turned."""
        poses = self._samples.poses
        left, right = plane(poses, points("left_shoulder", "right_shoulder")).real
        return waves([gaze(poses), 1.5 * np.tanh(2 * (left - right) * self._scale)])[:, None]

    def _weighted(self, weights: dict[str, Floats]) -> Floats:
        blocks = [getattr(self, kind)(parts) * weights[kind] for kind, parts in PARTS_OF.items()]
        return np.concatenate([block.reshape(-1, len(self._samples)) for block in blocks], dtype=np.float32)

    def vectors(self) -> Floats:
        """(D, N) all measures, each as far as its part is in sight."""
        return self._weighted({kind: self.sight[parts] for kind, parts in PARTS_OF.items()})

    @cached_property
    def activity(self) -> Floats:
        """(10, N) from 0 to 1: how clearly each part is seen to move."""
        squares = np.abs(self.velocities) ** 2
        return self._samples.smoothed(self.sight * squares / (squares + BUSY**2), 1)

    @cached_property
    def effort(self) -> Floats:
        """(10, N) the same, but a limb that is held away from hanging down counts too."""
        raised = np.clip(1 - np.sign(self._sticks).imag, 0, 1) * LIMBS[:, None]
        return np.maximum(self.activity, HELD * self.sight * raised)

    def probe(self, rows: Ints, parts: Floats) -> Floats:
        """(rows, D) whose inner product with `vectors` is 1 for the very same movement in full view.

        Of the (10,) `parts`, those count most that do most in these rows.
        """
        busy = self.effort[:, rows].mean(1) * parts
        shares = (parts * np.interp(busy, (0, busy.max() + 1e-2), (STILL_LIMB, 1)))[:, None] * self.sight
        weights = {kind: shares[PARTS_OF[kind]] * [[m.weight] for m in KINDS[kind]] for kind in KINDS}
        total = sum(table.sum(0) for table in weights.values()) + 1e-6
        return self._weighted({kind: table / total for kind, table in weights.items()}).T[rows]
