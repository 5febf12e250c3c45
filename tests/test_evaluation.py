"""`posesearch eval`, on drawn people whose right answers are known."""

import csv
import io
import json
import shutil

import numpy as np
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from posesearch import Error, Library
from posesearch.demo.scenes import Actor, Shot, blend, write_film, write_picture
from posesearch.evaluation import evaluate, rankings
from posesearch.evaluation.pcp import endpoint_errors
from posesearch.pose.skeleton import COCO, POINT, points
from posesearch.query.search import probe_for
from posesearch.query.spec import PoseQuery, SearchOptions

LIMBS = ("--descriptor", "limbs")


def write_coco(path, people):
    """`people` pairs a picture's name with one pose."""
    names = list(dict.fromkeys(name for name, _ in people))
    annotations = [
        {"image_id": names.index(name), "keypoints": pose.points[0, COCO][:, [0, 1, 3]].ravel().tolist()}
        for name, pose in people
    ]
    images = [{"id": number, "file_name": name} for number, name in enumerate(names)]
    path.write_text(json.dumps({"images": images, "annotations": annotations}))
    return path


def keypoints_library(path, people):
    with Library(path) as library:
        library.index_keypoints(write_coco(path.with_suffix(".json"), people))
    return path


def write_rows(path, *rows):
    path.write_text("\n".join(rows), encoding="utf-8")
    return path


def figures_of(cli, *arguments):
    code, out, err = cli("eval", *arguments, "--format", "json")
    assert code == 0, err
    return json.loads(out)


@pytest.fixture(scope="module")
def stills(tmp_path_factory):
    """Two people in each of four pictures, with poses.csv, truth.json and their library, stills.db."""
    folder, rows, people = tmp_path_factory.mktemp("stills"), [], []
    for number, poses in enumerate(
        [("hips", "rest"), ("t-pose", "hips"), ("rest", "t-pose"), ("hips", "rest")]
    ):
        actors = [
            Actor(pose, x=x, look=number + side)
            for side, (pose, x) in enumerate(zip(poses, (0.27, 0.73), strict=True))
        ]
        write_picture(folder / f"{number}.png", *actors, set=number)
        for actor in actors:
            (x, y), label = actor.at().at("neck")[0], actor.pose.replace("rest", "other")
            rows.append(f"{number}.png,{x},{y},{actor.at().torso_length[0]},{label},film{number // 2}")
            people.append((f"{number}.png", actor.at()))
    write_rows(folder / "poses.csv", "file,x,y,size,label,group", *rows)
    evaluate(write_coco(folder / "truth.json", people), db=folder / "stills.db", jobs=1)
    return folder


def test_stills_give_every_descriptor_in_both_modes_and_leave_the_users_library_alone(
    cli, stills, own_library
):
    figures = figures_of(cli, stills / "poses.csv", "--jobs", 1)
    for mode in ("query", "classifier"):
        assert list(figures[mode]) == ["limbs", "A", "B", "C", "hog"]
        assert figures[mode]["limbs"] == figures[mode]["B"] == {"hips": 100, "t-pose": 100, "mean": 100}
    assert figures["instances"]["hips"] == {"right": 3, "of": 8, "chance": 37.5}
    assert list(own_library.parent.iterdir()) == []


def test_tables_are_printed_for_people_and_spreadsheets_and_curves_are_drawn(cli, stills, tmp_path):
    options = (stills / "poses.csv", *LIMBS, "--db", stills / "stills.db")
    lines = cli("eval", *options, "-o", tmp_path / "curves.png").out.splitlines()
    assert lines[0].startswith("Table 3") and lines[2].split() == ["hips", "100.0", "3", "/", "8", "37.5"]
    assert PIL.Image.open(tmp_path / "curves.png").size == (960, 840)  # two poses by two modes
    rows = list(csv.DictReader(io.StringIO(cli("eval", *options, "--format", "csv").out)))
    assert (rows[0]["pose"], rows[0]["limbs"], rows[0]["table"][:7]) == ("hips", "100.0", "Table 3")


