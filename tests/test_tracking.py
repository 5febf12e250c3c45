import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from posesearch.indexer.tracking.cliques import affinity, partition


def box(x, side=100):
    return [x - side / 2, -side / 2, x + side / 2, side / 2]


def tracks_of(frames):
    """Frames map names to boxes; each track comes back as the names in it."""
    names = [name for frame in frames for name in frame]
    boxes = [np.reshape(list(frame.values()), (-1, 4)) for frame in frames]
    return sorted("".join(names[member] for member in track) for track in partition(boxes))


@pytest.mark.parametrize(("steps", "damping"), [(1, 1), (2, np.exp(-1 / 4)), (3, np.exp(-1))])
def test_affinity_is_iou_damped_over_time(steps, damping):
    assert affinity(np.array([box(0)]), np.array([box(50)]), steps)[0, 0] == pytest.approx(damping / 3)


def test_people_who_cross_at_different_depths_keep_their_tracks():
    frames = [{"a": box(12 * t), "b": box(240 - 12 * t, 65)} for t in range(21)]
    assert tracks_of(frames) == ["a" * 21, "b" * 21]


def test_people_of_one_size_who_pass_through_each_other_go_the_way_they_were_followed():
    frames = [np.array([box(10 * t), box(90 - 10 * t)]) for t in range(10)]
    followed = [list(range(0, 20, 2)), list(range(1, 20, 2))]
    assert partition(frames) != followed
    assert partition(frames, [1, 2] * 10) == followed


def test_a_person_hidden_while_crossing_is_picked_up_again():
    frames = [{"a": box(8 * t)} | ({} if t in (10, 11) else {"b": box(160 - 8 * t, 65)}) for t in range(21)]
    assert tracks_of(frames) == ["a" * 21, "b" * 19]


@pytest.mark.parametrize(("missed", "tracks"), [(1, 1), (3, 1), (6, 2)])
def test_a_track_bridges_a_few_missed_detections_but_not_many(missed, tracks):
    assert len(tracks_of([{"a": box(0)}] * 5 + [{}] * missed + [{"a": box(5)}] * 5)) == tracks


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.lists(st.tuples(st.integers(0, 200), st.integers(40, 150)), max_size=4), max_size=12))
def test_every_detection_is_in_one_track_and_no_track_has_two_of_a_frame(frames):
    tracks = partition([np.reshape([box(*place) for place in frame], (-1, 4)) for frame in frames])
    frame_of = [t for t, frame in enumerate(frames) for _ in frame]
    assert sorted(member for track in tracks for member in track) == list(range(len(frame_of)))
    assert all(len({frame_of[member] for member in track}) == len(track) for track in tracks)
