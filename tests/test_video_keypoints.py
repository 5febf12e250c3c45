"""Another program's poses for a video: `index VIDEO --keypoints FILE`."""

import json
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from posesearch import Error, Library
from posesearch.demo.scenes import Actor, Shot, write_film
from posesearch.indexer.tracking import imported
from posesearch.pose.formats.coco import landmark_number
from posesearch.pose.formats.video_keypoints import OPENPOSE_SKELETONS, read_video_keypoints
from posesearch.pose.poses import Poses
from posesearch.pose.skeleton import COCO, COCO_NAMES, POINT

SIZE, RATE, SHOT = (320, 180), 25, 30  # each of two shots has 30 frames


def people_in(frame):
    """On the left somebody raises their arms in the first shot, and lowers them in the second."""
    share = frame % SHOT / SHOT if frame < SHOT else 1 - frame % SHOT / SHOT
    down, up = (Actor(pose, x=0.3).at(size=SIZE).points for pose in ("rest", "arms-up"))
    return [(down + share * (up - down))[0], Actor("hips", x=0.7).at(size=SIZE).points[0]]


def coco(person):
    return np.column_stack([person[COCO, :2], np.full(17, 0.9)])


def mmpose(frame):
    return [{"keypoints": p[COCO, :2].tolist(), "keypoint_scores": [0.9] * 17} for p in people_in(frame)]


def openpose(frame, points=25):
    rows = [landmark_number(name) for name in OPENPOSE_SKELETONS[points]]
    tables = [np.column_stack([p[rows, :2], np.full(points, 0.9)]) for p in people_in(frame)]
    return {"people": [{"person_id": [-1], "pose_keypoints_2d": t.ravel().tolist()} for t in tables]}


FRAMES = range(2 * SHOT)


def results(key, frames=FRAMES, scale=1):
    return [
        {"keypoints": (coco(person) * [scale, scale, 1]).ravel().tolist(), **key(frame)}
        for frame in frames
        for person in people_in(frame)
    ]


def with_images(image, frames=FRAMES, scale=1):
    return {
        "images": [{"id": 1000 - frame, **image(frame)} for frame in frames],
        "annotations": results(lambda frame: {"image_id": 1000 - frame}, frames, scale),
    }


LAYOUTS = {
    "frame_id": with_images(lambda n: {"file_name": "film.mp4", "frame_id": n}),
    "counted from one": with_images(lambda n: {"file_name": "film.mp4", "frame": n + 1}),
    "numbered pictures": with_images(lambda n: {"file_name": f"images/take2/{n:06}.jpg"}),
    "at twice the size": with_images(lambda n: {"frame_id": n, "width": 640, "height": "360"}, scale=2),
    "ids are frames": {
        "images": [{"id": n, "file_name": "renamed.mov"} for n in FRAMES],
        "annotations": results(lambda n: {"image_id": n}),
    },
    "AlphaPose": results(lambda n: {"image_id": f"{n}.jpg"}),
    "bare results": results(lambda n: {"image_id": n})[::-1],
    "MMPose's inferencer": [{"frame_id": n, "instances": mmpose(n)} for n in FRAMES],
    "MMPose's demo": {
        "meta_info": {"keypoint_id2name": dict(enumerate(COCO_NAMES))},
        "instance_info": [{"frame_id": n + 1, "instances": mmpose(n)} for n in FRAMES],
    },
    "MMPose's guess at an empty frame": [
        {"frame_id": n, "instances": [*mmpose(n), mmpose(0)[0] | {"keypoint_scores": [0.1] * 17}]}
        for n in FRAMES
    ],
    "a list of OpenPose's frames": [
        *({"path": "/there/film.mp4", "frame": n, **openpose(n)} for n in FRAMES),
        {"path": "/there/other.mp4", "frame": 3, **openpose(50)},
    ],
}


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    shots = [
        Shot([Actor(pose, look=n)], seconds=SHOT / RATE, set=n) for n, pose in enumerate(("rest", "hips"))
    ]
    return write_film(tmp_path_factory.mktemp("film") / "film.mp4", shots, size=SIZE, rate=RATE).path


def write(folder, content):
    (folder / "poses.json").write_text(json.dumps(content))
    return folder / "poses.json"


def assert_holds_the_film(library, film):
    facts = library.info()
    assert [facts[name] for name in ("files", "shots", "tracks", "poses")] == [1, 2, 4, 4 * SHOT]
    for frame in (0, 17, SHOT, 2 * SHOT - 1):
        stored = [person.pose.points[0, COCO[5:], :2] for person in library.people(film, frame / RATE)]
        np.testing.assert_allclose(stored, [p[COCO[5:], :2] for p in people_in(frame)], atol=0.2)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_shots_tracks_and_poses(film, tmp_path, layout):
    with Library() as library:
        assert library.index(film, keypoints=write(tmp_path, LAYOUTS[layout])).indexed == [film]
        assert_holds_the_film(library, film)


