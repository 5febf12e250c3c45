"""Find a file that holds a known content. A path alone proves nothing: files are edited and discs swapped."""

import hashlib
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from posesearch.errors import Error
from posesearch.media.files import digest_of

CHANGED, NOT_FOUND = "changed since it was indexed", "not found"
IMPORTED = "imported"  # marks the stamp of a picture whose poses were imported
SAMPLE_BLOCKS, SAMPLE_BLOCK_BYTES = 4, 1 << 16

# By path, the latest stamp at which this process hashed a whole file, and the digest that it got.
hashed: dict[Path, tuple[str, str]] = {}
_hashing = threading.Lock()


class OfflineError(Error):
    """No file that can be reached holds the content that was indexed."""


def stamp_of(path: Path) -> str:
    """Return a file's size and dates, which change whenever its content may have. Nothing is read."""
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def stamp_or_none(path: Path) -> str | None:
    """Like `stamp_of`, but None for a file that is out of reach."""
    try:
        return stamp_of(path)
    except OSError:
        return None


def sample_digest(path: Path) -> str:
    """Hash a few evenly spaced blocks of a file: a quick way to tell apart files of one size."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        last = max(file.seek(0, os.SEEK_END) - SAMPLE_BLOCK_BYTES, 0)
        for block in range(SAMPLE_BLOCKS):
            file.seek(last * block // (SAMPLE_BLOCKS - 1))
            digest.update(file.read(SAMPLE_BLOCK_BYTES))
    return digest.hexdigest()


def _hash_once(path: Path, stamp: str) -> None:
    """Enter a file in `hashed`. Threads that draw thumbnails of one film wait for the first of them."""
    with _hashing:
        if hashed.get(path, ("", ""))[0] != stamp:
            hashed[path] = stamp, digest_of(path)


@dataclass(frozen=True)
class Copy:
    """A path at which a content was seen.

    Attributes:
        stamp: `stamp_of(path)` at that time. An imported picture has `IMPORTED` before that, or alone if
            it was not on disk: then whatever comes to lie there is taken for it.
        displaced: Whether another content has been indexed at this path since.
        shared: Whether the library knows another content at this path, earlier or later.
    """

    path: Path
    stamp: str
    displaced: bool = False
    shared: bool = False


@dataclass(frozen=True)
class Content:
    """The bytes that were indexed, and where to look for them. Contents with one digest are equal.

    It needs no database, and looks at the disk each time it is asked, from any thread.

    Attributes:
        digest: The SHA-256 of all the bytes.
        copies: Where they were seen, oldest first.
        sample: Their `sample_digest`, if it is known.
    """

    digest: str
    copies: tuple[Copy, ...] = field(compare=False, repr=False)
    sample: str | None = field(default=None, compare=False, repr=False)

    @property
    def path(self) -> Path:
        """The name to show: that of an intact copy if there is one. To read the file, use `reading`."""
        if len(self.copies) == 1 and not self.copies[0].shared:
            return self.name_of(self.copies[0])
        return self.name_of(self._find(verify=False) or self.copies[-1])

    def name_of(self, copy: Copy) -> Path:
        """Return a copy's path or, while that path means another indexed file, a name of its own."""
        is_taken = copy.displaced or (copy.shared and os.path.lexists(copy.path))
        return self.alias_of(copy) if is_taken and not self.is_at(copy) else copy.path

    def alias_of(self, copy: Copy) -> Path:
        """Return the name by which REFs and commands tell a copy from others that had the same path."""
        return copy.path.with_stem(f"{copy.path.stem[:40]} (other disc {self.digest[:6]})")

    @property
    def offline_reason(self) -> str | None:
        """`CHANGED` or `NOT_FOUND`, or None if a copy seems intact. Cheap enough for every hit of a list."""
        return None if self._find(verify=False) else self._missing()[1]

    def verified_path(self) -> Path:
        """Return a path that holds this content. A file whose dates have changed is hashed, once.

        Raises:
            OfflineError: Every copy has changed or is out of reach.
        """
        if copy := self._find(verify=True):
            return copy.path
        raise self._error(*self._missing())

    @contextmanager
    def reading(self) -> Iterator[Path]:
        """Give `verified_path()`, and check on leaving that the file did not change while it was read.

        Raises:
            OfflineError: On entering or on leaving. What was read must then be thrown away.
        """
        path = self.verified_path()
        yield path
        if not any(self.is_at(copy, verify=True) for copy in self.copies if copy.path == path):
            raise self._error(path, CHANGED if os.path.lexists(path) else NOT_FOUND)

    def is_at(self, copy: Copy, verify: bool = False) -> bool:
        """Return whether a copy is intact.

        Its stamp usually settles that. If only the dates differ, a sample of the bytes decides, or with
        `verify` all of them.
        """
        with suppress(OSError):
            stamp = stamp_of(copy.path)
            if copy.stamp.startswith(IMPORTED):  # the digest is of its poses, so only a sample can tell
                is_untouched = copy.stamp in (IMPORTED, f"{IMPORTED} {stamp}")
                return not copy.displaced and (is_untouched or sample_digest(copy.path) == self.sample)
            if stamp == copy.stamp:
                return True
            (size, modified, _), (old_size, old_modified, _) = stamp.split(), copy.stamp.split()
            if size != old_size:
                return False
            if hashed.get(copy.path, ("", ""))[0] != stamp:
                if self.sample and sample_digest(copy.path) != self.sample:
                    return False
                if not verify and (self.sample or modified == old_modified):
                    return True
                _hash_once(copy.path, stamp)
            return hashed[copy.path] == (stamp, self.digest)
        return False

    def _find(self, verify: bool) -> Copy | None:
        return next((copy for copy in self.copies if self.is_at(copy, verify)), None)

    def _missing(self) -> tuple[Path, str]:
        """Return the path to blame when no copy is intact, and the reason."""
        changed = [copy.path for copy in self.copies if os.access(copy.path, os.R_OK)]
        return (changed[-1], CHANGED) if changed else (self.copies[-1].path, NOT_FOUND)

    @staticmethod
    def _error(path: Path, reason: str) -> OfflineError:
        if reason == CHANGED:
            return OfflineError(f"{path} has {CHANGED}; put the original back, or index it again")
        return OfflineError(f"{path} is offline; plug in its drive, or index the folder that it moved to")
