"""A path does not mean a content: no film is forgotten by accident, and no other film is shown for it."""

import json
import os
import shutil
import unicodedata
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pytest
from served import serving

from posesearch import Error, Library, load_pose, media, save_hits
from posesearch.db import files as files_module
from posesearch.db import inodes
from posesearch.demo import Actor, Shot, write_film, write_picture
from posesearch.media import content
from posesearch.web import previews

CHANGED = "changed since it was indexed"
HIPS = load_pose("hips")


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    """Two short films, by the pose that each shows."""
    folder = tmp_path_factory.mktemp("clips")
    return {
        pose: write_film(folder / f"{pose}.mp4", [Shot([Actor(pose)], 0.8)], size=(320, 180)).path
        for pose in ("hips", "t-pose")
    }


@pytest.fixture
def put(clips, tmp_path):
    """`put("hips", "card/a.mp4")` writes a film there; into the same file, if there is one."""

    def write(pose, name):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        return shutil.copyfile(clips[pose], tmp_path / name)

    return write


@pytest.fixture
def library(own_library):
    with Library(own_library) as library:
        yield library


@pytest.fixture
def creation_times(tmp_path):
    if not inodes.inode_of(tmp_path):
        pytest.skip("this drive keeps no creation times, so no edit is certain")


def states(library):
    return [file.state for file in library.files()]


def unplug(folder):
    return folder.rename(folder.with_name(f"{folder.name} unplugged"))


def overwrite_keeping_size_and_date(path, start):
    before, data = path.stat(), bytearray(path.read_bytes())
    data[start] ^= 0xFF
    path.write_bytes(data)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("fate", ["removed", "edited"])
def test_a_film_on_an_unplugged_drive_outlives_its_copy(library, put, fate):
    original = put("hips", "drive/a.mp4")
    library.index(original)
    copy, away = put("hips", "laptop/a.mp4"), unplug(original.parent)
    assert library.index(copy.parent).skipped == [copy]
    assert library.query(HIPS)[0].path == copy
    if fate == "removed":
        assert library.remove(copy.parent) == [copy]
    else:
        library.index(put("t-pose", "laptop/a.mp4"))
    away.rename(original.parent)
    best = library.query(HIPS)[0]
    assert (best.path, best.offline, best.score > 0.85) == (original, False, True)


@pytest.mark.parametrize("first_card", [unplug, shutil.rmtree])
def test_a_second_camera_card_leaves_the_first_offline_and_index_says_so(library, put, cli, first_card):
    path = put("hips", "card/MOV1.mp4")
    library.index(path.parent)
    first_card(path.parent)
    put("t-pose", "card/MOV1.mp4")
    code, _, err = cli("index", path.parent)
    assert code == 0 and "Kept the poses of" in err and "remove --offline" in err
    assert states(library) == ["offline", "complete"]
    old, new = library.query(HIPS)
    assert (old.offline, new.offline, new.path) == (True, False, path)
    assert [library.person(hit.ref).track for hit in (old, new)] == [old.person.track, new.person.track]
    assert library.remove(old.path) == [old.path] and states(library) == ["complete"]


def test_a_card_that_is_put_back_is_online_at_once(library, put):
    path = put("hips", "card/MOV1.mp4")
    library.index(path)
    first = unplug(path.parent)
    library.index(put("t-pose", "card/MOV1.mp4"))
    shutil.rmtree(path.parent)
    first.rename(path.parent)
    assert states(library) == ["complete", "offline"]
    back, gone = library.query(HIPS)
    assert back.path == path and "other disc" in gone.path.name
    assert [library.person(hit.ref).track for hit in (back, gone)] == [back.person.track, gone.person.track]


def test_an_edit_in_place_drops_the_old_poses_also_where_ctime_is_the_creation_time(
    library, put, monkeypatch, creation_times
):
    class WindowsStatus:
        st_ctime, st_ctime_ns = 1e9, 10**18

        def __init__(self, status):
            self._status = status

        def __getattr__(self, name):
            return getattr(self._status, name)

    def stat(path, real=Path.stat, **options):
        return WindowsStatus(real(path, **options))

    monkeypatch.setattr(Path, "stat", stat)
    monkeypatch.setattr(inodes, "sys", type("Windows", (), {"platform": "win32"}))
    library.index(put("hips", "a.mp4"))
    assert not library.index(put("t-pose", "a.mp4")).offline
    assert states(library) == ["complete"]


