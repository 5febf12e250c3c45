"""The poses themselves: the table, its exports, and rows as queries."""

import csv
import json
import tracemalloc
from itertools import islice

import numbered
import numpy as np
import pandas as pd
import pytest
from bodies import add_film, add_wandering, figure, hiding, piece, random_poses
from hypothesis import given, settings
from hypothesis import strategies as st

from posesearch import Error, Library, load_pose
from posesearch.analysis import table
from posesearch.pose.angles import joint_angles
from posesearch.pose.poses import Poses
from posesearch.pose.skeleton import COCO_NAMES, POINT


def held(name, frames, x=0):
    return Poses.join([figure(name).transformed(1, (x, 0))] * frames)


@pytest.fixture
def library(own_library):
    with Library(own_library) as library:
        yield library


def test_every_row_is_the_person_whom_its_ref_names(demo_library, monkeypatch):
    monkeypatch.setattr(table, "BLOCK_FRAMES", 7)
    rows = pd.DataFrame(demo_library.table())
    assert len(rows) == demo_library.info()["poses"] and rows.ref.is_unique
    assert rows.time.is_monotonic_increasing and set(zip(rows.width, rows.height, strict=True)) == {
        (640, 360)
    }
    for row in rows[::9].itertuples():
        person = demo_library.person(row.ref)
        assert (person.time, person.shot, person.track) == (row.time, row.shot, row.track)
        assert person.joints["left_wrist"] == (row.left_wrist_x, row.left_wrist_y, row.left_wrist_visibility)


def test_people_who_cross_swap_numbers_and_keep_tracks(library):
    walks = [Poses.join([held("rest", 1, x) for x in xs]) for xs in ((0, 90), (90, 0))]
    add_film(library, "a.mp4", [[piece(walk, step=3) for walk in walks]])
    rows = pd.DataFrame(library.table())
    assert rows.person.tolist() == [1, 2] * 4
    assert rows[rows.track == rows.track[0]].person.tolist() == [1, 1, 2, 2]
    assert rows.key_frame.tolist() == [True] * 2 + [False] * 4 + [True] * 2


def test_a_table_without_rows_has_its_columns(library, demo_db):
    with Library(demo_db) as demo:
        assert list(library.table()) == list(demo.table())
    assert pd.read_csv(library.export(library.path.parent / "poses.csv")).shape == (0, len(library.table()))


def test_angles_are_those_of_the_figure_and_empty_out_of_view():
    angles = joint_angles(Poses.join([figure("t-pose"), hiding(figure("hips"), POINT["left_wrist"])]))
    assert angles["left_elbow"][0] == pytest.approx(180, abs=6)
    assert angles["right_shoulder"][0] == pytest.approx(95, abs=8)
    assert np.isnan(angles["left_elbow"][1]) and 60 < angles["right_elbow"][1] < 120
    leaning = figure("rest")
    leaning.points[:, POINT["neck"], :2] = leaning.at("pelvis") + np.array([50, -50])
    assert joint_angles(leaning)["torso"] == pytest.approx(45)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.floats(0.2, 5))
def test_angles_ignore_size_and_swap_sides_in_a_mirror(seed, scale):
    poses = random_poses(np.random.default_rng(seed), 3)
    own, mirrored = joint_angles(poses), joint_angles(poses.transformed(scale, (7, 9)).mirrored(640))
    for joint in ("elbow", "shoulder", "hip", "knee"):
        assert mirrored[f"right_{joint}"] == pytest.approx(own[f"left_{joint}"], abs=0.05)


def test_hits_make_a_data_frame_that_joins_the_table(demo_library):
    hits = demo_library.query(load_pose("hips"), top=4)
    found = pd.DataFrame(hits)
    assert found.ref.tolist() == [hit.ref for hit in hits] and found.score.tolist() == [h.score for h in hits]
    joined = found.merge(pd.DataFrame(demo_library.table()), on=["ref", "path", "shot", "track"])
    assert len(joined) == 4 and (joined.left_elbow_angle < 130).all()
    assert demo_library.query(found.iloc[1], top=1)[0].track == hits[1].track


def test_a_row_in_any_form_finds_what_its_ref_finds(demo_library, tmp_path):
    rows = pd.DataFrame(demo_library.table())
    at = rows.index[(rows.time > 1.5) & (rows.person == 1)][0]
    with demo_library.export(tmp_path / "poses.csv").open() as file:
        as_text = list(csv.DictReader(file))[at]
    expected = pd.DataFrame(demo_library.query(rows.ref[at], other_shots=True))
    forms = [rows.iloc[at], rows.iloc[[at]], list(rows.itertuples())[at], rows.iloc[at].to_dict(), as_text]
    for row in forms:
        assert pd.DataFrame(demo_library.query(row, other_shots=True)).equals(expected)


def test_joints_and_an_edited_row_are_searched_as_they_stand(demo_library):
    joints = np.array(list(load_pose("arms-up").joints.values()))
    row = pd.DataFrame(demo_library.table()).iloc[0].to_dict()
    for name, joint in zip(COCO_NAMES, joints, strict=True):
        row |= dict(zip((f"{name}_x", f"{name}_y", f"{name}_visibility"), joint, strict=True))
    legless = joints[:, :2].copy()
    legless[13:] = np.nan
    for query in (joints, joints.tolist(), legless, row, load_pose("arms-up").pose.points[0]):
        assert 4.1 < demo_library.query(query, top=1)[0].time < 5


@pytest.mark.parametrize(
    ("query", "words"),
    [
        (np.zeros((5, 2)), "shape"),
        (np.full((17, 3), np.nan), "left_shoulder is missing"),
        ([["a", "b"]] * 17, "not all numbers"),
        ({"name": "x"}, "no `ref`"),
        (pd.DataFrame({"ref": ["a", "b"]}), "this table has 2"),
    ],
)
def test_data_that_is_no_pose_is_refused(demo_library, query, words):
    with pytest.raises(Error, match=words):
        demo_library.query(query)


