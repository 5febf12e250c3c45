import os
import sys
import unicodedata

import pytest

from posesearch.errors import Error
from posesearch.evaluation.labels import read_labels
from posesearch.export.records import csv_text
from posesearch.labels import read_moments
from posesearch.refs import Ref, parse_ref
from posesearch.tables import FILE_ALIASES, read_table


def saved(folder, *lines, name="hips.csv"):
    (folder / name).write_text("\n".join(lines), "utf-8")
    return folder / name


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("Start (s),End (s)", "90,93"),
        ("start [sec],END [sec]", "90,93"),
        ("start_s,end_s", "90,93"),
        ("Start time (in seconds),End time (in seconds)", "90,93"),
        ("Start (ms),End (ms)", "90000,93000"),
        ("Start (min),End (min)", "1.5,1.55"),
        ("Start (min),End (min)", "1:30,1:33"),
        ("Start (mm:ss),End (hh:mm:ss.ms)", "1:30,0:01:33"),
        ("From:,To:", "90,93"),
        ("start,start (frames),end", "90,2250,93"),
    ],
)
def test_a_range_is_read_under_the_headings_that_people_type(tmp_path, headings, cells):
    (moment,) = read_moments(saved(tmp_path, f"File name,{headings}", f"a.mp4,{cells}"))
    assert moment.ref == Ref(tmp_path.resolve() / "a.mp4", 90, 93)


@pytest.mark.parametrize(
    ("headings", "cause"),
    [
        ("Start (frames),End (frames)", "'Start \\(frames\\)' is not in a known unit"),
        ("start_frame,end_frame", "'start_frame' is not in a known unit"),
        ("Anfang,Ende", "'Anfang' and 'Ende' look like times"),
    ],
)
def test_times_that_cannot_be_read_are_refused_instead_of_ignored(tmp_path, headings, cause):
    with pytest.raises(Error, match=cause):
        read_moments(saved(tmp_path, f"file,{headings}", "a.mp4,90,93"))


def test_other_numbers_beside_a_whole_file_are_ignored(tmp_path):
    assert read_moments(saved(tmp_path, "file,width,height", "a.mp4,640,360"))[0].ref.start is None
    assert read_moments(saved(tmp_path, "file,left,right", "a.png,10,20"))[0].ref.start is None


@pytest.mark.parametrize(
    ("labels", "shows"),
    [
        (
            [
                "hips.",
                "HIPS",
                "'hips'",
                "\u201chips\u201d",
                "hips!",
                "WAHR",
                "VRAI",
                "1.0",
                "✔\ufe0f",
                "right",
            ],
            True,
        ),
        (["FALSCH", "no", "0", "-1", "other", "wrong", "folded", "folded?", "YANLIŞ"], False),
        (["hips?", "Hips ?", "hips (?)", "?", "yes?", ""], None),
    ],
)
def test_a_label_means_the_same_however_it_is_typed(tmp_path, labels, shows):
    moments = read_moments(saved(tmp_path, "file,label", *(f"a.png,{label}" for label in labels)))
    assert [moment.shows("hips") for moment in moments] == [shows] * len(labels)


@pytest.mark.parametrize("labels", [("left", "right"), ("2", "1")])
def test_a_word_for_yes_is_a_name_among_names_of_its_kind(tmp_path, labels):
    table = saved(tmp_path, "file,label", *(f"a.png,{label}" for label in labels))
    assert [moment.shows(labels[0]) for moment in read_moments(table)] == [True, False]
    assert tuple(label.pose for label in read_labels([table])) == labels


def test_composed_and_decomposed_accents_name_one_label_and_one_file(tmp_path):
    composed, decomposed = (unicodedata.normalize(form, "plié") for form in ("NFC", "NFD"))
    (tmp_path / composed).mkdir()
    film = tmp_path.resolve() / composed / f"{decomposed}.mp4"
    film.touch()
    rows = [f"{name}/{name}.mp4@2,{name}" for name in (composed, decomposed)]
    table = saved(tmp_path, "ref,label", *rows)
    assert [(m.ref, m.shows(decomposed)) for m in read_moments(table)] == [(Ref(film, 2), True)] * 2
    assert {label.pose for label in read_labels([table])} == {composed}
    assert parse_ref(f"{tmp_path}/{decomposed}/{composed}.mp4#1").path == film


@pytest.mark.skipif(sys.platform != "linux", reason="other systems forbid such names")
@pytest.mark.parametrize(
    "name", [b"a\\b.mp4", b"a\rb.mp4", b"caf\xe9.mp4", b"a\\udce9.mp4", b'a,"b";@1#2.mp4']
)
def test_our_own_csv_is_read_back_whatever_the_file_is_called(tmp_path, name):
    ref = Ref(tmp_path.resolve() / os.fsdecode(name), 1.5, numbers=(2,))
    ref.path.touch()
    text = csv_text([{"ref": str(ref), "path": str(ref.path), "start": 1, "end": 2}])
    (tmp_path / "hits.csv").write_bytes(text.encode())
    assert [moment.ref for moment in read_moments(tmp_path / "hits.csv")] == [ref]


def test_eval_reads_a_table_of_examples_as_one_pose_named_after_it(tmp_path):
    table = saved(tmp_path, "ref,time,label", "a.mp4@3-4.9#2,,yes", "a.mp4,6.5,", "b.mp4@2.5,,no")
    assert [(label.pose, label.start, label.end) for label in read_labels([table])] == [
        ("hips", 3, 4.9),
        ("hips", 6.5, 6.5),
        ("", 2.5, 2.5),
    ]


def test_a_row_keeps_the_columns_that_nobody_asked_for(tmp_path):
    table = saved(tmp_path, "Path;Runtime (min);Notes;Notes;", "a.mp4;92,5;x", ";;sum")
    (row,) = read_table(table, ["file"], aliases=FILE_ALIASES)
    assert row.others == {"Runtime (min)": "92,5", "Notes": "x", "Notes 2": ""}
    assert row.number("Runtime (min)") == 92.5
