"""The top-down estimator on ONNX Runtime: generated networks, and TinyPose where it is at hand."""

import json
import shutil
from pathlib import Path

import av
import networks
import numpy as np
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from networks import CONFIG, draw, figure, write_estimator

import posesearch
from posesearch import Error, Library, media
from posesearch.estimators import ESTIMATORS, fingerprint, load_estimator
from posesearch.estimators.onnx.geometry import same_person
from posesearch.estimators.onnx.keypoints import decode_heatmaps
from posesearch.estimators.onnx.landmarks import to_poses
from posesearch.estimators.onnx.network import Network
from posesearch.pose.poses import Poses
from posesearch.pose.skeleton import COCO, COCO_NAMES, POINT

SIZE = (480, 270)
LEFT, RIGHT = figure(120, 30, 200), figure(340, 60, 170)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_estimator(tmp_path_factory.mktemp("estimator"))


@pytest.fixture
def picture(tmp_path):
    PIL.Image.fromarray(draw(SIZE, LEFT, RIGHT)).save(tmp_path / "two.png")
    return tmp_path / "two.png"


@pytest.fixture
def calls(monkeypatch):
    """The names of the networks that are run."""
    names, run = [], Network.__call__
    monkeypatch.setattr(
        Network, "__call__", lambda self, image: names.append(Path(self.name).stem) or run(self, image)
    )
    return names


def assert_shows(poses, *figures, within=0.03):
    assert len(poses) == len(figures)
    for points, truth in zip(poses.points[np.argsort(poses.at("neck")[:, 0])], figures, strict=True):
        np.testing.assert_allclose(points[COCO, :2], truth, atol=within * np.ptp(truth[:, 1]))


def spotted(folder, image, **options):
    return load_estimator(folder).spot(image, Poses.empty(), **options)


@pytest.mark.parametrize("output", ["heatmaps", "simcc"])
def test_everybody_in_a_picture_is_posed_from_heat_maps_or_simcc(cli, tmp_path, picture, output):
    folder = write_estimator(tmp_path / "networks", output)
    people = posesearch.estimate(picture, estimator=str(folder))
    assert [person.number for person in people] == [1, 2]
    assert_shows(Poses.join([person.pose for person in people]), LEFT, RIGHT)
    assert min(visibility for _, _, visibility in people[0].joints.values()) > 0.5


def test_depth_and_the_points_that_coco_lacks_are_not_invented(folder):
    poses = spotted(folder, draw(SIZE, LEFT))
    assert not poses.points[..., 2].any()
    assert poses.points[0, POINT["left_index"], 3] == poses.points[0, POINT["left_mouth"], 3] == 0
    np.testing.assert_array_equal(poses.at("left_index"), poses.at("left_wrist"))


@pytest.mark.parametrize("size", [(1, 1), (3, 900), (900, 3), (320, 180)])
def test_an_empty_picture_of_any_shape_shows_nobody(folder, size):
    assert len(load_estimator(folder).estimate(draw(size))) == 0


def test_a_box_of_another_class_is_nobody(tmp_path):
    (write_estimator(tmp_path) / "detector.onnx").write_bytes(networks.plate_detector(labels=(16, 0)))
    assert_shows(spotted(tmp_path, draw(SIZE, LEFT, RIGHT)), RIGHT)


def test_a_large_picture_gives_the_same_poses_in_its_own_pixels(folder):
    assert_shows(spotted(folder, draw((2400, 1350), 5 * LEFT, 5 * RIGHT)), 5 * LEFT, 5 * RIGHT)


def test_small_people_in_a_wide_shot_are_found_in_tiles_once_each(folder):
    small = figure(900, 500, 110), figure(2150, 900, 110)
    image = draw((4800, 2700), *small)
    assert len(spotted(folder, image)) == 0
    assert_shows(spotted(folder, image, thorough=True), *small, within=0.05)


def test_known_people_are_not_posed_again_when_looking_for_newcomers(folder, calls):
    known = spotted(folder, draw(SIZE, LEFT))
    calls.clear()
    assert_shows(load_estimator(folder).spot(draw(SIZE, LEFT, RIGHT), known), RIGHT)
    assert calls == ["detector", "pose"]


def test_following_needs_the_detector_only_for_somebody_who_is_lost(folder, calls):
    estimator, people = load_estimator(folder), spotted(folder, draw(SIZE, LEFT, RIGHT))
    calls.clear()
    moved = LEFT + np.array([12, 4])
    assert_shows(*estimator.follow(draw(SIZE, moved, RIGHT), people, np.array([True, False])), moved)
    assert calls == ["pose"]
    here, gone = estimator.follow(draw(SIZE, moved), people, np.array([True, True]))
    assert (len(here), len(gone)) == (1, 0)