@pytest.mark.parametrize("points", OPENPOSE_SKELETONS)
def test_a_folder_of_openpose_files_gives_those_of_the_named_video(cli, film, tmp_path, points):
    for frame in FRAMES:
        (tmp_path / f"film_{frame:012}_keypoints.json").write_text(json.dumps(openpose(frame, points)))
    (tmp_path / "other_000000000003_keypoints.json").write_text(json.dumps(openpose(50)))
    (tmp_path / "._film_000000000003_keypoints.json").write_bytes(b"\0")
    assert cli("index", film, "--keypoints", tmp_path).code == 0
    with Library() as library:
        assert_holds_the_film(library, film)


def test_openpose_numbers_its_points_as_its_manual_says(tmp_path):
    flat = [value for number in range(25) for value in (100 + number, 50, 0.9)]
    path = write(tmp_path, [{"frame": 0, "people": [{"pose_keypoints_2d": flat}]}])
    (person,) = read_video_keypoints(path, tmp_path / "a.mp4").poses.points
    expected = {"right_wrist": 4, "left_wrist": 7, "right_hip": 9, "left_ankle": 14, "left_ear": 18}
    assert {name: person[POINT[name], 0] - 100 for name in expected} == expected


def test_a_movement_is_found_among_imported_poses(cli, film, tmp_path):
    cli("index", film, "--keypoints", write(tmp_path, LAYOUTS["frame_id"]))
    code, out, err = cli("query", f"{film}@0.1-1.1#1", "--motion", "--format", "json")
    assert code == 0, err
    best, *others = json.loads(out)
    assert best["start"] < 0.3 and 0.9 < best["end"] <= SHOT / RATE
    assert all(hit["score"] < best["score"] - 0.1 for hit in others)


def test_poses_of_every_fifth_frame_are_interpolated_but_a_long_absence_is_not(film, tmp_path):
    frames = [0, 5, 10, 15, 20, 25, 30, 31, 32, 57, 58, 59]
    with Library() as library:
        library.index(film, keypoints=write(tmp_path, results(lambda n: {"frame_id": n}, frames[:6])))
        wrist = library.people(film, 7 / RATE)[0].pose.at("left_wrist")
        np.testing.assert_allclose(wrist, [people_in(7)[0][POINT["left_wrist"], :2]], atol=0.2)
        library.index(film, keypoints=write(tmp_path, results(lambda n: {"frame_id": n}, frames[6:])))
        assert [len(library.people(film, frame / RATE)) for frame in (7, 31, 45, 58)] == [0, 2, 0, 2]


def test_the_programs_own_track_ids_keep_people_apart_who_change_places(film, tmp_path):
    entries = results(lambda n: {"frame_id": n}, range(20))
    for row, entry in enumerate(entries):
        entry["track_id"] = (row + (entry["frame_id"] >= 10)) % 2
    with Library() as library:
        library.index(film, keypoints=write(tmp_path, entries))
        arrays = library.arrays()
    necks = arrays["points"][arrays["track"] == arrays["track"][0], POINT["neck"], 0]
    assert np.ptp(necks) > 100


def test_importing_again_skips_the_same_poses_and_says_when_it_replaces_them(cli, film, tmp_path):
    arguments = "index", film, "--keypoints", write(tmp_path, LAYOUTS["frame_id"]), "--format", "json"
    cli(*arguments)
    assert json.loads(cli(*arguments).out)["skipped"] == 1
    write(tmp_path, results(lambda n: {"frame_id": n}, range(10)))
    _, out, err = cli(*arguments)
    assert json.loads(out)["poses"] == 20 and "Replaced" in err and "ends at frame 9 of the 60" in err


def test_poses_in_the_stored_pixels_of_an_anamorphic_video_are_stretched_with_it(tmp_path):
    with av.open(tmp_path / "wide.mp4", "w") as output:
        stream = output.add_stream("libx264", RATE, width=SIZE[0], height=SIZE[1])
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)
        for _ in range(3):
            output.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((180, 320, 3), 90, np.uint8))))
        output.mux(stream.encode())
    with Library() as library:
        library.index(tmp_path / "wide.mp4", keypoints=write(tmp_path, results(lambda n: {"frame": n}, [0])))
        neck = library.people(tmp_path / "wide.mp4", 0)[1].pose.at("neck")
    np.testing.assert_allclose(neck, [people_in(0)[1][POINT["neck"], :2] * [1.5, 1]], atol=1)


