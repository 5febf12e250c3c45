from itertools import product

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from posesearch.estimators.pictorial.inference import Joint, marginals, repulsive_marginals

quick = settings(derandomize=True, deadline=None, max_examples=40)


def pairwise_table(joint, parent_shape, child_shape):
    """The kinematic prior, written out for every pair of states."""
    table = np.zeros((np.prod(parent_shape), np.prod(child_shape)))
    for (m, (size, o, y, x)), (n, (_, child_o, child_y, child_x)) in product(
        enumerate(np.ndindex(parent_shape)), enumerate(np.ndindex(child_shape))
    ):
        dx, dy = joint.offsets[size, o]
        if max(abs(child_x - x - dx), abs(child_y - y - dy)) <= joint.radius:
            table[m, n] = joint.turns[(child_o - o) % parent_shape[1]]
    return table


def whole_distribution(potentials, joints):
    """With one axis for each part."""
    factors = [item for part, potential in enumerate(potentials) for item in (potential.ravel(), [part])]
    for joint in joints:
        table = pairwise_table(joint, potentials[joint.parent].shape, potentials[joint.child].shape)
        factors += [table, [joint.parent, joint.child]]
    return np.einsum(*factors, range(len(potentials)))


@quick
@given(
    seed=st.integers(0, 10**6),
    parts=st.integers(2, 4),
    orientations=st.integers(1, 4),
    grid=st.sampled_from([(2, 2), (1, 4), (3, 2)]),
)
def test_tree_inference_equals_brute_force(seed, parts, orientations, grid):
    random = np.random.default_rng(seed)
    potentials = [random.lognormal(0, 2, (random.integers(1, 3), orientations, *grid)) for _ in range(parts)]
    joints = []
    for child in range(1, parts):
        parent = random.integers(child)
        offsets = random.integers(-2, 3, (len(potentials[parent]), orientations, 2))
        offsets[0, 0] = 0  # so that some pose is possible
        joints.append(Joint(parent, child, offsets, random.integers(3), random.dirichlet([1] * orientations)))
    whole = whole_distribution(potentials, joints)
    for part, marginal in enumerate(marginals(potentials, joints)):
        expected = whole.sum(tuple(axis for axis in range(parts) if axis != part)) / whole.sum()
        np.testing.assert_allclose(marginal.ravel(), expected, atol=1e-7)


def test_repulsion_parts_two_arms_that_reach_the_same_pixels_from_opposite_sides():
    torso, (arm, other) = np.zeros((1, 8, 9, 9)), np.full((2, 1, 8, 9, 9), 1e-9)
    torso[0, 0, 4, 4], arm[0, 0, 4, 1], other[0, 4, 4, 7], other[0, 2, 4, 7] = 1, 1, 1, 0.5
    joints = [Joint(0, child, np.zeros((1, 8, 2), int), 3, np.full(8, 1 / 8)) for child in (1, 2)]
    turns = np.arange(8) * np.pi / 4
    centres = np.rint(3 * np.column_stack([np.cos(turns), np.sin(turns)])).astype(int)
    assert marginals([torso, arm, other], joints)[2].sum((0, 2, 3)).argmax() == 4
    parted = repulsive_marginals([torso, arm, other], joints, {(1, 2): centres})
    assert parted[1].sum((0, 2, 3)).argmax() == 0
    np.testing.assert_allclose(parted[2][0, 2, 4, 7], 0.5 / (0.5 + 0.1), atol=1e-3)
