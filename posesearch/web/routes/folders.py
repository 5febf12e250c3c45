"""Calls about adding files: browsing this machine's folders, and running the indexing queue."""

import os
import string
from pathlib import Path

from posesearch import estimators
from posesearch.errors import Error
from posesearch.media.files import PICTURE_SUFFIXES, VIDEO_SUFFIXES
from posesearch.refs import resolve_path
from posesearch.web.records import Record
from posesearch.web.state import AppState

MAX_LISTED_VIDEOS = 2000
MOUNTS = ("Volumes/*", "media/*/*", "run/media/*/*", "mnt/*")  # where macOS and Linux put other drives

# Unlike pathlib's, these answer False for a closed folder or an overlong name, and never raise.
is_folder, exists = os.path.isdir, os.path.exists


def _existing_path(text: str) -> Path:
    """Return the path that a text names. Spaces and quotes around it, as left by "Copy as path", may go."""
    trimmed = text.strip()
    is_quoted = len(trimmed) > 1 and trimmed[0] == trimmed[-1] and trimmed[0] in "\"'"
    unquoted = trimmed[1:-1] if is_quoted else trimmed
    if not unquoted or "\0" in text:
        raise Error(f"{text!r} is not a path; choose a folder or a file")
    for spelling in (text, trimmed, unquoted):
        if exists(path := resolve_path(spelling)):
            return path
    raise Error(f"there is no folder or file {path}; check the path, and that its drive is plugged in")


def folder(app: AppState, path: str) -> Record:
    """List a folder's folders and videos; with no path, the user's home. A file is listed with its folder."""
    asked = _existing_path(path or "~")
    shown = asked if is_folder(asked) else asked.parent
    entries = [entry for entry in shown.iterdir() if not entry.name.startswith((".", "$"))]
    entries.sort(key=lambda entry: entry.name.casefold())
    folders = list(filter(is_folder, entries))
    files = sorted(set(entries) - set(folders), key=lambda file: file.name.casefold())
    videos = [file for file in files if file.suffix.lower() in VIDEO_SUFFIXES]
    return {
        "path": str(shown),
        "file": None if asked == shown else _link(asked),
        "breadcrumbs": [_link(each) for each in (*reversed(shown.parents), shown)],
        "shortcuts": [_link(each) for each in _shortcuts()],
        "folders": [_link(each) for each in folders],
        "videos": [_link(each) for each in videos[:MAX_LISTED_VIDEOS]],
        "video_count": len(videos),
        "picture_count": sum(file.suffix.lower() in PICTURE_SUFFIXES for file in files),
    }


def _link(path: Path) -> Record:
    return {"name": path.name or str(path), "path": str(path)}


def _shortcuts() -> list[Path]:
    """Return the user's own folders, and the drives."""
    import platformdirs

    home, root = Path.home(), Path(Path.home().anchor)
    kinds = ("videos", "pictures", "desktop", "downloads")
    own = [getattr(platformdirs, f"user_{kind}_path")() for kind in kinds]
    drives = [Path(f"{letter}:/") for letter in string.ascii_uppercase if os.name == "nt"]
    drives += [drive for pattern in MOUNTS for drive in root.glob(pattern)]
    return list(filter(is_folder, dict.fromkeys([home, *own, Path.cwd(), *drives, root])))


def estimator_names(app: AppState) -> list[str]:
    """Return the names of the estimators that a new library can have, the default first."""
    return list(dict.fromkeys([estimators.DEFAULT, *estimators.ESTIMATORS.targets()]))


def check_estimator(app: AppState, name: str) -> str:
    """Return an estimator's name, or its folder's path, as a library stores it. Raises if it is unusable."""
    name = estimators.ESTIMATORS.spelling(name)
    estimators.fingerprint(name)
    return name


def add(app: AppState, path: str, estimator: str | None = None) -> None:
    """Queue a folder or a file for indexing. `estimator` is for a library that is still empty."""
    app.indexing.add(_existing_path(path), estimator and check_estimator(app, estimator))


def stop(app: AppState) -> None:
    """Stop indexing."""
    app.indexing.stop()


def resume(app: AppState) -> None:
    """Go on with the paths whose indexing was stopped."""
    app.indexing.resume()


def dismiss(app: AppState) -> None:
    """Forget the failures, and the paths whose indexing was stopped."""
    app.indexing.dismiss()


CALLS = (folder, estimator_names, check_estimator, add, stop, resume, dismiss)
