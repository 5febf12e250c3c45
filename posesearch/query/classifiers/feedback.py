"""Learning from a few marks. An SVM alone ranks worse than the unmarked search until it has several."""

from dataclasses import replace

import numpy as np

from posesearch.pose.descriptors import DEFAULT, load_descriptor
from posesearch.pose.parts import compared_parts
from posesearch.pose.poses import Floats, Poses
from posesearch.pose.skeleton import OPPOSITE_PART
from posesearch.query.classifiers.classifier import Classifier
from posesearch.query.spec import POSE_THRESHOLD

# Chosen on FLIC and Buffy; benchmarks/marks.py measures them.
REPULSION = 0.5  # of the wrong examples, against 1 for the right ones
EVEN_AT = 3  # further right examples from which the SVM counts as much as their mean


def mean_query(classifier: Classifier, poses: Poses, parts: Floats) -> Floats:
    """(2, D) the mean probe of some poses and of their mirror images, each turned the classifier's way."""
    descriptor = load_descriptor(DEFAULT)
    flipped = classifier.probe()(descriptor.describe(poses))[1]
    turned = Poses.join([poses[~flipped], poses[flipped].mirrored()])
    sides = ((turned, parts), (turned.mirrored(), parts[OPPOSITE_PART]))
    return np.stack([descriptor.probe(*side).weights.mean(0) for side in sides])


def blend_with_rocchio(classifier: Classifier) -> Classifier:
    """The SVM, mixed with Rocchio's query: the mean of the right examples less some of the wrong ones'.

    Each is scaled to give 1 for the right examples and 0 at the edge of what counts as the pose.
    """
    training_set = classifier.training_set
    if training_set.descriptor != DEFAULT:
        return classifier
    right, wrong = training_set.positives, training_set.negatives
    vectors = load_descriptor(DEFAULT).describe(right.poses)
    parts = compared_parts(right.poses[right.groups == 0], training_set.parts)
    if classifier.probe()(vectors[:1])[1][0]:
        parts = parts[OPPOSITE_PART]
    query = mean_query(classifier, right.poses, parts)
    if len(wrong):
        query -= REPULSION * len(wrong) / (len(wrong) + 1) * mean_query(classifier, wrong.poses, parts)
    query /= 1 - POSE_THRESHOLD
    offset = 1 - float((query @ vectors.T).max(0).mean())
    share = (len(right) - 1) / (len(right) - 1 + EVEN_AT)
    weights = (1 - share) * query + share * classifier.weights / classifier.margin
    bias = (1 - share) * offset + share * classifier.bias / classifier.margin
    length = float(np.linalg.norm(weights[0]))
    return replace(classifier, weights=weights / length, bias=bias / length, margin=1 / length)