def test_without_creation_times_an_edit_is_doubtful_and_keeps_the_old_poses(library, put, monkeypatch):
    monkeypatch.setattr(inodes, "_creation_time", lambda *_: 0)
    library.index(put("hips", "a.mp4"))
    assert len(library.index(put("t-pose", "a.mp4")).offline) == 1


def test_an_edit_that_cannot_be_read_keeps_the_old_poses(library, put):
    library.index(path := put("hips", "films/a.mp4"))
    path.write_text("no video")
    assert library.index(path.parent).offline == [path]
    put("hips", "films/a.mp4")
    assert library.index(path.parent).skipped == [path]


def test_a_film_that_was_backed_up_and_then_edited_is_not_estimated_again(library, put):
    library.index(path := put("hips", "films/a.mp4"))
    backup = put("hips", "films/z.mp4")
    put("t-pose", "films/a.mp4")
    report = library.index(path.parent)
    assert (report.indexed, report.skipped, states(library)) == ([path], [backup], ["complete"] * 2)


def test_an_empty_path_is_refused_and_does_not_mean_the_current_folder(library, put, cli, monkeypatch):
    library.index(path := put("hips", "a.mp4"))
    monkeypatch.chdir(path.parent)
    commands = ["remove", "remove --offline", "index", "query --pose hips --film", "export -o a.csv", "tag"]
    for command in commands:
        code, _, err = cli(*command.split(), "")
        assert code == 1 and "empty path" in err
    with pytest.raises(Error, match="empty path"):
        library.remove("")
    assert states(library) == ["complete"]


def test_offline_files_are_listed_with_the_reason_and_can_be_removed_together(library, put, cli, tmp_path):
    (tmp_path / "c").mkdir()
    gone, changed = put("hips", "a/a.mp4"), put("t-pose", "b/b.mp4")
    library.index([gone, changed, whole := write_picture(tmp_path / "c/c.png", "rest")])
    unplug(gone.parent), changed.write_text("something else")
    rows = json.loads(cli("info", "--files", "--format", "json").out)
    assert [(row["state"], row["note"]) for row in rows] == [
        ("offline", "not found"),
        ("offline", CHANGED),
        ("complete", ""),
    ]
    assert library.remove([gone.parent, whole.parent], offline=True) == [gone]
    assert json.loads(cli("remove", "--offline", "--format", "json").out) == [{"removed": str(changed)}]
    assert [file.path for file in library.files()] == [whole]


@pytest.mark.parametrize("name", ["cut.mp4", "cut.edl"])
def test_an_overwritten_film_is_never_exported(library, put, cli, tmp_path, name):
    library.index(put("hips", "a.mp4"))
    put("t-pose", "a.mp4")
    code, _, err = cli("query", "--pose", "hips", "-o", tmp_path / name)
    assert code == 1 and CHANGED in err and not (tmp_path / name).exists()
    assert CHANGED in cli("query", "--pose", "hips").out and states(library) == ["offline"]
    (hit,) = json.loads(cli("query", "--pose", "hips", "--format", "json").out)
    assert (hit["offline"], hit["offline_reason"]) == (True, CHANGED)


def test_a_hit_shows_nothing_of_a_film_that_changes_after_the_search(library, put, tmp_path):
    library.index(path := put("hips", "a.mp4"))
    hits = library.query(HIPS)
    person = hits[0].person
    original = person._repr_png_(), hits._repr_html_()
    path.unlink()
    stickman_alone = person._repr_png_()
    put("t-pose", "a.mp4")
    assert person._repr_png_() == stickman_alone != original[0] and CHANGED in hits._repr_html_()
    for use in (
        lambda: save_hits(tmp_path / "cut.mp4", hits),
        lambda: library.query(person, descriptor="hog"),
    ):
        with pytest.raises(Error, match=CHANGED):
            use()
    assert library.query(person)[0].score == pytest.approx(1, abs=0.01)
    assert len(library.sequence(person, 0, 0.7).times) > 10
    put("hips", "a.mp4")
    assert (person._repr_png_(), hits._repr_html_()) == original


