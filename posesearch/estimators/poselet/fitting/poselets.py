"""Learning poselets, and the classifiers that predict the tree's terms from them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import softmax
from sklearn.cluster import KMeans

from posesearch.estimators.dpm.filters import patches
from posesearch.estimators.dpm.linear import minimise
from posesearch.estimators.pictorial.fitting.priors import angle_histogram
from posesearch.estimators.poselet.poselets import SIDE, Poselets, corners
from posesearch.estimators.poselet.priors import MixturePrior
from posesearch.pose.poses import Floats, Ints

# The parts whose configurations are clustered: head and torso, each arm, pairs of limbs, each leg.
GROUPS = ((0, 5), (1, 3), (2, 4), (1, 2), (3, 4), (3,), (4,), (6, 8), (7, 9), (6, 7), (8, 9))
MAX_CLUSTERS, CLUSTER_SIZE = 32, 25  # for a group: as many as leave that many people in each, on average
FOLDS = 5
SHRINKAGE = 1.0  # added to the covariance's diagonal, in mean variances
COMPONENTS = 12
CLASSIFIER_PENALTY = 60.0  # strong, as overlapping poselets repeat each other
MIN_DEVIATION = 1.0  # cells


def clusters(points: Floats, count: int) -> Ints:
    """Return the k-means cluster of each of (N, D) points, numbered from 0 without gaps."""
    count = min(count, len(np.unique(points.round(3), axis=0)))
    return np.unique(KMeans(count, n_init=1, random_state=0).fit_predict(points), return_inverse=True)[1]


def fit_poselets(
    maps: Sequence[Floats], sticks: Floats, torsos: Floats, folds: Ints
) -> tuple[Poselets, Floats]:
    """Learn the poselets, and return them with each training person's (N, n) responses.

    A detector is its cluster's mean window, whitened (linear discriminant analysis). A person's own responses
    come from detectors learnt without their fold, so they are no better than a new person's.
    """
    count = int(np.clip(len(sticks) // CLUSTER_SIZE, 2, MAX_CLUSTERS))
    groups = [list(group) for group in GROUPS if max(group) < sticks.shape[1]]
    about_torso = sticks - sticks[:, :1].mean(2, keepdims=True)
    sums, sizes, places, medoids, members = [], [], [], [], []
    scatter = np.zeros((SIDE**2 * maps[0].shape[2],) * 2, np.float32)
    for group in groups:
        shapes = about_torso[:, group].reshape(len(sticks), -1)
        labels = clusters(shapes, count)
        centres = sticks[:, group].mean((1, 2))
        windows = np.array(
            [
                patches(m, (SIDE, SIDE), *corners(m, c, SIDE)).ravel()
                for m, c in zip(maps, centres, strict=True)
            ]
        )
        windows -= windows.mean(0)
        scatter += windows.T @ windows / (len(windows) * len(groups))
        for label in range(labels.max() + 1):
            own = np.flatnonzero(labels == label)
            sums.append([windows[own[folds[own] == fold]].sum(0) for fold in range(FOLDS)])
            sizes.append(np.bincount(folds[own], minlength=FOLDS))
            typical = own[np.linalg.norm(shapes[own] - shapes[own].mean(0), axis=1).argmin()]
            places.append(about_torso[own][:, group].mean((0, 1, 2)))
            medoids.append(sticks[typical] - centres[typical])
            members.append(np.isin(np.arange(sticks.shape[1]), group))
    whitening = cho_factor(
        scatter + SHRINKAGE * scatter.diagonal().mean() * np.eye(len(scatter), dtype=np.float32)
    )
    layout = Poselets(
        np.empty(0), np.zeros(len(sums)), np.array(places), np.array(medoids), np.array(members)
    )

    def detectors(used: Ints) -> Poselets:
        means = np.array(sums)[:, used].sum(1) / (np.array(sizes)[:, used].sum(1, keepdims=True) + 1)
        filters = cho_solve(whitening, means.T.astype(np.float32)).T
        filters /= np.sqrt(((filters @ scatter) * filters).sum(1, keepdims=True)) + 1e-9
        biases = -filters.reshape(len(filters), SIDE**2, -1).sum(1) @ mean_cell
        return replace(layout, filters=filters.reshape(len(filters), SIDE, SIDE, -1), biases=biases)

    mean_cell = np.mean([m.mean((0, 1)) for m in maps], 0)
    features = np.empty((len(sticks), len(sums)), np.float32)
    for fold in range(FOLDS):
        others = detectors(np.delete(np.arange(FOLDS), fold))
        for person in np.flatnonzero(folds == fold).tolist():
            features[person] = others.pool(maps[person], torsos[person])[0]
    final, mean = detectors(np.arange(FOLDS)), features.mean(0)
    return replace(final, biases=final.biases - mean), features - mean


def fit_angle_prior(features: Floats, angles: Floats) -> MixturePrior:
    """Cluster (N,) angles into smoothed histograms, and learn to predict the cluster."""
    labels = clusters(np.column_stack([np.cos(angles), np.sin(angles)]), COMPONENTS)
    models = [angle_histogram(angles[labels == label]) for label in range(labels.max() + 1)]
    return MixturePrior(_classifier(features, labels), np.array(models))


def fit_position_prior(features: Floats, offsets: Floats) -> MixturePrior:
    """Cluster (N, 2) offsets from the torso into Gaussians, and learn to predict the cluster."""
    labels = clusters(offsets, COMPONENTS)
    each = [offsets[labels == label] for label in range(labels.max() + 1)]
    models = [[own.mean(0), np.hypot(own.std(0), MIN_DEVIATION)] for own in each]
    return MixturePrior(_classifier(features, labels), np.array(models))


def _classifier(features: Floats, labels: Ints) -> Floats:
    """Return the (n + 1, K) weights of a multinomial logistic regression."""
    terms = np.column_stack([features, np.ones(len(features), np.float32)])
    one_hot = np.eye(labels.max() + 1, dtype=np.float32)[labels]

    def loss(weights: Floats) -> tuple[float, Floats]:
        probabilities = softmax(terms @ weights, 1)
        return -float(np.log(probabilities[one_hot > 0] + 1e-30).sum()), terms.T @ (probabilities - one_hot)

    penalty = np.append(np.full(features.shape[1], CLASSIFIER_PENALTY), 0)[:, None]
    return minimise(loss, np.zeros((terms.shape[1], one_hot.shape[1]), np.float32), penalty)