@pytest.mark.parametrize("numbers", [range(20), range(24), range(1, 25)], ids=["decoded", "clock", "ffmpeg"])
def test_frames_after_a_gap_get_their_own_poses_however_they_were_counted(tmp_path, numbers):
    with av.open(tmp_path / "gap.mkv", "w") as output:
        stream = output.add_stream("ffv1", RATE, width=SIZE[0], height=SIZE[1])
        for tick in [*range(10), *range(14, 24)]:
            frame = av.VideoFrame.from_ndarray(np.full((180, 320, 3), 90, np.uint8))
            frame.pts = tick
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    with Library() as library:
        library.index(
            tmp_path / "gap.mkv", keypoints=write(tmp_path, results(lambda n: {"frame": n}, numbers))
        )
        wrist = library.people(tmp_path / "gap.mkv", 21 / RATE)[0].pose.at("left_wrist")
        assert library.info()["poses"] == 40
    np.testing.assert_allclose(wrist, [people_in(numbers[-3])[0][POINT["left_wrist"], :2]], atol=0.2)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (results(lambda n: {"frame_id": 2 * n}), "has only 60 frames"),
        (results(lambda n: {"frame_id": n}, scale=6), "lie outside"),
        (with_images(lambda n: {"frame_id": n, "width": 180, "height": 320}), "frames of 180 x 320"),
        (with_images(lambda n: {"file_name": "frame.jpg"}), "without a frame number"),
        (results(lambda n: {"frame_id": -1}), "without a frame number"),
        (results(lambda n: {"frame_id": float("nan")}), "without a frame number"),
        (with_images(lambda n: {"file_name": f"{'ab'[n % 2]}.mp4", "frame_id": n}), "describes 2 videos"),
        (openpose(0), "name its folder"),
        ([{"frame": 7, "people": [{"pose_keypoints_2d": [9] * 63}]}], "21 points in frame 7"),
        ([{"frame_id": 0, "instances": []}], "holds nobody"),
        ([], "holds nobody"),
        ({"poses": 1}, "is not COCO keypoints"),
        ([1], "not laid out"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_poses_that_do_not_fit_get_one_line_and_the_old_ones_stay(cli, film, tmp_path, content, cause):
    cli("index", film, "--keypoints", write(tmp_path, LAYOUTS["frame_id"]))
    code, _, err = cli("index", film, "--keypoints", write(tmp_path, content))
    assert code == 1 and err.count("\n") == 1 and "poses.json" in err and cause in err
    with Library() as library:
        assert_holds_the_film(library, film)


@pytest.mark.parametrize("layout", ["frame_id", "ids are frames", "MMPose's inferencer", "MMPose's demo"])
def test_a_videos_poses_are_not_taken_for_one_pictures(tmp_path, layout):
    with Library() as library, pytest.raises(Error, match="frames of a video; name that too"):
        library.index_keypoints(write(tmp_path, LAYOUTS[layout]))


def test_imported_and_estimated_poses_are_not_mixed(demo_library, film, tmp_path):
    with pytest.raises(Error, match="holds neural poses"):
        demo_library.index(film, keypoints=write(tmp_path, LAYOUTS["frame_id"]))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.integers(1, 3), max_size=250))
def test_the_pieces_of_a_long_track_give_every_frame_its_pose(gaps):
    frames = np.cumsum([4, *gaps])
    clock = np.arange(frames[-1] + 2) / RATE
    poses = Poses(people_in(0)[0] + frames[:, None, None] * np.array([0.1, 0, 0, 0], np.float32))
    (pieces,) = imported.link(poses, frames, np.zeros_like(frames), 3, clock)
    assert max(len(piece.times) for piece in pieces) <= imported.PIECE_FRAMES
    np.testing.assert_array_equal(np.concatenate([piece.times for piece in pieces]), clock[4:-1])
    necks = np.concatenate([piece.keys.between(piece.places).at("neck")[:, 0] for piece in pieces])
    np.testing.assert_allclose(necks - necks[0], 0.1 * np.arange(len(necks)), atol=1e-2)


KEY_NAMES = """images annotations id image_id file_name frame_id instances people instance_info meta_info
    keypoints pose_keypoints_2d keypoint_id2name videos video_id width track_id"""
KEYS = st.sampled_from(KEY_NAMES.split())
VALUES = st.none() | st.integers(-1, 3) | st.floats() | st.sampled_from(["", "0.jpg", "a.mp4", [9.0] * 51])
DOCUMENTS = st.recursive(VALUES, lambda each: st.lists(each, max_size=3) | st.dictionaries(KEYS, each))


@settings(max_examples=200, deadline=None, derandomize=True)
@given(DOCUMENTS)
def test_any_json_is_read_or_refused_with_an_error(tmp_path_factory, content):
    folder = tmp_path_factory.getbasetemp()
    try:
        keypoints = read_video_keypoints(write(folder, content), folder / "a.mp4")
    except Error as error:
        assert "poses.json" in str(error)
    else:
        assert np.isfinite(keypoints.poses.points).all()
