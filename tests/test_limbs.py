"""The learned default descriptor: what its scores mean, and how it denoises a query."""

from pathlib import Path

import numpy as np
import pytest
from bodies import figure, hiding, random_poses, swung
from hypothesis import given, settings
from hypothesis import strategies as st

from posesearch.pose.descriptors import load_descriptor
from posesearch.pose.descriptors.limbs import SAME_POSE, printed_score
from posesearch.pose.named import load_pose, named_poses
from posesearch.pose.parts import compared_parts
from posesearch.pose.poses import Poses
from posesearch.pose.skeleton import COCO, OPPOSITE_POINT, POINT, points
from posesearch.query.poses.probes import pose_probe
from posesearch.query.spec import POSE_THRESHOLD

LIMBS = load_descriptor("limbs")
ARMS = points("left_elbow", "right_elbow", "left_wrist", "right_wrist")
seeds, names = st.integers(0, 2**32 - 1), st.sampled_from(list(named_poses()))
quick = settings(derandomize=True, deadline=None, max_examples=40)


def scores(query, others, parts=None, mirror=True):
    probe = pose_probe(query, LIMBS, parts, mirror)
    return probe.unit(probe(LIMBS.describe(others))[0])


def plain_scores(query, others):
    probe = LIMBS.probe(query, compared_parts(query, None))
    return probe.unit(probe(LIMBS.describe(others))[0])


def arms(name, right_upper=0.0, left_upper=0.0, right_lower=0.0, left_lower=0.0):
    """A named figure with its arms turned by some radians."""
    return swung(figure(name), np.array([[right_upper, left_upper, right_lower, left_lower, 0, 0, 0, 0]]))


def test_the_threshold_for_counting_is_the_calibrated_similarity():
    assert printed_score(SAME_POSE) == pytest.approx(POSE_THRESHOLD)


@quick
@given(seed=seeds, name=names, spread=st.floats(0.02, 0.6))
def test_nobody_outscores_the_querys_own_person(seed, name, spread):
    people = Poses.join([random_poses(np.random.default_rng(seed), 200, name, spread), figure(name)])
    probe = pose_probe(people[:3], LIMBS, None, True)
    raw = probe(LIMBS.describe(people))[0]
    assert probe.unit(raw[0]) == pytest.approx(1, abs=1e-4) and raw[0] >= raw.max() - 1e-4


@quick
@given(seed=seeds)
def test_an_estimator_with_only_cocos_points_gives_the_same_vectors(seed):
    rng = np.random.default_rng(seed)
    full = random_poses(rng, 3)
    full.points[..., 2] = rng.normal(0, 50, full.points.shape[:2])
    flat = Poses.from_coco(full.points[:, COCO][..., [0, 1, 3]])
    np.testing.assert_allclose(LIMBS.describe(flat), LIMBS.describe(full), atol=1e-4)


@quick
@given(seed=seeds, joint=st.sampled_from(["nose", "left_elbow", "right_wrist", "left_knee", "right_ankle"]))
def test_where_an_unseen_joint_lies_makes_no_difference(seed, joint):
    rng = np.random.default_rng(seed)
    here = random_poses(rng, 5)
    here.points[:, POINT[joint], 3] = 0.49
    there = Poses(here.points.copy())
    there.points[:, POINT[joint], :2] += rng.normal(0, 200, (5, 2))
    np.testing.assert_allclose(LIMBS.describe(there), LIMBS.describe(here), atol=1e-5)


@quick
@given(seed=seeds)
def test_an_estimator_that_swaps_the_legs_loses_nothing(seed):
    right = random_poses(np.random.default_rng(seed), 5)
    legs = np.arange(POINT["left_hip"], POINT["neck"])
    swapped = Poses(right.points.copy())
    swapped.points[:, legs] = right.points[:, OPPOSITE_POINT[legs]]
    query = figure("kick")
    assert scores(query, swapped, "legs") == pytest.approx(scores(query, right, "legs"), abs=1e-4)


def test_with_one_arm_overhead_a_raised_arm_counts_more_than_a_hanging_one():
    query = arms("rest", right_upper=2.9, right_lower=3.0)
    roughly_raised = arms("hand-on-hip", left_upper=-2.5, left_lower=-2.7)
    raised, both_down = scores(query, Poses.join([roughly_raised, figure("rest")]))
    assert raised > both_down + 0.1


