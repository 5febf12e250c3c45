"""What the page asks about the library's files, and about the folders that could be added."""

import os
import string
from pathlib import Path
from typing import Any

from posesearch.errors import Error
from posesearch.media.files import PICTURE_SUFFIXES, VIDEO_SUFFIXES
from posesearch.refs import resolve_path
from posesearch.web.films import file_of, film_record
from posesearch.web.state import AppState

MOST_LISTED = 2000  # of a folder's videos
MOUNTS = ("Volumes/*", "media/*/*", "run/media/*/*", "mnt/*")  # where macOS and Linux put other drives


def status(site: AppState) -> dict[str, Any]:
    indexing = site.indexing.record()  # first, so that the counts are whole when it says that it is done
    with site.lookups() as library:
        return library.info() | {"indexing": indexing}


def films(site: AppState, text: str, videos: bool, top: int) -> dict[str, Any]:
    """Videos before pictures, by name, of those whose paths hold every word of a text."""
    with site.lookups() as library:
        files = library.files()
    words = text.casefold().split()
    files = [
        file
        for file in files
        if (file.rate or not videos) and all(word in str(file.paths[0]).casefold() for word in words)
    ]
    files.sort(key=lambda file: (not file.rate, file.paths[0].name.casefold()))
    return {"count": len(files), "films": [film_record(file) for file in files[:top]]}


def folder(site: AppState, path: str) -> dict[str, Any]:
    """The names of a folder's folders and videos; with no path, those of the user's home."""
    place = resolve_path(path.strip().strip("\"'") or "~")
    if place.is_file():
        place = place.parent
    if not place.is_dir():
        raise Error(f"there is no folder {place}; check the path, and that its drive is plugged in")
    with os.scandir(place) as listing:
        entries = sorted(
            (e for e in listing if not e.name.startswith((".", "$"))), key=lambda e: e.name.casefold()
        )
    files = [Path(entry) for entry in entries if not os.path.isdir(entry)]  # noqa: PTH112  # never raises
    videos = [file for file in files if file.suffix.lower() in VIDEO_SUFFIXES]
    return {
        "path": str(place),
        "trail": _named([*reversed(place.parents), place]),
        "folders": _named([Path(entry) for entry in entries if os.path.isdir(entry)]),  # noqa: PTH112
        "videos": _named(videos[:MOST_LISTED]),
        "pictures": sum(file.suffix.lower() in PICTURE_SUFFIXES for file in files),
        "places": _named(_places()),
    }


def _named(paths: list[Path]) -> list[dict[str, str]]:
    return [{"name": path.name or str(path), "path": str(path)} for path in paths]


def _places() -> list[Path]:
    """The user's own folders, and the drives."""
    import platformdirs

    home, root = Path.home(), Path(Path.home().anchor)
    own = [
        getattr(platformdirs, f"user_{kind}_path")()
        for kind in ("videos", "pictures", "desktop", "downloads")
    ]
    drives = [Path(f"{letter}:/") for letter in string.ascii_uppercase if os.name == "nt"]
    drives += [drive for pattern in MOUNTS for drive in root.glob(pattern)]
    return [place for place in dict.fromkeys([home, *own, Path.cwd(), *drives, root]) if os.path.isdir(place)]  # noqa: PTH112


def add(site: AppState, path: str) -> None:
    if not path.strip():
        raise Error("choose a folder or a file to add")
    site.indexing.add(resolve_path(path))


def stop(site: AppState) -> None:
    site.indexing.stop()


def remove(site: AppState, films: list) -> None:
    """Forget files, and their cached frames. The files stay on disk."""
    if site.indexing.is_running:
        raise Error("files cannot be removed while others are being added; wait for that, or stop it")
    with site.scans() as library:
        library.remove([path for key in films for path in file_of(library, str(key)).paths])
        site.previews.prune(library.files())


def remove_classifier(site: AppState, name: str) -> None:
    with site.scans() as library:
        library.remove_classifier(name)
