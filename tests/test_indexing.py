"""From files to stored shots and tracks."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from posesearch import Error, Library, estimate, load_pose, media
from posesearch.demo import Actor, Shot, moves, write_film, write_picture


@pytest.fixture
def library(own_library):
    with Library(own_library) as library:
        yield library


@pytest.fixture(scope="module")
def long_take(tmp_path_factory):
    """One shot over several chunks, in which a second person walks in."""
    stander = Actor(moves({12: "rest", 12.1: "t-pose", 12.5: "t-pose", 12.6: "rest"}), x=0.3)
    walker = Actor("hips", x=lambda time: np.interp(time, [3, 4.5], [1.15, 0.75]), look=1)
    film = write_film(
        tmp_path_factory.mktemp("take") / "take.mp4", [Shot([stander, walker], 23)], size=(480, 270)
    )
    assert len(media.probe_media(film.path).seams) > 1
    return film


@pytest.fixture(scope="module")
def take_library(long_take):
    with Library(long_take.path.with_name("take.db")) as library:
        library.index([long_take.path], jobs=1)
        yield library


def same_poses(a, b):
    first, second = a.arrays(), b.arrays()
    return all(np.array_equal(first[name], second[name]) for name in ("time", "points", "key"))


def test_every_shot_and_everybody_in_it_has_a_pose_in_every_frame(demo_film, demo_library):
    people = sum(len(shot.actors) for shot in demo_film.shots)
    poses = sum(round(len(shot.actors) * shot.seconds * 25) for shot in demo_film.shots)
    assert (
        demo_library.info().items()
        >= {"files": 1, "shots": 7, "tracks": people, "poses": poses, "seconds": 10}.items()
    )
    assert demo_library.arrays()["key"].mean() < 0.25


def test_poses_are_right_on_both_sides_of_every_cut(demo_film, demo_library):
    for time in np.concatenate([demo_film.cuts[:-1], np.array(demo_film.cuts[1:]) - 0.04]):
        truth = demo_film.poses(time)
        found = np.array(
            [person.pose.sticks[0, 1:3] for person in demo_library.people(demo_film.path, at=time)]
        )
        assert np.linalg.norm(found - truth.sticks[:, 1:3], axis=3).max() < 0.25 * truth.torso_length.max()


def test_shots_and_tracks_are_joined_across_chunks(take_library):
    assert take_library.info().items() >= {"shots": 1, "tracks": 2}.items()


def test_somebody_who_walks_in_is_tracked_from_when_they_are_in_view(take_library, long_take):
    assert [len(take_library.people(long_take.path, at=time)) for time in (2, 4.1, 22.9)] == [1, 2, 2]


def test_a_pose_held_for_four_tenths_of_a_second_is_found(take_library):
    best = take_library.query(load_pose("t-pose"))[0]
    assert best.score > 0.85
    assert (best.start, best.end) == (pytest.approx(12.1, abs=0.15), pytest.approx(12.5, abs=0.15))


def test_workers_store_what_one_process_does_from_a_script_without_a_main_guard(
    take_library, long_take, tmp_path
):
    script = tmp_path / "script.py"
    script.write_text(
        f"import posesearch\nprint('ran')\nposesearch.Library().index([{str(long_take.path)!r}], jobs=2)"
    )
    assert (
        subprocess.run([sys.executable, script], capture_output=True, text=True, check=True).stdout == "ran\n"
    )
    with Library() as library:
        assert same_poses(library, take_library)


def test_a_track_under_half_a_second_is_dropped(library, tmp_path):
    film = write_film(
        tmp_path / "film.mp4", [Shot([Actor("hips")], 0.4), Shot([Actor("rest", x=0.3, look=1)], 0.6)]
    )
    library.index([film.path])
    assert [len(library.people(film.path, at=time)) for time in (0.2, 0.6)] == [0, 1]


def test_exhaustive_indexing_poses_every_frame_also_of_an_indexed_file(library, tmp_path):
    film = write_film(tmp_path / "film.mp4", [Shot([Actor("hips")], 0.6)]).path
    library.index([film])
    assert library.index([film], exhaustive=True).indexed == [film]
    assert library.arrays()["key"].tolist() == [True] * 15
    assert library.index([film]).skipped == [film]


def test_a_picture_is_a_shot_of_one_frame_with_the_people_that_estimate_finds(library, demo_query):
    library.index(demo_query)
    assert library.info().items() >= {"shots": 1, "tracks": 1, "poses": 1, "seconds": 0}.items()
    np.testing.assert_array_equal(library.people(demo_query)[0].stickman, estimate(demo_query)[0].stickman)
    (hit,) = library.query(estimate(demo_query)[0])
    assert hit.score == pytest.approx(1, abs=0.01) and hit.ref == f"{demo_query}#1"


def test_a_bad_file_in_a_folder_does_not_stop_the_others(library, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.mp4").write_text("no video")
    good = write_picture(tmp_path / "in/b.png", "hips")
    (tmp_path / "in/c.png").write_bytes(good.read_bytes()[:2000])
    report = library.index([tmp_path / "in"])
    assert report.indexed == [good] and library.info()["files"] == 1
    assert ["a.mp4" in report.failures[0], "c.png" in report.failures[1]] == [True, True]


def test_a_named_file_that_fails_raises_after_the_others_are_indexed(library, demo_query, tmp_path):
    with pytest.raises(Error, match=r"missing\.mp4"):
        library.index([tmp_path / "missing.mp4", demo_query])
    assert library.info()["files"] == 1


def test_a_cut_off_video_gives_what_it_has_and_never_counts_as_complete(library, tmp_path):
    path = write_film(tmp_path / "film.mkv", [Shot([Actor("hips", x=lambda t: 0.3 + t / 9)], 4)]).path
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * 0.7)])
    for _ in range(2):
        report = library.index([path])
        assert not report.skipped and "of its 0:04" in report.failures[0]
    assert library.files()[0].state == "damaged" and library.people(path, at=0.5)


def test_a_moved_file_is_not_indexed_again(library, tmp_path):
    old = write_picture(tmp_path / "old.png", "hips")
    library.index([old])
    new = old.rename(tmp_path / "it's 100% @new #1.png")
    assert library.index([new]).skipped == [new]
    assert [file.paths for file in library.files()] == [(new,)]
    assert library.person(library.query(load_pose("hips"))[0].ref).path == new


def test_copies_are_indexed_once_and_the_poses_stay_while_one_is_known(library, tmp_path):
    first = write_picture(tmp_path / "a.png", "hips")
    second = shutil.copy(first, tmp_path / "b.png")
    assert library.index([tmp_path]).indexed == [first]
    library.remove([first])
    assert [hit.path for hit in library.query(load_pose("hips"))] == [second]


def test_a_changed_file_is_indexed_again_even_with_its_old_size_and_date(library, tmp_path):
    path = write_picture(tmp_path / "a.bmp", "hips")
    library.index([path])
    before = path.stat()
    write_picture(path, "t-pose")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert library.index([path]).indexed == [path]
    (hit,) = library.query(load_pose("t-pose"))
    assert hit.score > 0.85


@pytest.mark.parametrize("touch", [lambda path: path.chmod(0o600), lambda path: os.utime(path, (1, 1))])
def test_a_ref_names_the_stored_person_until_the_content_changes(library, tmp_path, touch):
    path = write_picture(tmp_path / "a.bmp", "hips")
    library.index([path])
    (hit,) = library.query(load_pose("hips"))
    touch(path)
    assert library.person(hit.ref).track == hit.person.track
    write_picture(path, "t-pose")
    assert library.person(hit.ref).track is None


def test_a_changed_files_old_poses_go_though_the_run_was_stopped_at_its_very_end(library, tmp_path):
    def stop(report):
        if report.indexed:
            raise KeyboardInterrupt

    library.index([write_picture(tmp_path / "a.png", "hips")])
    with pytest.raises(KeyboardInterrupt):
        library.index([write_picture(tmp_path / "a.png", "t-pose")], progress=stop)
    library.index([tmp_path / "a.png"])
    assert library.info().items() >= {"files": 1, "tracks": 1}.items()


def test_files_that_swap_names_keep_their_poses(library, tmp_path):
    a, b = write_picture(tmp_path / "a.png", "hips"), write_picture(tmp_path / "b.png", "t-pose")
    library.index([a, b])
    a.rename(tmp_path / "c"), b.rename(a), (tmp_path / "c").rename(b)
    assert library.index([a, b]).indexed == []
    assert library.query(load_pose("hips"))[0].path == b


def test_two_discs_with_the_same_path_both_keep_their_poses(library, tmp_path):
    drive = tmp_path / "drive"
    for pose in ("hips", "t-pose"):
        (tmp_path / pose).mkdir()
        write_picture(tmp_path / pose / "a.png", pose)
    for pose, new in (("hips", 1), ("t-pose", 1), ("hips", 0)):
        (tmp_path / pose).rename(drive)
        assert len(library.index([drive]).indexed) == new
        first, *others = library.query(load_pose(pose))
        assert (first.path, first.offline) == (drive / "a.png", False)
        drive.rename(tmp_path / pose)
    assert [hit.path.name.startswith("a (other disc") for hit in others] == [True]


def test_a_file_on_an_unplugged_drive_keeps_its_poses_and_its_hits_say_so(library, tmp_path, cli):
    (tmp_path / "drive").mkdir()
    path = write_picture(tmp_path / "drive/a.png", "hips")
    library.index([path])
    (tmp_path / "drive").rename(tmp_path / "elsewhere")
    library.index([write_picture(tmp_path / "b.png", "rest")])
    assert [hit.offline for hit in library.query(f"{path}#1")] == [True, False]
    assert "offline" in cli("query", path).out


def test_removing_a_folder_forgets_its_files_and_no_others(library, tmp_path):
    for name, pose in (("films", "hips"), ("films 2", "rest")):
        (tmp_path / name).mkdir()
        write_picture(tmp_path / name / "a.png", pose)
    library.index([tmp_path])
    assert library.remove([tmp_path / "films"]) == [tmp_path / "films/a.png"]
    assert library.info().items() >= {"files": 1, "shots": 1, "tracks": 1}.items()
    assert (tmp_path / "films/a.png").exists()


def test_a_library_keeps_to_its_estimator(demo_db):
    with pytest.raises(Error, match="holds neural poses"):
        Library(demo_db, estimator="pictorial")


def test_a_followed_torso_does_not_shrink_where_the_hips_are_out_of_view(library, data):
    clip = data / "tv_sd" / "negative_0021.avi"
    library.index([clip], jobs=1, exhaustive=True)
    followed, fresh = (
        np.array([person.pose.torso_length[0] for person in people])
        for people in (library.people(clip, at=4.5), estimate(clip, at=4.5))
    )
    np.testing.assert_allclose(followed, fresh, rtol=0.25)
