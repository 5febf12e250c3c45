"""Facts about films, and searches that they narrow."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from bodies import add_wandering

from posesearch import Error, Library, load_pose

FILMS = """file,Show,Year,Rating (stars),aired
a.mp4,Buffy,1997,7.5,1997-03-10
b.mp4,buffy ,2001.0,10,2001-01-09
c.mp4,Friends,1989,9,1989-12-31
d.mp4,,unknown,,
"""


@pytest.fixture
def library(own_library):
    with Library(own_library) as library:
        for number, name in enumerate("abcde"):
            add_wandering(library, f"films/{name}.mp4", np.random.default_rng(number), 2)
        yield library


def tag(library, text):
    path = library.path.parent / "films.csv"
    path.write_text(text, "utf-8")
    return library.tag(path)


def chosen(library, *where, **options):
    hits = library.query(load_pose("rest"), top=None, where=list(where), **options)
    return "".join(sorted({hit.path.stem for hit in hits}))


def column(library, name):
    return {Path(row["file"]).stem: row[name] for row in library.tags() if row[name]}


@pytest.mark.parametrize(
    ("where", "films"),
    [
        (["show=Buffy"], "ab"),
        ([" SHOW = 'BUFFY' "], "ab"),
        (["show!=buffy"], "c"),
        (["show="], "de"),
        (["show!="], "abc"),
        (["year>=1997"], "ab"),
        (["year>1997"], "b"),
        (["year<1997"], "c"),
        (["year=2001"], "b"),
        (["year<=1997", "show=buffy"], "a"),
        (["rating>8"], "bc"),
        (["Rating (stars)=7,50"], "a"),
        (["aired<1997-03-11"], "ac"),
        (["year>3000"], ""),
        (["show=x' OR 1=1 --"], ""),
    ],
)
def test_where_chooses_films_by_their_facts(library, where, films):
    tag(library, FILMS)
    assert chosen(library, *where) == films
    assert "".join(sorted({Path(path).stem for path in library.table(where=where)["path"]})) == films


@pytest.mark.parametrize(
    ("where", "words"),
    [
        ("genre=x", "no column 'genre'; choose from 'Show', 'Year'"),
        ("year", "is no condition"),
        ("year=>1990", "is no condition"),
        ("year>=199O", "needs a number or a date"),
        ("show>3", "show holds no number"),
        ("year>1,990", "ambiguous"),
    ],
)
def test_a_faulty_condition_is_refused(library, where, words):
    tag(library, FILMS)
    with pytest.raises(Error, match=words):
        chosen(library, where)


def test_values_that_cannot_be_compared_are_named(library, cli):
    tag(library, FILMS)
    assert "1 of 4 films ('unknown')" in cli("query", "--pose", "rest", "--where", "year>1").err


def test_where_narrows_every_kind_of_search(demo_library, demo_film, cli):
    other = add_wandering(demo_library, "other.mp4", np.random.default_rng(0), 3)
    tag(demo_library, "file,kind\nfilm.mp4,demo\nother.mp4,random\n")
    demo_library.train("hips", [f"{demo_film.path}@1.5#1"])
    film = demo_film.path
    searches = [
        ["--pose", "rest"],
        ["--classifier", "hips"],
        [f"{film}@1.5#1+2"],
        ["--pose", "rest", "--count"],
    ]
    for search in [*searches, [f"{film}@0.3-1.3#1", "--motion"]]:
        for where, expected in (("kind=demo", [{str(film)}]), ("kind=random", [{str(other)}, set()])):
            found = json.loads(cli("query", *search, "--where", where, "--format", "json").out)
            assert {hit["path"] for hit in found} in expected
        assert json.loads(cli("query", *search, "--where", "kind=none", "--format", "json").out) == []
    assert chosen(demo_library, "kind=demo", films=other) == ""


def test_a_spreadsheet_is_read_as_it_was_saved(library):
    text = "\ufeffMy films;;\r\n;;\r\nYear;File name;Rating\r\n"
    text += "1997;A.MP4;7,5\r\n1 998;D:\\Video\\b.mp4;8\r\n1999;c;\r\n"
    assert not tag(library, text).unmatched
    assert column(library, "Year") == {"a": "1997", "b": "1998", "c": "1999"}
    assert chosen(library, "rating<7.6") == "a"


def test_rows_that_match_no_one_film_are_named(library, cli):
    add_wandering(library, "more/a.mp4", np.random.default_rng(9), 1)
    tag(library, "file,show\nb.mp4,B\nlost.mp4,L\na.mp4,A\nthird/c.mp4,C\nmore/a.mp4,M\n")
    code, _, err = cli("tag", library.path.parent / "films.csv")
    assert code == 0 and column(library, "show") == {"b": "B", "a": "M"}
    assert "line 3: lost.mp4 is not in the library" in err and "line 4: a.mp4 is the name of 2 files" in err
    assert "line 5: third/c.mp4 is in no folder" in err
    tag(library, "file,show\nlost.mp4,L\n")
    assert cli("tag", library.path.parent / "films.csv").code == 1


def test_a_films_own_row_overrules_its_folders(library):
    tag(library, "file,show,year\nb.mp4,Own,\nfilms,All,1990\n")
    assert chosen(library, "show=all") == "acde" and chosen(library, "year=1990") == "abcde"


def test_a_folder_is_found_by_its_name_from_elsewhere(library, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "films.csv").write_text("file,show\nFilms/,All\na,Own\n")
    assert (
        not library.tag(tmp_path / "notes" / "films.csv").unmatched and chosen(library, "show=all") == "bcde"
    )


def test_tagging_again_changes_only_what_the_table_holds(library):
    tag(library, FILMS)
    tag(library, "file,SHOW\na.mp4,Angel\nb.mp4,\n")
    assert chosen(library, "show=angel", "year=1997") == "a" and chosen(library, "show!=") == "ac"


def test_two_values_for_one_film_store_nothing(library):
    with pytest.raises(Error, match=r"line 4: year is '2000' for a\.mp4, but '1990' in line 3"):
        tag(library, "file,year\nb.mp4,1\na.mp4,1990\nfilms/a.mp4,2000\n")
    assert library.tags()[1].keys() == {"file"}


def test_the_listing_of_facts_reads_back(library, cli):
    tag(library, FILMS + "e.mp4,=1+1,-44,,\n")
    before = library.tags()
    tag(library, cli("tag", "--format", "csv").out)
    assert library.tags() == before


def test_facts_survive_a_move_and_indexing_again(own_library, demo_query, tmp_path):
    picture = Path(shutil.copy(demo_query, tmp_path / "a.png"))
    with Library(own_library) as library:
        library.index([picture], jobs=1)
        tag(library, "file,year\na.png,1990\n")
        library.remove([picture])
        library.index([picture.rename(tmp_path / "z.png")], jobs=1)
        assert chosen(library, "year=1990") == "z"


@pytest.mark.parametrize("last", ["total,3", "Total:,3", "GRAND TOTAL,3"])
def test_a_spreadsheets_total_is_no_film(library, last):
    report = tag(library, f"file,reels\na.mp4,1\nb.mp4,2\n{last}\n")
    assert (len(report.tagged), report.unmatched) == (2, [])
