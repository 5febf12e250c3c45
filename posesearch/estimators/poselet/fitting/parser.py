"""Learning one poselet-conditioned model, of six parts or of ten."""

import logging
from collections.abc import Sequence

import numpy as np

from posesearch.estimators.dpm import latent
from posesearch.estimators.dpm.filters import CELL
from posesearch.estimators.dpm.model import PartModel
from posesearch.estimators.pictorial.body import Body
from posesearch.estimators.pictorial.fitting.priors import Staged, fit_body
from posesearch.estimators.pictorial.fitting.templates import contests, fit_template
from posesearch.estimators.pictorial.parser import Evidence
from posesearch.estimators.pictorial.stage import DOWN
from posesearch.estimators.poselet.fitting.poselets import FOLDS, angle_types, fit_poselets, position_types
from posesearch.estimators.poselet.parser import CUES, ConditionedParser
from posesearch.estimators.poselet.poselets import poselet_map
from posesearch.estimators.poselet.specialists import Specialist, root_centres
from posesearch.pose.hog import CHANNELS, hog
from posesearch.pose.poses import Floats
from posesearch.pose.skeleton import PART
from posesearch.pose.sticks import angles

log = logging.getLogger(__name__)

LENGTHS = 4  # of each part, for foreshortening
ROTATION_BINS = 16
SPECIALISTS = {"torso": ((8, 7), 4, 6), "head": ((5, 5), 3, 4)}  # the root's shape, the parts and their side
SPECIALIST_PEOPLE = 1000
SVM = latent.Objective(30.0)
ON_TARGET, OFF_TARGET = 1.5, 3.0  # cells from a part's true centre


def fit_parser(people: Staged) -> ConditionedParser:
    body = fit_body(people, LENGTHS)
    log.info("Learning rotation-dependent templates from %d people", len(people.sticks))
    plain, rotating = [], []
    for kind in contests(people, body, CUES):
        channels = np.arange(kind.seen.shape[-1])
        plain.append(fit_template(kind, channels))
        rotating.append(fit_template(kind, channels, ROTATION_BINS))

    log.info("Training the head and torso detectors")
    torso, head = (fit_specialist(people, name) for name in SPECIALISTS)

    log.info("Training poselets and what they predict")
    sticks = people.both_ways
    maps, torsos = _observed(people, body, torso)
    folds = np.tile(
        np.arange(len(people.sticks)) * FOLDS // len(people.sticks), 2
    )  # near frames stay together
    poselets, features = fit_poselets(maps, sticks, torsos, folds)
    rotations = angles(sticks).T
    return ConditionedParser(
        *(body, plain, rotating, torso, head, poselets),
        [angle_types(features, rotations[joint.child] - rotations[joint.parent]) for joint in body.joints],
        [position_types(features, centres - torsos) for centres in sticks.mean(2).swapaxes(0, 1)],
        [angle_types(features, rotation) for rotation in rotations],
    )


def fit_specialist(people: Staged, name: str) -> Specialist:
    """Its negatives are the other places on each person's own stage."""
    shape, parts, side = SPECIALISTS[name]
    model, centres = PartModel.blank(shape, CHANNELS), people.both_ways[:, PART[name]].mean(1)
    positives, negatives = [], []
    for number in range(0, len(centres), -(-len(centres) // SPECIALIST_PEOPLE)):
        flipped, person = divmod(number, len(people.sticks))
        features = hog(people.canvases[person][:, :: -1 if flipped else 1], CELL)
        distances = np.linalg.norm(root_centres(model, features) - centres[number], axis=-1)
        positives.append([(features, max(ON_TARGET, distances.min() + 0.1) - distances)])
        negatives.append([(features, distances - OFF_TARGET)])
    model = latent.train(model, positives, negatives, SVM, rounds=2)
    model = latent.train(model.with_parts(parts, side), positives, negatives, SVM, rounds=2)
    return Specialist(model, np.stack([centres.mean(0), np.maximum(centres.std(0), 1)]))


def _observed(people: Staged, body: Body, torso: Specialist) -> tuple[Sequence[Floats], Floats]:
    """The poselet map and the detected torso of each person, and then of each one's mirror image."""
    maps, torsos = [], []
    colours = [Evidence(canvas, body).colour[DOWN].copy() for canvas in people.canvases]
    for step in (1, -1):
        for canvas, colour in zip(people.canvases, colours, strict=True):
            features = hog(canvas[:, ::step], CELL)
            maps.append(poselet_map(features, colour[:, ::step]))
            torsos.append(torso.respond(features).centre())
    return maps, np.array(torsos)
