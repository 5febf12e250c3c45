"""Poselet-conditioned pictorial structures (Pishchulin et al. 2014, §2 and §3)."""

from dataclasses import dataclass, replace

import numpy as np

from posesearch.estimators.dpm.filters import CELL
from posesearch.estimators.pictorial.body import Body, potentials
from posesearch.estimators.pictorial.inference import Joint, marginals
from posesearch.estimators.pictorial.parser import Evidence
from posesearch.estimators.pictorial.stage import DOWN, KIND
from posesearch.estimators.pictorial.templates import unaries
from posesearch.estimators.poselet.poselets import Poselets, poselet_map
from posesearch.estimators.poselet.priors import Types, position_term
from posesearch.estimators.poselet.specialists import Specialist
from posesearch.pose.hog import hog
from posesearch.pose.poses import Floats
from posesearch.pose.skeleton import PART

CUES = ("edges", "foreground", "colour", "hog")

# Exponents below 1, because all these terms see the same pixels. First guesses, checked on held-out frames.
TEMPLATE_WEIGHT, POSITION_WEIGHT, ROTATION_WEIGHT, SPECIALIST_WEIGHT = 0.6, 0.4, 0.3, 0.5


@dataclass(frozen=True)
class Settings:
    """Each component of the paper can be switched off: predicted `pairwise` and `unary` terms,
    `rotation`-dependent templates, and the head and torso `specialists`.
    """

    pairwise: bool = True
    unary: bool = True
    rotation: bool = True
    specialists: bool = True


@dataclass(frozen=True)
class Conditioning:
    """What is read off one person before parsing: the torso's centre, the (n,) poselet feature with
    the (n, 2) places of those responses, the predicted joints, and each part's added log potential.
    """

    torso: Floats
    feature: Floats
    places: Floats
    joints: list[Joint]
    terms: list[Floats]


@dataclass(frozen=True)
class ConditionedParser:
    """A model of six or ten parts. `plain` and `rotating` hold templates of 1 and of 16 rotation bins.

    `turns` has the types of each joint; `positions` and `rotations` have those of each part.
    """

    body: Body
    plain: list[Floats]
    rotating: list[Floats]
    torso: Specialist
    head: Specialist
    poselets: Poselets
    turns: list[Types]
    positions: list[Types]
    rotations: list[Types]

    def condition(self, evidence: Evidence, settings: Settings) -> Conditioning:
        body, upright = self.body, hog(evidence.canvas, CELL)
        sizes = body.sizes[KIND[: len(self.positions)]]
        terms: list[Floats] = [np.zeros((1, 1, 1, 1), np.float32) for _ in sizes]
        terms[PART["torso"]] = terms[PART["torso"]] + body.neck_prior
        torso = self.torso.usual[0]
        if settings.specialists:
            found = {PART["torso"]: self.torso.respond(upright), PART["head"]: self.head.respond(upright)}
            torso = found[PART["torso"]].centre()
            for part, response in found.items():
                terms[part] = terms[part] + SPECIALIST_WEIGHT * response.unary(sizes[part], body.stage.grid)
        feature, places = self.poselets.pool(poselet_map(upright, evidence.colour[DOWN]), torso)
        if settings.unary:
            for part, (position, rotation) in enumerate(zip(self.positions, self.rotations, strict=True)):
                place = POSITION_WEIGHT * position_term(
                    position, feature, torso, sizes[part], body.stage.grid
                )
                angle = ROTATION_WEIGHT * np.log(rotation.mixture(feature))
                terms[part] = terms[part] + place + angle[:, None, None]
        joints = body.joints
        if settings.pairwise:
            joints = [
                replace(j, turns=types.mixture(feature)) for j, types in zip(joints, self.turns, strict=True)
            ]
        return Conditioning(torso, feature, places, joints, terms)

    def appearance(self, evidence: Evidence, settings: Settings) -> list[Floats]:
        """Each part's (L, O, grid, grid) log likelihood ratio."""
        body, templates = self.body, self.rotating if settings.rotation else self.plain
        return unaries(*evidence.stacked(CUES), templates, body.sizes, body.upright, body.stage.grid)


def conditioned_marginals(appearance: list[Floats], given: Conditioning) -> list[Floats]:
    """Exact posteriors: once the poselets have been observed, the model is a tree."""
    scores = [TEMPLATE_WEIGHT * score + term for score, term in zip(appearance, given.terms, strict=True)]
    return marginals(potentials(scores), given.joints)