def write_walk(path):
    """Two seconds in which one figure walks right, and a second enters half way."""
    with av.open(path, "w") as output:
        stream = output.add_stream("ffv1", 25, width=SIZE[0], height=SIZE[1], pix_fmt="bgr0")
        for n in range(50):
            image = draw(SIZE, figure(80 + 2 * n, 30, 200), *[RIGHT + np.array([60, 0])] * (n >= 25))
            output.mux(stream.encode(av.VideoFrame.from_ndarray(image)))
        output.mux(stream.encode())
    return path


def test_worker_processes_track_people_and_the_library_remembers_the_folder(
    cli, folder, tmp_path, monkeypatch
):
    film = write_walk(tmp_path / "walk.mkv")
    monkeypatch.chdir(folder.parent)
    assert cli("index", film, "--estimator", folder.name, "--jobs", 2).code == 0
    monkeypatch.chdir(tmp_path)
    with Library() as library:
        assert library.info()["estimator"] == str(folder)
        assert_shows(library.people(film, 0.4)[0].pose, figure(100, 30, 200))
        assert len(library.people(film, 1.6)) == 2
        PIL.Image.fromarray(draw(SIZE, RIGHT)).save(tmp_path / "query.png")
        assert library.query(tmp_path / "query.png")[0].score > 0.9


def test_dask_workers_load_the_folder_by_its_path(folder, picture):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 1, "threads_per_worker": 2, "dashboard_address": None, "host": "127.0.0.1"}
    with distributed.LocalCluster(**options) as cluster, Library(estimator=folder) as library:
        assert library.index(picture, scheduler=cluster.scheduler_address).indexed == [picture]
        assert len(library.people(picture)) == 2


def test_a_library_whose_folder_has_moved_still_answers_and_takes_the_new_place(cli, tmp_path, picture):
    cli("index", picture, "--estimator", write_estimator(tmp_path / "old"))
    (tmp_path / "old").rename(tmp_path / "new")
    PIL.Image.fromarray(draw(SIZE, RIGHT)).save(tmp_path / "one.png")
    assert cli("query", f"{picture}#1").code == 0
    code, _, err = cli("index", tmp_path / "one.png")
    assert code == 1 and "old is missing" in err and "--estimator" in err
    assert cli("index", tmp_path / "one.png", "--estimator", tmp_path / "new").code == 0
    assert json.loads(cli("info", "--format", "json").out)["estimator"] == str(tmp_path / "new")


def test_a_moved_folder_is_taken_without_new_files_and_exports_name_no_path(cli, tmp_path, picture):
    cli("index", picture, "--estimator", write_estimator(tmp_path / "old"))
    new = (tmp_path / "old").rename(tmp_path / "nets")
    PIL.Image.fromarray(draw(SIZE, RIGHT)).save(tmp_path / "one.png")
    code, _, err = cli("query", tmp_path / "one.png")
    assert code == 1 and "old is missing" in err and "index --estimator" in err
    assert cli("index", "--estimator", new).code == 0
    assert cli("query", tmp_path / "one.png", "-o", tmp_path / "cut.edl").code == 0
    assert f"estimator nets (weights {fingerprint(str(new)).weights})" in (tmp_path / "cut.edl").read_text()


def test_the_fingerprint_follows_weights_and_settings_but_not_names_or_layout(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / "pose.onnx").rename(copy / "körper.onnx")
    config = (
        "\ufeff# notes\n"
        + CONFIG.replace("pose.onnx", "körper.onnx").replace("BGR", "bgr")
        + "margin = 1.25\n"
    )
    (copy / "estimator.toml").write_bytes(config.replace("\n", "\r\n").encode())
    assert fingerprint(ESTIMATORS.spelling(copy / "estimator.toml")) == fingerprint(str(folder))
    loaded = load_estimator(copy)
    (copy / "körper.onnx").write_bytes(networks.disc_finder("simcc"))
    other_weights = fingerprint(str(copy))
    assert load_estimator(copy) is not loaded
    (copy / "estimator.toml").write_bytes(config.replace("1.25", "1.2").encode())
    assert len({fingerprint(str(folder)), other_weights, fingerprint(str(copy))}) == 3


