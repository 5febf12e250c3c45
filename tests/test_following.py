"""Following people between key frames: where poses are spent, and which limbs count as seen."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from posesearch import Library, media
from posesearch.demo import Actor, Shot, moves, write_film
from posesearch.indexer.tracking.limb_checks import KeyPoses, with_checked_limbs
from posesearch.indexer.tracking.motion_gate import MotionGate
from posesearch.pose.poses import SEEN, Poses
from posesearch.pose.skeleton import PART, POINT

CLOCK = np.arange(100) / 25


def indexed(path, database, **options):
    with Library(database) as library:
        library.index([path], **{"jobs": 1} | options)
        return library.arrays()


def thigh_angles(table):
    """The degrees from straight down of every thigh that is seen."""
    poses, thighs = Poses(table["points"]), [PART["left_thigh"], PART["right_thigh"]]
    across, down = np.diff(poses.sticks[:, thighs], axis=2)[:, :, 0].transpose(2, 0, 1)
    return np.degrees(np.abs(np.arctan2(across, down)))[poses.visibility[:, thighs] >= SEEN]


def test_the_peak_of_a_real_kick_is_in_the_default_index(data, own_library):
    table = indexed(data / "interactions" / "30_6_2.avi", own_library)
    assert thigh_angles(table).max() == pytest.approx(101, abs=10)
    assert table["key"].mean() < 0.5


def test_a_small_quick_wave_is_posed_at_every_step_and_a_resting_arm_is_not(tmp_path, own_library):
    raised = Actor("waving", size=0.36).at()

    def waving(time):
        table = raised.points.copy()
        side = "left" if raised.at("left_wrist")[0, 1] < raised.at("right_wrist")[0, 1] else "right"
        hand = [POINT[f"{side}_{name}"] for name in ("wrist", "index", "pinky", "thumb")]
        table[:, hand, 0] += 0.12 * raised.torso_length[0] * np.sin(2 * np.pi * 2.3 * max(time - 2, 0))
        return Poses(table)

    film = write_film(tmp_path / "wave.mp4", [Shot([Actor(waving, size=0.36)], 4)], size=(480, 270))
    table = indexed(film.path, own_library)
    keys = table["time"][table["key"]]
    assert (keys < 1.8).sum() <= 2 and np.diff(keys[keys > 2.2]).max() < 0.21


def test_jobs_and_resuming_change_nothing_where_frames_are_left_undecoded(tmp_path):
    walker = Actor(moves({6: "rest", 6.3: "star", 7: "hips"}), x=lambda time: 0.2 + time / 40)
    path = write_film(tmp_path / "film.mp4", [Shot([walker], 17)], size=(320, 180)).path
    assert len(media.probe_media(path).seams) > 1
    assert not all(frame.decoded for frame in media.read_frames(path, draft=True))

    def stop(report):
        if report.seconds:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        indexed(path, tmp_path / "resumed.db", progress=stop)
    plain = indexed(path, tmp_path / "plain.db")
    for other in (indexed(path, tmp_path / "resumed.db"), indexed(path, tmp_path / "two.db", jobs=2)):
        assert all(np.array_equal(plain[name], other[name]) for name in ("time", "points", "key"))


def textured_frame(time, shift=0):
    """A 640 x 360 frame of soft blotches, moved to the right by some pixels."""
    blotches = np.random.default_rng(0).integers(0, 256, (24, 42, 3), np.uint8)
    image = np.roll(cv2.resize(blotches, (640, 360), interpolation=cv2.INTER_CUBIC), shift, 1)
    thumbnail = cv2.resize(image, (128, 72), interpolation=cv2.INTER_AREA)
    return SimpleNamespace(time=time, size=(640, 360), image=image, thumbnail=thumbnail)


@pytest.mark.parametrize("torso", [15, 120])
def test_the_gate_follows_small_and_large_people_through_a_pan(torso):
    pose = Actor("hips").at()
    pose = pose.transformed(torso / pose.torso_length[0])
    pose = pose.transformed(1, (320, 90) - pose.at("neck")[0])
    gate = MotionGate(textured_frame(0), pose)
    gate.advance(textured_frame(0.12, shift=5))
    assert gate.predicted.at("neck")[0] == pytest.approx([325, 90], abs=1)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.floats(1e-6, 100), st.floats(-5000, 5000), st.floats(-5000, 5000))
def test_a_pose_of_any_size_and_place_holds_while_nothing_moves(scale, x, y):
    gate = MotionGate(textured_frame(0), Actor("waving").at().transformed(scale, (x, y)))
    gate.advance(textured_frame(0.12))
    assert gate.is_still and not gate.is_due()


def seen_wrists(numbers, poses):
    """Whether the left wrist is seen in each frame from the first key pose to the last, after the checks."""
    (person,) = with_checked_limbs([KeyPoses(np.array(numbers), Poses.join(poses))], CLOCK)
    frames = person.poses.between(person.places(np.arange(numbers[0], numbers[-1] + 1)))
    return (frames.points[:, POINT["left_wrist"], 3] >= SEEN).tolist()


def figure(name, wrist=0.9):
    pose = Actor(name).at()
    pose.points[:, POINT["left_wrist"], 3] = wrist
    return pose


def test_a_limb_is_unseen_between_two_distant_key_poses():
    poses = [figure("rest")] * 2 + [figure("arms-up")] * 2
    assert seen_wrists([0, 9, 14, 23], poses) == [True] * 10 + [False] * 4 + [True] * 10


@pytest.mark.parametrize(("frames", "is_kept"), [(1, False), (8, True)])
def test_a_limb_that_shows_for_an_instant_is_unseen(frames, is_kept):
    poses = [figure("rest", 0.1)] * 5 + [figure("rest", 0.8)] * frames + [figure("rest", 0.1)] * 5
    assert seen_wrists(range(len(poses)), poses) == [False] * 5 + [is_kept] * frames + [False] * 5


def test_a_faint_limb_that_is_there_throughout_stays():
    assert all(seen_wrists([0, 12], [figure("rest", 0.52)] * 2))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.dictionaries(
        st.integers(0, 90),
        st.tuples(st.sampled_from(["rest", "star", "hips"]), st.floats(0, 1)),
        min_size=1,
        max_size=8,
    )
)
def test_the_checks_move_no_joint_and_only_ever_hide(keys):
    before = KeyPoses(np.array(sorted(keys)), Poses.join([figure(*keys[number]) for number in sorted(keys)]))
    (after,) = with_checked_limbs([before], CLOCK)
    frames = np.arange(min(keys), max(keys) + 1)
    old, new = (person.poses.between(person.places(frames)).points for person in (before, after))
    np.testing.assert_allclose(new[..., :3], old[..., :3], atol=0.01)
    assert (new[..., 3] <= old[..., 3] + 1e-5).all()


@pytest.mark.parametrize("rows_before", [0, 1, 2])
def test_a_frame_halfway_between_key_poses_has_one_appearance_whatever_else_is_stored(rows_before):
    rows = rows_before + 2
    keys = Poses(
        Poses.join([figure("rest")] * rows).points, appearance=np.arange(rows)[:, None] - rows_before
    )
    assert keys.between(rows_before + np.array([0.5, 0.51])).appearance.tolist() == [[0], [1]]
