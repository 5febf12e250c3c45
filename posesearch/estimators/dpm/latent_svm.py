"""Training a deformable part-based model as a latent SVM, with hard-negative mining."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import cv2
import numpy as np

from posesearch.estimators.dpm.linear import minimise
from posesearch.estimators.dpm.model import SPRING_UNIT, PartModel
from posesearch.pose.poses import Floats

# One training example: HOG maps, each with a rating of every root position. Those above 0 are allowed.
Bag = Sequence[tuple[Floats, Floats]]

HARD_NEGATIVES_PER_ROUND = 5000


@dataclass(frozen=True)
class Objective:
    """The hyperparameters of the latent SVM.

    Attributes:
        penalty: The weight of the L2 regulariser.
        positive_weight: How many negatives one positive counts as.
        min_spring: The lower bound on a part's deformation cost.
    """

    penalty: float
    positive_weight: float = 1.0
    min_spring: float = 0.005


def train(
    model: PartModel,
    positives: Sequence[Bag],
    negatives: Sequence[Bag],
    objective: Objective,
    rounds: int = 4,
) -> PartModel:
    """Return the model after some rounds of latent SVM training.

    Each round finds the best placement in each positive bag, mines the negative bags, and solves the SVM. A
    blank model starts from the best rated positions and from random negatives.
    """
    random = np.random.default_rng(0)
    hard = np.zeros((0, len(model.weights)), np.float32)
    for _ in range(rounds):
        placed = np.concatenate([_top_features(model, bag, 1) for bag in positives])
        bags = negatives
        if not model.root.any():
            bags = [
                [(hog, (rating > 0) * random.random(rating.shape)) for hog, rating in bag] for bag in bags
            ]
        mined = [_top_features(model, bag, ceil(HARD_NEGATIVES_PER_ROUND / len(bags))) for bag in bags]
        inside_margin = hard @ model.weights + model.bias > -1
        hard = np.concatenate([hard[inside_margin], *mined])
        model = _solve(model, placed, hard, objective)
    return model


def _top_features(model: PartModel, bag: Bag, count: int) -> Floats:
    """Return the feature vectors of the `count` highest score peaks that a bag allows."""
    matches = [model.match(features) for features, _ in bag]
    maps = [
        np.where(rating > 0, match.scores() if model.root.any() else rating, -np.inf)
        for match, (_, rating) in zip(matches, bag, strict=True)
    ]
    peaks = [np.where(scores == cv2.dilate(scores, np.ones((3, 3))), scores, -np.inf) for scores in maps]
    ranked = np.sort(np.concatenate([scores.ravel() for scores in peaks]))
    lowest = max(ranked[-min(count, len(ranked))], -1e5)
    chosen = [(match, np.nonzero(scores >= lowest)) for match, scores in zip(matches, peaks, strict=True)]
    vectors = [match.vectors(rows[:count], columns[:count]) for match, (rows, columns) in chosen if len(rows)]
    return np.concatenate([np.zeros((0, len(model.weights)), np.float32), *vectors])[:count]


def _solve(model: PartModel, positives: Floats, negatives: Floats, objective: Objective) -> PartModel:
    """Fit a squared-hinge SVM with a lower bound on the springs.

    The features are centred, which speeds L-BFGS greatly.
    """
    vectors = np.concatenate([positives, negatives])
    signs = np.repeat(np.array([1, -1], np.float32), [len(positives), len(negatives)])
    costs = np.where(signs > 0, objective.positive_weight, 1).astype(np.float32)
    mean = vectors.mean(0)
    vectors -= mean

    def loss(weights: Floats) -> tuple[float, Floats]:
        slack = np.maximum(1 - signs * (vectors @ weights[:-1] + weights[-1]), 0)
        pull = costs * slack
        return float(pull @ slack) / 2, -np.append((signs * pull) @ vectors, signs @ pull)

    start = np.append(model.weights, model.bias + mean @ model.weights)
    lowest = np.full(len(start), -np.inf)
    lowest[-1 - model.springs.size : -1] = objective.min_spring / SPRING_UNIT
    weights = minimise(loss, start, np.append(np.full(len(mean), objective.penalty), 0), lowest)
    return model.with_weights(weights[:-1], float(weights[-1] - mean @ weights[:-1]))
