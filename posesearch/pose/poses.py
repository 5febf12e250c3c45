"""`Poses`, the container that every stage passes on: any number of poses, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from posesearch.pose.boxes import squares
from posesearch.pose.skeleton import (
    COCO,
    LANDMARKS,
    LIMBS,
    OPPOSITE_PART,
    OPPOSITE_POINT,
    PARTS,
    POINT,
    POINTS,
    STICK_ENDS,
    UPPER_BODY,
    points,
)

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

SEEN = 0.5  # the visibility from which a point or part counts as in view

# The head stick from the neck, as shares of the ways to the nose and to the middle of the ears
# (least absolute error on Buffy episodes 3 and 4).
CHIN_AND_CROWN = np.array([[0.6, 0.0], [-0.4, 1.9]], np.float32)


@dataclass(frozen=True)
class Poses:
    """N poses, in pixels of the picture as displayed (y points down).

    Attributes:
        points: (N, 37, 4) x, y, depth and visibility of each of `skeleton.POINTS`. A point that is not known
            has visibility 0 and finite coordinates.
        states: (N, P, K, 5) where an estimator gives marginals: for each of the first P parts, K alternatives
            of weight, centre x, centre y, angle and length. A part's weights sum to 1, and the angle is
            `arctan2(dy, dx)` along the stick.
        appearance: (N, D) where pixels were described too: the HOG of each person's window.
    """

    points: Floats
    states: Floats | None = None
    appearance: Floats | None = None

    @classmethod
    def empty(cls) -> Self:
        """Return a container of no poses, which is what an estimator gives for a picture of nobody."""
        return cls(np.zeros((0, len(POINTS), 4), np.float32))

    @classmethod
    def from_landmarks(cls, landmarks: Floats) -> Self:
        """Make poses from BlazePose landmarks, which also place the ends of the torso and the head.

        Args:
            landmarks: (N, 33, 4) x, y and depth in pixels, and visibility from 0 to 1.

        Returns:
            N poses.
        """
        neck = landmarks[:, points("left_shoulder", "right_shoulder")].mean(1)
        pelvis = landmarks[:, points("left_hip", "right_hip")].mean(1)
        nose, ears = landmarks[:, POINT["nose"]], landmarks[:, points("left_ear", "right_ear")]
        skull = np.where((ears[..., 3:] > 0).all(1), ears.mean(1), nose)
        head = neck[:, None] + CHIN_AND_CROWN @ (np.stack([nose, skull], 1) - neck[:, None])
        head[..., 3] = nose[:, 3:]
        return cls(np.concatenate([landmarks, neck[:, None], pelvis[:, None], head], 1, dtype=np.float32))

    @classmethod
    def from_coco(cls, keypoints: Floats) -> Self:
        """Make poses from COCO keypoints.

        Args:
            keypoints: (N, 17, 3) x and y in pixels, and visibility from 0 to 1, in COCO order.

        Returns:
            N poses, in which the points that COCO lacks are not visible.
        """
        landmarks = np.zeros((len(keypoints), LANDMARKS, 4), np.float32)
        landmarks[:, COCO, :2], landmarks[:, COCO, 3] = keypoints[..., :2], keypoints[..., 2]
        return cls.from_landmarks(landmarks)

    @classmethod
    def from_sticks(cls, sticks: Floats, states: Floats | None = None) -> Self:
        """Make poses from line segments. Sticks that share a joint meet halfway.

        Args:
            sticks: (N, P, 2, 2) the start and end of the first 6 or of all 10 of `skeleton.PARTS`.
            states: (N, P, K, 5) weighted alternatives for each part, as in `states`.

        Returns:
            N poses.
        """
        ends = np.eye(len(POINTS), dtype=np.float32)[STICK_ENDS[: sticks.shape[1]].ravel()].T
        count = ends.sum(1)
        table = np.zeros((len(sticks), len(POINTS), 4), np.float32)
        table[..., :2] = ends / np.maximum(count, 1)[:, None] @ sticks.reshape(-1, ends.shape[1], 2)
        table[..., 3] = count > 0
        table[:, POINT["nose"]] = table[:, points("chin", "crown")].mean(1)
        if sticks.shape[1] == UPPER_BODY:
            shoulders = table[:, points("left_shoulder", "right_shoulder")]
            across = (shoulders - shoulders.mean(1, keepdims=True)) * 0.6  # hips are the narrower
            table[:, points("left_hip", "right_hip")] = table[:, [POINT["pelvis"]]] + across
        return cls(table, None if states is None else states.astype(np.float32))

    @classmethod
    def join(cls, batches: Sequence["Poses"]) -> Self:
        """Put several containers end to end.

        Args:
            batches: Any number of containers, empty ones included.

        Returns:
            All their poses. `states` and `appearance` are kept if every batch has them.
        """
        batches = [batch for batch in batches if len(batch)]
        if not batches:
            return cls.empty()
        columns = zip(*(batch.arrays() for batch in batches), strict=True)
        arrays: list[Any] = [
            None if any(a is None for a in each) else np.concatenate(each) for each in columns
        ]
        return cls(*arrays)

    def arrays(self) -> tuple[Any, ...]:
        """Return `points`, `states` and `appearance`, in the order of the constructor."""
        return self.points, self.states, self.appearance

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, rows: Any) -> Self:
        """Return the poses at a slice, an array of row numbers or a mask."""
        return type(self)(*(None if array is None else array[rows] for array in self.arrays()))  # type: ignore[arg-type]

    def at(self, name: str) -> Floats:
        """Return the (N, 2) positions of one point.

        Args:
            name: One of `skeleton.POINTS`, such as "left_wrist".

        Raises:
            KeyError: No point has that name.
        """
        return self.points[:, POINT[name], :2]

    @property
    def sticks(self) -> Floats:
        """(N, 10, 2, 2) ends of each part, by the body's own sides."""
        return self.points[:, STICK_ENDS, :2]

    @property
    def visibility(self) -> Floats:
        """(N, 10): a limb is as visible as its less visible end, the torso and head as their inner one."""
        inner, outer = self.points[:, STICK_ENDS.T, 3].transpose(1, 0, 2)
        return np.where(LIMBS, np.minimum(inner, outer), inner)

    @property
    def part_states(self) -> Floats:
        """(N, P, K, 5): the estimator's states, or else each stick as its part's only state."""
        if self.states is not None:
            return self.states
        start, end = self.sticks.transpose(2, 3, 0, 1)
        (x, y), (dx, dy) = (start + end) / 2, end - start
        return np.stack([np.ones_like(x), x, y, np.arctan2(dy, dx), np.hypot(dx, dy)], -1)[:, :, None]

    @property
    def torso_length(self) -> Floats:
        """(N,) pixels from the neck to the pelvis; never 0."""
        return np.maximum(np.linalg.norm(self.at("pelvis") - self.at("neck"), axis=1), 1e-3)

    @property
    def picture_order(self) -> Ints:
        """(N, 10) part numbers that put the limbs on the picture's left first."""
        turned_away = self.at("right_shoulder")[:, 0] > self.at("left_shoulder")[:, 0]
        return np.where(turned_away[:, None], OPPOSITE_PART, np.arange(len(PARTS)))

    @cached_property
    def stickmen(self) -> Floats:
        """(N, 6, 2, 2) upper-body sticks in Buffy Stickmen order, the limbs on the picture's left first."""
        return np.take_along_axis(self.sticks, self.picture_order[:, :UPPER_BODY, None, None], 1)

    @property
    def boxes(self) -> Floats:
        """(N, 4) x0, y0, x1, y1 around the neck and the points in view."""
        places = np.where(self.points[..., 3:] >= SEEN, self.points[..., :2], self.at("neck")[:, None])
        return np.concatenate([places.min(1), places.max(1)], 1)

    @property
    def busts(self) -> Floats:
        """(N, 4) boxes around head and shoulders: the paper's upper-body detection windows."""
        return squares(self.at("neck"), 1.2 * self.torso_length)

    def transformed(self, scale: float, shift: Floats | tuple[float, float] = (0, 0)) -> Self:
        """Return the poses with every position scaled and then moved.

        Args:
            scale: The factor on positions, depths and lengths.
            shift: The x and y that are then added.
        """
        dx, dy = shift
        table = self.points * np.array([scale, scale, scale, 1], np.float32) + np.array(
            [dx, dy, 0, 0], np.float32
        )
        states = self.states
        if states is not None:
            states = states * np.array([1, scale, scale, 1, scale], np.float32) + np.array(
                [0, dx, dy, 0, 0], np.float32
            )
        return replace(self, points=table, states=states)

    def framed(self, box: Floats) -> Self:
        """Return the poses with every point outside a box marked as not visible.

        Args:
            box: (4,) x0, y0, x1 and y1.
        """
        table = self.points.copy()
        table[..., 3] *= ((table[..., :2] >= box[:2]) & (table[..., :2] <= box[2:])).all(2)
        return replace(self, points=table)

    def mirrored(self, width: float = 0) -> Self:
        """Return the poses as a flipped picture shows them, without their `appearance`.

        Args:
            width: The picture's width in pixels.
        """
        table = self.points[:, OPPOSITE_POINT] * np.array([-1, 1, 1, 1], np.float32) + np.array(
            [width, 0, 0, 0], np.float32
        )
        states = self.states
        if states is not None:
            states = states[:, OPPOSITE_PART[: states.shape[1]]] * np.array([1, -1, 1, -1, 1], np.float32)
            states += np.array([0, width, 0, np.pi, 0], np.float32)
        return type(self)(table, states)

    def between(self, places: Floats) -> Self:
        """Interpolate the points between rows; the other arrays come from the nearer row.

        Args:
            places: (M,) fractional row numbers.

        Returns:
            M poses.
        """
        before = places.astype(int)
        share = (places - before).astype(np.float32)[:, None, None]
        start = self.points[before]
        table = self.points[np.minimum(before + 1, len(self) - 1)]
        table -= start
        table *= share
        table += start
        # Not np.rint: it rounds a half to the even row, which depends on how many rows come before.
        nearer = before + (share[:, 0, 0] > 0.5)
        return type(self)(table, *(None if array is None else array[nearer] for array in self.arrays()[1:]))


def same_body(one: Poses, others: Poses) -> Flags:
    """Return (N,) flags for the poses whose neck and pelvis lie on those of `one`, which may be N too."""
    gap = np.linalg.norm(one.sticks[:, 0] - others.sticks[:, 0], axis=2).mean(1)
    return gap < 0.22 * np.minimum(one.torso_length, others.torso_length)


def distances_to_sticks(places: Floats, sticks: Floats) -> Floats:
    """Return the (..., S) distances from (..., 2) places to the nearest point of each of (S, 2, 2) sticks."""
    vectors = sticks[:, 1] - sticks[:, 0]
    offsets = places[..., None, :] - sticks[:, 0]
    shares = ((offsets * vectors).sum(-1) / np.maximum((vectors**2).sum(-1), 1e-6)).clip(0, 1)
    return np.linalg.norm(offsets - shares[..., None] * vectors, axis=-1)
