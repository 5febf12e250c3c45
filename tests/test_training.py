import json

import numpy as np
import pytest
from bodies import add_film, figure, hiding, piece, random_poses

from posesearch import Error, Library, Person, load_pose
from posesearch.demo.script import HELD
from posesearch.pose.descriptors import load_descriptor
from posesearch.query.classifiers.svm import Problem
from posesearch.query.classifiers.training import augmented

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
    return {hit.path.stem for hit in hits}


@pytest.mark.parametrize("descriptor", ["limbs", "A", "B", "C"])
def test_five_examples_find_the_unmarked_ones_among_which_negatives_were_sampled(library, descriptor):
    hips = library.train("hips", people(1, "hips"), descriptor=descriptor)
    assert [hit.path.stem for hit in library.query(hips, top=30)].count("hips") >= 28
    assert hips.held_out["examples"] == 5 and hips.held_out["ranked_above"] > 0.95


def test_half_way_up_the_scale_is_the_hyperplane(library):
    hits = library.query(library.train("hips", people(1, "hips")), top=None, min_score=0.5)
    assert films(hits) == {"hips"} and len(hits) >= 27


def test_given_negatives_the_library_is_not_used(library, tmp_path):
    with Library(tmp_path / "empty.db") as empty:
        first, second = (
            each.train("hips", people(1, "hips"), people(2, "rest")) for each in (library, empty)
        )
        np.testing.assert_array_equal(first.weights, second.weights)
        with pytest.raises(Error, match="nothing to tell"):
            empty.train("hips", people(1, "hips"))


def test_training_is_seeded(library):
    first, again, other = (library.train("hips", people(1, "hips"), seed=seed).weights for seed in (0, 0, 1))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_mirror_images_match_unless_they_were_given_as_wrong(library):
    wavers = people(1, "waving")
    mirrored = [Person(person.pose.mirrored()) for person in people(2, "waving")]
    hits = library.query(library.train("wave", mirrored))
    assert films(hits) == {"waving"} and all(hit.mirrored for hit in hits)
    assert (
        library.query(
            library.train("left wave", mirrored, wavers + people(3, "rest")),
            films=library.path.parent / "waving.mp4",
            min_score=0.5,
        )
        == []
    )


def test_examples_may_differ_in_handedness(library):
    mixed = people(1, "waving", 3) + [Person(person.pose.mirrored()) for person in people(2, "waving", 2)]
    assert films(library.query(library.train("wave", mixed), top=28, min_score=0.5)) == {"waving"}


def test_augmentation_makes_seven_of_each():
    copies = augmented(figure("hips"), np.random.default_rng(0))
    assert len(np.unique(load_descriptor("A").describe(copies), axis=0)) == 7


@pytest.mark.parametrize("dimensions", [5, 300])
def test_the_weights_made_from_the_examples_are_the_svms(dimensions):
    rng, positive = np.random.default_rng(0), np.arange(60) < 15
    vectors = (rng.normal(3, 1, (60, dimensions)) + 0.4 * positive[:, None]).astype(np.float32)
    problem = Problem(vectors, positive)
    fit, (values, *_) = problem.fit(), problem._solved(np.ones(60, bool))
    np.testing.assert_allclose(vectors @ (fit.coefficients @ vectors) + fit.bias, values, atol=0.03)


def test_a_classifier_survives_a_change_to_its_descriptor(library, monkeypatch):
    library.train("hips", people(1, "hips"), descriptor="B")
    descriptor = load_descriptor("B")
    weighted = descriptor._weighted
    monkeypatch.setattr(descriptor, "version", descriptor.version + 1)
    monkeypatch.setattr(descriptor, "_weighted", lambda states, parts: weighted(states, parts)[:, ::-1])
    with Library(library.path) as upgraded:
        assert films(upgraded.query(upgraded.classifier("hips"))) == {"hips"}


def found(cli, name):
    hits = json.loads(cli("query", "--classifier", name, "--min-score", 0.5, "--format", "json").out)
    times = [hit["time"] for hit in hits]
    poses = {
        pose for pose in ("salute", "hips", "folded") for a, b in HELD[pose] if any(a <= t < b for t in times)
    }
    return poses, len(hits)


def test_a_classifier_is_trained_listed_replaced_and_removed_by_any_name(
    demo_library, demo_film, demo_query, cli
):
    name = "=hips'; DROP TABLE files; --"
    code, out, err = cli("train", name, f"{demo_film.path}@3-4.9#2", demo_query, "--format", "csv")
    assert code == 0 and "Held out" in err and out.splitlines()[1].startswith("'=hips")
    assert found(cli, name) == ({"hips"}, 4)
    assert len(demo_library.classifier(name).training_set.positives.poses) > 10
    assert cli("train", name, f"{demo_film.path}@7.6", "--not", demo_query).code == 0
    assert found(cli, name) == ({"salute"}, 1)
    assert json.loads(cli("info", "--format", "json").out)["classifiers"] == [name]
    assert cli("remove", "--classifier", name).code == 0 and demo_library.classifiers() == []


@pytest.mark.parametrize(
    "table",
    [
        "ref,label\n{film}@3-4.9#2,hips\n{film}@6.5,\n{film}@2.5,folded\n{film}@0.8#1,hips?\n",
        "\ufeffMy examples;;;;\n\nFile;Start;End;Person;LABEL\n{film};0:03;4,9;2;Hips\n"
        ";;;;\n{film};6,5;;;yes\n{film};2,5;;;no\n",
        "file,start,end,person,label\n{film},3.0,4.9,2.0,1.0\n{film},6.5,,,1.0\n{film},2.5,,,0.0\n",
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


@pytest.mark.parametrize("bad", ["@2.5#4,", ",4.9"])
def test_a_bad_example_is_named_by_its_line(bad, demo_library, demo_film, cli, tmp_path):
    (tmp_path / "examples.csv").write_text(f"ref,end\n{demo_film.path}@2.5,\n{demo_film.path}{bad}\n")
    code, _, err = cli("train", "hips", "--examples", tmp_path / "examples.csv")
    assert code == 1 and "line 3" in err and demo_library.classifiers() == []


def test_a_hit_is_the_next_query_or_an_example(demo_library):
    hits = demo_library.query(load_pose("hips"), top=3)
    assert demo_library.query(hits[1])[0].person.track == hits[1].person.track
    assert demo_library.train("hips", hits).record()["positives"] == 3


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda library, pose: library.train("hips", pose), "as a list"),
        (lambda library, pose: library.train("hips", "a.png"), "as a list"),
        (lambda library, pose: library.query(None), "names no moment"),
        (lambda library, pose: library.query(pose, top="all"), "None"),
        (lambda library, pose: library.query(pose, min_score=80), "from 0 to 1"),
    ],
)
def test_a_mistake_in_python_raises_our_error(demo_library, mistake, cause):
    with pytest.raises(Error, match=cause):
        mistake(demo_library, load_pose("hips"))


def test_a_hog_classifier_learns_from_pixels(demo_library, demo_film):
    folded = demo_library.train("folded", [f"{demo_film.path}@2-2.9"], descriptor="hog")
    assert 2 <= demo_library.query(folded)[0].time < 3
