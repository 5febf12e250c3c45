"""Choosing an export by a path's suffix. Each writer is imported only when it is used."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from posesearch.errors import Error
from posesearch.export.outputs import Indexed, check_folder, check_replaceable, drafting
from posesearch.pose.person import Person
from posesearch.query.results import Hit, Hits
from posesearch.refs import Ref, resolve_path

if TYPE_CHECKING:
    import PIL.Image

    from posesearch.estimators.dpm.model import PartModel

AnyPath = str | os.PathLike[str]

FOLDER = ""
PICTURES = (".png", ".jpg", ".jpeg")
WRITERS = dict.fromkeys(PICTURES, "sheets:write_sheet") | {
    ".html": "gallery:write_gallery",
    ".csv": "listings:write_csv",
    ".json": "listings:write_json",
    ".mp4": "clips:write_supercut",
    ".otio": "edits:write_otio",
    ".edl": "edits:write_edl",
    ".eaf": "elan:write_eaf",
}
SUFFIXES = (*WRITERS, FOLDER)


def _kind(path: AnyPath) -> str:
    is_folder = os.fspath(path).endswith(("/", os.sep)) or resolve_path(Path(path)).is_dir()
    return FOLDER if is_folder else resolve_path(Path(path)).suffix.lower()


def check_output(path: AnyPath, indexed: Indexed | None = None, suffixes: Collection[str] = SUFFIXES) -> Path:
    """The resolved path, or an Error if it could not be written. Quick enough to call before a search."""
    place, kind = resolve_path(Path(path)), _kind(path)
    if kind not in suffixes or not os.fspath(path):
        folder = ", or name a folder for one clip a hit" if FOLDER in suffixes else ""
        raise Error(
            f"cannot tell what to write to {path}; end it in {', '.join(filter(None, suffixes))}{folder}"
        )
    if kind != FOLDER:
        check_folder(place.parent)
        check_replaceable(place, indexed)
    elif place.exists() and not place.is_dir():
        raise Error(f"{place} is a file; name a folder for the clips, or add a suffix such as .png")
    else:
        check_folder(place if place.is_dir() else place.parent)
    return place


def save_hits(
    path: AnyPath,
    hits: Iterable[Hit],
    query: Person | Sequence[Person] | None = None,
    settings: Mapping[str, Any] | None = None,
    name: str | None = None,
    indexed: Indexed | None = None,
) -> Path:
    """Write hits in the form that the suffix names; a folder gets one clip a hit.

    What a `Hits` knows of its search is used where `query`, `settings` and `name` are not given.
    """
    known = hits if isinstance(hits, Hits) else Hits()
    found = Hits(hits, query or known.query, settings or known.settings, name or known.name)
    sources = {hit.path for hit in found} | {person.path for person in found.query}

    def is_source(file: Path) -> object:
        return file in sources or (indexed and indexed(file))

    place = check_output(path, is_source)
    if (kind := _kind(path)) == FOLDER:
        from posesearch.export.clips import save_clips

        save_clips(place, found, is_source)
    else:
        with drafting(place.parent, is_source) as drafts:
            resolve_name(f"{__package__}.{WRITERS[kind]}")(drafts / place.name, found)
    return place


def save_people(
    path: AnyPath, people: Sequence[Person], ref: Ref, indexed: Indexed | None = None, draw: str = "stickmen"
) -> Path:
    """Write the frame that a REF names, with these people's numbers and stickmen, marginals or poselets."""
    from posesearch.export.sheets import numbered_frame

    place = check_output(path, lambda file: file == ref.path or (indexed and indexed(file)), PICTURES)
    return _save_picture(place, numbered_frame(people, ref, draw))


def save_filters(path: AnyPath, model: "PartModel", indexed: Indexed | None = None) -> Path:
    """Write a picture of a pose detector's filters."""
    import PIL.Image

    from posesearch.export.filters import filter_picture

    return _save_picture(check_output(path, indexed, PICTURES), PIL.Image.fromarray(filter_picture(model)))


def _save_picture(place: Path, picture: "PIL.Image.Image") -> Path:
    from posesearch.export.sheets import write_picture

    with drafting(place.parent) as drafts:
        write_picture(drafts / place.name, picture)
    return place
