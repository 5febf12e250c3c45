"""Verdicts: stored marks and examples that train a classifier and overrule its scores."""

import csv
import json
import shutil

import numpy as np
import pytest
from bodies import add_film, add_wandering, held, piece, swung

from posesearch import Error, Library, Person, load_pose
from posesearch.demo.script import HELD
from posesearch.estimation import PoseSequence
from posesearch.pose.descriptors import load_descriptor
from posesearch.query import engine

POSES = ("hips", "hips", "hips", "hips", "folded", "t-pose", "rest", "arms-up")


@pytest.fixture
def library(own_library):
    """A film with two seconds of each of `POSES`, and a classifier that has seen the first."""
    with Library(own_library) as library:
        shots = [[piece(held((name, 50)), 2 * number)] for number, name in enumerate(POSES)]
        library.film = add_film(library, "film.mp4", shots)
        add_wandering(library, "other.mp4", np.random.default_rng(0), 30)
        library.train("hips", [at(library, 0)])
        yield library


def at(library, shot, second=1.0):
    return f"{library.film}@{2 * shot + second}#1"


def found(library, classifier=None, **options):
    """The shots of the film that are hits, which a count must agree with."""
    classifier = classifier or library.classifier("hips")
    hits = library.query(classifier, top=None, min_score=0.5, films=library.film, **options)
    if not options:
        (timeline,) = library.timelines(classifier, films=library.film)
        assert [span[:2] for span in timeline.spans] == sorted((hit.start, hit.end) for hit in hits)
    return sorted(int(hit.time // 2) for hit in hits)


def test_a_wrong_moment_is_out_and_a_right_one_in_whatever_they_score(library):
    earlier = library.classifier("hips")
    assert found(library) == [0, 1, 2, 3]
    library.mark("hips", right=[at(library, 5)], wrong=[at(library, 2, 0.2)])
    for per in ("moment", "shot", "person"):
        shots = found(library, per=per)
        assert {0, 5} <= set(shots) and 2 not in shots
    assert found(library, earlier) == found(library)
    everything = library.query(library.classifier("hips"), top=None, films=library.film)
    assert not any(hit.start < 6 and hit.end > 4 for hit in everything)
    assert (10, 12, 1) in [(hit.start, hit.end, hit.score) for hit in everything]


def test_examples_and_counterexamples_are_verdicts(library):
    library.train("hips", [at(library, 0), at(library, 7)], [at(library, 1), at(library, 2)], sample=True)
    assert {0, 7} <= set(found(library)) and not {1, 2} & set(found(library))


def test_marks_train_the_classifier(library):
    add_film(library, "more.mp4", [[piece(held(("folded", 50)))]])
    before, after = [], []
    for scores in (before, after):
        scores += [
            hit.score
            for hit in library.query(library.classifier("hips"), films=library.path.parent / "more.mp4")
        ]
        library.mark("hips", right=[at(library, 4)])
    assert before[0] < 0.5 < after[0]


def test_a_verdict_is_on_one_person(library):
    one = held(("hips", 50))
    film = add_film(library, "pair.mp4", [[piece(one), piece(one.transformed(1, (300, 0)))]])
    library.mark("hips", wrong=[f"{film}@1#1"], right=[f"{film}@1#2"])
    assert [hit.person.number for hit in library.query(library.classifier("hips"), films=film)] == [2]
    library.mark("hips", right=[f"{film}@1#1"])
    assert sorted(hit.person.number for hit in library.query(library.classifier("hips"), films=film)) == [
        1,
        2,
    ]


def test_a_wrong_mark_does_not_use_up_its_films_share(library):
    best = library.query(library.classifier("hips"), films=library.film)[1]
    library.mark("hips", wrong=[best])
    assert len(library.query(library.classifier("hips"), films=library.film, per_film=2)) == 2


def test_a_moment_is_stored_once_and_the_last_word_counts(library):
    library.mark("hips", wrong=[at(library, 1), at(library, 1)])
    library.mark("hips", wrong=[at(library, 1, 1.6)], right=[at(library, 0, 0.4)])
    assert [row["verdict"] for row in library.verdicts("hips")] == ["right", "wrong"]
    library.mark("hips", right=[at(library, 1, 0.4)])
    assert [row["verdict"] for row in library.verdicts("hips")] == ["right", "right"]
    library.mark("hips", clear=[at(library, 1, 1.8)])
    assert len(library.verdicts("hips")) == 1
    with pytest.raises(Error, match="no example left"):
        library.mark("hips", wrong=[at(library, 0)])
    assert found(library) == [0, 1, 2, 3]


def verdicts_of(library):
    return [(row["verdict"], row["given_as"], row["start"], row["end"]) for row in library.verdicts("hips")]


def test_a_range_takes_in_the_verdicts_that_lie_in_it(library):
    film = add_film(library, "long.mp4", [[piece(held(("hips", 250)))]])
    library.mark("hips", wrong=[f"{film}@4-6#1"], right=[f"{film}@1-1.5#1"])
    library.mark("hips", wrong=[f"{film}@0-9.96#1"])
    assert verdicts_of(library)[1:] == [("wrong", "mark", 0, 10)]
    assert not library.query(library.classifier("hips"), films=film)
    library.mark("hips", clear=[f"{film}@5#1"])
    library.mark("hips", wrong=[f"{film}@1-2#1", f"{film}@8-9#1"])
    library.mark("hips", clear=[f"{film}@0-9.96#1"])
    assert len(library.verdicts("hips")) == 1


def test_a_right_and_a_wrong_frame_of_one_stance_both_stand_when_given_together(library):
    library.mark("hips", right=[at(library, 1, 0.4)], wrong=[at(library, 1, 1.6)])
    hits = library.query(library.classifier("hips"), top=None, films=library.film)
    assert [(hit.start, round(hit.end)) for hit in hits if 2 <= hit.time < 4] == [(2, 3)]


def test_an_example_that_is_given_twice_is_stored_once(library, caplog):
    library.train("hips", [at(library, 0), at(library, 0), at(library, 1)], [at(library, 1), at(library, 6)])
    assert [row[0] for row in verdicts_of(library)] == ["right", "wrong", "wrong"]
    assert "Left out 1 of the examples" in caplog.text


def test_a_wrong_moment_leaves_no_slivers_at_its_ends(library):
    film = add_film(library, "long.mp4", [[piece(held(("hips", 100)))]])
    library.mark("hips", wrong=[f"{film}@0.2-2#1"])
    hits = library.query(library.classifier("hips"), top=None, films=film)
    assert [(hit.start, hit.end) for hit in hits] == [(2.04, 4)]


def test_a_wrong_mark_takes_out_all_of_a_hit_that_scores_under_the_threshold(library):
    film = add_film(library, "poor.mp4", [[piece(held(("rest", 25), ("arms-up", 25)))]])
    library.train("hips", [at(library, 0)], [at(library, 6), at(library, 7)], sample=True)
    (hit,) = library.query(library.classifier("hips"), films=film)
    assert hit.score < 0.5 and (hit.start, hit.end) == (0, 2)
    library.mark("hips", wrong=[hit])
    assert not library.query(library.classifier("hips"), films=film)


def test_reading_a_classifiers_own_table_changes_nothing(library, tmp_path):
    library.mark("hips", right=[at(library, 1, 0.4)], wrong=[at(library, 1, 1.6), at(library, 4)])
    before = verdicts_of(library)
    library.mark("hips", table=library.save_verdicts("hips", tmp_path / "hips.csv"))
    assert verdicts_of(library) == before


def test_a_table_keeps_how_a_classifier_samples(library, tmp_path):
    library.train("hips", [at(library, 0)], [at(library, 6)], seed=3)
    library.mark("copy", table=library.save_verdicts("hips", tmp_path / "hips.csv"))
    copy = library.classifier("copy")
    assert (copy.training_set.sample, copy.training_set.seed) == (False, 3)
    assert np.allclose(copy.weights, library.classifier("hips").weights)


def test_mirror_images_match_if_an_example_is_one(library):
    left = held(("pointing", 1))
    right = left.mirrored()
    assert library.train("side", [Person(left)], [Person(right)], sample=True).one_sided
    examples = [Person(left), Person(swung(left, np.full((1, 8), 0.05))), Person(right)]
    wrong = [Person(swung(right, np.full((1, 8), angle))) for angle in (0.03, 0.06)]
    assert not library.train("side", examples, wrong, sample=True).one_sided


def test_training_again_replaces_the_examples_and_keeps_the_marks_and_the_mirror(library):
    library.train("hips", [at(library, 7)], mirror=False)
    library.mark("hips", wrong=[at(library, 2)], right=[at(library, 3)])
    library.train("hips", [at(library, 1), at(library, 2)])
    rows = [(int(row["start"] // 2), row["verdict"], row["given_as"]) for row in library.verdicts("hips")]
    assert sorted(rows) == [(1, "right", "example"), (2, "wrong", "mark"), (3, "right", "mark")]
    assert library.query(library.classifier("hips")).settings["mirror"] is False


def test_verdicts_hold_in_a_library_that_is_searched_through_its_ann_index(library, monkeypatch):
    add_wandering(library, "large.mp4", np.random.default_rng(1), 600)
    library.mark("hips", right=[at(library, 6)], wrong=[at(library, 1)])
    exact = library.query(library.classifier("hips"), top=None)[:5]
    monkeypatch.delattr(engine, "_exhaustive")
    quick = library.query(library.classifier("hips"), top=5)
    assert [hit.ref for hit in quick] == [hit.ref for hit in exact]
    assert {hit.start for hit in quick[:2]} == {0, 12}


def test_marks_made_on_a_search_are_saved_with_it(library):
    wrong, right = (library.person(at(library, shot)) for shot in (1, 5))
    refined = library.refine(load_pose("hips"), [right], [wrong], mirror=False)
    assert 5 in found(library, refined) and 1 not in found(library, refined)
    library.mark("hips", wrong=[at(library, 3)])
    saved = library.save_classifier("hips", refined.classifier)
    assert 5 in found(library) and not {1, 3} & set(found(library)) and saved.one_sided


def test_a_classifier_learnt_from_marks_is_the_same_after_its_descriptor_changes(library, monkeypatch):
    refined = library.refine(load_pose("hips"), [], [library.person(at(library, 4))])
    before = library.save_classifier("marked", refined.classifier)
    monkeypatch.setattr(load_descriptor("limbs"), "version", before.version + 1)
    after = library.classifier("marked")
    assert after.version == before.version + 1
    np.testing.assert_allclose(after.weights, before.weights, atol=1e-4)


def test_a_marked_detector_stays_a_detector(demo_library):
    hits = demo_library.query(load_pose("hips"), top=None)
    demo_library.train("hips", hits[:2], detector="root")
    assert demo_library.refine(demo_library.classifier("hips"), [], hits[-1:]).classifier.model
    demo_library.mark("hips", wrong=hits[-1:])
    assert demo_library.classifier("hips").model


def test_verdicts_outlive_moving_a_film_and_indexing_it_again(demo_library, demo_film, tmp_path, cli):
    (first, last), (start, end) = HELD["hips"][:2]
    hits = demo_library.query(load_pose("hips"))
    right, wrong = (
        next(hit.ref for hit in hits if a <= hit.time <= b) for a, b in ((first, last), (start, end))
    )
    assert cli("train", "hips", right).code == cli("mark", "hips", "--wrong", wrong).code == 0
    moved = shutil.copy(demo_film.path, tmp_path / "moved.mp4")
    demo_library.remove([demo_film.path])
    assert demo_library.empty
    demo_library.index([moved], exhaustive=True, jobs=1)
    hits = json.loads(cli("query", "--classifier", "hips", "--min-score", 0.5, "--format", "json").out)
    assert hits[0]["score"] == 1 and not any(start < hit["time"] < end for hit in hits)
    assert all(row["ref"].startswith(str(moved)) for row in demo_library.verdicts("hips"))


def test_a_mark_made_before_its_film_is_indexed_covers_its_moment_afterwards(library, tmp_path):
    path, frames = tmp_path / "later.mp4", held(("hips", 50))
    library.mark("hips", wrong=[PoseSequence(path, np.array([1.0]), frames[:1])])
    add_film(library, str(path), [[piece(frames)]])
    assert not library.query(library.classifier("hips"), films=path)
    assert verdicts_of(library)[-1] == ("wrong", "mark", 0, 2)


def test_rows_without_a_verdict_are_neither_examples_nor_counterexamples(library, tmp_path):
    rows = [f"{at(library, shot)},{word}" for shot, word in enumerate(["wrong", "", "unsure", "right"], 1)]
    (tmp_path / "judged.csv").write_text("\n".join(["ref,Verdict", *rows]))
    record = library.train("judged", table=tmp_path / "judged.csv").record()
    assert (record["positives"], record["negatives"]) == (1, 1)


def test_a_table_takes_a_classifier_to_a_library_without_its_films(library, tmp_path, cli):
    library.train("hips", [f"{library.film}@0-1.9#1", Person(held(("hips", 1)))], parts="upper", mirror=False)
    library.mark("hips", wrong=[at(library, 4)])
    assert cli("mark", "hips", "-o", tmp_path / "hips.csv").code == 0
    with Library(tmp_path / "theirs" / "library.db") as theirs:
        add_wandering(theirs, "theirs.mp4", np.random.default_rng(5), 30)
        theirs.film = add_film(
            theirs, "new.mp4", [[piece(held((name, 50)), 2 * n)] for n, name in enumerate(POSES)]
        )
        assert cli("mark", "hips", "--table", tmp_path / "hips.csv", "--db", theirs.path).code == 0
        assert found(theirs) == [0, 1, 2, 3]
        assert (theirs.classifier("hips").training_set.parts, theirs.classifier("hips").one_sided) == (
            "upper",
            True,
        )
        theirs.mark("hips", table=tmp_path / "hips.csv")
        assert len(theirs.verdicts("hips")) == 3


def test_a_table_of_a_hog_classifier_names_the_footage_that_it_needs(library, tmp_path):
    text = library.save_verdicts("hips", tmp_path / "hips.csv").read_text("utf-8")
    (tmp_path / "hog.csv").write_text(text.replace(",limbs,", ",hog,"), "utf-8")
    with (
        Library(tmp_path / "theirs.db") as theirs,
        pytest.raises(Error, match=r"lacks the footage of .*film"),
    ):
        theirs.mark("pixels", table=tmp_path / "hog.csv")


def test_a_table_that_was_corrected_in_a_spreadsheet_is_read_back(library, tmp_path):
    library.mark("hips", wrong=[at(library, 1)])
    with library.save_verdicts("hips", tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    rows[1]["verdict"] = "Right"
    rows += [{"ref": at(library, 2), "verdict": "FALSE"}, {"ref": at(library, 3), "verdict": ""}]
    with (tmp_path / "in.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=";")
        writer.writeheader()
        writer.writerows(rows)
    library.mark("hips", table=tmp_path / "in.csv")
    assert {0, 1} <= set(found(library)) and 2 not in found(library) and len(library.verdicts("hips")) == 3


def test_a_mark_for_an_unknown_classifier_or_person_changes_nothing(library, cli):
    assert "no classifier named 'hisp'" in cli("mark", "hisp", "--right", at(library, 1)).err
    assert cli("mark", "hips", "--right", at(library, 1), "--wrong", f"{library.film}@3#2").code == 1
    assert len(library.verdicts("hips")) == 1


def test_the_report_of_training_gives_the_hits_that_a_query_then_finds(library, cli):
    report = json.loads(
        cli("train", "hips", at(library, 0), at(library, 6), "--not", at(library, 1), "--format", "json").out
    )
    hits = json.loads(
        cli("query", "--classifier", "hips", "--min-score", 0.5, "--top", "all", "--format", "json").out
    )
    assert report["hits"] == len(hits) >= 2
