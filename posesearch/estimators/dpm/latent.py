"""Training a part-based model as a latent SVM, with hard negatives."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from posesearch.estimators.dpm.linear import minimise
from posesearch.estimators.dpm.model import SPRING_UNIT, PartModel
from posesearch.pose.poses import Floats

# HOG maps, each with a rating of every place of the root on it: the root may stand where that is positive.
Bag = Sequence[tuple[Floats, Floats]]

MINED = 5000  # hard negatives added in a round


@dataclass(frozen=True)
class Objective:
    """The `penalty` on squared weights, how many negatives a positive counts as, and the least spring."""

    penalty: float
    emphasis: float = 1.0
    weakest_spring: float = 0.005


def train(
    model: PartModel,
    positives: Sequence[Bag],
    negatives: Sequence[Bag],
    objective: Objective,
    rounds: int = 4,
) -> PartModel:
    """Alternately place the model in each positive bag, mine the negative bags, and solve the SVM.

    A blank model starts from the best rated places and from random negatives.
    """
    random = np.random.default_rng(0)
    hard = np.zeros((0, len(model.weights)), np.float32)
    for _ in range(rounds):
        placed = np.concatenate([_best(model, bag, 1) for bag in positives])
        bags = negatives
        if not model.root.any():
            bags = [
                [(hog, (rating > 0) * random.random(rating.shape)) for hog, rating in bag] for bag in bags
            ]
        mined = [_best(model, bag, -(-MINED // len(bags))) for bag in bags]
        hard = np.concatenate([hard[hard @ model.weights + model.bias > -1], *mined])
        model = _solve(model, placed, hard, objective)
    return model


def _best(model: PartModel, bag: Bag, count: int) -> Floats:
    """The feature vectors of up to `count` of the highest peaks among the places that a bag allows."""
    matches = [model.match(features) for features, _ in bag]
    maps = [
        np.where(rating > 0, match.scores() if model.root.any() else rating, -np.inf)
        for match, (_, rating) in zip(matches, bag, strict=True)
    ]
    maps = [np.where(scores == cv2.dilate(scores, np.ones((3, 3))), scores, -np.inf) for scores in maps]
    ranked = np.sort(np.concatenate([scores.ravel() for scores in maps]))
    lowest = max(ranked[-min(count, len(ranked))], -1e5)
    chosen = [(match, np.nonzero(scores >= lowest)) for match, scores in zip(matches, maps, strict=True)]
    vectors = [match.vectors(rows[:count], columns[:count]) for match, (rows, columns) in chosen if len(rows)]
    return np.concatenate([np.zeros((0, len(model.weights)), np.float32), *vectors])[:count]


def _solve(model: PartModel, positives: Floats, negatives: Floats, objective: Objective) -> PartModel:
    """A squared-hinge SVM whose springs stay stiff. Features are centred, which speeds L-BFGS greatly."""
    vectors = np.concatenate([positives, negatives])
    signs = np.repeat(np.array([1, -1], np.float32), [len(positives), len(negatives)])
    costs = np.where(signs > 0, objective.emphasis, 1).astype(np.float32)
    mean = vectors.mean(0)
    vectors -= mean

    def loss(weights: Floats) -> tuple[float, Floats]:
        slack = np.maximum(1 - signs * (vectors @ weights[:-1] + weights[-1]), 0)
        pull = costs * slack
        return float(pull @ slack) / 2, -np.append((signs * pull) @ vectors, signs @ pull)

    start = np.append(model.weights, model.bias + mean @ model.weights)
    lowest = np.full(len(start), -np.inf)
    lowest[-1 - model.springs.size : -1] = objective.weakest_spring / SPRING_UNIT
    weights = minimise(loss, start, np.append(np.full(len(mean), objective.penalty), 0), lowest)
    return model.with_weights(weights[:-1], float(weights[-1] - mean @ weights[:-1]))
