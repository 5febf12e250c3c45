"""Which files are videos and pictures."""

import hashlib
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from posesearch.errors import Error
from posesearch.refs import resolve_path

PICTURE_SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in "avif bmp heic heif hif jfif jp2 jpe jpeg jpg png tif tiff webp".split()  # noqa: SIM905
)
VIDEO_SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in (  # noqa: SIM905
        "3g2 3gp asf avi divx dv f4v flv gif m2t m2ts m2v m4v mkv mov mp4 mpeg mpg mts mxf ogv qt rm rmvb "
        "ts vob webm wmv"
    ).split()
)
# Wastebaskets and thumbnail stores that Windows, network drives and archivers leave among the files.
LITTER = {
    "$recycle.bin",
    "#recycle",
    "@eadir",
    "__macosx",
    "lost+found",
    "recycler",
    "system volume information",
}


def is_picture(path: Path) -> bool:
    """By its suffix, or by its content where that does not tell. A GIF of one frame is a picture."""
    suffix = path.suffix.lower()
    if suffix in PICTURE_SUFFIXES or suffix in VIDEO_SUFFIXES - {".gif"}:
        return suffix in PICTURE_SUFFIXES
    from posesearch.media import pictures

    return pictures.is_still(path)


def check_readable(path: Path) -> None:
    """Raise unless `path` is a plain file with something in it, which we may read."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise Error(f"{path} is not a file; give a video or a picture")
        if not status.st_size:
            raise Error(f"{path} is empty; copy or download it again")
        path.open("rb").close()
    except OSError as error:
        raise _unreadable(path, error) from error


def digest_of(path: Path) -> str:
    """Of all of a file's content: a sample could take two files for one."""
    with path.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def find_media(paths: Iterable[Path]) -> Iterator[Path | Error]:
    """Each named file and the media under each named folder, resolved; or why one cannot be listed.

    Links are followed. Every file comes once, and a folder's entries come in the order of their names.
    """
    seen: set[Path] = set()
    pending = [(Path(path), True) for path in paths][::-1]
    while pending:
        path, is_named = pending.pop()
        is_wanted = is_named or path.suffix.lower() in PICTURE_SUFFIXES | VIDEO_SUFFIXES
        try:
            mode = (resolve_path(path) if is_named else path).stat().st_mode
            if not (is_wanted or stat.S_ISDIR(mode)) or (resolved := resolve_path(path)) in seen:
                continue
            if stat.S_ISDIR(mode):
                seen.add(resolved)
                is_wanted = True
                entries = sorted(resolved.iterdir(), key=lambda entry: entry.name, reverse=True)
                pending += [(entry, False) for entry in entries if not _is_litter(entry.name)]
            elif is_named or (stat.S_ISREG(mode) and not _is_typescript(path)):
                seen.add(resolved)
                yield resolved
        except OSError as error:
            if is_wanted:
                yield _unreadable(path, error)


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name.lower() in LITTER


def _is_typescript(path: Path) -> bool:
    """Source code shares two suffixes with transport streams, which never start without a zero byte."""
    if path.suffix.lower() not in (".ts", ".mts"):
        return False
    with path.open("rb") as file:
        return b"\0" not in file.read(1 << 16)


def _unreadable(path: Path, error: OSError) -> Error:
    if isinstance(error, FileNotFoundError):
        return Error(f"{path} does not exist; check the path")
    return Error(f"{path} cannot be read ({error.strerror}); check its permissions and its drive")