def test_a_rough_instance_of_a_named_pose_finds_other_instances_before_lookalikes():
    query = arms("hips", -0.22, 0.22, -0.15, 0.15)
    others = Poses.join([arms("hips", 0.15, -0.15, 0.1, -0.1), arms("hips", -0.5, 0.5, -0.3, 0.3)])
    assert plain_scores(query, others).argmax() == 1
    assert scores(query, others).argmax() == 0


def test_a_pose_that_is_like_no_tight_named_one_is_hardly_changed():
    query, others = arms("rest", 1.4, -2.0, 0.0, -0.6), random_poses(np.random.default_rng(0), 100)
    assert scores(query, others, mirror=False) == pytest.approx(plain_scores(query, others), abs=0.01)


def test_one_bad_frame_in_the_query_interval_finds_nothing_of_its_own():
    steady, glitch = arms("rest", 1.4, -2.0, 0.0, -0.6), figure("t-pose")
    same, like_glitch = scores(
        Poses.join([steady, steady, glitch, steady, steady]), Poses.join([steady, glitch])
    )
    assert same > 0.99 and like_glitch < 0.6


@pytest.mark.parametrize("name", named_poses())
def test_a_named_pose_counts_all_its_variants_and_prefers_them_to_other_poses(name):
    """It fails if named.toml has changed and benchmarks/fit_limbs.py has not been run."""
    query, variants = load_pose(name).pose, named_poses()[name].variants
    assert scores(query, Poses.join([variants, variants.mirrored()])).min() > POSE_THRESHOLD
    assert pose_probe(query, LIMBS, None, False).leads.sum() >= len(variants)
    assert name == "rest" or scores(query, figure("rest"))[0] < POSE_THRESHOLD


def test_a_symmetric_pose_is_found_turned_to_either_side_even_without_mirroring():
    query, turned = load_pose("hips").pose, named_poses()["hips"].variants[1:2]
    left, right = scores(query, Poses.join([turned, turned.mirrored()]), mirror=False)
    assert left == pytest.approx(right, abs=0.005) and left > 0.9
    assert pose_probe(query, LIMBS, None, True).leads.sum() == 4  # none twice


def test_sitting_is_found_from_the_front_although_its_figure_is_in_profile():
    query, front = load_pose("sitting").pose, named_poses()["sitting"].variants[-1:]
    assert plain_scores(query, front)[0] < POSE_THRESHOLD < scores(query, front)[0]


def test_folded_arms_may_hide_one_hand_but_not_show_it_elsewhere():
    one_hanging = Poses(figure("folded").points.copy())
    one_hanging.points[:, POINT["left_wrist"]] = figure("rest").points[:, POINT["left_wrist"]]
    tucked, both_hidden = hiding(one_hanging, POINT["left_wrist"]), hiding(figure("folded"), *ARMS[2:])
    counted = (
        scores(load_pose("folded").pose, Poses.join([tucked, one_hanging, both_hidden])) >= POSE_THRESHOLD
    )
    assert counted.tolist() == [True, False, False]


def test_only_from_behind_cares_which_way_people_face():
    front = figure("hips")
    back = Poses(front.points * np.array([-1, 1, 1, 1], np.float32))
    people = Poses.join([front, back, hiding(back, *ARMS)])
    assert (scores(load_pose("from-behind").pose, people) >= POSE_THRESHOLD).tolist() == [False, True, True]
    assert (scores(load_pose("hips").pose, people) >= POSE_THRESHOLD).tolist() == [True, True, False]


def test_the_training_script_learns_that_a_noisy_limb_counts_less(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    import fit_limbs
    from annotated import Annotated

    from posesearch.pose.descriptors.limbs import MEASURE_OF
    from posesearch.pose.descriptors.measures import MEASURES

    rng = np.random.default_rng(0)
    truth = random_poses(rng, 300, spread=0.5)
    estimates = swung(truth, rng.normal(0, 1, (300, 8)) * [0.02, 0.02, 1, 1, 0, 0, 0, 0])
    people = Annotated(
        truth, estimates, np.ones(300, bool), np.full(300, "flic"), np.arange(300), np.full(300, "")
    )
    spectrum = fit_limbs.fit_spectrum([people], LIMBS.statistics.mean)
    measures = np.array([measure.name for measure in MEASURES])[MEASURE_OF]
    assert spectrum[measures == "upper_arm"].sum() > 2 * spectrum[measures == "lower_arm"].sum()
