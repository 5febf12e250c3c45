"""Writing a file whole or not at all, and never over anything of the user's.

A file may be replaced only if every byte is as we wrote it. Formats with metadata hold `SEAL` there, with
the zeros replaced by a digest of the rest. For those without, such as CSV and JSON, the digest is noted in
the user's state folder.
"""

import hashlib
import mmap
import re
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from posesearch.errors import Error
from posesearch.export.scratch import scratch_folder

SEAL = "posesearch export " + "0" * 16
PNG_KEY = "Software"  # the text chunk that holds the seal
HIT_COLUMNS = ("ref", "path", "start", "end", "time", "score", "mirrored", "box")

Indexed = Callable[[Path], object]  # true for a file that the library holds

_SEALED = re.compile(rb"posesearch export ([0-9a-f]{16})")
_HEAD = 1 << 26  # bytes in which a seal lies: an MP4's index comes before it
_WITHOUT_METADATA = (".csv", ".json")  # what looks like a seal in these is the user's text


def _is_png(content: mmap.mmap) -> bool:
    return content[:4] == b"\x89PNG"


def _digest(content: mmap.mmap, seal: re.Match[bytes]) -> bytes:
    """Return the digest of all but the seal's digits and, in a PNG, the checksum that follows them."""
    with memoryview(content) as view:
        digest = hashlib.sha256(view[: seal.start(1)])
        digest.update(view[seal.end(1) + 4 * _is_png(content) :])
    return digest.hexdigest()[:16].encode()


def _find_seal(path: Path, content: mmap.mmap) -> re.Match[bytes] | None:
    return None if path.suffix.lower() in _WITHOUT_METADATA else _SEALED.search(content, 0, _HEAD)


def _receipt(content: mmap.mmap) -> Path:
    """Return the empty file whose existence says that we wrote this content."""
    from platformdirs import user_state_path

    return user_state_path("posesearch", appauthor=False) / "exports" / hashlib.sha256(content).hexdigest()


def _mark_as_ours(path: Path) -> None:
    if not path.stat().st_size:
        return
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as content:
        if seal := _find_seal(path, content):
            start, end = seal.span()
            content[seal.start(1) : end] = _digest(content, seal)
            if _is_png(content):
                chunk = b"tEXt" + PNG_KEY.encode() + b"\0" + content[start:end]
                content[end : end + 4] = zlib.crc32(chunk).to_bytes(4)
            return
        receipt = _receipt(content)
    with suppress(OSError):  # without a receipt the file counts as the user's, which loses nothing
        receipt.parent.mkdir(parents=True, exist_ok=True)
        receipt.touch()


def is_ours(path: Path) -> bool:
    """Return whether a file is empty or exactly as an export left it, so that replacing it loses no work."""
    if not path.stat().st_size:
        return True
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        seal = _find_seal(path, content)
        return seal[1] == _digest(content, seal) if seal else _receipt(content).exists()


def check_replaceable(path: Path, indexed: Indexed | None = None) -> None:
    """Raise `Error` if a resolved path holds a file of the library's or anything of the user's."""
    if not path.exists():
        return
    if indexed and indexed(path):
        raise Error(f"{path} is being searched and will not be overwritten; choose another name")
    with _write_errors(path):
        replaceable = path.is_file() and is_ours(path)
    if not replaceable:
        raise Error(
            f"{path} exists and is not as posesearch wrote it; choose another name, or delete it first"
        )


def check_folder(folder: Path) -> None:
    """Raise `Error` unless files can be written in a folder."""
    if not folder.is_dir():
        raise Error(f"there is no folder {folder}; make it first, or choose another")
    with _write_errors(folder), tempfile.TemporaryFile(dir=folder):
        pass


@contextmanager
def _write_errors(place: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Error(f"cannot write to {place} ({error.strerror or error}); choose another place") from error


@contextmanager
def drafting(folder: Path, indexed: Indexed | None = None) -> Iterator[Path]:
    """Give a scratch folder to write in. If all goes well, its files are marked as ours and moved.

    Args:
        folder: Where the files go. It is made if its parent exists.
        indexed: Tells the library's files, which are never replaced.

    Raises:
        Error: A file cannot be written, or would replace one of the user's. None is then moved.
    """
    with _write_errors(folder), scratch_folder(folder if folder.is_dir() else folder.parent) as drafts:
        yield drafts
        written = sorted(drafts.iterdir())
        for draft in written:
            _mark_as_ours(draft)
        for draft in written:
            check_replaceable(folder / draft.name, indexed)
        folder.mkdir(exist_ok=True)
        for draft in written:
            draft.replace(folder / draft.name)


@contextmanager
def drafting_folder(folder: Path) -> Iterator[Path]:
    """Give a scratch folder that becomes a new or empty `folder` if all goes well.

    This suits thousands of files. None is marked as ours, so none is ever replaced.

    Raises:
        Error: The folder cannot be written, or is not empty.
    """
    with _write_errors(folder), scratch_folder(folder if folder.is_dir() else folder.parent) as drafts:
        yield drafts
        if not folder.exists():
            drafts.rename(folder)
            return
        if any(entry not in drafts.parents for entry in folder.iterdir()):
            raise Error(f"{folder} is not empty; name a new folder")
        for draft in drafts.iterdir():  # the folder itself stays, as it may be a drive or a shell's own
            draft.rename(folder / draft.name)
