"""Searching through the FAISS files, and keeping them in step with the library."""

import shutil

import numpy as np
import pytest
from bodies import add_film, add_wandering, figure, piece, random_poses

from posesearch import Library, Person
from posesearch.db.tracks import StoredTracks
from posesearch.pose.poses import Poses
from posesearch.pose.tracks import Shot
from posesearch.query import engine

QUERY = Person(random_poses(np.random.default_rng(9), 1, spread=0.7))


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Enough key poses for the coarse index."""
    with Library(tmp_path_factory.mktemp("large") / "large.db") as library:
        add_wandering(library, "film.mp4", np.random.default_rng(0), 2000)
        yield library


@pytest.fixture
def library(own_library, monkeypatch):
    """A small library that is nevertheless searched through its vector files."""
    monkeypatch.setattr(engine, "EXACT_KEYS", 0)
    with Library(own_library) as library:
        add_wandering(library, "first.mp4", np.random.default_rng(1), 150)
        library.index()
        yield library


def cache_files(library, pattern="*"):
    return sorted(library.path.with_name(library.path.name + ".cache").glob(f"*/{pattern}"))


def agrees_with_exact_search(library, query=QUERY, top=5, **options):
    hits, exact = (library.query(query, top=count, **options) for count in (top, None))
    return [hit.score for hit in hits] == pytest.approx([hit.score for hit in exact[:top]], abs=1e-3)


@pytest.mark.parametrize(
    "options", [{}, {"parts": "legs"}, {"parts": "left-arm"}, {"per": "shot", "top_k": 1}]
)
def test_a_large_library_returns_the_exact_top_twenty(large, options, monkeypatch):
    exact = large.query(QUERY, top=None, **options)[:20]
    monkeypatch.delattr(engine, "_exhaustive")
    assert [hit.ref for hit in large.query(QUERY, **options)] == [hit.ref for hit in exact]
    assert cache_files(large, "*.coarse.faiss")


def test_a_limit_for_each_film_does_not_make_a_search_read_everything(large, monkeypatch):
    best = large.query(QUERY, top=2)
    monkeypatch.delattr(engine, "_exhaustive")
    assert [hit.ref for hit in large.query(QUERY, per_film=2)] == [hit.ref for hit in best]


def test_a_classifier_is_searched_through_the_index_too(large):
    examples = random_poses(np.random.default_rng(2), 5, "hips", 0.1)
    assert agrees_with_exact_search(large, large.train("hips", [Person(examples, n) for n in range(5)]), 20)


def test_a_long_descriptor_is_projected_built_when_first_asked_for_and_kept(library):
    assert agrees_with_exact_search(library, descriptor="B")
    assert {path.parent.name for path in cache_files(library)} == {"limbs-v1", "B-v1"}


def test_a_moment_that_spans_many_chunks_comes_back_whole(library):
    still = figure("warrior")[[0] * 26]
    path = add_film(library, "take.mp4", [[piece(still, 0, step=4)]])
    (file,), tracks = library.catalog.file_ids([path]), StoredTracks(library.store)
    track = library.people(path, at=1)[0].track
    for n in range(1, 80):
        more = piece(still, n * 4.04, step=4)
        tracks.add_shot(file, Shot(more.start, more.end, [more]), tracks.shot_at(file, 0), [track])
    best = library.query(Person(figure("warrior")), top=2)[0]
    assert (best.start, best.end) == (0, pytest.approx(80 * 4.04))


def test_adding_or_removing_a_film_rebuilds_nothing_else(library):
    before = cache_files(library)
    added = add_film(library, "second.mp4", [[piece(Poses.join([QUERY.pose] * 20))]])
    assert library.query(QUERY, top=3)[0].path == added
    assert set(before) < set(cache_files(library))
    library.remove([added])
    assert cache_files(library) == before
    assert agrees_with_exact_search(library)


def test_many_small_additions_are_merged(library):
    for n in range(20):
        add_wandering(library, f"{n}.mp4", np.random.default_rng(n), 2)
        library.index()
    assert len(cache_files(library, "*.npz")) <= 9
    assert agrees_with_exact_search(library)


@pytest.mark.parametrize("pattern", ["*.faiss", "*.npz"])
@pytest.mark.parametrize("harm", ["delete", "cut", "scramble"])
def test_a_missing_or_damaged_vector_file_is_built_again(library, pattern, harm):
    (path,) = cache_files(library, pattern)
    library.close()
    content = path.read_bytes()
    if harm == "delete":
        path.unlink()
    else:
        path.write_bytes(content[:200] + (b"" if harm == "cut" else content[:199:-1]))
    with Library(library.path) as reopened:
        assert agrees_with_exact_search(reopened)


def test_vector_files_do_not_outlive_a_restored_backup(library, tmp_path):
    shutil.copy(library.path, tmp_path / "backup.db")
    add_wandering(library, "lost.mp4", np.random.default_rng(3), 50)
    library.index()
    library.close()
    shutil.copy(tmp_path / "backup.db", library.path)
    with Library(library.path) as restored:
        added = add_film(restored, "new.mp4", [[piece(Poses.join([QUERY.pose] * 20))]])
        assert restored.query(QUERY, top=3)[0].path == added


def test_a_library_whose_cache_cannot_be_written_still_answers(library):
    folder = cache_files(library)[0].parents[1]
    library.close()
    shutil.rmtree(folder)
    folder.write_text("in the way")
    with Library(library.path) as reopened:
        assert agrees_with_exact_search(reopened)
