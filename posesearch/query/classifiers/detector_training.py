"""Training a pose-specific detector as a latent SVM (Eichner et al. 2012, §9.5.3)."""

import numpy as np

from posesearch.db.store import Store
from posesearch.db.tracks import StoredTracks
from posesearch.estimators.dpm import latent
from posesearch.estimators.dpm.model import PartModel
from posesearch.pose.descriptors import load_descriptor
from posesearch.pose.hog import CHANNELS
from posesearch.pose.poses import Poses
from posesearch.query.classifiers.classifier import Classifier, Examples, TrainingSet
from posesearch.query.classifiers.detectors import (
    ROOT,
    distances,
    frame_levels,
    own_places,
    peopled_frames,
    tiled,
    window_scores,
)
from posesearch.query.classifiers.training import held_out_summary, is_sided, training_sets

PARTS, PART_SIDE = 6, 4
PENALTY, SPRING = 60.0, 0.15  # chosen on FLIC: with so few examples, parts that move freely overfit
SYMMETRIC = 0.88  # the least cosine between the mean example and its mirror image
ROUNDS = 2
BACKGROUND_FRAMES = 40
EMPTY = 1.0  # the distance from everybody at which a window is background


def train_detector(name: str, training_set: TrainingSet, store: Store, hold_out: bool = True) -> Classifier:
    wanted, _, unwanted, _ = training_sets(name, training_set, StoredTracks(store))
    if is_symmetric(wanted.poses):
        wanted, unwanted = _both_ways(wanted), _both_ways(unwanted)
    model = fit_model(wanted.poses, unwanted.poses, training_set.detector != "root")
    held_out = _held_out(wanted, unwanted, training_set.detector != "root") if hold_out else None
    if training_set.detector == "sliding" and (background := _background(model, training_set, store)):
        model = _round(model, wanted.poses, unwanted.poses, background)
    given = window_scores(model, unwanted.poses[: len(training_set.negatives.poses)])
    version, one_sided = load_descriptor("hog").version, is_sided(training_set, given, len(wanted.poses))
    return Classifier(
        name, training_set, version, np.eye(2, dtype=np.float32), 0.0, 1.0, one_sided, held_out, model
    )


def is_symmetric(poses: Poses) -> bool:
    """Whether the examples' mirror images show the same pose, and so can serve as more examples."""
    straight, flipped = (
        load_descriptor("limbs").describe(view).mean(0) for view in (poses, poses.mirrored())
    )
    return bool(straight @ flipped >= SYMMETRIC * (straight @ straight))


def _both_ways(examples: Examples) -> Examples:
    flipped = load_descriptor("hog").mirrored(examples.poses)
    return Examples(Poses.join([examples.poses, flipped]), np.tile(examples.groups, 2))


def fit_model(positives: Poses, negatives: Poses, with_parts: bool) -> PartModel:
    """From poses with their HOG: first the root alone, from which the parts are then cut."""
    model = _round(PartModel.blank(ROOT, CHANNELS), positives, negatives)
    if with_parts:
        model = model.with_parts(PARTS, PART_SIDE, SPRING)
        for _ in range(ROUNDS):
            model = _round(model, positives, negatives)
    return model


def _round(model: PartModel, positives: Poses, negatives: Poses, *more: latent.Bag) -> PartModel:
    """The few positives together count as much as the negatives."""
    wanted = [_bag(positives[[row]]) for row in range(len(positives))]
    objective = latent.Objective(PENALTY, max(1.0, len(negatives) / len(positives)), SPRING)
    return latent.train(model, wanted, [_bag(negatives), *more], objective, 1)


def _background(model: PartModel, training_set: TrainingSet, store: Store) -> latent.Bag:
    """Windows that hold nobody, from frames of tracks other than the examples' own."""
    stored = StoredTracks(store)
    ids = np.setdiff1d(stored.sizes()[:, 0], stored.of_tracks(training_set.own_tracks))
    pieces = stored.load(np.random.default_rng(training_set.seed).permutation(ids)[:BACKGROUND_FRAMES]).pieces
    return [
        (level.features, distances(model, level, Poses.join([p.pose for p in people])).min(2) - EMPTY)
        for frame, people, _ in peopled_frames(store, pieces["file"], pieces["start"])
        for level in frame_levels(frame)
    ]


def _held_out(wanted: Examples, unwanted: Examples, with_parts: bool) -> dict[str, float] | None:
    """Each half of the examples and of the negatives is scored by a model of the other half."""
    if min(len(wanted), len(unwanted)) < 2:
        return None
    odd = [np.unique(examples.groups, return_inverse=True)[1] % 2 == 1 for examples in (wanted, unwanted)]
    positives, negatives = np.zeros(len(wanted.poses)), np.zeros(len(unwanted.poses))
    for some, others in (odd, [~half for half in odd]):
        model = fit_model(wanted.poses[~some], unwanted.poses[~others], with_parts)
        positives[some] = window_scores(model, wanted.poses[some])[:, 0]
        negatives[others] = window_scores(model, unwanted.poses[others])[:, 0]
    return held_out_summary(positives, wanted.groups, negatives)


def _bag(poses: Poses) -> latent.Bag:
    features = tiled(poses)
    rating = np.zeros(np.array(features.shape[:2]) // 2 - ROOT + 1)
    own_places(rating)[:] = 1
    return [(features, rating)]
