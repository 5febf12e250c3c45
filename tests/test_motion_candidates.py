"""Libraries that are too large to be searched exactly, made of true poses without any film."""

import numpy as np
import pytest

from posesearch import Library
from posesearch.db.files import IMPORTED, Files
from posesearch.db.tracks import StoredTracks
from posesearch.demo.scenes import figure
from posesearch.media import MediaInfo
from posesearch.pose.named import named_poses
from posesearch.pose.poses import Poses
from posesearch.pose.tracks import Piece, Shot
from posesearch.query import engine

FILMS, SHOTS, KEYS, FRAMES_A_KEY, RATE = 3, 110, 25, 3, 25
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
                pieces = [Piece(times, steps / FRAMES_A_KEY, keys, end) for keys in people]
                tracks.add_shot(file.id, Shot(times[0], end, pieces))
            tracks.advance(file.id, None, None, None)
    with Library(library.path) as library:
        yield library


@pytest.mark.parametrize(
    ("search", "ending"),
    [("query_motion", "@3.2-5.2#1"), ("query_motion", "@3.2-5.2#1+2"), ("query_together", "@3.5#1+2")],
)
@pytest.mark.parametrize("films", [None, ("1.mp4", "2.mp4")])
def test_candidates_give_the_best_hits_of_an_exhaustive_search(library, search, ending, films, monkeypatch):
    ref = f"{library.path.with_name('0.mp4')}{ending}"
    films = films and [library.path.with_name(name) for name in films]
    exact = getattr(library, search)(ref, top=None, films=films)
    monkeypatch.delattr(engine, "_exhaustive")
    quick = getattr(library, search)(ref, top=5, films=films)
    assert [hit.ref for hit in quick] == [hit.ref for hit in exact[:5]]
    assert [hit.score for hit in quick] == pytest.approx([hit.score for hit in exact[:5]], abs=0.01)
