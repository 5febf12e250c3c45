"""The terms of the tree that the poselet feature predicts for each picture.

Each term has a few types, found by clustering. A classifier gives every type a probability, and the
term is their mixture, so a doubtful prediction stays broad.
"""

from dataclasses import dataclass

import numpy as np

from posesearch.estimators.pictorial.stage import ALONG, lattice
from posesearch.pose.poses import Floats

OUTLIERS = 0.02  # of a position term's peak, everywhere: a wrong prediction must not rule out the truth


@dataclass(frozen=True)
class Types:
    """`classifier` (n + 1, K) gives the logits of K types, and `models` (K, ...) describes each."""

    classifier: Floats
    models: Floats

    def chances(self, feature: Floats) -> Floats:
        logits = feature @ self.classifier[:-1] + self.classifier[-1]
        odds = np.exp(logits - logits.max())
        return odds / odds.sum()

    def mixture(self, feature: Floats) -> Floats:
        """(O,), where each type is a distribution over angles."""
        return self.chances(feature) @ self.models


def position_term(types: Types, feature: Floats, torso: Floats, sizes: Floats, grid: int) -> Floats:
    """(L, O, grid, grid) log density of a part's centre. A type is its mean and deviation from the torso."""
    means, deviations = types.models[:, 0] + torso, types.models[:, 1]
    centres = (sizes[:, None, None] / 2 * ALONG)[..., None, None] + lattice(grid)[0, :, 0]
    bells = np.exp(-0.5 * ((centres - means.T[..., None]) / deviations.T[..., None]) ** 2).astype(np.float32)
    weights = types.chances(feature) / deviations.prod(1)
    density = (bells[:, :, 1] * weights[:, None]).swapaxes(-1, -2) @ bells[:, :, 0]
    return np.log(density + OUTLIERS * density.max() + 1e-30)
