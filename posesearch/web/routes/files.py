"""Calls about what the library holds: its status, listing its files, and removing files and classifiers."""

import os
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

from posesearch.errors import Error
from posesearch.library import File, Library
from posesearch.web.film_ids import file_of, find_file
from posesearch.web.records import Record, film_record
from posesearch.web.state import AppState

MAX_LISTED_PLACES = 20  # of one file's copies


def status(app: AppState) -> Record:
    """Return the library's counts and revision, and how indexing is getting on. The page polls this."""
    indexing = app.indexing.record()  # first, so that the counts are whole when it says that it is done
    is_indexing = bool(indexing and indexing["queue"])
    with app.polls() as library:
        is_locked = is_indexing or (not app.is_removing and library.is_locked())
        revision = library.revision()
        info = _info(library, revision)
    building = (progress := app.building) and {"text": progress.text, "share": progress.share}
    return info | {"revision": revision, "is_locked": is_locked, "indexing": indexing, "building": building}


@lru_cache(maxsize=1)
def _info(library: Library, revision: str) -> Record:
    """Counting reads every track's row, so it is done once for each revision."""
    return library.info()


def _folded(text: object) -> str:
    return unicodedata.normalize("NFC", str(text)).casefold()


def _path_filter(files: list[File], text: str) -> Callable[[Path], bool]:
    """Return a test of whether a path matches every word of a text.

    A word may be part of a file's or a folder's name. The folders that hold the whole library, such as the
    user's home, match only by their whole name or as a path: a letter or two must not match everything.
    """
    words = _folded(text).split()
    if not words:
        return lambda path: True
    levels = zip(*(path.parent.parts for file in files for path in file.paths), strict=False)
    common = [level[0] for level in takewhile(lambda level: len(set(level)) == 1, levels)]
    names = {word for part in common for word in _folded(part).split()}

    def matches(path: Path) -> bool:
        own, whole = _folded(Path(*path.parts[len(common) :])), _folded(path)
        return all(word in own or word in names or (os.sep in word and word in whole) for word in words)

    return matches


def films(app: AppState, text: str, videos_only: bool, top: int | None) -> Record:
    """List the files of which any copy matches a text: videos before pictures, by name."""
    with app.lookups() as library:
        files = library.files()
    matches = _path_filter(files, text)
    files = [
        file for file in files if not (videos_only and file.is_picture) and any(map(matches, file.paths))
    ]
    files.sort(key=lambda file: (file.is_picture, _folded(file.path.name)))
    records = [
        film_record(file)
        | {
            "places": [str(path) for path in file.paths[:MAX_LISTED_PLACES]],
            "place_count": len(file.paths),
            "matching_places": sum(map(matches, file.paths)),
        }
        for file in files[:top]
    ]
    return {"count": len(files), "offline": sum(file.state == "offline" for file in files), "films": records}


def film(app: AppState, film: str) -> Record:
    """Return one film's facts as they are now."""
    with app.lookups() as library:
        return film_record(file_of(library, film))


def remove(app: AppState, films: list[str], text: str = "") -> list[str]:
    """Forget those copies of some films that match a text.

    The files stay on disk. Returns the keys of the films that have thereby left the library.
    """
    if app.indexing.is_running:
        raise Error("files cannot be removed while others are being added; wait for that, or stop it")
    with app.scans() as library:
        matches = _path_filter(library.files(), text)
        paths = [path for key in films for path in file_of(library, key).paths if matches(path)]
        app.is_removing = True
        try:
            if paths:
                library.remove(paths, wait=False)
        finally:
            app.is_removing = False
        app.previews.prune(library.files())
        return [key for key in films if not find_file(library, key)]


def remove_classifier(app: AppState, name: str) -> None:
    """Delete a stored classifier."""
    with app.scans() as library:
        library.remove_classifier(name)


CALLS = (status, films, film, remove, remove_classifier)
