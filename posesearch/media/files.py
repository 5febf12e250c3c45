"""Finding the videos and pictures in folders."""

import hashlib
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from posesearch.errors import Error
from posesearch.media.disk import unreadable
from posesearch.refs import resolve_path

PICTURE_SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in "avif bmp heic heif hif jfif jp2 jpe jpeg jpg png tif tiff webp".split()  # noqa: SIM905
)
VIDEO_SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in (  # noqa: SIM905
        "264 265 3g2 3gp asf avi divx dv f4v flv gif h264 h265 hevc m1v m2p m2t m2ts m2v m4v mkv mov mp4 "
        "mpeg mpg mts mxf ogm ogv qt rm rmvb tod ts vob vro webm wmv y4m"
    ).split()
)
# Wastebaskets and thumbnail stores that Windows, network drives and archivers leave among the files.
IGNORED_FOLDERS = {
    "$recycle.bin",
    "#recycle",
    "@eadir",
    "__macosx",
    "lost+found",
    "recycler",
    "system volume information",
}


def digest_of(path: Path) -> str:
    """Return the SHA-256 of all of a file's content: a sample could take two files for one."""
    with path.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def find_media(paths: Iterable[Path]) -> Iterator[Path | Error]:
    """Yield each named file and the media under each named folder, or the error that one gave.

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
                pending += [(entry, False) for entry in entries if not _is_ignored(entry.name)]
            elif is_named or (stat.S_ISREG(mode) and not _is_typescript(path)):
                seen.add(resolved)
                yield resolved
        except OSError as error:
            if is_wanted:
                yield unreadable(path, error)


def _is_ignored(name: str) -> bool:
    return name.startswith(".") or name.lower() in IGNORED_FOLDERS


def _is_typescript(path: Path) -> bool:
    """Return whether a .ts or .mts file is source code: a transport stream soon has a zero byte."""
    if path.suffix.lower() not in (".ts", ".mts"):
        return False
    with path.open("rb") as file:
        return b"\0" not in file.read(1 << 16)
