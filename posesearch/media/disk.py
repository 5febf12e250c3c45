"""Reading a media file's bytes, so that a failing drive is never taken for a damaged film.

FFmpeg and Pillow treat a failed read like broken data: they skip it, or stop as if the file ended
there. So they read through a `MediaFile`, which remembers the failure.
"""

import hashlib
import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from posesearch.errors import Error, ReadError

Identity = tuple[Path, int, int, int, int]

_HASH_BLOCK = 1 << 20  # bytes
_LONGEST_HASHED_SKIP = 1 << 24  # bytes; a longer jump is to an index at the end, and the reader comes back


class MediaFile(io.BufferedIOBase):
    """An open file that seems to end where a read fails, until `check` raises that failure.

    Attributes:
        path: Where the file is.
        size: Its length in bytes when it was opened.
        identity: Differs once the file has been changed or replaced.
        name: A stand-in for its name, from whose suffix FFmpeg guesses the format.
    """

    def __init__(self, path: Path, file: io.BufferedIOBase, status: os.stat_result) -> None:
        self.path, self.size, self._file = path, status.st_size, file
        self.identity = identity_of(path, status)
        self.name = "file" + path.suffix * (path.suffix.isascii() and path.suffix[1:].isalnum())
        self._place = 0
        self._failure: OSError | None = None
        self._hash: hashlib._Hash | None = None
        self._hashed = 0  # bytes

    def readable(self) -> bool:
        """Return True: the file can be read."""
        return True

    def seekable(self) -> bool:
        """Return True: the file allows random access."""
        return True

    def tell(self) -> int:
        """Return the current position, in bytes."""
        return self._place

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        """Move to a byte. Damaged headers point anywhere; outside the file there is nothing to read."""
        self._place = offset + (0, self._place, self.size)[whence]
        return self._place

    def read(self, size: int | None = -1) -> bytes:
        """Return up to `size` bytes; none at the end, and none once a read has failed."""
        if self._hash and self._place - self._hashed < _LONGEST_HASHED_SKIP:
            self._hash_up_to(self._place)
        data = self._read_at(self._place, self.size if size is None or size < 0 else size)
        self._place += len(data)
        return data

    def check(self) -> None:
        """Raise `ReadError` if any read has failed."""
        if self._failure:
            raise unreadable(self.path, self._failure) from self._failure

    def start_hashing(self) -> None:
        """Hash what is read from now on, so that `digest` need not read it again."""
        self._hash, self._hashed = hashlib.sha256(), 0

    def digest(self) -> str:
        """Return the SHA-256 of the whole content. Raise `ReadError` if it cannot be read."""
        if not self._hash:
            self.start_hashing()
        self._hash_up_to(self.size)
        self.check()
        assert self._hash
        return self._hash.hexdigest()

    def _hash_up_to(self, end: int) -> None:
        while self._hashed < end and self._read_at(self._hashed, min(end - self._hashed, _HASH_BLOCK)):
            pass

    def _read_at(self, place: int, size: int) -> bytes:
        if self._failure or not 0 <= place < self.size:
            return b""
        try:
            self._file.seek(place)
            if not (data := self._file.read(min(size, self.size - place))) and size:
                raise OSError(0, "it shrank while it was being read")
        except OSError as error:
            self._failure = error
            return b""
        if self._hash and place <= self._hashed < place + len(data):
            self._hash.update(memoryview(data)[self._hashed - place :])
            self._hashed = place + len(data)
        return data


@contextmanager
def open_media(path: Path) -> Iterator[MediaFile]:
    """Open a video or a picture. A failed read is raised on leaving, in place of any error that it caused.

    Raises:
        ReadError: The system cannot open or read it.
        Error: It is no plain file, or it is empty.
    """
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise Error(f"{path} is not a file; give a video or a picture")
        if not status.st_size:
            raise Error(f"{path} is empty; copy or download it again")
        opened = path.open("rb")
    except OSError as error:
        raise unreadable(path, error) from error
    with opened:
        file = MediaFile(path, opened, status)
        try:
            yield file
        except Exception:
            file.check()
            raise
        file.check()


def identity_of(path: Path, status: os.stat_result) -> Identity:
    """Return a key for what this process remembers of a file, which changes when the file does."""
    return path, status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns


def unreadable(path: Path, error: OSError) -> ReadError:
    """Return the error to show for a file or folder that the system cannot read."""
    if isinstance(error, FileNotFoundError):
        return ReadError(f"{path} does not exist; check the path")
    return ReadError(f"{path} cannot be read ({error.strerror}); check its permissions and its drive")
