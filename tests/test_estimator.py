"""The neural estimator."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import PIL.Image
import pytest

import posesearch
from posesearch.demo import Actor, draw, write_picture
from posesearch.estimators.limb_ownership import without_borrowed_limbs
from posesearch.estimators.neural import NeuralEstimator, candidates
from posesearch.estimators.neural.detector import Detections
from posesearch.estimators.view import View
from posesearch.pose.poses import SEEN, Poses
from posesearch.pose.skeleton import COCO, COCO_NAMES, POINTS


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


@pytest.mark.parametrize("surround", [0, 110], ids=["black", "grey"])
def test_the_small_people_of_a_wide_shot_are_found_in_a_picture_and_in_a_video(surround):
    actors = [Actor("hips", x=0.3), Actor("rest", x=0.7, look=1)]
    frame = np.full((1080, 1920, 3), surround, np.uint8)
    frame[300:460, 1200:1440] = draw(actors, size=(240, 160))
    view = View.of(SimpleNamespace(image=frame, size=(1920, 1080)))
    estimator = NeuralEstimator()
    for found in (estimator.estimate(view.image), estimator.spot(view.image, Poses.empty(), thorough=True)):
        assert sorted(view.outward(found).at("neck")[:, 0]) == pytest.approx([1272, 1368], abs=6)


def two_people_reaching(gap):
    """Two figures whose inner arms point at each other, with their wrists `gap` forearms apart."""
    one = Actor("t-pose").at()
    reach = one.at("left_wrist")[0, 0] - one.at("right_wrist")[0, 0]
    forearm = one.at("left_wrist")[0, 0] - one.at("left_elbow")[0, 0]
    both = Poses.join([one, one.transformed(1, (reach + gap * forearm, 0))])
    both.points[:, :, 3] = [[0.9], [0.7]]
    return both


def test_an_arm_that_two_people_claim_goes_to_the_surer_one():
    both = two_people_reaching(gap=-1)
    lost = both.points[..., 3] != without_borrowed_limbs(both).points[..., 3]
    assert not lost[0].any()
    assert {POINTS[point] for point in np.flatnonzero(lost[1])} == {"right_elbow", "right_wrist"}


def test_two_people_whose_hands_meet_both_keep_their_arms():
    both = two_people_reaching(gap=0.3)
    np.testing.assert_array_equal(without_borrowed_limbs(both).points, both.points)


def test_a_neighbours_arm_is_not_taken_for_a_leg(data):
    people = posesearch.estimate(data / "tv_hard" / "handShake_0003.avi", at=2.4)
    assert people[1].joints["right_wrist"][2] >= SEEN
    assert all(person.joints[f"{side}_knee"][2] < SEEN for person in people for side in ("left", "right"))


def test_most_people_in_real_photographs_are_found_with_their_real_limbs(data):
    """Of people with shoulders and 100 pixels of height. A joint is right within a tenth of their size."""
    coco = json.loads((data / "coco" / "keypoints.json").read_text())
    limbs = [
        COCO_NAMES.index(name) for name in COCO_NAMES if name.endswith(("elbow", "wrist", "knee", "ankle"))
    ]
    found, right, recovered = [], [], []
    for image in coco["images"][::5]:
        people = Poses.join(
            [person.pose for person in posesearch.estimate(data / "coco" / image["file_name"])]
        )
        for annotation in (each for each in coco["annotations"] if each["image_id"] == image["id"]):
            truth, (width, height) = np.reshape(annotation["keypoints"], (17, 3)), annotation["bbox"][2:]
            if height < 100 or not truth[5:7, 2].all():
                continue
            gaps = np.linalg.norm(people.at("neck") - truth[5:7, :2].mean(0), axis=1) / np.sqrt(
                width * height
            )
            found.append(gaps.min(initial=1) < 0.2)
            ours = people.points[gaps.argmin(), COCO][limbs] if found[-1] else np.zeros((len(limbs), 4))
            is_near = np.linalg.norm(ours[:, :2] - truth[limbs, :2], axis=1) < 0.1 * np.sqrt(width * height)
            is_reported = ours[:, 3] >= SEEN
            right += list(is_near[is_reported])
            recovered += list((is_near & is_reported)[truth[limbs, 2] == 2])
    assert np.mean(found) > 0.8 and np.mean(right) > 0.87 and np.mean(recovered) > 0.58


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
