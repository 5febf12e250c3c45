"""Each descriptor against a plain, slow reading of its formula."""

from itertools import combinations, product

import numpy as np
import pytest
from bodies import figure, hiding, random_poses
from hypothesis import given, settings
from hypothesis import strategies as st

from posesearch import media
from posesearch.demo import Actor, write_picture
from posesearch.pose.descriptors import load_descriptor, paper
from posesearch.pose.descriptors.appearance import appearance_of, windows
from posesearch.pose.descriptors.frame import WINDOW
from posesearch.pose.poses import Poses
from posesearch.pose.skeleton import points
from posesearch.query.poses.probes import pose_probe

seeds = st.integers(0, 2**32 - 1)
quick = settings(derandomize=True, deadline=None, max_examples=10)


def ambiguous(seed):
    """One pose whose six parts have two states each."""
    rng = np.random.default_rng(seed)
    both = random_poses(rng, 2)
    states = np.concatenate(both.part_states[:, :6], 1)
    states[..., 0] = rng.dirichlet([2, 2], 6)
    return Poses(both.points[:1], states[None])


def plain_states(pose):
    size, neck = pose.torso_length[0], pose.at("neck")[0]
    return [
        [
            (w, (x - neck[0]) / size, (y - neck[1]) / size, angle, length / size)
            for w, x, y, angle, length in part
        ]
        for part in pose.states[0].astype(float)
    ]


def bell(value, low, high, bins, spread=paper.PLACE_SPREAD):
    middles = np.array([low + (high - low) * (n + 0.5) / bins for n in range(bins)])
    mass = np.exp(-((middles - value) ** 2) / 2 / spread**2)
    return mass / mass.sum()


def circular_bell(angle, bins):
    mass = np.exp(np.cos(2 * np.pi * np.arange(bins) / bins - angle) / paper.ANGLE_SPREAD**2)
    return mass / mass.sum()


def plain_a(pose):
    return [
        sum(
            w
            * np.einsum(
                "y,x,t", bell(y, *WINDOW[1::2], 20), bell(x, *WINDOW[::2], 16), circular_bell(angle, 8)
            )
            for w, x, y, angle, _ in part
        )
        for part in plain_states(pose)
    ]


def plain_b(pose):
    parts = plain_states(pose)
    orientations = [sum(w * circular_bell(angle, 24) for w, _, _, angle, _ in part) for part in parts]
    angles, offsets = [], []
    for i, j in combinations(range(6), 2):
        angles.append(np.zeros(24))
        for a, b in product(range(24), repeat=2):
            angles[-1][(a - b) % 24] += orientations[i][a] * orientations[j][b]
        spread = paper.PLACE_SPREAD * 2**0.5
        offsets.append(
            sum(
                s[0]
                * t[0]
                * np.outer(bell(s[2] - t[2], -1.8, 1.8, 9, spread), bell(s[1] - t[1], -1.4, 1.4, 7, spread))
                for s, t in product(parts[i], parts[j])
            )
        )
    return orientations + angles + offsets


def plain_c(pose):
    maps = np.zeros((6, 20, 16))
    for n, part in enumerate(plain_states(pose)):
        for (w, x, y, angle, length), row, column in product(part, range(20), range(16)):
            place = WINDOW[:2] + (WINDOW[2:] - WINDOW[:2]) * [(column + 0.5) / 16, (row + 0.5) / 20]
            offset = complex(*(place - [x, y])) * np.exp(-1j * angle)
            depths = np.array([length / 2 - abs(offset.real), paper.PART_WIDTHS[n] / 2 - abs(offset.imag)])
            maps[n, row, column] += w / np.prod(1 + np.exp(-2 * depths / paper.PLACE_SPREAD))
    return maps


def similarity(name, query, other, parts="full", mirror=False):
    descriptor = load_descriptor(name)
    return pose_probe(query, descriptor, parts, mirror)(descriptor.describe(other))[0][0]


@pytest.mark.parametrize(("name", "size"), [("A", 15360), ("B", 1449), ("C", 1920)])
def test_the_descriptors_have_the_papers_sizes(name, size):
    assert load_descriptor(name).describe(figure("hips")).shape == (1, size)


@pytest.mark.parametrize(("name", "plain"), [("A", plain_a), ("B", plain_b)])
@quick
@given(seed=seeds)
def test_a_and_b_score_the_combined_bhattacharyya_similarity(name, plain, seed):
    query, other = ambiguous(seed), ambiguous(seed + 1)
    expected = sum(np.sqrt(p * q).sum() for p, q in zip(plain(query), plain(other), strict=True))
    assert similarity(name, query, other) == pytest.approx(expected, rel=2e-3)


@settings(quick, max_examples=3)
@given(seed=seeds)
def test_c_scores_the_overlap_of_soft_segmentations(seed):
    query, other = ambiguous(seed), ambiguous(seed + 1)
    assert similarity("C", query, other) == pytest.approx((plain_c(query) * plain_c(other)).sum(), rel=1e-3)


