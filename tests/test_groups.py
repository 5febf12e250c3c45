"""Counts by group, their intervals, and their figures."""

import json
from importlib.metadata import version
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import PIL.Image
import pytest
from bodies import add_film, figure, piece
from hypothesis import given, settings
from hypothesis import strategies as st

from posesearch import Error, Library, load_pose, save_counts
from posesearch.analysis.intervals import share_interval
from posesearch.pose.poses import Poses

# Each film's facts, and how many of its five one-second shots show raised arms.
FILMS = {
    "a": ("Season 10,1989,1", 1),
    "b": ("season 10,1990,1", 2),
    "c": ("Season 10,1999,2", 3),
    "d": ("Season 2,2000,3", 0),
    "e": ("Season 2,2004,4", 0),
    "f": ("=$5 & <b>$6,2010,5", 4),
    "g": (",,", 1),
}


def shot(pose, start, frames=25):
    return [piece(Poses.join([figure(pose)] * frames), start)]


@pytest.fixture
def library(own_library, tmp_path):
    with Library(own_library) as library:
        for name, (_, raised) in FILMS.items():
            add_film(library, f"{name}.mp4", [shot("arms-up" if n < raised else "rest", n) for n in range(5)])
        rows = "".join(f"{name}.mp4,{facts}\n" for name, (facts, _) in FILMS.items())
        (tmp_path / "films.csv").write_text(f"file,Show,year,title\n{rows}")
        library.tag(tmp_path / "films.csv")
        yield library


@pytest.fixture
def count(library, cli):
    return lambda *options: cli("query", "--pose", "arms-up", "--count", *options)


def by_group(library, by, **options):
    return {row["group"]: row for row in library.counts(load_pose("arms-up"), by=by, **options)}


def test_groups_add_up_their_films(library, count):
    rows = json.loads(count("--by", "SHOW", "--format", "json").out)
    assert [list(row.values())[:6] for row in rows] == [
        ["=$5 & <b>$6", 1, 4, 4, 5, 0.8],
        ["Season 2", 2, 0, 0, 10, 0],
        ["Season 10", 3, 6, 6, 15, 0.4],
        [None, 1, 1, 1, 5, 0.2],
    ]
    assert list(rows[0]) == ["group", "films", "hits", "seconds", "in_view", "share", "low", "high"]
    assert rows == library.counts(load_pose("arms-up"), by="show")


def test_only_the_printed_table_has_a_total(count):
    assert count("--by", "show").out.splitlines()[-1].split()[:6] == [
        "total",
        "7",
        "11",
        "11.0",
        "35.0",
        "31.4%",
    ]
    assert count().out.splitlines()[-1].split() == ["11", "11.0", "35.0", "31.4%", "total"]
    assert "total" not in count("--by", "show", "--format", "csv").out
    assert len(json.loads(count("--format", "json").out)) == len(FILMS)


def test_a_number_falls_into_bins(library, count):
    films = {group: row["films"] for group, row in by_group(library, "year:10").items()}
    assert films == {1980: 1, 1990: 2, 2000: 2, 2010: 1, None: 1}
    assert "\n1990-1999 " in count("--by", "year:10").out
    assert list(by_group(library, "title:0.1")) == [1, 2, 3, 4, 5, None]
    assert list(by_group(library, "year", where=["year<1995"])) == [1989, 1990]


@pytest.mark.parametrize(
    ("by", "words"),
    [("genre", "no column"), ("year:0", "no width"), ("year:x", "no width"), ("show:5", "no number")],
)
def test_a_faulty_grouping_is_refused(library, by, words):
    with pytest.raises(Error, match=words):
        by_group(library, by)


def test_one_film_or_no_hit_never_gives_a_certain_result(library, count):
    rows = by_group(library, "show")
    assert (rows[None]["low"], rows[None]["high"]) == (0, 1) and "too few films" in count("--by", "show").out
    assert rows["Season 2"]["low"] == 0 and 0.2 < rows["Season 2"]["high"] < 0.5


