"""Whatever is done to files between indexing runs, the library's two rules hold."""

import hashlib
import os
import tempfile
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from posesearch.db.files import Files
from posesearch.db.store import Store
from posesearch.db.tracks import StoredTracks
from posesearch.media import MediaInfo
from posesearch.media.content import OfflineError, stamp_of

NAMES = st.sampled_from(["drive/a", "drive/b", "laptop/a"])
ACTIONS = st.sampled_from(["edit", "replace", "rename", "delete", "swap the drive", "index", "index"])
STEPS = st.lists(st.tuples(ACTIONS, NAMES, NAMES, st.sampled_from([b"one", b"two", b"six"])), max_size=25)


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def index(store, folder):
    """Record a folder's files as a run does, with no poses."""
    files = Files(store)
    for path in sorted(folder.iterdir()):
        if not files.untouched(path, stamp := stamp_of(path)):
            file = files.place(path, stamp, sha256(path.read_bytes()), MediaInfo((1, 1)), False)
            StoredTracks(store).advance(file.id, None, None, None)
    files.drop_edited()


@settings(max_examples=60, deadline=None, derandomize=True)
@given(STEPS)
def test_only_an_edit_drops_a_content_and_only_the_indexed_bytes_are_ever_read(steps):
    with tempfile.TemporaryDirectory() as scratch, closing(Store(Path(scratch, "library.db"))) as store:
        root, files, clock = Path(scratch), Files(store), count()
        store.rows("PRAGMA synchronous = OFF")
        for folder in ("drive", "laptop", "other drive"):
            (root / folder).mkdir()
        indexed, edited = set(), set()
        for action, name, other, content in steps:
            path = root / name
            if action in ("replace", "delete"):
                path.unlink(missing_ok=True)
            if action in ("edit", "replace"):
                edited |= {sha256(path.read_bytes())} if path.exists() else set()
                path.write_bytes(content)
                os.utime(path, (next(clock),) * 2)  # the steps may be quicker than the system's clock
            elif action == "rename" and path.exists():
                path.replace(root / other)
            elif action == "swap the drive":
                for old, new in (("drive", "spare"), ("other drive", "drive"), ("spare", "other drive")):
                    (root / old).rename(root / new)
            elif action == "index":
                index(store, path.parent)
                for each in path.parent.iterdir():
                    indexed.add(digest := sha256(each.read_bytes()))
                    assert files.current(each).digest == digest
            assert {file.digest for file in files.all()} >= indexed - edited
            for file in files.all():
                assert files.at(file.path) == file
                with suppress(OfflineError):
                    assert sha256(file.content.verified_path().read_bytes()) == file.digest
