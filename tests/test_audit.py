"""Audits: the sample, the answers, and the estimates."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bodies import add_film, figure, piece, swung

from posesearch import Error, Library, Person, save_sample
from posesearch.analysis.intervals import Tallies, audit_estimates
from posesearch.db import tracks
from posesearch.export.audit_samples import clean_frame


def add_takes(library, name, seed, shots=60, rate=25):
    """A film of three-frame shots, a quarter of which are about `hips`."""
    rng = np.random.default_rng(seed)
    poses = [
        swung(figure(rng.choice(["hips", "rest", "folded", "rest"])), rng.normal(0, 0.3, (1, 8)))
        for _ in range(shots)
    ]
    return add_film(
        library, name, [[piece(pose[[0, 0, 0]], n, rate=rate)] for n, pose in enumerate(poses)], rate
    )


def is_hips(person):
    """The judge's own rule, which the classifier follows only in part."""
    return (
        person.joints["left_elbow"][0] - person.joints["left_wrist"][0]
        > 15
        < (person.joints["left_elbow"][0] - person.joints["left_shoulder"][0])
    )


def answer(library, audit):
    return library.judge(audit, {one: "right" if is_hips(one) else "wrong" for one in audit.unanswered})


def refs(audit):
    return [question.person.ref for question in audit.sample]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    with Library(tmp_path_factory.mktemp("audit") / "library.db") as library:
        add_takes(library, "a.mp4", 0)
        add_takes(library, "b.mp4", 1, rate=10)
        library.train("hips", [Person(figure("hips"))])
        return library.path


@pytest.fixture
def library(trained, own_library):
    shutil.copy(trained, own_library)
    with Library(own_library) as library:
        yield library


def test_judging_everything_gives_the_truth_about_the_count(library):
    hit = library.query(library.classifier("hips"))[0]
    library.mark("hips", wrong=[hit])
    audit, total = library.audit("hips", 2000), library.counts(library.classifier("hips")).total
    assert (audit.record()["seconds"], audit.record()["in_view"]) == (total["seconds"], total["in_view"])
    assert audit.share is None and audit.methods["verdicts"] == 2  # the example and the mark

    answer(library, audit)
    hits = library.query(library.classifier("hips"), top=None, min_score=0.5)
    found = sum(hit.end - hit.start for hit in hits if is_hips(hit.person))
    true = sum(question.seconds for question in audit.sample if is_hips(question.person))
    audit = library.audit("hips", 2000)
    assert 0 < found < min(true, total["seconds"])
    assert audit.precision == pytest.approx([found / total["seconds"]] * 3)
    assert audit.recall == pytest.approx([found / true] * 3)
    assert audit.share == pytest.approx([true / total["in_view"]] * 3)


def test_samples_estimate_the_truth_without_bias(library):
    everybody = library.audit("hips", 2000)
    answer(library, everybody)
    truth = library.audit("hips", 2000).share.value
    shares = np.array([library.audit("hips", 40, seed=seed).share for seed in range(60)])
    assert shares[:, 0].mean() == pytest.approx(truth, abs=0.02)
    assert np.mean((shares[:, 1] <= truth) & (truth <= shares[:, 2])) >= 0.88


def test_the_sample_mixes_both_sides_of_the_threshold_in_any_stretch(library):
    audit = library.audit("hips", 100)
    counted = np.array([audit.strata[question.stratum].counted for question in audit.sample])
    assert len(set(refs(audit))) == 100 and 25 < counted.sum() <= 35
    assert all(2 < part.sum() < 16 for part in np.split(counted, 4))


def test_the_sample_is_the_same_until_the_classifier_changes(library, monkeypatch):
    first = library.audit("hips", 50)
    monkeypatch.setattr(tracks, "BATCH_KEYS", 20)
    assert refs(library.audit("hips", 50)) == refs(first)
    assert set(refs(first)) < set(refs(library.audit("hips", 80)))
    add_takes(library, "c.mp4", 2, shots=10)
    assert len(set(refs(first)) & set(refs(library.audit("hips", 50)))) >= 38
    library.mark("hips", wrong=[first.sample[0].person])
    assert len(set(refs(first)) & set(refs(library.audit("hips", 50)))) <= 25


def test_answers_change_neither_the_classifier_nor_its_count(library):
    before = library.classifier("hips").weights, library.counts(library.classifier("hips"))
    audit = library.audit("hips")
    library.judge(audit, dict.fromkeys(audit.unanswered, "wrong"))
    assert (library.classifier("hips").weights == before[0]).all() and len(library.verdicts("hips")) == 1
    assert library.counts(library.classifier("hips")) == before[1]
    assert library.audit("hips").precision.value == 0 and library.audit("hips").recall is None


