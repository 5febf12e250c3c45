"""Writing a file whole or not at all, and never over one of the user's own.

Each file that we write holds `SEAL` in its metadata, with the zeros replaced by a digest of the rest. So a
file that was since edited, as an annotation file will be, no longer counts as ours. CSV and JSON have no
metadata: they are known by their columns.
"""

import hashlib
import json
import mmap
import re
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from posesearch.errors import Error

SEAL = "posesearch export " + "0" * 16
PNG_KEY = "Software"
HIT_COLUMNS = ("ref", "path", "start", "end", "time", "score", "mirrored", "box")

Indexed = Callable[[Path], object]  # true for a file that the library holds

_SEALED = re.compile(rb"posesearch export ([0-9a-f]{16})")
_HEAD = 1 << 26  # bytes in which a seal lies: an MP4's index comes before it
_OWN_COLUMNS = re.compile(",".join(HIT_COLUMNS) + r"(,(offline|partner_box))*")


def _is_png(content: mmap.mmap) -> bool:
    return content[:4] == b"\x89PNG"


def _digest(content: mmap.mmap, seal: re.Match[bytes]) -> bytes:
    """Of all but the seal's digits and, in a PNG, their checksum in the four bytes after them."""
    with memoryview(content) as view:
        digest = hashlib.sha256(view[: seal.start(1)])
        digest.update(view[seal.end(1) + 4 * _is_png(content) :])
    return digest.hexdigest()[:16].encode()


def _seal(path: Path) -> None:
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as content:
        if seal := _SEALED.search(content, 0, _HEAD):
            start, end = seal.span()
            content[seal.start(1) : end] = _digest(content, seal)
            if _is_png(content):
                chunk = b"tEXt" + PNG_KEY.encode() + b"\0" + content[start:end]
                content[end : end + 4] = zlib.crc32(chunk).to_bytes(4)


def is_ours(path: Path) -> bool:
    """Whether nothing would be lost with this file that another search could not bring back."""
    if not path.stat().st_size:
        return True
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if path.suffix.lower() in (".csv", ".json"):
            return _has_own_columns(content[:_HEAD], path.suffix.lower())
        seal = _SEALED.search(content, 0, _HEAD)
        return seal is not None and seal[1] == _digest(content, seal)


def _has_own_columns(content: bytes, suffix: str) -> bool:
    try:
        if suffix == ".csv":
            headers = [content.partition(b"\n")[0].decode("utf-8-sig").strip()]
        else:
            records = json.loads(content)
            headers = [",".join(record) for record in records] if isinstance(records, list) else [""]
    except (ValueError, TypeError, RecursionError):
        return False
    return all(map(_OWN_COLUMNS.fullmatch, headers))


def check_replaceable(path: Path, indexed: Indexed | None = None) -> None:
    """Raise if something of the user's is at this resolved path."""
    if not path.exists():
        return
    if indexed and indexed(path):
        raise Error(f"{path} is being searched and will not be overwritten; choose another name")
    with _reported(path):
        replaceable = path.is_file() and is_ours(path)
    if not replaceable:
        raise Error(
            f"{path} exists and is not as posesearch wrote it; choose another name, or delete it first"
        )


def check_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise Error(f"there is no folder {folder}; make it first, or choose another")
    with _reported(folder), tempfile.TemporaryFile(dir=folder):
        pass


@contextmanager
def _reported(place: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Error(f"cannot write to {place} ({error.strerror or error}); choose another place") from error


@contextmanager
def drafting(folder: Path, indexed: Indexed | None = None) -> Iterator[Path]:
    """A hidden folder to write in. If all goes well, its files are sealed and moved into `folder`."""
    inside = folder if folder.is_dir() else folder.parent
    with _reported(folder), tempfile.TemporaryDirectory(prefix=".posesearch-", dir=inside) as drafts:
        yield Path(drafts)
        written = sorted(Path(drafts).iterdir())
        for draft in written:
            check_replaceable(folder / draft.name, indexed)
            if draft.suffix.lower() not in (".csv", ".json"):
                _seal(draft)
        folder.mkdir(exist_ok=True)
        for draft in written:
            draft.replace(folder / draft.name)
