"""Searches and counts that skip most of a library through its ANN index give what reading all of it gives."""

import numpy as np
import pytest
from bodies import add_film, add_wandering, figure, held, hiding, piece, random_poses

from posesearch import Library, Person
from posesearch.db.tracks import StoredTracks
from posesearch.pose.skeleton import points
from posesearch.query import engine

QUERY = Person(random_poses(np.random.default_rng(9), 1, spread=0.5))


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """Three films of drifting limbs, one of medium shots, and one that has been removed."""
    with Library(tmp_path_factory.mktemp("large") / "large.db") as library:
        rng = np.random.default_rng(0)
        library.films = [
            add_wandering(library, f"{n}.mp4", rng, shots) for n, shots in enumerate((900, 800, 450))
        ]
        medium = hiding(random_poses(rng, 600, spread=0.5), *points("left_knee", "right_knee"))
        add_film(library, "medium.mp4", [[piece(medium[n : n + 6], n, 4)] for n in range(0, 600, 6)])
        gone = add_film(library, "gone.mp4", [[piece(held(("rest", 500)))]])
        library.index()
        library.remove([gone])
        library.train("hips", [Person(figure("hips"))])
        library.mark("hips", right=[f"{library.films[0]}@0.5#1"])
        yield library


@pytest.fixture
def pieces_read(monkeypatch):
    counts, load = [], StoredTracks.load
    monkeypatch.setattr(
        StoredTracks, "load", lambda self, ids, *more: counts.append(len(ids)) or load(self, ids, *more)
    )
    return counts


@pytest.mark.parametrize(
    "options", [{}, {"size": "medium", "min_score": 0.5}, {"parts": "left-arm", "min_score": 0.95}]
)
@pytest.mark.parametrize("kind", ["pose", "classifier"])
def test_a_count_reads_few_shots_and_has_the_same_figures(library, kind, options, pieces_read, monkeypatch):
    query = QUERY if kind == "pose" else library.classifier("hips")
    options = {name: value for name, value in options.items() if kind == "pose" or name != "parts"}
    pieces_read.clear()
    quick = library.timelines(query, **options)
    assert sum(pieces_read) < 1000
    monkeypatch.setattr(engine, "EXACT_KEYS", 10**9)
    exact = library.timelines(query, **options)
    assert sum(pieces_read) > 2250 and any(timeline.spans for timeline in exact)
    for ours, theirs in zip(quick, exact, strict=True):
        np.testing.assert_allclose(ours.spans, theirs.spans, atol=1e-5)
        assert (ours.seconds, ours.in_view) == pytest.approx((theirs.seconds, theirs.in_view))


def test_all_hits_above_a_score_are_found_without_reading_everything(library, pieces_read):
    everything = library.query(QUERY, top=None)
    least = everything[30].score - 1e-5
    pieces_read.clear()
    assert [hit.ref for hit in library.query(QUERY, top=None, min_score=least)] == [
        h.ref for h in everything[:31]
    ]
    assert sum(pieces_read) < 500


@pytest.mark.parametrize("film", [0, 2])
def test_a_search_of_some_films_keeps_their_exact_top_twenty(library, film, monkeypatch):
    exact = library.query(QUERY, top=None, films=library.films[film])[:20]
    monkeypatch.delattr(engine, "_exhaustive")
    assert [hit.ref for hit in library.query(QUERY, films=library.films[film])] == [hit.ref for hit in exact]


def test_a_rare_condition_reads_only_the_shots_that_meet_it(library, pieces_read):
    hits = library.query(QUERY, size="medium")
    assert len(hits) == 20 and {hit.path.name for hit in hits} == {"medium.mp4"} and sum(pieces_read) < 300
