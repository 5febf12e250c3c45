"""Learning one poselet-conditioned model, of six parts or of ten."""

import logging
from collections.abc import Sequence
from math import ceil

import numpy as np

from posesearch.estimators.dpm import latent_svm
from posesearch.estimators.dpm.filters import CELL
from posesearch.estimators.dpm.model import PartModel
from posesearch.estimators.pictorial.area import DOWN
from posesearch.estimators.pictorial.body import BodyPriors
from posesearch.estimators.pictorial.fitting.priors import AlignedExamples, fit_body
from posesearch.estimators.pictorial.fitting.templates import collect_samples, fit_template
from posesearch.estimators.pictorial.parser import FeatureMaps
from posesearch.estimators.poselet.fitting.poselets import (
    FOLDS,
    fit_angle_prior,
    fit_poselets,
    fit_position_prior,
)
from posesearch.estimators.poselet.parser import FEATURES, ConditionedParser
from posesearch.estimators.poselet.part_detectors import PartDetector, root_centres
from posesearch.estimators.poselet.poselets import poselet_map
from posesearch.pose.hog import CHANNELS, hog
from posesearch.pose.poses import Floats
from posesearch.pose.skeleton import PART
from posesearch.pose.sticks import angles

log = logging.getLogger(__name__)

LENGTHS = 4  # of each part, for foreshortening
ROTATION_BINS = 16
PART_DETECTORS = {
    "torso": ((8, 7), 4, 6),
    "head": ((5, 5), 3, 4),
}  # the root's shape, the parts and their side
DETECTOR_PEOPLE = 1000
SVM = latent_svm.Objective(30.0)
ON_TARGET, OFF_TARGET = 1.5, 3.0  # cells from a part's true centre


def fit_parser(people: AlignedExamples) -> ConditionedParser:
    """Learn the priors, templates, part detectors and poselets of one model."""
    body = fit_body(people, LENGTHS)
    log.info("Learning rotation-dependent templates from %d people", len(people.sticks))
    plain, rotating = [], []
    for kind in collect_samples(people, body, FEATURES):
        channels = np.arange(kind.features.shape[-1])
        plain.append(fit_template(kind, channels))
        rotating.append(fit_template(kind, channels, ROTATION_BINS))

    log.info("Training the head and torso detectors")
    torso, head = (fit_part_detector(people, name) for name in PART_DETECTORS)

    log.info("Training poselets and what they predict")
    sticks = people.with_mirror_images
    maps, torsos = _maps_and_torsos(people, body, torso)
    # Neighbouring frames share a fold, and so do a person and their mirror image.
    folds = np.tile(np.arange(len(people.sticks)) * FOLDS // len(people.sticks), 2)
    poselets, features = fit_poselets(maps, sticks, torsos, folds)
    rotations = angles(sticks).T
    return ConditionedParser(
        *(body, plain, rotating, torso, head, poselets),
        [
            fit_angle_prior(features, rotations[joint.child] - rotations[joint.parent])
            for joint in body.joints
        ],
        [fit_position_prior(features, centres - torsos) for centres in sticks.mean(2).swapaxes(0, 1)],
        [fit_angle_prior(features, rotation) for rotation in rotations],
    )


def fit_part_detector(people: AlignedExamples, name: str) -> PartDetector:
    """Train the "head" or "torso" detector, against the other positions in each person's crop."""
    shape, parts, side = PART_DETECTORS[name]
    model, centres = PartModel.blank(shape, CHANNELS), people.with_mirror_images[:, PART[name]].mean(1)
    positives, negatives = [], []
    for number in range(0, len(centres), ceil(len(centres) / DETECTOR_PEOPLE)):
        flipped, person = divmod(number, len(people.sticks))
        features = hog(people.crops[person][:, :: -1 if flipped else 1], CELL)
        distances = np.linalg.norm(root_centres(model, features) - centres[number], axis=-1)
        positives.append([(features, max(ON_TARGET, distances.min() + 0.1) - distances)])
        negatives.append([(features, distances - OFF_TARGET)])
    model = latent_svm.train(model, positives, negatives, SVM, rounds=2)
    model = latent_svm.train(model.with_parts(parts, side), positives, negatives, SVM, rounds=2)
    return PartDetector(model, np.stack([centres.mean(0), np.maximum(centres.std(0), 1)]))


def _maps_and_torsos(
    people: AlignedExamples, body: BodyPriors, torso: PartDetector
) -> tuple[Sequence[Floats], Floats]:
    """Return the poselet map and the detected torso of each person, and then of each mirror image."""
    maps, torsos = [], []
    colours = [FeatureMaps(crop, body).colour[DOWN].copy() for crop in people.crops]
    for step in (1, -1):
        for crop, colour in zip(people.crops, colours, strict=True):
            features = hog(crop[:, ::step], CELL)
            maps.append(poselet_map(features, colour[:, ::step]))
            torsos.append(torso.respond(features).centre())
    return maps, np.array(torsos)
