"""The default descriptor: soft histograms of limb angles and a few proportions, kept as Fourier series.

Each measure of a pose is a phase, and two poses agree on it by a bell curve of their difference. The
first harmonics of that curve make it an inner product in far fewer numbers than histogram bins would.
"""

from typing import NamedTuple

import numpy as np

from posesearch.pose.descriptors import Descriptor, Probe
from posesearch.pose.descriptors.frame import facing, weakest
from posesearch.pose.parts import trust
from posesearch.pose.poses import Floats, Poses
from posesearch.pose.skeleton import PARTS, POINT

SIDES = ("left", "right")
DEPTH_SCALE = 0.4  # the network exaggerates depth


class Measure(NamedTuple):
    name: str
    parts: tuple[str, ...]  # all must be in view for it to count
    width: float  # of the bell curve, in radians
    weight: float


# Chosen on FLIC from a wider set, and confirmed on Buffy and LSP.
PAIRED = (
    Measure("upper_arm", ("upper_arm",), 0.3, 1.0),
    Measure("upper_arm_outwards", ("upper_arm",), 0.55, 0.4),
    Measure("lower_arm", ("lower_arm",), 0.5, 1.0),
    Measure("lower_arm_outwards", ("lower_arm",), 0.7, 0.4),
    Measure("elbow", ("upper_arm", "lower_arm"), 0.5, 0.5),
    Measure("foreshortening", ("upper_arm", "lower_arm"), 0.55, 0.5),
    Measure("reach_across", ("upper_arm", "lower_arm"), 0.7, 0.5),
    Measure("reach_down", ("upper_arm", "lower_arm"), 0.7, 0.5),
    Measure("wrist_to_hip", ("lower_arm",), 0.55, 0.4),
    Measure("thigh", ("thigh",), 0.45, 0.8),
    Measure("shin", ("shin",), 0.5, 0.6),
    Measure("knee", ("thigh", "shin"), 0.55, 0.6),
)
SINGLE = (
    Measure("torso", ("torso",), 0.4, 1.5),
    Measure("shoulder_tilt", ("torso",), 0.7, 0.1),
    Measure("shoulder_turn", ("torso",), 0.7, 0.1),
    Measure("head_across", ("head",), 0.7, 0.1),
    Measure("head_turn", ("head",), 0.7, 0.1),
    Measure("head_nod", ("head",), 0.7, 0.1),
)
MEASURES = [
    *(
        m._replace(name=f"{side}_{m.name}", parts=tuple(f"{side}_{p}" for p in m.parts))
        for m in PAIRED
        for side in SIDES
    ),
    *SINGLE,
]
HARMONICS = 1.5  # over the width: so many carry nine tenths of a bell curve


def phases(poses: Poses) -> Floats:
    """(M, N) in the order of `MEASURES`. Lengths are scaled so that their range fills much of a turn."""
    x, y, z = np.ascontiguousarray(poses.points[..., :3].T)
    side = facing(poses)

    def vector(start: str, end: str) -> Floats:
        a, b = POINT[start], POINT[end]
        return np.array([(x[b] - x[a]) * side, y[b] - y[a], (z[b] - z[a]) * side * DEPTH_SCALE])

    def pair(start: str, end: str) -> Floats:
        return np.stack([vector(f"{each}_{start}", f"{each}_{end}") for each in SIDES], 1)

    def length(v: Floats) -> Floats:
        return np.sqrt((v * v).sum(0)) + 1e-6

    def angle(v: Floats) -> Floats:
        return np.arctan2(v[1], v[0])

    torso, shoulders = vector("neck", "pelvis"), vector("right_shoulder", "left_shoulder")
    upper, lower = pair("shoulder", "elbow"), pair("elbow", "wrist")
    thigh, shin = angle(pair("hip", "knee")), angle(pair("knee", "ankle"))
    sideways = shoulders[:, None] / length(shoulders)
    reach = (upper + lower)[:2] / (length(upper[:2]) + length(lower[:2]))
    head, gaze = vector("neck", "nose"), pair("ear", "eye").mean(1)
    paired = {
        "upper_arm": angle(upper),
        "upper_arm_outwards": 2.5 * (upper * sideways).sum(0) / length(upper),
        "lower_arm": angle(lower),
        "lower_arm_outwards": 2.2 * (lower * sideways).sum(0) / length(lower),
        "elbow": angle(lower) - angle(upper),
        "foreshortening": 3 * np.log(length(lower[:2]) / length(upper[:2])).clip(-0.9, 0.6),
        "reach_across": 2.2 * reach[0],
        "reach_down": 2.2 * reach[1],
        "wrist_to_hip": 3.5 * np.minimum(length(pair("hip", "wrist")[:2]) / length(torso[:2]), 1.3),
        "thigh": thigh,
        "shin": shin,
        "knee": shin - thigh,
    }
    single = {
        "torso": angle(torso),
        "shoulder_tilt": 2.5 * np.tanh(3 * shoulders[1] / length(shoulders)),
        "shoulder_turn": 3 * np.arctan2(shoulders[2], np.abs(shoulders[0])),
        "head_across": 2.5 * np.tanh(2 * head[0] / length(head[:2])),
        "head_turn": 2.5 * np.tanh(5 * gaze[0] / length(head[:2])),
        "head_nod": 2.5 * np.tanh(10 * gaze[1] / length(head[:2])),
    }
    return np.vstack([*(paired[m.name] for m in PAIRED), *(single[m.name] for m in SINGLE)], dtype=np.float32)


class Limbs(Descriptor):
    """A cosine and a sine for each harmonic of each measure, then one constant for each set of parts."""

    def __init__(self) -> None:
        sets = list(dict.fromkeys(measure.parts for measure in MEASURES))
        self._involved = np.array([[part in parts for part in PARTS] for parts in sets])
        waves, constants = [], np.zeros(len(sets))
        for number, (_, parts, width, weight) in enumerate(MEASURES):
            orders = np.arange(1, round(HARMONICS / width) + 1)
            powers = 2 * np.exp(-0.5 * (orders * width) ** 2)
            share = weight / (1 + powers.sum())
            constants[sets.index(parts)] += share
            waves += [
                (number, order, sets.index(parts), power * share)
                for order, power in zip(orders, powers, strict=True)
            ]
        self._measure, orders, gates, powers = map(np.array, zip(*waves, strict=True))
        self._orders = orders.astype(np.float32)[:, None]
        self._gate = np.concatenate([gates, gates, np.arange(len(sets))])
        self._amplitude = np.sqrt(np.concatenate([powers, powers, constants]), dtype=np.float32)[:, None]

    def _vectors(self, poses: Poses, parts: Floats) -> Floats:
        angles = phases(poses)[self._measure] * self._orders
        table = np.ones((len(self._gate), len(poses)), np.float32)
        np.cos(angles, out=table[: len(angles)])
        np.sin(angles, out=table[len(angles) : 2 * len(angles)])
        table *= self._amplitude
        table *= weakest(self._involved, parts).T[self._gate]
        return table.T

    def describe(self, poses: Poses) -> Floats:
        return self._vectors(poses, trust(poses))

    def probe(self, query: Poses, parts: Floats) -> Probe:
        """Scaled so that the very same pose, in full view, scores 1."""
        weights = self._vectors(query, parts[None])
        perfect = weights[0] @ self._vectors(query[:1], np.ones_like(parts)[None])[0]
        return Probe.of(weights / perfect, lambda raw: np.clip(raw, 0, 1))
