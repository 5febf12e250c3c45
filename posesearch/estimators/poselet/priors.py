"""The priors that the poselet responses predict for each person.

Each prior is a mixture of a few components, the paper's "types", which are found by clustering. A classifier
gives every component a probability, so a doubtful prediction stays broad.
"""

from dataclasses import dataclass

import numpy as np

from posesearch.estimators.pictorial.area import ALONG, lattice
from posesearch.pose.poses import Floats

OUTLIER_FLOOR = 0.02  # of a position term's peak: a wrong prediction must not rule out the truth


@dataclass(frozen=True)
class MixturePrior:
    """A mixture of K components, weighted by a classifier on the poselet responses.

    Attributes:
        classifier: (n + 1, K) weights that give the components' logits.
        models: (K, ...) each component's histogram of angles, or its mean and deviation.
    """

    classifier: Floats
    models: Floats

    def probabilities(self, feature: Floats) -> Floats:
        """Return the (K,) weight of each component, given (n,) poselet responses."""
        logits = feature @ self.classifier[:-1] + self.classifier[-1]
        odds = np.exp(logits - logits.max())
        return odds / odds.sum()

    def mixture(self, feature: Floats) -> Floats:
        """Return the (O,) distribution of an angle, for a prior whose components are histograms."""
        return self.probabilities(feature) @ self.models


def position_term(prior: MixturePrior, feature: Floats, torso: Floats, sizes: Floats, grid: int) -> Floats:
    """Return the (L, O, grid, grid) log density of a part's centre, as a mixture of Gaussians."""
    means, deviations = prior.models[:, 0] + torso, prior.models[:, 1]
    centres = (sizes[:, None, None] / 2 * ALONG)[..., None, None] + lattice(grid)[0, :, 0]
    gaussians = np.exp(-0.5 * ((centres - means.T[..., None]) / deviations.T[..., None]) ** 2).astype(
        np.float32
    )
    weights = prior.probabilities(feature) / deviations.prod(1)
    density = (gaussians[:, :, 1] * weights[:, None]).swapaxes(-1, -2) @ gaussians[:, :, 0]
    return np.log(density + OUTLIER_FLOOR * density.max() + 1e-30)
