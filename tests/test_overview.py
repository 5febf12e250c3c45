import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from posesearch import Library
from posesearch.demo.script import HELD
from posesearch.query.overview import common_poses, densest_groups


def holds(pose, person):
    return any(start - 0.2 <= person.time <= end + 0.2 for start, end in HELD[pose])


def test_the_pose_that_is_held_longest_comes_first(demo_library):
    first, *others = common_poses(demo_library.store)
    assert first.name == "hips"
    assert len({person.track for person in first.examples}) == 4
    assert all(holds("hips", person) for person in first.examples)
    assert first.share > others[0].share
    assert sum(pose.share for pose in (first, *others)) <= 1 + 1e-9


def test_an_empty_library_has_no_common_poses(own_library):
    with Library(own_library) as library:
        assert common_poses(library.store) == []


@settings(derandomize=True, max_examples=40, deadline=None)
@given(arrays(bool, st.integers(1, 12).map(lambda n: (n, n))))
def test_groups_cover_everything_once_in_falling_size(links):
    alike = links | links.T | np.eye(len(links), dtype=bool)
    groups = densest_groups(alike, len(alike))
    sizes = [len(members) for _, members in groups]
    assert sorted(np.concatenate([members for _, members in groups])) == list(range(len(alike)))
    assert sizes == sorted(sizes, reverse=True)
    assert all(alike[centre, members].all() for centre, members in groups)
