"""Libraries that are too large to be searched exactly, made of true poses without any film."""

import numpy as np
import pytest
from bodies import add_wandering

from posesearch import Library, Person
from posesearch.db.files import IMPORTED, Files
from posesearch.db.tracks import StoredTracks
from posesearch.demo.scenes import figure
from posesearch.media import MediaInfo
from posesearch.pose.named import named_poses
from posesearch.pose.poses import Poses
from posesearch.pose.skeleton import points
from posesearch.pose.tracks import Piece, Shot
from posesearch.query import engine
from posesearch.query.motion.candidates import PersonCandidates
from posesearch.query.motion.search import MotionScorer
from posesearch.query.pairs.search import PairScorer
from posesearch.query.refinement import CANDIDATE

FILMS, SHOTS, KEYS, FRAMES_A_KEY, RATE = 3, 110, 25, 3, 25
LEGS = points("left_knee", "right_knee", "left_ankle", "right_ankle")
FRAMES = (KEYS - 1) * FRAMES_A_KEY + 1


def wandering(random, figures, x):
    """Key poses of somebody who goes from one named pose to another."""
    stops = figures[random.integers(len(figures), size=6)]
    table = stops.between(np.linspace(0, 5, KEYS)).points
    table[..., :2] += random.normal(0, 0.01, table[..., :2].shape)
    return Poses(table).transformed(60, (x, 100))


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    random, figures = np.random.default_rng(0), Poses.join([figure(name) for name in named_poses()])
    with Library(tmp_path_factory.mktemp("large") / "large.db") as library, library.store.writing():
        files, tracks, steps = Files(library.store), StoredTracks(library.store), np.arange(FRAMES)
        for film in range(FILMS):
            info = MediaInfo((640, 360), SHOTS * FRAMES / RATE, RATE)
            file = files.place(library.path.with_name(f"{film}.mp4"), IMPORTED, str(film), info, False)
            for shot in range(SHOTS):
                times, end = (shot * FRAMES + steps) / RATE, (shot + 1) * FRAMES / RATE
                people = [wandering(random, figures, x) for x in (200, random.uniform(300, 500))]
                people[1].points[:, LEGS, 3] = 0  # the second is framed above the knees
                pieces = [Piece(times, steps / FRAMES_A_KEY, keys, end) for keys in people]
                tracks.add_shot(file.id, Shot(times[0], end, pieces))
            tracks.advance(file.id, None, None, None)
    with Library(library.path) as library:
        yield library


SEARCHES = [("query_motion", "@3.2-5.2#1"), ("query_motion", "@3.2-5.2#1+2"), ("query_together", "@3.5#1+2")]


@pytest.fixture
def both_ways(library, monkeypatch):
    """Gives a search's exact hits, and those from candidates alone, with no falling back to the former."""

    def search(method, ending, top, **options):
        ref = f"{library.path.with_name('0.mp4')}{ending}"
        exact = getattr(library, method)(ref, top=None, **options)[:top]
        monkeypatch.delattr(engine, "_exhaustive")
        monkeypatch.setattr(engine, "KEYS_A_CANDIDATE", 1)
        return exact, getattr(library, method)(ref, top=top, **options)

    return search


@pytest.mark.parametrize(("method", "ending"), SEARCHES)
@pytest.mark.parametrize("films", [None, ("2.mp4",)])
def test_candidates_give_the_best_hits_of_an_exhaustive_search(library, both_ways, method, ending, films):
    exact, quick = both_ways(method, ending, 20, films=films and [library.path.with_name(n) for n in films])
    assert [hit.score for hit in quick] == pytest.approx([hit.score for hit in exact], abs=0.002)
    assert [hit.ref for hit in quick[:5]] == [hit.ref for hit in exact[:5]]


@pytest.mark.parametrize(("method", "ending"), SEARCHES)
def test_a_search_goes_on_until_the_rest_cannot_enter_the_list(both_ways, method, ending, monkeypatch):
    for scorer in (MotionScorer, PairScorer):
        monkeypatch.setattr(scorer, "first_round", lambda self, top: top)
    exact, quick = both_ways(method, ending, 20)
    assert [hit.score for hit in quick] == pytest.approx([hit.score for hit in exact], abs=0.002)


@pytest.mark.parametrize(("method", "ending"), SEARCHES[1:])
def test_a_partner_need_not_meet_the_conditions(both_ways, method, ending):
    exact, quick = both_ways(method, ending, 3, size="full")
    assert len(exact) == 3
    assert [hit.ref for hit in quick] == [hit.ref for hit in exact]


def test_a_movement_finds_its_own_stretch_first_whatever_the_index_suggests(both_ways, monkeypatch):
    def elsewhere(self, count):
        return np.zeros(0, CANDIDATE), -np.inf

    monkeypatch.setattr(PersonCandidates, "more", elsewhere)
    _, (hit,) = both_ways(*SEARCHES[0], 1)
    assert (hit.path.name, hit.start, hit.end, hit.score) == pytest.approx(("0.mp4", 3.2, 5.2, 1), abs=1e-3)


def test_a_library_without_pairs_is_not_read_through_in_search_of_one(tmp_path, monkeypatch):
    monkeypatch.setattr(engine, "EXACT_KEYS", 0)
    monkeypatch.setattr(engine, "KEYS_A_CANDIDATE", 1)
    monkeypatch.delattr(engine, "_exhaustive")
    pair = [Person(figure(name).transformed(60, (x, 100))) for name, x in (("hips", 200), ("rest", 300))]
    with Library(tmp_path / "solos.db") as library:
        add_wandering(library, "film.mp4", np.random.default_rng(0), 100)
        assert not library.query_together(pair)
