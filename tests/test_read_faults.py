"""A drive that fails for a moment must never pass for a damaged film."""

import errno
import hashlib
import io
from itertools import count
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from numbered import write

from posesearch.errors import ReadError
from posesearch.media import probe_and_hash, probe_media, read_frames


@pytest.fixture(scope="module", params=["a.mp4", "a.mkv", "a.ts", "a.avi", "a.jpg", "a.png", "a.tif"])
def path(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("faults") / request.param
    noise = np.random.default_rng(0).integers(0, 255, (40, 96, 160, 3), np.uint8)
    if path.suffix in (".jpg", ".png", ".tif"):
        PIL.Image.fromarray(np.vstack(noise[:8])).save(path)
        return path
    return write(path, list(noise), options={"preset": "ultrafast", "crf": "30"})


def watch_reads(monkeypatch, before_each):
    """Call a function with the size of every read of a file."""

    class Drive(io.BufferedReader):
        def read(self, size=-1):
            before_each(size)
            return super().read(size)

    monkeypatch.setattr(Path, "open", lambda path, mode: Drive(io.FileIO(path)))


@pytest.mark.parametrize("reader", [probe_and_hash, lambda path: list(read_frames(path))])
def test_whichever_read_fails_the_fault_is_raised_as_the_drives(path, reader, monkeypatch):
    reader(path)  # what a process remembers of a file is not read again
    reads = []
    watch_reads(monkeypatch, reads.append)
    reader(path)
    for failing in np.unique(np.linspace(0, len(reads) - 1, 12).astype(int)):

        def fail_once(size, numbers=count(), failing=failing):  # noqa: B008
            if next(numbers) == failing:
                raise OSError(errno.EIO, "Input/output error")

        watch_reads(monkeypatch, fail_once)
        with pytest.raises(ReadError, match="Input/output error"):
            reader(path)


def test_a_film_that_shrinks_while_it_is_read_does_not_just_end(tmp_path):
    noise = np.random.default_rng(0).integers(0, 255, (100, 96, 160, 3), np.uint8)
    frames = read_frames(path := write(tmp_path / "a.mkv", list(noise), options={"preset": "ultrafast"}))
    next(frames)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(ReadError, match="shrank"):
        list(frames)


def test_probing_gives_the_hash_of_the_whole_content(path):
    assert probe_and_hash(path) == (probe_media(path), hashlib.sha256(path.read_bytes()).hexdigest())