@pytest.fixture
def two_windows(tmp_path):
    actors = Actor("hips", x=0.3), Actor("waving", x=0.7, look=1)
    frame = media.read_frame(write_picture(tmp_path / "two.png", *actors))
    poses = Poses.join([actor.at() for actor in actors])
    return frame, Poses(poses.points, None, appearance_of(frame, poses))


def test_hog_scores_the_negative_euclidean_distance(two_windows):
    frame, poses = two_windows
    assert windows(frame, poses)[0].shape == (130, 116, 3)
    distance = np.linalg.norm(np.diff(poses.appearance.astype(float), axis=0))
    assert similarity("hog", poses[:1], poses[1:]) == pytest.approx(-distance, rel=1e-3)


def test_mirrored_hog_is_that_of_the_flipped_picture(two_windows, tmp_path):
    import PIL.Image

    frame, poses = two_windows
    PIL.Image.fromarray(frame.image[:, ::-1]).save(tmp_path / "flipped.png")
    truth = appearance_of(media.read_frame(tmp_path / "flipped.png"), poses.mirrored(frame.size[0])).astype(
        float
    )
    error = np.linalg.norm(load_descriptor("hog").mirrored(poses).appearance - truth)
    assert error < 0.3 * np.linalg.norm(poses.appearance - truth)


@pytest.mark.parametrize("name", ["limbs", "A", "B", "C"])
@quick
@given(seed=seeds, scale=st.floats(0.2, 9), shift=st.floats(-900, 900))
def test_place_and_size_make_no_difference(name, seed, scale, shift):
    poses, descriptor = random_poses(np.random.default_rng(seed), 3), load_descriptor(name)
    moved = poses.transformed(scale, (shift, -shift))
    np.testing.assert_allclose(descriptor.describe(moved), descriptor.describe(poses), atol=5e-3)


@pytest.mark.parametrize("name", ["limbs", "A", "B", "C"])
def test_a_mirror_image_matches_fully_only_with_mirroring_on(name):
    pose = figure("waving")
    own = similarity(name, pose, pose)
    assert similarity(name, pose, pose.mirrored(), mirror=True) == pytest.approx(own, rel=1e-3)
    assert similarity(name, pose, pose.mirrored()) < 0.9 * own


@pytest.mark.parametrize("name", ["limbs", "A", "B", "C"])
def test_unseen_limbs_never_count_as_a_match(name):
    invented = hiding(figure("hips"), *points("left_elbow", "right_elbow", "left_wrist", "right_wrist"))
    assert similarity(name, figure("hips"), invented, "arms") == 0
    rough = random_poses(np.random.default_rng(0), 1, "hips", 0.3)
    assert similarity(name, figure("hips"), invented, "upper") < similarity(
        name, figure("hips"), rough, "upper"
    )


@pytest.mark.parametrize("name", ["limbs", "A", "B", "C"])
def test_a_limb_that_is_too_faint_to_be_drawn_counts_for_nothing_wherever_it_lies(name):
    hips, rest = (Poses(figure(pose).points.copy()) for pose in ("hips", "rest"))
    for each in (hips, rest):
        each.points[:, points("left_elbow", "left_wrist"), 3] = 0.49
    right_arm = points("right_elbow", "right_wrist")
    rest.points[:, right_arm] = hips.points[:, right_arm]
    faint = similarity(name, figure("hips"), hips, "arms")
    assert faint == pytest.approx(similarity(name, figure("hips"), rest, "arms"))
    assert faint < 0.6 * similarity(name, figure("hips"), figure("hips"), "arms")


def test_limbs_unseen_in_the_query_are_left_out():
    query = hiding(figure("hips"), *points("left_elbow", "left_wrist"))
    other = Poses(figure("hips").points.copy())
    other.points[:, points("left_elbow", "left_wrist"), 1] -= 120
    assert similarity("limbs", query, other, None) == pytest.approx(1, abs=1e-4)


def test_sides_are_the_bodys_own_for_somebody_seen_from_behind():
    front = figure("waving")
    back = Poses(front.points * np.array([-1, 1, -1, 1], np.float32))
    for parts in ("left-arm", "right-arm"):
        assert similarity("limbs", front, back, parts) == pytest.approx(
            similarity("limbs", front, front, parts)
        )


def test_standing_legs_hardly_count_unless_asked_for_but_sitting_ones_do():
    legs = points("left_knee", "right_knee", "left_ankle", "right_ankle")
    whole = similarity("limbs", figure("hips"), figure("hips"), None)
    assert similarity("limbs", figure("hips"), hiding(figure("hips"), *legs), None) > whole - 0.05
    assert similarity("limbs", figure("hips"), hiding(figure("hips"), *legs), "full") < whole - 0.1
    assert similarity("limbs", figure("sitting"), hiding(figure("sitting"), *legs), None) < 0.8
