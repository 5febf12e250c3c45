"""The neural estimator."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import PIL.Image
import pytest

import posesearch
from posesearch.demo import Actor, draw, write_picture
from posesearch.estimators.neural import NeuralEstimator, candidates
from posesearch.estimators.neural.detector import Detections
from posesearch.pose.poses import Poses
from posesearch.pose.skeleton import COCO_NAMES


def worst_error(person, truth):
    return (
        np.linalg.norm(person.pose.sticks[0, :5] - truth.sticks[0, :5], axis=2).max() / truth.torso_length[0]
    )


def test_everybody_is_found_once_and_numbered_from_the_left(tmp_path):
    actors = [Actor("hips", x=0.2, size=0.2), Actor("waving", x=0.5, look=1), Actor("folded", x=0.8, look=2)]
    people = posesearch.estimate(write_picture(tmp_path / "three.png", *actors))
    assert [person.number for person in people] == [1, 2, 3]
    assert max(worst_error(person, actor.at()) for person, actor in zip(people, actors, strict=True)) < 0.25


def test_a_person_has_a_stickman_in_buffy_order_a_box_and_coco_joints(tmp_path):
    (person,) = posesearch.estimate(str(write_picture(tmp_path / "one.png", "t-pose")))
    torso, left_upper, right_upper, left_lower, right_lower, head = person.stickman
    assert head[:, 1].max() < torso[0, 1] < torso[1, 1]
    assert left_lower[1, 0] < left_upper[1, 0] < torso[0, 0] < right_upper[1, 0] < right_lower[1, 0]
    assert tuple(person.joints) == COCO_NAMES
    assert person.joints["right_wrist"][:2] == pytest.approx(left_lower[1])
    assert person.box[0] <= left_lower[1, 0] and person.box[2] >= right_lower[1, 0]


def test_an_empty_room_has_nobody(tmp_path):
    assert posesearch.estimate(write_picture(tmp_path / "room.png")) == []


def test_small_people_in_a_crowd_are_found(tmp_path):
    crowd = [Actor("rest", (n % 8 + 0.5) / 8, (n // 8 + 0.3) / 2, 0.1, look=n) for n in range(16)]
    assert len(posesearch.estimate(write_picture(tmp_path / "crowd.png", *crowd, size=(1920, 1080)))) == 16


@pytest.mark.parametrize("turns", [1, 2])
def test_somebody_lying_or_upside_down_is_posed(tmp_path, turns):
    PIL.Image.fromarray(np.rot90(draw([Actor("hips")], size=(400, 400)), turns)).save(tmp_path / "turned.png")
    (person,) = posesearch.estimate(tmp_path / "turned.png")
    dx, dy = np.diff(person.stickman[0], axis=0)[0]
    assert np.exp(1j * np.arctan2(dy, dx)) == pytest.approx(1j * (-1j) ** turns, abs=0.15)


def test_limbs_beyond_the_frame_or_in_its_black_bars_are_unseen(tmp_path):
    close_up = draw([Actor("rest", y=0.62, size=0.62)])
    PIL.Image.fromarray(close_up).save(tmp_path / "plain.png")
    PIL.Image.fromarray(np.pad(close_up, [(140, 140), (0, 0), (0, 0)])).save(tmp_path / "bars.png")
    (plain,), (barred,) = (posesearch.estimate(tmp_path / name) for name in ("plain.png", "bars.png"))
    assert plain.joints["left_wrist"][2] == barred.joints["left_wrist"][2] == 0
    np.testing.assert_allclose(barred.stickman - [0, 140], plain.stickman, atol=0.1)


def test_a_speck_that_is_taken_for_a_body_does_not_hide_the_face_it_is_on(monkeypatch):
    truth = (actor := Actor("hips")).at()
    marks = truth.at("nose")[:, None] + [[0, 3], [0, -1], [0, 0], [0, -1]]
    speck = Detections(np.zeros((1, 4)), np.array([0.9]), marks)
    monkeypatch.setattr(candidates, "detect", lambda *arguments: speck)
    (found,) = NeuralEstimator().spot(draw([actor]), Poses.empty()).sticks
    assert np.abs(found[:5] - truth.sticks[0, :5]).max() < 0.25 * truth.torso_length[0]


def test_threads_may_estimate_at_once(tmp_path):
    pictures = [write_picture(tmp_path / f"{name}.png", name) for name in ("hips", "t-pose")]
    alone = [posesearch.estimate(picture)[0].stickman for picture in pictures]
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(
            [people[0].stickman for people in pool.map(posesearch.estimate, pictures * 2)], alone * 2
        )


def test_the_networks_print_nothing(demo_query):
    script = f"import posesearch; assert posesearch.estimate({str(demo_query)!r})"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert done.stdout + done.stderr == b""
