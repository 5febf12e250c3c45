"""The default descriptor."""

import numpy as np

from posesearch.pose.descriptors import Descriptor, Probe
from posesearch.pose.descriptors.frame import facing
from posesearch.pose.parts import trust
from posesearch.pose.poses import Floats, Poses


class Limbs(Descriptor):
    def _blocks(self, poses: Poses) -> Floats:
        d = poses.sticks[:, :, 1] - poses.sticks[:, :, 0]
        angles = np.arctan2(d[..., 1], d[..., 0] * facing(poses)[:, None])[..., None] * np.float32([1, 2, 3])
        return np.concatenate([np.cos(angles), np.sin(angles), np.ones_like(angles[..., :1])], 2) / 2

    def describe(self, poses: Poses) -> Floats:
        return (self._blocks(poses) * trust(poses)[..., None]).reshape(len(poses), 70)

    def probe(self, query: Poses, parts: Floats) -> Probe:
        weights = (self._blocks(query) * parts[:, None] / parts.sum()).reshape(len(query), -1)
        return Probe.of(weights, lambda raw: np.clip(raw, 0, 1))
