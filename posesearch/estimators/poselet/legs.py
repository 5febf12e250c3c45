"""Legs from the ten-part model, for a person whose upper body has been parsed."""

from dataclasses import replace

import numpy as np

from posesearch.estimators.pictorial.area import ANGLES, PART_KIND
from posesearch.estimators.pictorial.parser import FeatureMaps
from posesearch.estimators.pictorial.states import Posterior
from posesearch.estimators.poselet.parser import ConditionedParser, Settings, conditioned_marginals
from posesearch.media import Image
from posesearch.pose.poses import Floats, Poses
from posesearch.pose.skeleton import PART, STICK_ENDS, UPPER_BODY
from posesearch.pose.sticks import angles, lengths, windows_at

WINDOWS_OF_STICKS = 5.9  # the summed length of torso and limbs, in upper-body window heights
MIN_ROOM_BELOW = 1.4  # torso lengths below the pelvis: with less, the model squeezes legs into the frame
LEG_POINTS = np.unique(STICK_ENDS[UPPER_BODY:])
NECK_SLACK, TORSO_CONCENTRATION = 0.7, 30.0  # cells; von Mises: how firmly the known torso is held
VISIBLE_LOG_ODDS = 1.5  # below this, most legs in a sample of FLIC and Buffy 3 were hidden or misplaced


def body_window(sticks: Floats) -> Floats:
    """Return a window for (10, 2, 2) sticks, placed by their extent and scaled by their total length."""
    marked = np.delete(sticks, PART["head"], 0)
    middle = (marked.min((0, 1)) + marked.max((0, 1))) / 2
    return windows_at(middle, lengths(marked).sum() / WINDOWS_OF_STICKS)


def with_legs(upper: Poses, image: Image, parser: ConditionedParser, settings: Settings) -> Poses:
    """Add legs to one upper-body pose. Legs for which the picture has no room stay invisible."""
    count = upper.part_states.shape[2]
    unknown = replace(upper, states=None).part_states[:, UPPER_BODY:].repeat(count, 2)
    unknown[..., 0] /= count
    points, states = upper.points.copy(), np.concatenate([upper.part_states, unknown], 1)
    if upper.at("pelvis")[0, 1] + MIN_ROOM_BELOW * upper.torso_length[0] < len(image):
        full, log_odds = parse_legs(upper.sticks[0, 0], image, parser, settings)
        points[:, LEG_POINTS], states[:, UPPER_BODY:] = (
            full.points[:, LEG_POINTS],
            full.part_states[:, UPPER_BODY:],
        )
        points[:, LEG_POINTS, 3] = 0.5 + 0.5 * np.tanh(log_odds - VISIBLE_LOG_ODDS)
    return Poses(points, states)


def parse_legs(
    torso: Floats, image: Image, parser: ConditionedParser, settings: Settings
) -> tuple[Poses, float]:
    """Return the full-body pose with a given (2, 2) torso, and its legs' log odds against the average."""
    body, area = parser.body, parser.body.area
    height = lengths(torso) * area.resolution / body.sizes[0].mean()
    window = windows_at(torso[0] - (body.neck[0] + (0, area.drop)) * height / area.resolution, height)
    feature_maps = FeatureMaps(area.crop(image, window), body)
    only_legs = replace(
        body, upright=body.upright & (np.arange(len(body.upright)) >= PART_KIND[UPPER_BODY])[:, None]
    )
    appearance = replace(parser, body=only_legs).appearance(feature_maps, settings)
    appearance[:UPPER_BODY] = [np.zeros_like(score) for score in appearance[:UPPER_BODY]]
    conditioning = parser.condition(feature_maps, settings)
    place = -0.5 * (((area.starts - body.neck[0]) / NECK_SLACK) ** 2).sum(-1)
    conditioning.terms[0] = place + TORSO_CONCENTRATION * np.cos(ANGLES - angles(torso))[:, None, None]
    marginals = conditioned_marginals(appearance, conditioning)
    ratios = [
        np.vdot(marginal, ratio) - ratio.mean()
        for marginal, ratio in zip(marginals[UPPER_BODY:], appearance[UPPER_BODY:], strict=True)
    ]
    return Posterior(body, window, marginals).pose(), float(np.mean(ratios))
