"""Which files are videos and pictures."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from posesearch.errors import Error

PICTURE_SUFFIXES = {".avif", ".bmp", ".heic", ".heif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
VIDEO_SUFFIXES = {
    ".avi",
    ".gif",
    ".m2ts",
    ".m4v",
    ".mkv",
    ".mov",
    ".mp4",
    ".mpg",
    ".mts",
    ".ts",
    ".vob",
    ".webm",
}


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES


def find_media(paths: Iterable[Path]) -> Iterator[Path | Error]:
    """Each named file and the media under each named folder, resolved; or why one cannot be listed."""
    for path in paths:
        if path.is_dir():
            known = PICTURE_SUFFIXES | VIDEO_SUFFIXES
            yield from sorted(file.resolve() for file in path.rglob("*") if file.suffix.lower() in known)
        elif path.exists():
            yield path.resolve()
        else:
            yield Error(f"{path} does not exist; check the path")
