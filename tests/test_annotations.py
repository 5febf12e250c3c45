"""COCO keypoints and Buffy sticks, and libraries of imported keypoints."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from posesearch import Error, Library, Person
from posesearch.demo.scenes import Actor
from posesearch.pose.formats import coco
from posesearch.pose.formats.annotations import read_annotations
from posesearch.pose.skeleton import COCO, COCO_NAMES, POINT

HIPS = Actor("hips").at()
OPENPOSE = (
    "Nose Neck RShoulder RElbow RWrist LShoulder LElbow LWrist RHip RKnee RAnkle LHip LKnee LAnkle "
    "REye LEye REar LEar"
)
STICKS = "63\n100 50 100 150\n70 55 60 110\n130 55 140 110\n60 110 65 160\n140 110 135 160\n100 0 100 40\n"


def keypoints(pose=HIPS, third=2):
    return np.column_stack([pose.points[0, COCO, :2], np.full(17, third)])


def document(table=None, **changes):
    person = {
        "image_id": 7,
        "category_id": 1,
        "keypoints": np.ravel(keypoints() if table is None else table).tolist(),
    }
    return {"images": [{"id": 7, "file_name": "a.jpg"}], "annotations": [person | changes]}


def named(content, names):
    return content | {"categories": [{"id": 1, "keypoints": list(names)}]}


def read(folder, content):
    (folder / "k.json").write_text(
        content if isinstance(content, str) else json.dumps(content), encoding="utf-8"
    )
    return read_annotations(folder / "k.json")


def openpose():
    order = [0, 0, 6, 8, 10, 5, 7, 9, 12, 14, 16, 11, 13, 15, 2, 1, 4, 3]
    return named(document(keypoints()[order]), OPENPOSE.split())


def with_crowds():
    content = document()
    (person,) = content["annotations"]
    extras = [
        person | {"iscrowd": 1},
        person | {"keypoints": [0] * 51},
        {"image_id": 7, "bbox": [0, 0, 9, 9]},
    ]
    return content | {"annotations": [*extras, person]}


WHOLE_BODY = np.vstack([keypoints(), np.full((116, 3), 5)])
SAME = {
    "plain": document(),
    "occluded flags": document(keypoints(third=1)),
    "scores above one": document(keypoints(third=6.5)),
    "reversed names": named(document(keypoints()[::-1]), COCO_NAMES[::-1]),
    "OpenPose's names": openpose(),
    "whole body": document(WHOLE_BODY),
    "whole body under COCO's names": named(document(WHOLE_BODY), COCO_NAMES),
    "nested": document(keypoints=keypoints().tolist()),
    "scores apart": document(keypoints=keypoints()[:, :2].tolist(), keypoint_scores=[1.0] * 17),
    "numbers as text": document(image_id="7", iscrowd="0"),
    "crowds and empty people": with_crowds(),
    "results that name pictures": document(image_id="a.jpg")["annotations"],
    "byte order mark": "\ufeff" + json.dumps(document()),
}


@pytest.mark.parametrize("form", SAME)
def test_every_way_to_write_keypoints_gives_the_same_person(tmp_path, form):
    ((picture, people),) = read(tmp_path, SAME[form]).items()
    assert picture == tmp_path / "a.jpg"
    np.testing.assert_allclose(people.points[:, COCO][..., [0, 1, 3]], [keypoints(third=1)], atol=1e-3)


def test_confidences_become_visibilities(tmp_path):
    table = keypoints(third=0.9)
    table[9, 2] = 0.1
    (people,) = read(tmp_path, document(table)).values()
    assert people.points[0, [POINT["left_wrist"], POINT["right_wrist"]], 3] == pytest.approx([0.1, 0.9])


@pytest.mark.parametrize(
    "unmarked", [[0, 0, 0], [0, 0, 1], [np.nan, np.nan, 1], [np.inf, 1e300, 1], [5, 5, -1]]
)
def test_unmarked_hips_are_unseen_and_leave_the_torso_upright(tmp_path, unmarked):
    table = keypoints()
    table[11:] = unmarked
    (people,) = read(tmp_path, document(table)).values()
    assert not people.points[0, COCO[11:], 3].any()
    assert np.abs(people.at("pelvis") - HIPS.at("pelvis")).max() < 0.3 * HIPS.torso_length


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.sets(st.integers(0, 16)).filter(lambda gone: not {5, 6} <= gone))
def test_no_missing_point_drags_a_stick_away_from_the_body(tmp_path_factory, gone):
    table = keypoints(HIPS.transformed(1, (5000, 5000)))
    table[list(gone)] = 0
    (people,) = read(tmp_path_factory.getbasetemp(), document(table)).values()
    assert np.abs(people.sticks - 5000 - HIPS.at("neck")).max() < 4 * HIPS.torso_length


@pytest.mark.parametrize(
    "place", ["annotations", "annotations/images", "images", "val2017", "images/val2017"]
)
def test_pictures_are_found_in_their_usual_folders(tmp_path, place):
    for folder in (place, "annotations"):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
    (tmp_path / place / "a.jpg").touch()
    file = tmp_path / "annotations" / "person_keypoints_val2017.json"
    file.write_text(json.dumps(document()))
    assert list(read_annotations(file)) == [tmp_path / place / "a.jpg"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "line 1 is not valid JSON"),
        ("[" * 100_000, "nested too deeply"),
        ({"people": []}, 'no "images"'),
        ([1, 2], "not laid out"),
        (document()["annotations"], "names no pictures"),
        (document() | {"images": [{"id": 7}]}, "without 'file_name'"),
        (document() | {"images": [{"id": 7, "file_name": None}]}, "is no name"),
        (document() | {"images": document()["images"] * 2}, "same id"),
        (document(image_id=8), "annotation 1: no image has the id '8'"),
        (document(keypoints=[1, 2, 3, 4]), "in threes"),
        (document(keypoints=["left", 2, 3]), "in threes"),
        (document(keypoints()[:14]), "14 keypoints, not COCO's 17"),
        (named(document(keypoints()[:14]), COCO_NAMES), "its category names 17"),
        (named(document(), map(str, range(17))), "names no left_shoulder"),
        (document(keypoints() / [640, 360, 1]), "in pixels"),
        (document(keypoints=[]), "holds nobody"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_a_wrong_keypoints_file_gets_one_line_with_its_name_and_the_cause(cli, tmp_path, content, cause):
    (tmp_path / "k.json").write_text(content if isinstance(content, str) else json.dumps(content))
    code, _, err = cli("index", "--keypoints", tmp_path / "k.json")
    assert code == 1 and err.count("\n") == 1 and "k.json" in err and cause in err


def test_a_file_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(coco, "MAX_ANNOTATION_BYTES", 100)
    with pytest.raises(Error, match="limit for annotations"):
        read(tmp_path, document())


def test_sticks_run_outwards_whichever_way_they_were_drawn_and_saved(tmp_path):
    (tmp_path / "data").mkdir()
    file = tmp_path / "data" / "ep_sticks.txt"
    backwards = [" ".join(line.split()[2:] + line.split()[:2]) for line in STICKS.splitlines()]
    file.write_bytes(("\ufeff" + "\r\n\r\n".join(backwards)).encode())
    ((picture, people),) = read_annotations(file).items()
    assert picture == tmp_path / "images" / "ep_original" / "000063.jpg"
    assert people.stickmen[0, [0, 3, 5]].reshape(3, 4).tolist() == [
        [100, 50, 100, 150],
        [60, 110, 65, 160],
        [100, 40, 100, 0],
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (STICKS.replace("70 55", "NaN 55").encode(), "line 3 is not four numbers"),
        (STICKS.replace("63\n", "").encode(), "line 1 is not a frame number"),
        ((STICKS + "64\n").encode(), "ends early"),
        (STICKS.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_wrong_sticks_file_names_the_cause(tmp_path, content, cause):
    (tmp_path / "a_sticks.txt").write_bytes(content)
    with pytest.raises(Error, match=f"a_sticks.txt.*{cause}"):
        read_annotations(tmp_path / "a_sticks.txt")


@pytest.fixture
def imported(cli, tmp_path):
    """A library of three pictures that are not on disk; the first shows two people."""
    cast = [
        (0, Actor("t-pose", x=0.7)),
        (0, Actor("rest", x=0.2)),
        (1, Actor("hips")),
        (2, Actor("t-pose", size=0.1)),
    ]
    content = {
        "images": [{"id": n, "file_name": f"{name}.jpg"} for n, name in enumerate("abc")],
        "annotations": [
            {"image_id": n, "keypoints": keypoints(a.at(), 0.9).ravel().tolist()} for n, a in cast
        ],
    }
    (tmp_path / "k.json").write_text(json.dumps(content))
    code, out, _ = cli("index", "--keypoints", tmp_path / "k.json", "--format", "json")
    assert (code, json.loads(out)["poses"]) == (0, 4)
    return tmp_path


def found(cli, *arguments):
    code, out, err = cli("query", *arguments, "--format", "json")
    assert code == 0, err
    return [Path(hit["ref"]).name for hit in json.loads(out)]


@pytest.mark.parametrize("descriptor", ["limbs", "A", "B"])
def test_imported_keypoints_are_queried_with_a_stored_person(cli, imported, descriptor):
    assert set(found(cli, imported / "a.jpg#2", "--descriptor", descriptor)[:2]) == {"a.jpg#2", "c.jpg#1"}


def test_imported_keypoints_are_queried_with_a_pose_file_or_name(cli, imported):
    (imported / "my.json").write_text(cli("pose", imported / "b.jpg", "--format", "json").out)
    assert found(cli, "--pose", imported / "my.json")[0] == found(cli, "--pose", "hips")[0] == "b.jpg#1"


def test_importing_again_adds_nothing(cli, imported):
    counts = json.loads(cli("index", "--keypoints", imported / "k.json", "--format", "json").out)
    assert (counts["indexed"], counts["skipped"], counts["poses"]) == (0, 3, 4)


def test_arrays_give_imported_poses_back_with_their_vectors(imported, own_library):
    with Library(own_library) as library:
        arrays = library.arrays("B")
        assert len(library.arrays(films=imported / "a.jpg")["time"]) == 2
    (row,) = np.flatnonzero(arrays["paths"][arrays["film"]] == str(imported / "b.jpg"))
    np.testing.assert_allclose(arrays["points"][row, COCO, :2], keypoints()[:, :2], atol=1e-3)
    assert arrays["point_names"][COCO].tolist() == list(COCO_NAMES)
    assert arrays["vectors"].shape[0] == 4 and arrays["stickman"].shape == (4, 6, 2, 2)


def test_arrays_hold_every_frame_of_a_film_and_save_without_pickle(demo_library, demo_film, tmp_path):
    np.savez(tmp_path / "all.npz", **demo_library.arrays("limbs"))
    arrays = dict(np.load(tmp_path / "all.npz", allow_pickle=False))
    assert len(np.unique(arrays["shot"])) == len(demo_film.shots)
    assert 0 < arrays["key"].sum() < len(arrays["key"]) == len(arrays["vectors"])
    (row,) = np.flatnonzero(np.isclose(arrays["time"], 2.4))
    np.testing.assert_allclose(arrays["stickman"][row], demo_library.people(demo_film.path, 2.4)[0].stickman)


def import_picture(cli, path, pose):
    path.write_text(json.dumps(document(keypoints(Actor(pose).at()))))
    code, out, err = cli("index", "--keypoints", path, "--format", "json")
    assert code == 0
    return json.loads(out)["files"], err


def test_two_files_that_name_one_absent_picture_keep_both_poses_and_say_so(cli, tmp_path):
    import_picture(cli, tmp_path / "first.json", "hips")
    files, err = import_picture(cli, tmp_path / "second.json", "t-pose")
    assert files == 2 and "Kept both" in err
    earlier, later = (found(cli, "--pose", pose)[0] for pose in ("hips", "t-pose"))
    assert later == "a.jpg#1" != earlier == found(cli, tmp_path / earlier)[0]


@pytest.mark.parametrize("second", ["first.json", "another.json"])
def test_an_edited_file_or_a_picture_on_disk_has_its_poses_replaced_with_a_word(cli, tmp_path, second):
    if second == "another.json":
        (tmp_path / "a.jpg").touch()
    import_picture(cli, tmp_path / "first.json", "hips")
    files, err = import_picture(cli, tmp_path / second, "t-pose")
    assert files == 1 and "Replaced the poses of 1" in err


def import_drawn(library, folder, shift=0.0, colour="white"):
    """Import two pictures on disk, with the same person at the left of one and at the right of the other."""
    folder.mkdir(exist_ok=True)
    images, people = [], []
    for number, name in enumerate(["a.png", "b.png"]):
        Image.new("RGB", (1600, 600), colour).save(folder / name)
        table = keypoints() + np.array([800 * number + shift, 0, 0])
        images.append({"id": number, "file_name": name})
        people.append({"image_id": number, "keypoints": table.ravel().tolist()})
    (folder / "k.json").write_text(json.dumps({"images": images, "annotations": people}))
    library.index_keypoints(folder / "k.json")


def test_an_imported_picture_keeps_its_verdicts_and_facts_with_new_poses_and_in_a_new_folder(own_library):
    folder = own_library.parent
    with Library(own_library) as library:
        import_drawn(library, folder / "one")
        library.train("hips", [folder / "one" / "a.png"], [Person(Actor("rest").at())])
        library.mark("hips", wrong=[folder / "one" / "b.png"])
        (folder / "films.csv").write_text("file,year\na.png,1990\n")
        library.tag(folder / "films.csv")
        import_drawn(library, folder / "one", shift=2)
        (folder / "one").rename(folder / "two")
        import_drawn(library, folder / "two", shift=3)
        assert [(hit.path.name, hit.score) for hit in library.query(library.classifier("hips"))] == [
            ("a.png", 1)
        ]
        assert [row["year"] for row in library.tags()] == ["1990", None]


def test_the_imported_poses_of_a_picture_stay_when_another_takes_its_path(own_library):
    with Library(own_library) as library:
        import_drawn(library, own_library.parent / "card")
        (own_library.parent / "card").rename(own_library.parent / "away")
        import_drawn(library, own_library.parent / "card", colour="red")
        assert [file.state for file in library.files()] == ["offline"] * 2 + ["complete"] * 2


def test_imported_pictures_have_a_size_and_so_a_framing(own_library):
    with Library(own_library) as library:
        import_drawn(library, folder := own_library.parent / "one")
        assert {(file.width, file.height) for file in library.files()} == {(1600, 600)}
        near, far = library.query(folder / "b.png", framing=True, per="person")
        assert (near.path.name, near.score > 0.95, far.score < 0.6) == ("b.png", True, True)