OPEN_SIZE = networks.network(
    "(float[1, 3, H, W] input) => (float[1, 3, H, W] same)", "same = Identity(input)"
)
GREY = networks.network("(float[1, 1, 64, 64] input) => (float[1, 1, 64, 64] same)", "same = Identity(input)")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("estimator.toml", None, "not a folder with an estimator.toml"),
        ("estimator.toml", b"[pose", "line 1|end of document"),
        ("estimator.toml", b"", "missing required field `detector`"),
        ("estimator.toml", CONFIG.encode("utf-16"), "not UTF-8"),
        ("estimator.toml", (CONFIG + "visable = 0.3").encode(), "unknown field `visable`"),
        ("estimator.toml", (CONFIG + "margin = nan").encode(), "pose.margin"),
        ("estimator.toml", CONFIG.replace("[2, 4, 8]", "[0, 4, 8]").encode(), "pose.std"),
        ("estimator.toml", CONFIG.replace("BGR", "YUV").encode(), "pose.channels"),
        ("pose.onnx", None, "pose.onnx cannot be read"),
        ("pose.onnx", b"version https://git-lfs", "pose.onnx cannot be loaded"),
        ("pose.onnx", networks.plate_detector(), "not heat maps"),
        ("pose.onnx", OPEN_SIZE, "leaves its input size open"),
        ("detector.onnx", GREY, "does not take one float32 image"),
        ("detector.onnx", networks.disc_finder(), "not `dets`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_folder_gets_one_line_with_the_file_and_the_cause(tmp_path, picture, name, content, cause):
    broken = write_estimator(tmp_path / "broken") / name
    broken.unlink() if content is None else broken.write_bytes(content)
    with pytest.raises(Error, match=cause) as caught:
        posesearch.estimate(picture, estimator=str(broken.parent))
    assert "broken" in str(caught.value) and "\n" not in str(caught.value)


@pytest.mark.parametrize("name", ["", "nowhere", "no/where", "a\0b"])
def test_a_name_that_is_neither_registered_nor_a_folder_lists_the_choices(name):
    with pytest.raises(Error, match=r"rtmpose.*or a folder"):
        ESTIMATORS.spelling(name)


def test_a_whole_path_that_does_not_exist_is_called_a_missing_folder(tmp_path):
    with pytest.raises(Error, match=r"gone is missing; check that path.*index --estimator"):
        ESTIMATORS.spelling(tmp_path / "gone")


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.floats(1, 46), st.floats(1, 62), st.floats(1, 3))
def test_a_gaussian_heat_map_is_decoded_to_its_centre(x, y, sigma):
    rows, columns = np.indices((64, 48))
    maps = np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * sigma**2))[None]
    np.testing.assert_allclose(decode_heatmaps(maps)[0, :2] * (48, 64), (x, y), atol=1e-3)


def scored(points, score=1.5, **changes):
    """A pose from keypoints. A change gives a joint's x, y and score."""
    keypoints = np.column_stack([points, np.full(17, score)])
    for name, values in changes.items():
        keypoints[COCO_NAMES.index(name)] = values
    return to_poses(keypoints[None])


def test_joints_that_the_network_cannot_see_hang_below_the_shoulders_unseen():
    lost = dict.fromkeys(COCO_NAMES[7:], (*LEFT[0], 0.1))  # all on the nose
    whole, bust = scored(LEFT), scored(LEFT, **lost)
    assert not bust.visibility[0, 1:5].any() and not bust.visibility[0, 6:].any()
    assert 0.7 < bust.torso_length / whole.torso_length < 1.5
    assert (np.diff(bust.sticks[0, [0, 1, 2, 3, 4, 6, 7, 8, 9], :, 1]) > 10).all()


def test_two_readings_of_one_person_are_the_same_but_somebody_close_behind_is_not():
    others = Poses.join([scored(LEFT + 3), scored(LEFT + np.array([18, 0]))])
    assert same_person(scored(LEFT), others).tolist() == [True, False]


@pytest.fixture(scope="module")
def tinypose(data):
    if not (folder := data.parent / "models" / "tinypose").is_dir():
        pytest.skip("needs the networks in ../shared/models/tinypose")
    return str(folder)


def test_tinypose_gives_each_of_four_people_on_tv_their_own_limbs(data, tinypose):
    people = posesearch.estimate(data / "tv_hard" / "handShake_0003.avi", at=2.4, estimator=tinypose)
    assert len(people) == 4
    assert max(person.pose.visibility[0, 6:].max() for person in people) < 0.5  # no leg is in the frame


def test_tinypose_gives_the_mirror_image_of_a_pose_in_a_mirrored_picture(data, tinypose):
    image = media.read_frame(data / "interactions" / "30_6_2.avi", 1.0).image
    plain, mirrored = (load_estimator(tinypose).estimate(each) for each in (image, image[:, ::-1].copy()))
    plain = plain[np.argsort(plain.at("neck")[:, 0])]
    assert len(plain) == 2
    assert_shows(mirrored.mirrored(image.shape[1] - 1), *plain.points[:, COCO, :2], within=0.1)


def test_tinypose_finds_the_people_of_a_wide_shot(data, tinypose):
    small = PIL.Image.fromarray(media.read_frame(data / "interactions" / "30_6_2.avi", 0.2).image).resize(
        (240, 160)
    )
    wide = PIL.Image.new("RGB", (1920, 1080), (90, 90, 90))
    wide.paste(small, (840, 460))
    assert len(load_estimator(tinypose).estimate(np.asarray(wide))) == 2
