import json

import numpy as np
import pytest
from bodies import add_film, hiding, piece, random_poses

from posesearch import Library, Person
from posesearch.demo.script import HELD

POSES = ("hips", "rest", "folded", "waving", "shrug", "hands-on-head")


def people(seed, pose, count=5):
    poses = random_poses(np.random.default_rng(seed), count, pose, 0.15)
    return [Person(poses, row) for row in range(count)]


@pytest.fixture
def library(own_library):
    """A film for each pose, of 30 shots, and one of close-ups. Nothing in it is marked."""
    rng = np.random.default_rng(0)
    with Library(own_library) as library:
        for name in (*POSES, "close-up"):
            poses = random_poses(rng, 30, name if name in POSES else "hips", 0.15)
            poses = poses if name in POSES else hiding(poses, *range(13, 33))
            add_film(library, f"{name}.mp4", [[piece(poses[[n] * 6], n, step=3)] for n in range(30)])
        yield library


def films(hits):
    times = [hit["time"] for hit in hits]
    poses = {
        pose
        for pose in ("salute", "hips", "folded")
        for a, b in HELD[pose]
        if any(a <= t <= b for t in times)
    }
    return poses, len(hits)


def test_a_classifier_is_trained_listed_replaced_and_removed_by_any_name(
    demo_library, demo_film, demo_query, cli
):
    name = "=hips'; DROP TABLE files; --"
    code, out, err = cli("train", name, f"{demo_film.path}@3-4.9#2", demo_query, "--format", "csv")
    assert code == 0 and "Held out" in err and out.splitlines()[1].startswith("'=hips")
    assert found(cli, name) == ({"hips"}, 4)
    assert len(demo_library.classifier(name).lesson.positives.poses) > 10
    assert cli("train", name, f"{demo_film.path}@7.6", "--not", demo_query).code == 0
    assert found(cli, name) == ({"salute"}, 1)
    assert json.loads(cli("info", "--format", "json").out)["classifiers"] == [name]
    assert cli("remove", "--classifier", name).code == 0 and demo_library.classifiers() == []


@pytest.mark.parametrize(
    "table",
    [
        "ref,label\n{film}@3-4.9#2,hips\n{film}@6.5,\n{film}@2.5,folded\n{film}@0.8#1,hips?\n",
        "\ufeffMy examples;;;;\n\nFile;Start;End;Person;LABEL\n{film};0:03;4,9;2;Hips\n;;;;\n{film};6,5;;;yes\n{film};2,5;;;no\n",
    ],
)
def test_examples_come_from_a_table_however_it_was_saved(table, demo_library, demo_film, cli, tmp_path):
    (tmp_path / "examples.csv").write_text(table.format(film=demo_film.path), encoding="utf-8")
    record = json.loads(cli("train", "hips", "--examples", tmp_path / "examples.csv", "--format", "json").out)
    assert (record["positives"], record["negatives"]) == (2, 1)
    assert found(cli, "hips") == ({"hips"}, 4)


def test_saved_hits_are_examples(demo_library, cli, tmp_path):
    cli("query", "--pose", "hips", "--top", 3, "-o", tmp_path / "hits.csv")
    assert cli("train", "hips", "--examples", tmp_path / "hits.csv").code == 0
    assert found(cli, "hips") == ({"hips"}, 4)


def test_a_bad_example_is_named_by_its_line(demo_library, demo_film, cli, tmp_path):
    (tmp_path / "examples.csv").write_text(f"ref\n{demo_film.path}@2.5\n{demo_film.path}@2.5#4\n")
    code, _, err = cli("train", "hips", "--examples", tmp_path / "examples.csv")
    assert code == 1 and "line 3" in err and demo_library.classifiers() == []


def test_a_hog_classifier_learns_from_pixels(demo_library, demo_film):
    folded = demo_library.train("folded", [f"{demo_film.path}@2-2.9"], descriptor="hog")
    assert 2 <= demo_library.query(folded)[0].time < 3
