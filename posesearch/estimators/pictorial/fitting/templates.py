"""Learning part templates that tell a person's true stick from negative sticks in the same picture.

The negatives are drawn from other people's poses, that is from the prior. A template's score is therefore a
log likelihood ratio, and can be added to the log prior as it stands.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from posesearch.estimators.dpm.linear import minimise
from posesearch.estimators.pictorial.area import ON_THE_RIGHT, PART_KIND, angle_bin
from posesearch.estimators.pictorial.body import BodyPriors
from posesearch.estimators.pictorial.fitting.priors import AlignedExamples
from posesearch.estimators.pictorial.parser import FeatureMaps
from posesearch.estimators.pictorial.templates import SHAPES, features_under
from posesearch.pose.poses import Floats, Ints
from posesearch.pose.sticks import angles

NEGATIVES = (7, 11, 19, 7, 31, 31)  # for each kind of part: the freer it is, the more it needs
NEGATIVE_JITTER = 1.0  # cells
PENALTY = 10.0  # chosen on held-out FLIC and Buffy 3 and 4 frames, as is the next
ROTATION_PENALTY = 150.0  # on a rotation bin's departure from the template that all bins share


@dataclass(frozen=True)
class TemplateSamples:
    """The training data of one kind of part. Parts on the picture's right are mirrored.

    Attributes:
        features: (N, 1 + negatives, 2, h, w, C) under each true stick, and then under its negatives.
        angles: (N, 1 + negatives) the angles of those sticks.
    """

    features: Floats
    angles: Floats


def collect_samples(
    people: AlignedExamples, body: BodyPriors, names: tuple[str, ...]
) -> list[TemplateSamples]:
    """Return each kind of part's training data, on the named feature maps."""
    random, prior = np.random.default_rng(0), people.with_mirror_images
    kinds = PART_KIND[: prior.shape[1]]
    found: list[TemplateSamples] = []
    for number, (crop, sticks) in enumerate(zip(people.crops, people.sticks, strict=True)):
        feature_map, mirror = FeatureMaps(crop, body).stacked(names)
        for part, kind in enumerate(kinds):
            sides = np.count_nonzero(kinds == kind)
            if kind == len(found):
                shape = (sides * len(people.sticks), 1 + NEGATIVES[kind])
                found.append(
                    TemplateSamples(
                        np.empty((*shape, 2, *SHAPES[kind], len(mirror)), np.float16), np.empty(shape)
                    )
                )
            candidates = _candidate_sticks(
                sticks[part], prior[random.integers(len(prior), size=NEGATIVES[kind]), part], random
            )
            features, angle = features_under(feature_map, candidates, kind), angles(candidates)
            if ON_THE_RIGHT[part] if sides == 2 else number % 2:
                features, angle = features[:, :, :, ::-1].take(mirror, -1), np.pi - angle
            row = sides * number + ON_THE_RIGHT[part]
            found[kind].features[row], found[kind].angles[row] = features, angle
    return found


def fit_template(samples: TemplateSamples, channels: Ints, bins: int = 1) -> Floats:
    """Learn (bins, 2, h, w, C) filters on some channels, by the conditional likelihood of the truth."""
    rotation = angle_bin(samples.angles, bins).ravel()
    groups = [np.flatnonzero(rotation == number) for number in range(bins)]
    features = samples.features.reshape(len(rotation), *samples.features.shape[2:])
    shape = (*features.shape[1:-1], len(channels))
    blocks = [np.empty((len(group), np.prod(shape)), np.float32) for group in groups]
    for block, group in zip(blocks, groups, strict=True):
        for rows in np.array_split(np.arange(len(group)), 1 + len(group) // 256):
            block[rows] = features[group[rows]].take(channels, -1).reshape(len(rows), block.shape[1])

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores = np.empty(len(rotation), np.float32)
        for block, group, own in zip(blocks, groups, weights[0] + weights[1:], strict=True):
            scores[group] = block @ own
        table = scores.reshape(samples.angles.shape)
        table -= logsumexp(table, 1, keepdims=True)
        error = np.exp(table)
        error[:, 0] -= 1
        gradients = np.array(
            [error.ravel()[group] @ block for block, group in zip(blocks, groups, strict=True)]
        )
        return -float(table[:, 0].sum()), np.vstack([gradients.sum(0), gradients * (bins > 1)])

    penalty = np.array([PENALTY, *[ROTATION_PENALTY] * bins])[:, None]
    weights = minimise(loss, np.zeros((1 + bins, blocks[0].shape[1]), np.float32), penalty)
    return (weights[0] + weights[1:]).reshape(bins, *shape)


def _candidate_sticks(true: Floats, others: Floats, random: np.random.Generator) -> Floats:
    """Return the true stick, then its negatives.

    Every third negative starts where the true stick does, like those that inference must tell it from.
    """
    negatives = others + random.normal(0, NEGATIVE_JITTER, (len(others), 1, 2))
    negatives[::3] = others[::3] - others[::3, :1] + true[0]
    return np.concatenate([true[None], negatives])
