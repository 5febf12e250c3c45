"""Searching through the FAISS files, and keeping them in step with the library."""

import os
import shutil

import faiss
import numpy as np
import pytest
from bodies import add_film, add_wandering, figure, piece, random_poses

from posesearch import Library, Person
from posesearch.db.ann import faiss_files, index, quantizers
from posesearch.db.tracks import StoredTracks
from posesearch.media import content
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
    monkeypatch.setattr(engine, "KEYS_A_CANDIDATE", 1)
    with Library(own_library) as library:
        add_wandering(library, "first.mp4", np.random.default_rng(1), 150)
        library.index()
        yield library


def cache_files(library, pattern="*"):
    return sorted(library.path.with_name(library.path.name + ".cache").glob(f"*/{pattern}"))


def agrees_with_exact_search(library, query=QUERY, top=5, **options):
    """Whether the ANN index alone, with no falling back to scoring everything, gives the best scores."""
    exact = library.query(query, top=None, **options)[:top]
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(engine, "_exhaustive")
        hits = library.query(query, top=top, **options)
    return len(exact) == top and [hit.score for hit in hits] == pytest.approx(
        [hit.score for hit in exact], abs=1e-3
    )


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
    assert {path.parent.name for path in cache_files(library)} == {"limbs-v2", "B-v2"}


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


def zero(path, start, end):
    """Overwrite a share of a file, and keep its size and date."""
    before = path.stat()
    with path.open("r+b") as file:
        file.seek(int(start * before.st_size))
        file.write(bytes(int((end - start) * before.st_size)))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("reopened", [False, True])
def test_a_little_damage_that_keeps_a_vector_files_size_and_date_is_noticed(library, monkeypatch, reopened):
    monkeypatch.setattr(faiss_files, "sample_digest", lambda path: "misses it")
    shutil.rmtree(library.cache_folder)
    with Library(library.path) as first:
        first.index()
        (path,) = cache_files(library, "*.faiss")
        zero(path, 0.5, 0.51)
        with Library(library.path) as second:
            assert agrees_with_exact_search(second if reopened else first) and not path.exists()


def test_a_half_zeroed_vector_file_is_noticed_where_no_date_shows_it(library, monkeypatch):
    (path,) = cache_files(library, "*.faiss")
    stamp = content.stamp_of(path)
    library.close()
    zero(path, 0.5, 1)
    monkeypatch.setattr(faiss_files, "stamp_of", lambda path: stamp)
    with Library(library.path) as reopened:
        assert agrees_with_exact_search(reopened) and not path.exists()


def test_a_vector_file_is_read_whole_only_once_after_it_was_touched(library, monkeypatch):
    (path,), read = cache_files(library, "*.faiss"), []
    real = faiss_files.checksums_of
    monkeypatch.setattr(faiss_files, "checksums_of", lambda path: read.append(path) or real(path))
    for touch, expected in ((False, []), (True, [path]), (False, [path])):
        if touch:
            os.utime(path, (1, 1))
        with Library(library.path) as reopened:
            assert agrees_with_exact_search(reopened) and read == expected


def test_vector_files_are_kept_under_a_path_that_faiss_cannot_open(library, tmp_path, monkeypatch):
    def read_index(source, *flags, real=faiss.read_index):
        if isinstance(source, str) and not source.isascii():  # as on Windows
            raise RuntimeError(f"could not open {source}")
        return real(source, *flags)

    monkeypatch.setattr(faiss, "read_index", read_index)
    path, seen = shutil.copy(library.path, tmp_path / "Zoë 舞.db"), []
    for _ in range(2):
        with Library(path) as reopened:
            assert agrees_with_exact_search(reopened)
            seen.append(cache_files(reopened))
    assert seen[0] == seen[1] != []


def test_a_library_of_several_full_shards_answers_exactly_as_it_grows_and_shrinks(own_library, monkeypatch):
    monkeypatch.setattr(index, "FULL_SHARD", 6000)
    monkeypatch.setattr(index, "SEARCHES_MAPPED", 1)  # every search maps the files anew
    monkeypatch.setattr(quantizers, "MIN_COARSE_KEYS", 3000)
    with Library(own_library) as library:
        films = [add_wandering(library, f"{n}.mp4", np.random.default_rng(n), 500) for n in range(4)]
        assert agrees_with_exact_search(library, top=20)
        assert len({hit.path for hit in library.query(QUERY)}) == 4
        before = set(cache_files(library, "*.coarse.faiss"))
        assert len(before) == 4
        add_wandering(library, "more.mp4", np.random.default_rng(9), 500)
        library.remove(films[1])
        assert agrees_with_exact_search(library, top=20)
        assert len(before & set(cache_files(library, "*.coarse.faiss"))) == 3
    with Library(own_library) as reopened:
        assert agrees_with_exact_search(reopened, top=20, parts="legs")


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