def test_the_csv_holds_the_table_whatever_the_names(library, cli, tmp_path):
    for name in ('=1+1, "so".mp4', "é\nb.mp4"):
        add_wandering(library, name, np.random.default_rng(0), 2)
    assert cli("export", "-o", tmp_path / "poses.csv").code == 0
    written, rows = pd.read_csv(tmp_path / "poses.csv"), pd.DataFrame(library.table())
    pd.testing.assert_frame_equal(written, rows, check_dtype=False, atol=0.006)
    assert cli("export", tmp_path / "é\nb.mp4", "-o", tmp_path / "poses.csv").code == 0
    assert len(pd.read_csv(tmp_path / "poses.csv")) == len(rows) / 2


def test_an_export_names_an_unfinished_film(library, cli, tmp_path):
    library.catalog.files.restart(library.file(add_film(library, "a.mp4", [[piece(held("rest", 2))]])))
    code, _, err = cli("export", "-o", tmp_path / "poses.json")
    assert (
        code == 0 and "a.mp4 is unfinished" in err and json.loads((tmp_path / "poses.json").read_text()) == []
    )


def test_an_export_replaces_nothing_of_the_users(demo_library, cli, tmp_path):
    (tmp_path / "own").mkdir()
    for own, output in ((tmp_path / "own.csv",) * 2, (tmp_path / "own" / "notes.txt", tmp_path / "own")):
        own.write_text("mine")
        assert cli("export", "-o", output).code == 1 and own.read_text() == "mine"


def test_the_memory_of_an_export_does_not_grow_with_the_library(library, tmp_path):
    peaks = []
    for films in (range(2), range(2, 10)):
        for film in films:
            add_wandering(library, f"{film}.mp4", np.random.default_rng(film), 10)
        library.export(tmp_path / "warm.csv", films=tmp_path / "0.mp4")
        tracemalloc.start()
        library.export(tmp_path / "poses.csv")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]


def test_openpose_gets_a_file_for_every_frame(demo_library, demo_film, cli, tmp_path):
    assert cli("export", demo_film.path, "-o", f"{tmp_path}/openpose/").code == 0
    files = sorted((tmp_path / "openpose").iterdir())
    assert [file.name for file in files] == [f"film_{n:012}_keypoints.json" for n in range(250)]
    frames = json.loads(demo_library.export(tmp_path / "poses.json").read_text())
    assert frames == [json.loads(file.read_text()) for file in files]
    people = demo_library.people(demo_film.path, 4.0)
    assert [person["person_id"] for person in frames[100]["people"]] == [[person.track] for person in people]
    points = np.reshape(frames[100]["people"][1]["pose_keypoints_2d"], (25, 3))
    for number, name in {
        0: "nose",
        4: "right_wrist",
        6: "left_elbow",
        12: "left_hip",
        18: "left_ear",
    }.items():
        assert points[number] == pytest.approx(people[1].joints[name], abs=0.001)


def test_openpose_keeps_empty_frames_and_films_of_one_name_apart(library, tmp_path):
    add_film(library, "a/x.mp4", [[piece(held("hips", 2), start=0.08)]])
    add_film(library, "b/x.mp4", [[piece(held("rest", 3))]])
    (tmp_path / "out").mkdir()
    files = sorted(library.export(tmp_path / "out").iterdir())
    assert [len(json.loads(file.read_text())["people"]) for file in files] == [0, 0, 1, 1, 1, 1, 1]


@pytest.mark.parametrize("indexed", [True, False])
def test_pose_with_a_range_gives_every_frame(request, demo_film, cli, tmp_path, indexed):
    if indexed:
        request.getfixturevalue("demo_library")
    everybody = json.loads(cli("pose", f"{demo_film.path}@1.01-1.4", "--format", "json").out)
    assert [(p["time"], p["number"]) for p in everybody] == [
        (f / 25, n) for f in range(25, 36) for n in (1, 2)
    ]
    code, out, _ = cli("pose", f"{demo_film.path}@1.7-2.1#2", "--format", "json", "-o", tmp_path / "a.png")
    second = json.loads(out)
    assert [person["time"] for person in second] == [frame / 25 for frame in range(42, 50)]
    assert code == 0 and {person["number"] for person in second} == {2}


def test_a_range_that_is_too_long_points_to_export(demo_library, demo_film, cli):
    assert "posesearch export" in cli("pose", f"{demo_film.path}@0-11:00").err


@pytest.mark.parametrize("name", ["openpose/", "poses.json"])
def test_openpose_reads_back_also_at_a_variable_rate(library, demo_film, tmp_path, name):
    stamps = [0, 1, 2, 4, 6, 7, 8, 11, 12, 13, 14, 15, 16, 18]
    path = tmp_path / "phone.mp4"
    numbered.write(path, list(islice(demo_film.images(), 10, 10 + len(stamps))), stamps=stamps)
    library.index([path], jobs=1)
    with Library(tmp_path / "other.db") as other:
        other.index([path], keypoints=library.export(f"{tmp_path}/{name}"))
        own, read = (pd.DataFrame(each.table()) for each in (library, other))
    assert len(own) == 2 * len(stamps) and read.ref.tolist() == own.ref.tolist()
    joints = [f"{joint}_{axis}" for joint in ("left_wrist", "right_elbow", "nose") for axis in "xy"]
    assert read[joints].to_numpy() == pytest.approx(own[joints].to_numpy(), abs=0.01)
    assert read.track.nunique() == 2
