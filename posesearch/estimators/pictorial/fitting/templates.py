"""Learning part templates that tell a person's true stick from other sticks in the same picture.

The rivals are drawn from other people's poses, that is from the prior. A template's score is
therefore a log likelihood ratio, and can be added to the log prior as it stands.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from posesearch.estimators.dpm.linear import minimise
from posesearch.estimators.pictorial.body import Body
from posesearch.estimators.pictorial.fitting.priors import Staged
from posesearch.estimators.pictorial.parser import Evidence
from posesearch.estimators.pictorial.stage import KIND, ON_THE_RIGHT, nearest
from posesearch.estimators.pictorial.templates import SHAPES, read_under
from posesearch.pose.poses import Floats, Ints
from posesearch.pose.sticks import angles

RIVALS = (7, 11, 19, 7, 31, 31)  # for each kind of part: the freer it is, the more it needs
RIVAL_JITTER = 1.0  # cells
PENALTY = 10.0  # chosen on held-out FLIC and Buffy 3 and 4 frames, as is the next
ROTATION_PENALTY = 150.0  # on a rotation bin's departure from the template that all bins share


@dataclass(frozen=True)
class Contests:
    """For one kind of part: (N, 1 + rivals, 2, h, w, C) cue values under the true stick and then its
    rivals, and the (N, 1 + rivals) angles of those sticks. Parts on the right are mirrored.
    """

    seen: Floats
    angles: Floats


def contests(people: Staged, body: Body, names: tuple[str, ...]) -> list[Contests]:
    random, prior = np.random.default_rng(0), people.both_ways
    kinds = KIND[: prior.shape[1]]
    found: list[Contests] = []
    for number, (canvas, sticks) in enumerate(zip(people.canvases, people.sticks, strict=True)):
        cue, mirror = Evidence(canvas, body).stacked(names)
        for part, kind in enumerate(kinds):
            sides = np.count_nonzero(kinds == kind)
            if kind == len(found):
                shape = (sides * len(people.sticks), 1 + RIVALS[kind])
                found.append(
                    Contests(np.empty((*shape, 2, *SHAPES[kind], len(mirror)), np.float16), np.empty(shape))
                )
            entrants = _entrants(
                sticks[part], prior[random.integers(len(prior), size=RIVALS[kind]), part], random
            )
            seen, angle = read_under(cue, entrants, kind), angles(entrants)
            if ON_THE_RIGHT[part] if sides == 2 else number % 2:
                seen, angle = seen[:, :, :, ::-1].take(mirror, -1), np.pi - angle
            row = sides * number + ON_THE_RIGHT[part]
            found[kind].seen[row], found[kind].angles[row] = seen, angle
    return found


def fit_template(contest: Contests, channels: Ints, bins: int = 1) -> Floats:
    """(bins, 2, h, w, C) filters on some channels, by the conditional likelihood of the true sticks."""
    rotation = nearest(contest.angles, bins).ravel()
    groups = [np.flatnonzero(rotation == number) for number in range(bins)]
    seen = contest.seen.reshape(len(rotation), *contest.seen.shape[2:])
    shape = (*seen.shape[1:-1], len(channels))
    blocks = [np.empty((len(group), np.prod(shape)), np.float32) for group in groups]
    for block, group in zip(blocks, groups, strict=True):
        for rows in np.array_split(np.arange(len(group)), 1 + len(group) // 256):
            block[rows] = seen[group[rows]].take(channels, -1).reshape(len(rows), block.shape[1])

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores = np.empty(len(rotation), np.float32)
        for block, group, own in zip(blocks, groups, weights[0] + weights[1:], strict=True):
            scores[group] = block @ own
        table = scores.reshape(contest.angles.shape)
        table -= logsumexp(table, 1, keepdims=True)
        error = np.exp(table)
        error[:, 0] -= 1
        gradients = np.array(
            [error.ravel()[group] @ block for block, group in zip(blocks, groups, strict=True)]
        )
        return -float(table[:, 0].sum()), np.vstack([gradients.sum(0), gradients * (bins > 1)])

    penalty = np.array([PENALTY, *[ROTATION_PENALTY] * bins])[:, None]
    weights = minimise(loss, np.zeros((1 + bins, blocks[0].shape[1]), np.float32), penalty)
    return (weights[0] + weights[1:]).reshape(bins, *shape)


def _entrants(true: Floats, others: Floats, random: np.random.Generator) -> Floats:
    """The true stick and its rivals. Every third rival starts where it does, as the tree will ask of them."""
    rivals = others + random.normal(0, RIVAL_JITTER, (len(others), 1, 2))
    rivals[::3] = others[::3] - others[::3, :1] + true[0]
    return np.concatenate([true[None], rivals])