def test_a_descriptor_that_cannot_compare_the_parts_is_left_out_with_the_reason(cli, stills):
    options = (stills / "poses.csv", "--db", stills / "stills.db", "--parts", "legs", "--descriptor", "A")
    code, out, err = cli("eval", *options, *LIMBS, "--format", "json")
    assert code == 0 and list(json.loads(out)["query"]) == ["limbs"] and "Left out A: descriptors A, B" in err
    assert cli("eval", *options).code == 1


def test_average_precision_follows_the_protocol(cli, tmp_path):
    """The query of group 1 sees wrong, right, (ambiguous), right and misses one: (1/2 + 2/3 + 0) / 3."""
    ranked = {"q": "hips,1", "own": "other,1", "a": "other,2", "b": "Hips,2", "c": "hips?,2", "d": "hips,2"}
    people = [(f"{name}.jpg", Actor(blend("hips", "t-pose", n / 12)).at()) for n, name in enumerate(ranked)]
    rows = [f"{name}.jpg,{rest}" for name, rest in (ranked | {"missed": "hips,2"}).items()]
    table = write_rows(tmp_path / "poses.csv", "file,label,group", *rows)
    figures = figures_of(cli, table, *LIMBS, "--db", keypoints_library(tmp_path / "k.db", people))
    of_b_d_and_missed = [1 / 2, 1 / 2, 0]
    assert figures["query"]["limbs"]["hips"] == round(100 * np.mean([7 / 18, *of_b_d_and_missed]), 1)
    assert figures["instances"]["hips"] == {"right": 4, "of": 6, "chance": 66.7}
    assert figures["found"] == round(600 / 7, 1)


@pytest.mark.parametrize("descriptor", ["limbs", "C", "hog"])
def test_rankings_are_those_that_a_query_gives(demo_library, demo_film, descriptor):
    people = [demo_library.people(demo_film.path, time)[0] for time in (1.5, 5.5)]
    files = [file.id for file in demo_library.files()]
    expected = [demo_library.query(p, top=None, per="person", descriptor=descriptor) for p in people]
    searches = [
        (probe_for(demo_library.catalog, PoseQuery(person), SearchOptions(descriptor=descriptor)), 10)
        for person in people
    ]
    ranked = rankings.ranked_tracks(demo_library, files, descriptor, searches)
    assert [tracks.tolist() for tracks in ranked] == [[hit.person.track for hit in hits] for hits in expected]


@pytest.fixture(scope="module")
def episodes(tmp_path_factory):
    """Two films of one-second shots and their library. The last shot mirrors the pose that is sought."""
    folder = tmp_path_factory.mktemp("episodes")
    pointing = Actor("pointing", look=2)
    casts = {
        "one": [Actor("pointing"), Actor("rest", look=1), Actor("hips", look=3)],
        "two": [Actor("arms-up", look=4), Actor(blend("pointing", "rest", 0.15), look=1), pointing],
    }
    casts["two"].append(Actor("pointing", mirrored=True))
    with Library(folder / "films.db") as library:
        films = [
            write_film(folder / f"{name}.mp4", [Shot([a]) for a in cast], rate=10)
            for name, cast in casts.items()
        ]
        library.index([film.path for film in films], jobs=1)
    rows = ["one.mp4,0,1.2,point,0.5,train", "two.mp4,0:01,0:02,point,,test", "two.mp4,2,3,point?,,test"]
    write_rows(folder / "ranges.csv", "file,start,end,label,at,split", *rows)
    return folder


def test_time_ranges_label_shots_and_are_searched_without_mirroring(cli, episodes):
    options = (episodes / "ranges.csv", *LIMBS, "--db", episodes / "films.db")
    figures = figures_of(cli, *options)
    assert figures["instances"]["point"] == {"right": 2, "of": 6, "chance": 33.3}
    for mode in (
        figures["query"],
        figures["classifier"],
        figures["query_on_test"],
        *figures["shot_scores"].values(),
    ):
        assert mode["limbs"]["point"] == 100
    assert list(figures["shot_scores"]) == ["one-to-one", "top-k", "interval", "both"]
    assert figures_of(cli, *options, "--mirror")["query_on_test"]["limbs"]["point"] == 50


