"""What motion features make of hands, faces and limbs that an estimator gives, or does not."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from posesearch.demo.scenes import figure
from posesearch.pose.poses import Poses
from posesearch.pose.skeleton import COCO, POINT, points
from posesearch.query.motion.features import MotionFeatures
from posesearch.query.motion.resampling import RATE, Samples
from posesearch.query.motion.weights import BODY_WEIGHTS
from posesearch.query.pairs.geometry import layout_probes, layout_vectors
from posesearch.query.pairs.pairing import assignments
from posesearch.query.pairs.search import LAYOUT_WEIGHTS

LENGTH = 25
FINGERS = points(*(f"{side}_{name}" for side in ("left", "right") for name in ("index", "pinky", "thumb")))
EARS = points("left_ear", "right_ear")


def held(name):
    return figure(name).points.repeat(LENGTH, 0)


def similarity(query, other):
    """The mean over the samples of two (N, points, 4) tables, without any alignment."""
    own, theirs = (MotionFeatures(Samples.of_poses(Poses(table))) for table in (query, other))
    return (own.probe(np.arange(LENGTH), np.ones(10), BODY_WEIGHTS) * theirs.vectors().T).sum(1).mean()


def only_coco(table):
    return Poses.from_coco(table[:, COCO][..., [0, 1, 3]]).points


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(0, 1000), st.booleans())
def test_a_movement_scores_one_with_itself_and_less_with_any_other(seed, coco):
    random = np.random.default_rng(seed)
    query, other = (held("waving") + random.normal(0, 0.05, (LENGTH, len(POINT), 4)) for _ in range(2))
    for table in (query, other):
        table[..., 3] = random.choice([0, 0.3, 0.6, 1], table.shape[:2])
        table[:, POINT["neck"], 3] = table[:, points("left_shoulder", "right_shoulder"), 3] = 1
    query, other = (only_coco(query), only_coco(other)) if coco else (query, other)
    assert similarity(query, query) == pytest.approx(1, abs=1e-3)
    assert similarity(query, other) < 0.99


def test_a_flick_of_the_fingers_shows_although_the_wrist_is_still():
    flicking = held("waving")
    flicking[:, FINGERS, 0] += 0.06 * np.sin(2 * np.pi * 2 * np.arange(LENGTH) / RATE)[:, None]
    assert similarity(flicking, held("waving")) < 0.9


@pytest.mark.parametrize("missing", [FINGERS, EARS])
def test_the_places_of_points_that_the_estimator_does_not_give_count_for_nothing(missing):
    query, other = held("waving"), held("waving")
    query[:, missing], other[:, missing] = 0, (5, -7, 3, 0)
    assert similarity(query, other) == pytest.approx(1, abs=1e-3)


def test_legs_out_of_the_picture_are_nearer_to_standing_than_to_kicking():
    standing, cropped, kicking = held("rest"), held("rest"), held("rest")
    cropped[:, points("left_knee", "right_knee", "left_ankle", "right_ankle"), 3] = 0
    kicking[:, points("left_knee", "left_ankle"), :2] = (0.95, 1), (1.65, 1)
    assert 1 > similarity(standing, cropped) > 0.9
    assert similarity(kicking, cropped) < 0.7


def test_a_pair_without_ears_has_its_own_layout_in_full():
    pair = Poses.join([figure("pointing"), figure("hips").transformed(1, (2, 0))])
    pair.points[:, EARS] = 0
    rows = np.array([[0], [1]])
    probe = layout_probes(pair, rows, assignments(False, 2), LAYOUT_WEIGHTS)[0, 0]
    assert probe @ layout_vectors(pair, *rows) == pytest.approx(1)