def test_an_intact_copy_stands_in_for_one_that_changes_after_the_search(library, put):
    library.index([first := put("hips", "a.mp4"), second := put("hips", "b.mp4")])
    (hit,) = library.query(HIPS)
    picture = hit.person._repr_png_()
    put("t-pose", "a.mp4")
    assert (hit.path, hit.offline, hit.person.footage()) == (first, False, second)
    assert hit.person._repr_png_() == picture


def test_imported_poses_are_not_drawn_on_another_picture(library, tmp_path):
    path = write_picture(tmp_path / "a.png", "hips")
    joints = [value for x, y, _ in HIPS.joints.values() for value in (320 + 50 * x, 180 + 50 * y, 2)]
    coco = {
        "images": [{"id": 1, "file_name": "a.png"}],
        "annotations": [{"image_id": 1, "keypoints": joints}],
    }
    (tmp_path / "k.json").write_text(json.dumps(coco))
    library.index_keypoints(tmp_path / "k.json")
    (hit,) = library.query(HIPS)
    os.utime(path, (1, 1))
    assert hit.person.footage() == path
    write_picture(path, "t-pose")
    assert hit.offline_reason == CHANGED
    library.index_keypoints(tmp_path / "k.json")
    assert states(library) == ["complete"]


def test_the_page_shows_nothing_of_an_overwritten_film_and_the_original_once_it_is_back(library, put):
    library.index(path := put("hips", "a.mp4"))
    (original,) = map(previews.jpeg, media.frames_at(path, [0.2], draft=True))
    with serving(library.path) as site:
        (hit,) = site.call("search", address="pose=hips", top=1)["hits"]
        frame, clip = (f"{kind}/{hit['film']['key']}/0.200" for kind in ("frames", "clips"))
        put("t-pose", "a.mp4")
        assert site.get(frame).content == b"" and site.get(f"{clip}/0.600").status_code != 200
        assert CHANGED in site.post("playback", moment=hit["moment"], start=0, end=0.6).text
        assert CHANGED in site.post("export", address="pose=hips", hits=[hit], suffix=".mp4").text
        (again,) = site.call("search", address=urlencode({"moment": hit["moment"]}), top=1)["hits"]
        assert again["score"] == pytest.approx(1, abs=0.01)  # the stored pose, not the new film's
        put("hips", "a.mp4")
        assert site.get(frame).content == original and site.get(f"{clip}/0.600").status_code == 200


def test_removing_a_folder_in_the_page_keeps_the_copies_in_other_folders(library, put):
    library.index([original := put("hips", "drive/a.mp4"), copy := put("hips", "laptop/a.mp4")])
    unplug(original.parent)
    with serving(library.path) as site:
        (film,) = site.call("films", text=str(copy.parent), videos_only=False, top=9)["films"]
        site.call("remove", films=[film["key"]], text=str(copy.parent))
    assert [file.paths for file in library.files()] == [(original,)]


def test_hog_is_not_stored_from_a_changed_film(library, put, demo_query):
    library.index(put("hips", "a.mp4"))
    put("t-pose", "a.mp4")
    assert not library.query(demo_query, descriptor="hog")
    put("hips", "a.mp4")
    assert library.query(demo_query, descriptor="hog")


def test_one_changed_byte_is_noticed_before_pixels_are_read_though_size_and_date_are_kept(library, tmp_path):
    library.index(path := write_picture(tmp_path / "a.bmp", "hips"))
    (hit,) = library.query(HIPS)
    overwrite_keeping_size_and_date(path, content.SAMPLE_BLOCK_BYTES + 100)  # between the sampled blocks
    with pytest.raises(Error, match=CHANGED):
        hit.person.footage()
    assert hit.offline_reason == CHANGED


def test_a_change_during_reading_is_noticed(library, put):
    library.index(put("hips", "a.mp4"))
    with pytest.raises(Error, match=CHANGED), library.files()[0].content.reading():
        put("t-pose", "a.mp4")