def test_files_of_one_title_are_resampled_as_one_film(library):
    apart, joined = (
        by_group(library, "show")["Season 10"],
        by_group(library, "show", unit="title")["Season 10"],
    )
    assert (joined["films"], joined["share"]) == (2, apart["share"]) and joined["high"] > apart["high"]


def test_an_unfinished_film_is_marked_and_lowers_no_share(library, count, tmp_path):
    file = library.file(tmp_path / "a.mp4")
    library.catalog.files.restart(file)
    row = by_group(library, "show")["Season 10"]
    assert (row["unfinished"], row["share"]) == (1, 0.5)
    assert by_group(library, "year")[1989]["share"] is None
    _, out, err = count("--by", "show")
    assert "1 unfinished" in out and "Indexing of 1 file is unfinished" in err


def test_in_pictures_people_are_counted(own_library, cli):
    with Library(own_library) as library:
        for number, poses in enumerate([("arms-up", "rest"), ("rest",)]):
            people = [piece(figure(pose).transformed(1, (300 * at, 0))) for at, pose in enumerate(poses)]
            add_film(library, f"{number}.png", [people], rate=0)
    header, *_, total = cli("query", "--pose", "arms-up", "--count").out.splitlines()
    assert "people" in header and total.split() == ["1", "1", "3", "33.3%", "total"]


@pytest.mark.parametrize("films", [2, 3, 5, 10, 40])
def test_intervals_cover_the_share_of_uneven_films(films):
    rng, covered = np.random.default_rng(films), 0
    for _ in range(500):
        in_view, shares = rng.uniform(300, 3000, films), rng.beta(2, 38, films)
        _, low, high = share_interval(shares * in_view, in_view)
        covered += low <= 0.05 <= high
    assert 0.92 <= covered / 500 <= (0.995 if films > 3 else 1)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0.04, 1e5)), min_size=1, max_size=6))
def test_an_interval_holds_its_share_and_is_never_a_point(films):
    shares, in_view = np.array(films).T
    share, low, high = share_interval(shares.round(6) * in_view, in_view)
    assert 0 <= low <= share <= high <= 1 and low < high


def test_a_table_of_rates_records_its_methods(library, count, tmp_path):
    assert (
        count("--by", "show", "--min-score", "0.7", "--where", "year>0", "-o", tmp_path / "r.csv").code == 0
    )
    table = pd.read_csv(tmp_path / "r.csv")
    assert table.group.tolist() == ["'=$5 & <b>$6", "Season 2", "Season 10"] and table.share[2] == 0.4
    expected = {"query": "arms-up", "threshold": 0.7, "verdicts": 0, "where": "year>0", "by": "show"}
    assert table.iloc[0].to_dict().items() >= (expected | {"estimator": library.estimator}).items()
    assert table.posesearch[0] == version("posesearch")


def test_figures_show_each_group_and_hold_their_methods(library, count, tmp_path):
    for suffix in ("png", "svg", "pdf", "svg"):
        assert count("--by", "show", "-o", tmp_path / f"rates.{suffix}").code == 0
    with PIL.Image.open(tmp_path / "rates.png") as picture:
        assert picture.width == 1800 and "query arms-up; threshold" in picture.text["Description"]
    texts = set(ElementTree.parse(tmp_path / "rates.svg").getroot().itertext())
    assert {"Show", "=$5 & <b>$6", "Season 10", "(no value)", "40.0%  (n = 3)"} <= texts
    assert b"query arms-up; threshold" in (tmp_path / "rates.pdf").read_bytes()


def test_a_figure_replaces_no_edited_one_and_needs_rows(library, tmp_path):
    counts = library.counts(load_pose("arms-up"))
    path = save_counts(tmp_path / "rates.svg", counts)
    path.write_text(path.read_text().replace("a.mp4", "My title"))
    with pytest.raises(Error, match="not as posesearch wrote it"):
        save_counts(path, counts)
    with pytest.raises(Error, match="this count has 0"):
        save_counts(tmp_path / "none.png", library.counts(load_pose("arms-up"), "show", where="year<0"))


def test_by_needs_count(library, cli):
    assert cli("query", "--pose", "hips", "--by", "show").code == 2
