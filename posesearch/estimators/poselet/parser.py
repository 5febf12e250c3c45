"""Poselet-conditioned pictorial structures (Pishchulin et al. 2014, §2 and §3)."""

from dataclasses import dataclass, replace

import numpy as np

from posesearch.estimators.dpm.filters import CELL
from posesearch.estimators.pictorial.area import DOWN, PART_KIND
from posesearch.estimators.pictorial.body import BodyPriors, potentials
from posesearch.estimators.pictorial.inference import Joint, marginals
from posesearch.estimators.pictorial.parser import FeatureMaps
from posesearch.estimators.pictorial.templates import unaries
from posesearch.estimators.poselet.part_detectors import PartDetector
from posesearch.estimators.poselet.poselets import Poselets, poselet_map
from posesearch.estimators.poselet.priors import MixturePrior, position_term
from posesearch.pose.hog import hog
from posesearch.pose.poses import Floats
from posesearch.pose.skeleton import PART

FEATURES = ("edges", "foreground", "colour", "hog")

# Exponents below 1, because all these terms see the same pixels. First guesses, checked on held-out frames.
TEMPLATE_WEIGHT, POSITION_WEIGHT, ROTATION_WEIGHT, DETECTOR_WEIGHT = 0.6, 0.4, 0.3, 0.5


@dataclass(frozen=True)
class Settings:
    """The components of the poselet estimator, each of which can be switched off.

    Attributes:
        pairwise: Predict the joints' angles from the poselets.
        unary: Predict the parts' positions and rotations from the poselets.
        rotation: Use rotation-dependent part templates.
        specialists: Use the specialised head and torso detectors.
    """

    pairwise: bool = True
    unary: bool = True
    rotation: bool = True
    specialists: bool = True


@dataclass(frozen=True)
class Conditioning:
    """What the poselets and the part detectors tell about one person before parsing.

    Attributes:
        torso: (2,) the torso's centre in the detection area.
        feature: (n,) each poselet's best response.
        places: (n, 2) the positions of those responses.
        joints: The kinematic tree, with predicted angles.
        terms: Each part's added log potential.
    """

    torso: Floats
    feature: Floats
    places: Floats
    joints: list[Joint]
    terms: list[Floats]


@dataclass(frozen=True)
class ConditionedParser:
    """A poselet-conditioned model of six or ten parts.

    Attributes:
        body: The generic priors.
        plain: Each kind of part's template, with 1 rotation bin.
        rotating: The same with 16 rotation bins.
        torso: The torso detector.
        head: The head detector.
        poselets: The poselet detectors.
        turns: The prior on each joint's angle.
        positions: The prior on each part's position.
        rotations: The prior on each part's orientation.
    """

    body: BodyPriors
    plain: list[Floats]
    rotating: list[Floats]
    torso: PartDetector
    head: PartDetector
    poselets: Poselets
    turns: list[MixturePrior]
    positions: list[MixturePrior]
    rotations: list[MixturePrior]

    def condition(self, feature_maps: FeatureMaps, settings: Settings) -> Conditioning:
        """Run the part detectors and the poselets, and predict the model's terms."""
        body, upright = self.body, hog(feature_maps.crop, CELL)
        sizes = body.sizes[PART_KIND[: len(self.positions)]]
        terms: list[Floats] = [np.zeros((1, 1, 1, 1), np.float32) for _ in sizes]
        terms[PART["torso"]] = terms[PART["torso"]] + body.neck_prior
        torso = self.torso.usual[0]
        if settings.specialists:
            found = {PART["torso"]: self.torso.respond(upright), PART["head"]: self.head.respond(upright)}
            torso = found[PART["torso"]].centre()
            for part, response in found.items():
                terms[part] = terms[part] + DETECTOR_WEIGHT * response.unary(sizes[part], body.area.grid)
        feature, places = self.poselets.pool(poselet_map(upright, feature_maps.colour[DOWN]), torso)
        if settings.unary:
            for part, (position, rotation) in enumerate(zip(self.positions, self.rotations, strict=True)):
                place = POSITION_WEIGHT * position_term(position, feature, torso, sizes[part], body.area.grid)
                angle = ROTATION_WEIGHT * np.log(rotation.mixture(feature))
                terms[part] = terms[part] + place + angle[:, None, None]
        joints = body.joints
        if settings.pairwise:
            joints = [
                replace(j, turns=prior.mixture(feature)) for j, prior in zip(joints, self.turns, strict=True)
            ]
        return Conditioning(torso, feature, places, joints, terms)

    def appearance(self, feature_maps: FeatureMaps, settings: Settings) -> list[Floats]:
        """Return each part's (L, O, grid, grid) log likelihood ratio, from its template."""
        body, templates = self.body, self.rotating if settings.rotation else self.plain
        return unaries(*feature_maps.stacked(FEATURES), templates, body.sizes, body.upright, body.area.grid)


def conditioned_marginals(appearance: list[Floats], conditioning: Conditioning) -> list[Floats]:
    """Return each part's exact posterior: once the poselets are observed, the model is a tree."""
    scores = [
        TEMPLATE_WEIGHT * score + term for score, term in zip(appearance, conditioning.terms, strict=True)
    ]
    return marginals(potentials(scores), conditioning.joints)