def test_a_touched_film_is_not_hashed_for_a_listing_and_only_once_for_exports(library, put, monkeypatch):
    hashed = []
    monkeypatch.setattr(
        content, "digest_of", lambda path, real=content.digest_of: hashed.append(path) or real(path)
    )
    library.index(path := put("hips", "a.mp4"))
    os.utime(path, (1, 1))
    assert states(library) == ["complete"] and not library.query(HIPS)[0].offline and not hashed
    for _ in range(2):
        with Library(library.path) as other:
            assert other.query(HIPS)[0].person.footage() == path
        content.hashed.clear()  # as in a new process
    assert hashed == [path]


def test_everything_answers_after_indexing_an_overwritten_film_was_stopped(library, put, demo_film):
    def stop(report):
        if report.seconds:
            raise KeyboardInterrupt

    library.index(path := put("hips", "a.mp4"))
    shutil.copyfile(demo_film.path, path)
    with pytest.raises(KeyboardInterrupt):
        library.index(path, jobs=1, progress=stop)
    assert library.common_poses() and library.timelines(HIPS)
    assert library.info()["files"] == len(library.files()) == len(np.unique(library.arrays()["film"])) == 2


def test_no_librarys_cached_thumbnails_are_indexed(library, tmp_path):
    with Library(tmp_path / "other.db") as other:
        for folder in (library.cache_folder / "page", other.cache_folder, tmp_path / "holiday.cache"):
            folder.mkdir(parents=True)
            picture = write_picture(folder / "a.jpg", "hips", size=(320, 180))
    report = library.index(tmp_path)
    assert (report.files, report.indexed) == (1, [picture])


@pytest.mark.parametrize(("stored", "typed"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_both_encodings_of_an_accent_name_the_same_offline_film(library, put, tmp_path, stored, typed):
    library.index(path := put("hips", unicodedata.normalize(stored, "été/café.mp4")))
    unplug(path.parent)
    name = tmp_path / unicodedata.normalize(typed, "été/café.mp4")
    assert library.query(f"{name}@0.3", films=name.parent)[0].path == path
    assert library.remove(name) == [path]


def test_two_folders_that_differ_only_in_that_encoding_are_kept_apart(library, put):
    one = put("hips", unicodedata.normalize("NFC", "été/a.mp4"))
    other = put("t-pose", unicodedata.normalize("NFD", "été/a.mp4"))
    if one.samefile(other):
        pytest.skip("this drive takes the two for one")
    library.index([one, other])
    assert [library.query(f"{path}@0.3")[0].path for path in (one, other)] == [one, other]
    assert library.remove(one.parent) == [one] and [file.path for file in library.files()] == [other]


@pytest.mark.parametrize("copy", [shutil.copyfile, os.link])
def test_identical_pictures_take_work_in_proportion_to_their_number(library, tmp_path, monkeypatch, copy):
    (tmp_path / "in").mkdir()
    first = write_picture(tmp_path / "in/0.png", "hips", size=(160, 90))
    paths = [first, *(first.with_stem(str(n)) for n in range(1, 100))]
    for path in paths[1:]:
        copy(first, path)
    looks = []  # at a stored copy or an inode
    for name in ("_copy", "inode_of"):
        real = getattr(files_module, name)
        monkeypatch.setattr(files_module, name, lambda what, real=real: looks.append(0) or real(what))
    for work in (
        lambda: library.index(first.parent, jobs=1),
        lambda: library.index(paths),
        lambda: library.remove(paths),
    ):
        looks.clear()
        work()
        assert len(paths) <= len(looks) <= 5 * len(paths)


def test_the_revision_follows_files_their_reachability_and_classifiers(library, put):
    path, seen = put("hips", "drive/a.mp4"), [library.revision()]
    for change in (
        lambda: library.index(path),
        lambda: unplug(path.parent),
        lambda: put("t-pose", "drive/a.mp4"),
        lambda: library.train("hips", [HIPS], [load_pose("rest")]),
    ):
        change()
        seen.append(library.revision())
        library.query(HIPS)
        assert library.revision() == seen[-1]
    assert len(set(seen)) == len(seen)
