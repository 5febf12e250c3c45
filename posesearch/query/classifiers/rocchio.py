"""Rocchio's query: the mean of the examples less some of the counterexamples'.

An SVM knows only its examples, and with few of them it ranks worse than a plain search. This query brings
in what the default descriptor has learned about poses in general, so a classifier is a blend of the two.
"""

import numpy as np

from posesearch.pose.descriptors import DEFAULT, load_descriptor
from posesearch.pose.descriptors.limbs import SAME_POSE
from posesearch.pose.poses import Floats, Poses
from posesearch.pose.skeleton import OPPOSITE_PART

# Chosen on FLIC and Buffy; benchmarks/marks.py measures them.
REPULSION = 0.35  # of the counterexamples, against 1 for the examples
LEAST_SVM_SHARE, MOST_SVM_SHARE = 0.2, 0.55
HALFWAY_AT = 5  # further examples with which the SVM's share is halfway between those


def svm_share(examples: int) -> float:
    """Return how much of a classifier is the SVM, the rest being Rocchio's query."""
    return LEAST_SVM_SHARE + (MOST_SVM_SHARE - LEAST_SVM_SHARE) * (examples - 1) / (examples - 1 + HALFWAY_AT)


def rocchio(examples: Poses, counterexamples: Poses, parts: Floats) -> tuple[Floats, float]:
    """Return (2, D) weights, for a pose and for its mirror image, and their bias.

    Like an SVM's decision value, the result is 1 for the examples and 0 at the edge of the pose.

    Args:
        examples: Poses that are all turned the same way.
        counterexamples: Poses that the user gave as wrong; there may be none.
        parts: (10,) how much each part counts.
    """
    descriptor = load_descriptor(DEFAULT)
    typical = descriptor.describe(examples).mean(0)
    sides = (examples, parts), (examples.mirrored(), parts[OPPOSITE_PART])
    weights = np.stack([descriptor.denoised_probe(*side).weights[0] for side in sides])
    reach = (1 - SAME_POSE) * max(float(weights[0] @ typical), 0.1)
    if len(counterexamples):
        both = Poses.join([counterexamples, counterexamples.mirrored()])
        straight, mirrored = (descriptor.describe(both) @ weights[0]).reshape(2, -1)
        # Each is turned the examples' way, and repels as far as it could be mistaken for them.
        turned = both[np.arange(len(counterexamples)) + (mirrored > straight) * len(counterexamples)]
        nearness = np.maximum(straight, mirrored).clip(0) ** 2
        shares = REPULSION * nearness / (nearness.sum() + 0.5)
        sides = (turned, parts), (turned.mirrored(), parts[OPPOSITE_PART])
        weights = weights - np.stack([shares @ descriptor.probe(*side).weights for side in sides])
    return weights / reach, 1 - float(weights[0] @ typical) / reach
