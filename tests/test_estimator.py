"""The neural estimator, and how its models arrive."""

import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import PIL.Image
import platformdirs
import pytest

import posesearch
from posesearch.demo import Actor, draw, write_picture
from posesearch.estimators import models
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


@pytest.fixture
def offline(tmp_path, monkeypatch):
    """An empty cache, and a pip that knows only one local folder, which is empty too."""
    contents = {name: models.model_bytes(name) for name in models.SHA256}
    (tmp_path / "index").mkdir()
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.delenv("POSESEARCH_MODELS", raising=False)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "index"))
    return contents


def publish(folder, contents):
    with zipfile.ZipFile(folder / "mediapipe-0.10.21-py3-none-any.whl", "w") as wheel:
        wheel.writestr(
            "mediapipe-0.10.21.dist-info/METADATA",
            "Metadata-Version: 2.1\nName: mediapipe\nVersion: 0.10.21\n",
        )
        wheel.writestr("mediapipe-0.10.21.dist-info/WHEEL", "Wheel-Version: 1.0\n")
        for name, content in contents.items():
            wheel.writestr(f"mediapipe/modules/some/{name}", content)


def test_without_a_network_one_message_says_how_to_supply_the_models(offline, cli, tmp_path):
    code, _, err = cli("index", *(write_picture(tmp_path / f"{n}.png", "hips", set=n) for n in range(3)))
    assert code == 1
    assert err.count("Error:") == 1 and "POSESEARCH_MODELS" in err and "pip download" in err


def test_a_damaged_model_is_fetched_again_also_by_two_first_runs_at_once(offline, tmp_path):
    publish(tmp_path / "index", offline)
    (tmp_path / "cache/models").mkdir(parents=True)
    (tmp_path / "cache/models" / models.FACE).write_bytes(offline[models.FACE][:1000])
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(models.model_bytes, [models.FACE] * 2)) == [offline[models.FACE]] * 2
    assert {path.name for path in (tmp_path / "cache/models").iterdir()} == set(offline)


def test_a_model_with_another_checksum_is_refused(offline, tmp_path):
    publish(tmp_path / "index", dict.fromkeys(offline, b"something else"))
    with pytest.raises(posesearch.Error, match="checksum"):
        models.model_bytes(models.FACE)


def test_a_named_folder_supplies_the_models_and_nothing_is_fetched(offline, tmp_path, monkeypatch):
    (tmp_path / models.FACE).write_bytes(offline[models.FACE])
    monkeypatch.setenv("POSESEARCH_MODELS", str(tmp_path))
    assert models.model_bytes(models.FACE) == offline[models.FACE]
    with pytest.raises(posesearch.Error, match=f"{models.BODY} is missing"):
        models.model_bytes(models.BODY)
    assert not (tmp_path / "cache").exists()


def test_the_networks_print_nothing(demo_query):
    script = f"import posesearch; assert posesearch.estimate({str(demo_query)!r})"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert done.stdout + done.stderr == b""
