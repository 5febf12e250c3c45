"""From posterior marginals to the few weighted states, and the one stick, that describe each part."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from posesearch.estimators.pictorial.area import ALONG, PART_KIND, lattice
from posesearch.estimators.pictorial.body import BodyPriors
from posesearch.pose.poses import Floats, Poses
from posesearch.pose.sticks import angles, lengths

STATES = 12
SAMPLES = 192
STATE_RADIUS = 0.22  # in lengths of the part: samples this close to a mode form one state
STICK_RADIUS = 0.4  # and those this close to the best mode are averaged into the stick


def summarise(marginals: Sequence[Floats], sizes: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the (P, 2, 2) best sticks, (P, K, 2, 2) alternatives and their (P, K) weights."""
    parts = [
        _modes(_samples(marginal, sizes[kind])) for marginal, kind in zip(marginals, PART_KIND, strict=False)
    ]
    best, alternatives, weights = (np.array(column, np.float32) for column in zip(*parts, strict=True))
    return best, alternatives, weights


@dataclass(frozen=True)
class Posterior:
    """The result of parsing one person.

    Attributes:
        body: The priors that were used.
        window: The person's (4,) detection window in the image.
        marginals: Each part's (L, O, grid, grid) distribution over its length, its orientation, and the row
            and column of `body.area.starts` at which it starts.
    """

    body: BodyPriors
    window: Floats
    marginals: list[Floats]

    def pose(self) -> Poses:
        """Return the person's sticks and weighted part states, in the image's pixels."""
        best, sticks, weights = summarise(self.marginals, self.body.sizes)
        states = np.stack(
            [weights, *np.moveaxis(sticks.mean(-2), -1, 0), angles(sticks), lengths(sticks)], -1
        )
        centre, step = self.body.area.placement(self.window)
        return Poses.from_sticks(best[None], states[None]).transformed(step, centre.astype(np.float32))


def _samples(marginal: Floats, sizes: Floats) -> Floats:
    """Return (SAMPLES, 2, 2) sticks at evenly spaced quantiles of a marginal, with no randomness."""
    drawn = np.searchsorted(marginal.cumsum(), (np.arange(SAMPLES) + 0.5) / SAMPLES)
    size, orientation, row, column = np.unravel_index(drawn, marginal.shape)
    start = lattice(marginal.shape[-1])[row, column]
    return np.stack([start, start + sizes[size, None] * ALONG[orientation]], 1).astype(np.float32)


def _modes(samples: Floats) -> tuple[Floats, Floats, Floats]:
    """Cluster sampled sticks greedily; return the densest stick, and the clusters' means and weights."""
    ends = np.ascontiguousarray(samples).view(np.complex64)[..., 0].T  # points as x + iy
    distances = np.abs(ends[:, :, None] - ends[:, None]).mean(0) / lengths(samples)
    kernel = np.exp(-((distances / STICK_RADIUS) ** 2))
    best = np.average(samples, 0, kernel[kernel.sum(1).argmax()])
    close, uncovered, seeds = (
        (distances < STATE_RADIUS).astype(np.float32),
        np.ones(len(samples), np.float32),
        [],
    )
    for _ in range(STATES):
        seeds.append((close @ uncovered).argmax())
        uncovered *= 1 - close[seeds[-1]]
    members = np.eye(STATES)[distances[seeds].argmin(0)].T
    counts = members.sum(1)
    means = np.tensordot(members, samples, 1) / np.maximum(counts, 1)[:, None, None]
    means[counts == 0] = best
    order = np.argsort(-counts, kind="stable")
    return best, means[order], counts[order] / len(samples)
