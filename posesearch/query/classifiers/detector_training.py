"""Training a pose-specific detector as a latent SVM (Eichner et al. 2012, §9.5.3)."""

from functools import partial

import numpy as np

from posesearch.db.store import Store
from posesearch.db.tracks import StoredTracks
from posesearch.estimators.dpm import latent_svm
from posesearch.estimators.dpm.model import PartModel
from posesearch.pose.descriptors import load_descriptor
from posesearch.pose.hog import CHANNELS
from posesearch.pose.poses import Poses
from posesearch.query.classifiers.classifier import Classifier, Examples, TrainingSet
from posesearch.query.classifiers.detectors import (
    ROOT,
    at_window_positions,
    frame_levels,
    frames_with_people,
    tile_windows,
    window_distances,
    window_scores,
)
from posesearch.query.classifiers.training import held_out_summary, is_sided, prepare_examples

PARTS, PART_SIDE = 6, 4
PENALTY, SPRING = 60.0, 0.15  # chosen on FLIC: with so few examples, parts that move freely overfit
MIN_SYMMETRY = 0.88  # the least cosine between the mean example and its mirror image
ROUNDS = 2
BACKGROUND_FRAMES = 40
BACKGROUND_DISTANCE = 1.0  # from everybody, at which a window is background


def train_detector(name: str, training_set: TrainingSet, store: Store, hold_out: bool = True) -> Classifier:
    """Train the kind of detector that a training set names.

    Args:
        name: The classifier's name.
        training_set: The examples, with their HOG.
        store: The library from which negatives and background windows are drawn.
        hold_out: Also measure the detector by two-fold cross-validation.
    """
    positives, _, negatives, _ = prepare_examples(name, training_set, StoredTracks(store))
    if is_symmetric(positives.poses):
        positives, negatives = _with_mirror_images(positives), _with_mirror_images(negatives)
    model = fit_model(positives.poses, negatives.poses, training_set.detector != "root")
    held_out = _cross_validate(positives, negatives, training_set.detector != "root") if hold_out else None
    if training_set.detector == "sliding" and (background := _background_bag(model, training_set, store)):
        model = _train_round(model, positives.poses, negatives.poses, background)
    version, one_sided = load_descriptor("hog").version, is_sided(training_set, partial(window_scores, model))
    return Classifier(
        name, training_set, version, np.eye(2, dtype=np.float32), 0.0, 1.0, one_sided, held_out, model
    )


def is_symmetric(poses: Poses) -> bool:
    """Return whether the examples' mirror images show the same pose, and so can serve as examples."""
    straight, flipped = (
        load_descriptor("limbs").describe(view).mean(0) for view in (poses, poses.mirrored())
    )
    return bool(straight @ flipped >= MIN_SYMMETRY * (straight @ straight))


def _with_mirror_images(examples: Examples) -> Examples:
    flipped = load_descriptor("hog").mirrored(examples.poses)
    return Examples(Poses.join([examples.poses, flipped]), np.tile(examples.groups, 2))


def fit_model(positives: Poses, negatives: Poses, with_parts: bool) -> PartModel:
    """Train a model on poses with their HOG: first the root alone, from which the parts are then cut."""
    model = _train_round(PartModel.blank(ROOT, CHANNELS), positives, negatives)
    if with_parts:
        model = model.with_parts(PARTS, PART_SIDE, SPRING)
        for _ in range(ROUNDS):
            model = _train_round(model, positives, negatives)
    return model


def _train_round(model: PartModel, positives: Poses, negatives: Poses, *more: latent_svm.Bag) -> PartModel:
    """Run one round of the latent SVM, in which the positives together count as much as the negatives."""
    positive_bags = [_bag(positives[[row]]) for row in range(len(positives))]
    objective = latent_svm.Objective(PENALTY, max(1.0, len(negatives) / len(positives)), SPRING)
    return latent_svm.train(model, positive_bags, [_bag(negatives), *more], objective, 1)


def _background_bag(model: PartModel, training_set: TrainingSet, store: Store) -> latent_svm.Bag:
    """Return windows that hold nobody, from frames of tracks other than the examples' own."""
    stored = StoredTracks(store)
    ids = np.setdiff1d(stored.sizes()[:, 0], stored.of_tracks(training_set.own_tracks))
    pieces = stored.load(np.random.default_rng(training_set.seed).permutation(ids)[:BACKGROUND_FRAMES]).pieces
    return [
        (
            level.features,
            window_distances(model, level, Poses.join([p.pose for p in people])).min(2) - BACKGROUND_DISTANCE,
        )
        for frame, people, _ in frames_with_people(store, pieces["file"], pieces["start"])
        for level in frame_levels(frame)
    ]


def _cross_validate(positives: Examples, negatives: Examples, with_parts: bool) -> dict[str, float] | None:
    """Score each half of the examples by a model of the other half; None if they are too few."""
    if min(len(positives), len(negatives)) < 2:
        return None
    odd = [np.unique(examples.groups, return_inverse=True)[1] % 2 == 1 for examples in (positives, negatives)]
    positive_scores, negative_scores = np.zeros(len(positives.poses)), np.zeros(len(negatives.poses))
    for test_positives, test_negatives in (odd, [~half for half in odd]):
        model = fit_model(positives.poses[~test_positives], negatives.poses[~test_negatives], with_parts)
        positive_scores[test_positives] = window_scores(model, positives.poses[test_positives])[:, 0]
        negative_scores[test_negatives] = window_scores(model, negatives.poses[test_negatives])[:, 0]
    return held_out_summary(positive_scores, positives.groups, negative_scores)


def _bag(poses: Poses) -> latent_svm.Bag:
    """Return a bag that allows the root only on each pose's own stored window."""
    features = tile_windows(poses)
    rating = np.zeros(np.array(features.shape[:2]) // 2 - ROOT + 1)
    at_window_positions(rating)[:] = 1
    return [(features, rating)]