def test_a_finished_report_outlives_training_again(library, cli):
    finished = answer(library, library.audit("hips", 30))
    library.train("hips", [Person(figure("hips"))], seed=1, parts="arms")
    audit = library.audit("hips", 30)
    assert audit.unanswered and audit.earlier["share"] == finished.record()["share"]
    err = cli("audit", "hips", "--sample", 30).err
    assert "kept but not used" in err and "that was finished on" in err
    library.remove_classifier("hips")
    library.train("hips", [Person(figure("hips"))])
    assert len(library.audit("hips", 30).unanswered) == 30 and not library.audit("hips", 30).earlier


def test_a_sample_is_judged_in_a_table(library, cli, tmp_path):
    path = tmp_path / "sample.csv"
    assert cli("audit", "hips", "--sample", 30, "-o", path).code == 0
    table = pd.read_csv(path)
    assert list(table) == ["item", "verdict", "ref"]
    table["verdict"] = ["Yes" if is_hips(library.person(ref)) else "WRONG" for ref in table.ref]
    table.loc[0, "verdict"], table.loc[1, "verdict"] = "?", ""
    table.to_csv(path, sep=";", index=False)
    assert cli("audit", "hips", "-o", path).code == 1  # it holds the user's work now
    report = json.loads(cli("audit", "hips", "--sample", 30, "--table", path, "--format", "json").out)
    assert (report["judged"], report["unsure"]) == (29, 1) and report == library.audit("hips", 30).record()
    assert "corrected share" in cli("audit", "hips", "--sample", 30).out
    (row,) = csv.DictReader(cli("audit", "hips", "--sample", 30, "--format", "csv").out.splitlines())
    assert float(row["share_high"]) == report["share"]["high"] and row["threshold"] == "0.5"


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("{0},right\n{1},rihgt", "line 3: the verdict is 'rihgt'"),
        ("{0},right\n{0},wrong", "line 3: an earlier row"),
        ("{0},right\nlost.mp4@1#1,wrong", "line 3: .* is not in the library"),
        ("{0},", "has no answers"),
    ],
)
def test_a_faulty_table_stores_nothing(library, tmp_path, rows, words):
    (tmp_path / "s.csv").write_text("ref,verdict\n" + rows.format(*refs(library.audit("hips"))))
    with pytest.raises(Error, match=words):
        library.audit("hips", table=tmp_path / "s.csv")
    assert library.audit("hips").record()["judged"] == 0


def test_an_answer_can_be_changed_and_taken_back(library):
    ref = refs(library.audit("hips"))[0]
    for given in ("right", "unsure", None):
        library.judge(library.audit("hips"), {ref: given})
        assert library.audit("hips").sample[0].answer == given
    with pytest.raises(Error, match="is no answer"):
        library.judge(library.audit("hips"), {ref: True})


def test_answers_survive_a_move_and_indexing_again(own_library, demo_query, tmp_path):
    picture = Path(shutil.copy(demo_query, tmp_path / "a.png"))
    with Library(own_library) as library:
        library.index([picture], jobs=1)
        library.train("hips", [Person(figure("hips"))], [Person(figure("rest"))])
        library.judge(library.audit("hips"), {f"{picture}#1": "right"})
        library.remove([picture])
        library.index([picture.rename(tmp_path / "z.png")], jobs=1)
        assert library.audit("hips").share == (1, 1, 1)


def test_the_pictures_show_clean_frames_and_say_what_is_offline(demo_library, demo_film, tmp_path):
    add_takes(demo_library, "gone.mp4", 0)
    demo_library.train("hips", [f"{demo_film.path}@1.5#1"])
    sample = demo_library.audit("hips", 20).sample
    page = save_sample(tmp_path / "sample.html", sample).read_text()
    online = sum(question.person.path == demo_film.path for question in sample)
    assert 0 < online < 20 and page.count("<img") == online and page.count("offline") == 20 - online
    assert max(clean_frame(demo_library.person(f"{demo_film.path}@4#2"), 300).shape) == 300


def test_a_rare_pose_is_not_inflated_by_the_large_strata():
    frames, judged = np.array([500, 500, 500, 1500, 97_000]), np.array([40, 40, 40, 30, 50])
    right = np.array([40, 30, 4, 0, 0])
    found = audit_estimates(
        Tallies(np.arange(5) < 2, frames, frames / 25, judged, right, judged / 25, right / 25)
    )
    assert (
        found["share"].value == pytest.approx(0.00925)
        and found["share"].low < 0.009 < 0.02 < found["share"].high
    )
    assert found["precision"].value == pytest.approx(0.875) and found["recall"].high > 875 / 925