def test_classifiers_get_three_seeds_and_negatives_from_the_training_files_only(episodes, monkeypatch):
    training_sets, train = [], rankings.train
    monkeypatch.setattr(rankings, "train", lambda *given: training_sets.append(given[1]) or train(*given))
    evaluate(episodes / "ranges.csv", db=episodes / "films.db", descriptors="hog")
    with Library(episodes / "films.db") as library:
        allowed = {library.people(episodes / "one.mp4", time)[0].track for time in (1.5, 2.5)}
        assert set(library.arrays()["track"]) - set(training_sets[0].own_tracks) == allowed
        assert library.classifiers() == []
    assert [training_set.seed for training_set in training_sets] == [0, 1, 2]


def test_four_columns_are_enough_and_one_film_gives_query_mode_alone(cli, episodes, tmp_path):
    rows = [
        f"{episodes / name},{start},{start + 1},point"
        for name, start in (("one.mp4", 0), ("two.mp4", 1), ("two.mp4", 2))
    ]
    options = (*LIMBS, "--db", episodes / "films.db")
    both = figures_of(cli, write_rows(tmp_path / "both.csv", "file,start,end,label", *rows), *options)
    assert both["query"]["limbs"]["mean"] == both["classifier"]["limbs"]["mean"] == 100
    code, out, err = cli(
        "eval", write_rows(tmp_path / "one.csv", "file,start,end,label", *rows[1:]), *options
    )
    assert (
        code == 0 and "2 / 4" in out and "Table 4" not in out and "No classifier is tested for point" in err
    )


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (["film,label", "one.mp4,hips"], "no column 'file'"),
        (["file,label", "one.mp4,other"], "labels no pose"),
        (["file,label", "three.mp4,hips"], "three.mp4 does not exist"),
        (["file,label,start,end", "one.mp4,hips,2,1"], "line 2: a range needs"),
        (["file,label,start,end", "one.mp4,hips,60,61"], "line 2: one.mp4 is only 0:03 long"),
        (["file,label,x,y", "one.mp4,hips,5,5"], "give all three"),
        (["file,label,person", "one.mp4,hips,0"], "person is '0'"),
        (["file,label,split", "one.mp4,hips,train", "one.mp4,hips,test"], "line 3: another row trains"),
        (["file,label,group", "one.mp4,hips,a", "two.mp4,hips,a"], "two groups or more"),
    ],
)
def test_a_wrong_table_gets_a_line_with_the_cause(cli, episodes, rows, cause):
    code, out, err = cli(
        "eval", write_rows(episodes / "wrong.csv", *rows), *LIMBS, "--db", episodes / "films.db"
    )
    assert (code, out) == (1, "") and cause in err.splitlines()[-1]


def test_a_plot_that_cannot_be_written_is_refused_before_any_work(cli, tmp_path):
    assert "no kind of plot" in cli("eval", tmp_path / "none.csv", "-o", tmp_path / "plot.txt").err


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.floats(-4, 4), st.floats(-20, 20), st.floats(-20, 20), st.booleans())
def test_a_sticks_error_is_its_larger_shift_along_or_across(angle, along, across, backwards):
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    truth = np.array([[0, 0], [100.0, 0]])
    estimate = (truth + np.array([along, across]))[:: -1 if backwards else 1]
    assert endpoint_errors(estimate @ turn, truth @ turn) == pytest.approx(
        max(abs(along), abs(across)), abs=1e-9
    )


def moved(pose, name, shift):
    pose = pose.transformed(1)
    pose.points[0, POINT[name], :2] += shift
    return pose


