"""Legs from the ten-part model, for a person whose upper body has been parsed."""

from dataclasses import replace

import numpy as np

from posesearch.estimators.pictorial.parser import Evidence
from posesearch.estimators.pictorial.stage import ANGLES, KIND
from posesearch.estimators.pictorial.states import Posterior
from posesearch.estimators.poselet.parser import ConditionedParser, Settings, conditioned_marginals
from posesearch.media import Image
from posesearch.pose.poses import Floats, Poses
from posesearch.pose.skeleton import PART, STICK_ENDS, UPPER_BODY
from posesearch.pose.sticks import angles, lengths, windows_at

WINDOWS_OF_STICKS = 5.9  # the summed length of torso and limbs, in upper-body window heights
ROOM = 1.4  # torso lengths of picture below the pelvis: with less, the model squeezes legs into the frame
LEG_POINTS = np.unique(STICK_ENDS[UPPER_BODY:])
NECK_SLACK, TORSO_CONCENTRATION = 0.7, 30.0  # cells; von Mises: how firmly the known torso is held
SEEN_FROM = 1.5  # log odds: below this, most legs in a sample of FLIC and Buffy 3 were hidden or misplaced


def body_window(sticks: Floats) -> Floats:
    """The rough place and scale of (10, 2, 2) sticks: the middle of their extent, and their total length."""
    marked = np.delete(sticks, PART["head"], 0)
    middle = (marked.min((0, 1)) + marked.max((0, 1))) / 2
    return windows_at(middle, lengths(marked).sum() / WINDOWS_OF_STICKS)


def with_legs(upper: Poses, image: Image, parser: ConditionedParser, settings: Settings) -> Poses:
    """One pose with states for ten parts. Legs for which the picture has no room are unseen."""
    count = upper.part_states.shape[2]
    unknown = replace(upper, states=None).part_states[:, UPPER_BODY:].repeat(count, 2)
    unknown[..., 0] /= count
    points, states = upper.points.copy(), np.concatenate([upper.part_states, unknown], 1)
    if upper.at("pelvis")[0, 1] + ROOM * upper.torso_length[0] < len(image):
        full, evidence = parse_below(upper.sticks[0, 0], image, parser, settings)
        points[:, LEG_POINTS], states[:, UPPER_BODY:] = (
            full.points[:, LEG_POINTS],
            full.part_states[:, UPPER_BODY:],
        )
        points[:, LEG_POINTS, 3] = 0.5 + 0.5 * np.tanh(evidence - SEEN_FROM)
    return Poses(points, states)


def parse_below(
    torso: Floats, image: Image, parser: ConditionedParser, settings: Settings
) -> tuple[Poses, float]:
    """The full body that has this (2, 2) torso, and by how much its legs outscore an average place."""
    body, stage = parser.body, parser.body.stage
    height = lengths(torso) * stage.resolution / body.sizes[0].mean()
    window = windows_at(torso[0] - (body.neck[0] + (0, stage.drop)) * height / stage.resolution, height)
    evidence = Evidence(stage.canvas(image, window), body)
    only_legs = replace(
        body, upright=body.upright & (np.arange(len(body.upright)) >= KIND[UPPER_BODY])[:, None]
    )
    appearance = replace(parser, body=only_legs).appearance(evidence, settings)
    appearance[:UPPER_BODY] = [np.zeros_like(score) for score in appearance[:UPPER_BODY]]
    given = parser.condition(evidence, settings)
    place = -0.5 * (((stage.starts - body.neck[0]) / NECK_SLACK) ** 2).sum(-1)
    given.terms[0] = place + TORSO_CONCENTRATION * np.cos(ANGLES - angles(torso))[:, None, None]
    marginals = conditioned_marginals(appearance, given)
    ratios = [
        np.vdot(marginal, ratio) - ratio.mean()
        for marginal, ratio in zip(marginals[UPPER_BODY:], appearance[UPPER_BODY:], strict=True)
    ]
    return Posterior(body, window, marginals).pose(), float(np.mean(ratios))
