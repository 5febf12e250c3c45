import sys
from pathlib import Path

import pytest

from posesearch.errors import Error
from posesearch.media import find_media, probe_media

needs_links = pytest.mark.skipif(sys.platform == "win32", reason="Windows lets few users make links")


@pytest.fixture
def root(tmp_path):
    return tmp_path.resolve()


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(b"G\0")
    return [root / name for name in names]


def test_media_are_found_in_any_case_and_script_in_the_order_of_their_names(root):
    files = make(root, "100% 'a' @1 #2.JPG", "B.Mp4", "b.mov/clip.ts", "b/VTS_01_1.VOB", "舞/тест.heic")
    assert list(find_media([root])) == sorted(files)


def test_litter_and_other_files_are_passed_over_unless_named(root):
    litter = make(root, "._a.mp4", ".Trashes/a.mp4", "$RECYCLE.BIN/a.mp4", "@eaDir/a.jpg", "notes.txt")
    (root / "code.ts").write_text("export const a = 1;\n")
    assert list(find_media([root])) == []
    assert list(find_media([litter[0], root / ".Trashes", litter[-1]])) == [*litter[:2], litter[-1]]


@needs_links
def test_links_are_followed_and_each_file_comes_once(root):
    inside, outside = make(root, "films/a.mp4", "elsewhere/b.mp4")
    for name, target in [
        ("again.mp4", inside),
        ("more", outside.parent),
        ("up", inside.parent),
        ("me", "me"),
    ]:
        (root / "films" / name).symlink_to(target)
    assert list(find_media([root / "films", inside, root / "films" / ".." / "films"])) == [inside, outside]


@needs_links
def test_what_cannot_be_read_is_reported_and_does_not_stop_the_rest(root):
    (last,) = make(root, "z.mp4")
    (root / "gone.mp4").symlink_to("nowhere")
    (root / "loop.mp4").symlink_to("loop.mp4")
    missing, gone, loop, found = find_media([root / "missing", root])
    assert "missing does not exist" in str(missing)
    assert "gone.mp4 does not exist" in str(gone)
    assert "loop.mp4 cannot be read" in str(loop)
    assert found == last


def test_a_closed_folder_is_reported(root, monkeypatch):
    def iterdir(folder, original=Path.iterdir):
        if folder.name == "closed":
            raise PermissionError(13, "Permission denied")
        return original(folder)

    _, last = make(root, "closed/a.mp4", "z.mp4")
    monkeypatch.setattr(Path, "iterdir", iterdir)  # permissions do not stop an administrator
    closed, found = find_media([root])
    assert "closed cannot be read (Permission denied)" in str(closed)
    assert found == last


@pytest.mark.parametrize("name", ["a.mp4", "a.png", "a"])
def test_a_missing_file_or_a_folder_is_no_media_file(root, name):
    with pytest.raises(Error, match="does not exist"):
        probe_media(root / name)
    (root / name).mkdir()
    with pytest.raises(Error, match="is not a file"):
        probe_media(root / name)