def test_pcp_counts_the_detected_and_pcpm_forgives_a_foreshortened_part(cli, tmp_path):
    whole = Actor("rest").at()
    forearm = whole.at("left_wrist")[0] - whole.at("left_elbow")[0]
    short = moved(whole, "left_wrist", -0.9 * forearm)
    truth = write_coco(tmp_path / "truth.json", [("a.jpg", whole), ("b.jpg", short), ("c.jpg", whole)])
    rough = [("a.jpg", whole), ("b.jpg", moved(short, "left_wrist", 0.4 * forearm))]
    rough_db = keypoints_library(tmp_path / "rough.db", [*rough, ("c.jpg", whole.transformed(1, (200, 0)))])
    exact_db = keypoints_library(
        tmp_path / "exact.db", [("a.jpg", whole), ("b.jpg", short), ("c.jpg", whole)]
    )
    figures = figures_of(cli, truth, "--db", rough_db, "--db", exact_db, "-o", tmp_path / "pcp.svg")
    expected = {
        "detected": 66.7,
        "pcp50": 91.7,
        "total50": 61.1,
        "lower_arms50": 75,
        "full_body50": 95,
        "pcpm": 100,
    }
    assert {name: figures["rough"][name] for name in expected} == expected
    assert set(figures["exact"]["curve"].values()) == {100}
    assert all(f"<!-- {name} -->" in (tmp_path / "pcp.svg").read_text() for name in ("rough", "exact"))


def narrowed(pose):
    pose = pose.transformed(1)
    pose.points[0, points("left_shoulder", "right_shoulder"), 0] = pose.at("neck")[0, 0] + np.array([3, -3])
    return pose


def without_shins(pose):
    return pose.framed(np.array([0, 0, 640, pose.at("left_knee")[0, 1] + 5]))


@pytest.mark.parametrize(
    ("factor", "hard"),
    [
        ("complexity", Actor("arms-up").at()),
        ("torso_rotation", narrowed(Actor().at())),
        ("foreshortening", moved(Actor().at(), "left_wrist", [0, -30])),
        ("truncation", without_shins(Actor().at())),
        ("size", Actor(size=0.4).at()),
    ],
)
def test_the_analysis_shows_which_kind_of_person_is_missed(tmp_path, factor, hard):
    easy = [(f"{number}.jpg", Actor().at()) for number in range(6)]
    truth = write_coco(tmp_path / "truth.json", [*easy, ("x.jpg", hard), ("y.jpg", hard)])
    analysis = evaluate(truth, db=keypoints_library(tmp_path / "k.db", easy)).figures["k"]["analysis"]
    assert [(part["people"], part["pcpm"]) for part in analysis[factor]] == [(6, 100), (2, 0)]


def test_the_neural_estimator_is_measured_against_coco_keypoints_or_a_buffy_folder(stills, tmp_path):
    coco = evaluate(stills / "truth.json", db=stills / "stills.db").figures["neural"]
    assert (coco["people"], coco["detected"]) == (8, 100) and coco["full_body50"] > 90
    for folder in ("data", "images/buffy_s5e2_original"):
        (tmp_path / folder).mkdir(parents=True)
    PIL.Image.open(stills / "0.png").save(tmp_path / "images/buffy_s5e2_original/000005.jpg")
    lines = [" ".join(map(str, stick.ravel())) for stick in Actor("hips", x=0.27).at().stickmen[0]]
    shutil.copy(
        write_rows(tmp_path / "data/buffy_s5e2_sticks.txt", "5", *lines),
        tmp_path / "data/buffy_s5e3_sticks.txt",
    )
    buffy = evaluate(tmp_path).figures["neural"]  # episode 3 is for training, and is not read
    assert (buffy["people"], buffy["pcp50"], buffy["people_per_picture"]) == (1, 100, 2)
    assert "full_body50" not in buffy


def test_libraries_and_estimators_must_pair_off(stills):
    with pytest.raises(Error, match="one library for each estimator"):
        evaluate(stills / "truth.json", estimators=["neural", "pictorial"], db=stills / "stills.db")
