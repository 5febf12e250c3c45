"""A passing fault is never stored as a fact about a film, and a disturbed run says what happened."""

import errno
import io
import os
import shutil
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest

from posesearch import Error, Library, media
from posesearch.db.lock import indexing_lock
from posesearch.demo import Actor, Shot, write_film
from posesearch.indexer import chunks, coordinator, workers


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A film of three chunks, in a format that still plays when it is cut off."""
    shots = [Shot([Actor(pose, look=n)], 7) for n, pose in enumerate(("hips", "rest", "folded"))]
    path = write_film(tmp_path_factory.mktemp("original") / "film.mkv", shots, size=(160, 90)).path
    assert len(media.probe_media(path).seams) > 2
    return path


@pytest.fixture(scope="module")
def clean(original):
    with Library(original.with_name("clean.db")) as library:
        library.index(original, jobs=1)
        return stored(library)


@pytest.fixture
def film(original, tmp_path):
    (tmp_path / "drive").mkdir()
    return shutil.copyfile(original, tmp_path / "drive/film.mkv")


@pytest.fixture
def library(own_library):
    with Library(own_library) as library:
        yield library


def stored(library):
    points = library.arrays()["points"]
    assert len(points)
    return library.store.counts(), points.tobytes(), [file.state for file in library.files()]


def after_the_first_chunk(disturb):
    """Return a `progress` that calls a function once."""
    calls = count()
    return lambda report: report.seconds and not next(calls) and disturb()


def test_a_film_that_is_cut_short_during_indexing_and_restored_ends_whole(library, film, original, clean):
    cut = after_the_first_chunk(lambda: os.truncate(film, film.stat().st_size * 5 // 6))
    (failure,) = library.index(film.parent, jobs=1, progress=cut).failures
    assert "changed while it was being read" in failure
    shutil.copyfile(original, film)
    assert library.index(film, jobs=1).seconds < 21
    assert stored(library) == clean


def test_a_drive_that_is_unplugged_during_indexing_loses_nothing(library, film, tmp_path, clean):
    unplug = after_the_first_chunk(lambda: film.parent.rename(tmp_path / "away"))
    assert "went offline" in library.index(tmp_path, jobs=1, progress=unplug).failures[0]
    (tmp_path / "away").rename(film.parent)
    assert library.index(film, jobs=1).seconds < 21
    assert stored(library) == clean


def test_a_copy_finishes_a_film_that_fails_part_of_the_way(library, film, clean):
    copy = shutil.copyfile(film, film.with_stem("the same"))
    report = library.index(film.parent, jobs=1, progress=after_the_first_chunk(film.unlink))
    assert (report.indexed, report.skipped, len(report.failures)) == ([copy], [], 1)
    assert stored(library) == clean


def test_copies_of_a_film_that_cannot_be_analysed_all_fail(library, film, monkeypatch):
    for name in "xyz":
        shutil.copyfile(film, film.with_stem(name))
    monkeypatch.delattr(chunks, "analyse_on_one_core")
    report = library.index(film.parent, jobs=1)
    assert (len(report.failures), report.skipped, library.files()) == (4, [], [])


def test_a_film_that_is_given_tags_during_indexing_is_finished_in_the_same_run(library, film, clean):
    report = library.index(film, jobs=1, progress=after_the_first_chunk(lambda: film.chmod(0o600)))
    assert (report.indexed, report.failures, report.share) == ([film], [], pytest.approx(1))
    assert stored(library) == clean


def test_a_copy_that_finishes_during_hashing_is_indexed_whole(library, film, original, clean, monkeypatch):
    def finish_copying(path, real=media.probe_and_hash):
        found = real(path)
        if path.stat().st_size < original.stat().st_size:
            shutil.copyfile(original, path)
        return found

    os.truncate(film, film.stat().st_size // 2)
    monkeypatch.setattr(media, "probe_and_hash", finish_copying)
    assert library.index(film, jobs=1).indexed == [film]
    assert stored(library) == clean


@pytest.mark.parametrize("when", ["probing", "analysing"])
def test_one_failed_read_does_not_mark_a_film_as_damaged(library, film, clean, monkeypatch, when):
    faults = [OSError(errno.EIO, "Input/output error")] * (when == "probing")

    class Drive(io.BufferedReader):
        def read(self, size=-1):
            if faults:
                raise faults.pop()
            return super().read(size)

    def open_file(path, mode="r", *arguments, real=Path.open, **options):
        return Drive(io.FileIO(path)) if path == film else real(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", open_file)
    fail = after_the_first_chunk(lambda: faults.append(OSError(errno.EIO, "Input/output error")))
    assert "Input/output error" in library.index(film.parent, jobs=1, progress=fail).failures[0]
    assert library.index(film, jobs=1).indexed == [film]
    assert stored(library) == clean


@pytest.mark.parametrize("fault", [{"damaged_at": 1.0}, {"shots": [], "goes_on": False}])
def test_damage_that_a_second_reading_does_not_show_is_not_stored(library, film, clean, monkeypatch, fault):
    faults = [fault]

    def analyse(*arguments, real=chunks.analyse_on_one_core):
        return replace(real(*arguments), **faults.pop() if faults else {})

    monkeypatch.setattr(chunks, "analyse_on_one_core", analyse)
    assert library.index(film, jobs=1).indexed == [film] and not faults
    assert stored(library) == clean


def test_an_unexpected_exception_shows_its_traceback_and_keeps_the_old_poses(
    demo_library, demo_film, cli, monkeypatch
):
    def faulty_estimator(*arguments):
        return 1 / 0

    before = stored(demo_library)
    monkeypatch.setattr(chunks, "analyse_on_one_core", faulty_estimator)
    code, _, err = cli("index", demo_film.path, "--exhaustive", "--jobs", 1)
    assert code == 1 and "ZeroDivisionError" in err and "in faulty_estimator" in err
    assert stored(demo_library) == before


def test_a_resumed_run_counts_what_was_done_before(library, film):
    def stop():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        library.index(film, jobs=1, progress=after_the_first_chunk(stop))
    (file,), seen = library.files(), []
    library.index(film, jobs=1, progress=lambda report: seen.append((report.share, report.seconds_left)))
    assert seen[0] == (pytest.approx(file.resume_at / file.seconds), None)
    assert 0 < seen[0][0] < seen[1][0] < seen[-1][0] == pytest.approx(1)


def test_a_second_indexer_learns_that_it_waits_and_can_give_up(library, film):
    def give_up(report):
        assert report.waiting
        raise TimeoutError

    with Library(library.path) as other, indexing_lock(other.store):
        with pytest.raises(TimeoutError):
            library.index(film, progress=give_up)
        with pytest.raises(Error, match="another indexer"):
            library.remove(offline=True, wait=False)
    assert library.remove(offline=True, wait=False) == []


def test_a_library_in_a_read_only_folder_says_that_it_cannot_be_changed(library, film, monkeypatch):
    def refuse(*arguments):  # permissions do not stop root
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr("filelock.FileLock.acquire", refuse)
    with pytest.raises(Error, match="cannot be changed"):
        library.index(film)


def test_an_impossible_number_of_jobs_is_refused(cli, film):
    code, _, err = cli("index", film, "--jobs", "9" * 20)
    assert code == 1 and "ask for 1 to" in err


def test_a_large_film_is_not_hashed_long_before_it_is_decoded(library, tmp_path, monkeypatch):
    def run(function, path, *arguments, real=workers.run):
        ran.append(path.stem)
        return real(function, path, *arguments)

    def submit(self, task):  # as early as a pool of processes would start it
        return run(*task)

    ran = []
    monkeypatch.setattr(coordinator, "LARGE_FILE", 0)
    monkeypatch.setattr(workers.Workers, "submit", submit)
    monkeypatch.setattr(workers.Workers, "result", lambda self, task, future: future)
    for pose in ("folded", "hips", "rest"):
        write_film(tmp_path / f"{pose}.mp4", [Shot([Actor(pose)], 0.2)], size=(160, 90))
    library.index(tmp_path, jobs=1)
    assert ran == ["folded", "folded", "hips", "hips", "rest", "rest"]
