"""Choosing an export by a path's suffix, and running it. To add a format, add its writer to `FORMATS`."""

import logging
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from posesearch.errors import Error
from posesearch.export.job import ExportJob, ExportOptions
from posesearch.export.outputs import Indexed, check_folder, check_replaceable, drafting
from posesearch.pose.person import Person
from posesearch.query.results import Hit, Hits
from posesearch.refs import Ref, resolve_path

if TYPE_CHECKING:
    import PIL.Image

    from posesearch.estimators.dpm.model import PartModel

log = logging.getLogger(__name__)

AnyPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Format:
    """One kind of export.

    Attributes:
        writer: A function in this package, imported only when it is used. It is given the path to write
            and an `ExportJob`.
        is_cut: Whether it shows the hits one after another in time, so that they can be aligned and held.
        package: A package that it needs, and that cannot be installed with every Python.
    """

    writer: str
    is_cut: bool = False
    package: str | None = None


FOLDER = ""
PICTURES = (".png", ".jpg", ".jpeg")
FORMATS = dict.fromkeys(PICTURES, Format("sheets:write_sheet")) | {
    ".html": Format("gallery:write_gallery"),
    ".csv": Format("hit_lists:write_csv"),
    ".json": Format("hit_lists:write_json"),
    ".mp4": Format("films:write_supercut", is_cut=True),
    ".fcpxml": Format("timelines.fcpxml:write_fcpxml", is_cut=True),
    ".xml": Format("timelines.xmeml:write_xmeml", is_cut=True),
    ".otio": Format("timelines.otio:write_otio", is_cut=True, package="opentimelineio"),
    ".edl": Format("timelines.edl:write_edl", is_cut=True),
    ".eaf": Format("elan:write_eaf"),
    FOLDER: Format("films:write_clips", is_cut=True),
}
SUFFIXES = tuple(FORMATS)


@dataclass(frozen=True)
class Export:
    """The outcome of an export.

    Attributes:
        path: The file or folder that was asked for.
        files: Every file that was written. ELAN files, long edit lists and clips come as several.
        remarks: A line for each thing that was left out, rounded or could not be done as asked.
    """

    path: Path
    files: list[Path]
    remarks: list[str]


def output_suffix(path: AnyPath) -> str:
    """Return the suffix that chooses an output's format, or `FOLDER`."""
    is_folder = os.fspath(path).endswith(("/", os.sep)) or resolve_path(Path(path)).is_dir()
    return FOLDER if is_folder else resolve_path(Path(path)).suffix.lower()


def check_output(
    path: AnyPath,
    indexed: Indexed | None = None,
    suffixes: Collection[str] = SUFFIXES,
    options: ExportOptions | None = None,
) -> Path:
    """Return an output's resolved path, if it could be written. This is quick enough to do before a search.

    Args:
        path: The file or folder.
        indexed: Tells the library's files, which are never replaced.
        suffixes: Those that are allowed; an empty one stands for a folder.
        options: Those that the format must be able to follow.

    Raises:
        Error: The format is unknown or unfit, its folder cannot be written, or a user's file is there.
    """
    place, suffix = resolve_path(Path(path)), output_suffix(path)
    if suffix not in suffixes or not os.fspath(path):
        folder = ", or name a folder/" if FOLDER in suffixes else ""
        raise Error(
            f"cannot tell what to write to {path}; end it in {', '.join(filter(None, suffixes))}{folder}"
        )
    if suffix in FORMATS:
        _check_format(path, FORMATS[suffix], options or ExportOptions())
    if suffix != FOLDER:
        check_folder(place.parent)
        check_replaceable(place, indexed)
    elif place.exists() and not place.is_dir():
        raise Error(f"{place} is a file; name a folder, or add a suffix such as .csv")
    else:
        check_folder(place if place.is_dir() else place.parent)
    return place


def _check_format(path: AnyPath, format: Format, options: ExportOptions) -> None:
    if format.package and not find_spec(format.package):
        raise Error(
            f"{path} needs a package that is not installed; run `pip install {format.package}`, "
            "or write .fcpxml, .xml or .edl"
        )
    if (options.align or options.hold) and not format.is_cut:
        cuts = ", ".join(suffix for suffix, other in FORMATS.items() if other.is_cut and suffix)
        raise Error(f"{path} has no clips to align or hold; end it in {cuts}, or name a folder")


def save_hits(
    path: AnyPath,
    hits: Iterable[Hit],
    query: Person | Sequence[Person] | None = None,
    settings: Mapping[str, Any] | None = None,
    name: str | None = None,
    indexed: Indexed | None = None,
    *,
    align: bool = False,
    hold: float | None = None,
    stickmen: bool = True,
) -> Path:
    """Write hits in the format that a path's suffix names. What had to be left out is logged as a warning.

    Args:
        path: The file, or a folder for one clip a hit.
        hits: The hits, in the order in which to write them.
        query: Who was looked for. A `Hits` knows this and the next two itself.
        settings: The search's options, which the export records.
        name: The search's title.
        indexed: Tells the library's files, which are never replaced: pass `library.stored`.
        align: Move, scale and flip each clip so that the body stays in one place: a match cut.
        hold: Give each clip this many seconds about its best frame, as far as its shot allows.
        stickmen: Whether contact sheets and galleries draw stickmen over the frames.

    Returns:
        The resolved path.

    Raises:
        Error: The path cannot be written or holds a file of the user's, the options do not suit the
            format, or no hit's footage can be read. Nothing is then written.
    """
    known = hits if isinstance(hits, Hits) else Hits()
    found = Hits(hits, query or known.query, settings or known.settings, name or known.name)
    export = export_hits(path, found, indexed, align=align, hold=hold, stickmen=stickmen)
    for remark in export.remarks:
        log.warning("%s", remark)
    return export.path


def export_hits(path: AnyPath, hits: Iterable[Hit], indexed: Indexed | None = None, **options: Any) -> Export:
    """Write hits as `save_hits` does, but return its remarks and files instead of logging them.

    Args:
        path: The file, or a folder for one clip a hit.
        hits: The hits, in the order in which to write them.
        indexed: Tells the library's files, which are never replaced.
        options: Those of `ExportOptions`, such as `align`, `hold` and `stickmen`.

    Raises:
        Error: As `save_hits` does.
    """
    hits, chosen = hits if isinstance(hits, Hits) else Hits(hits), ExportOptions(**options)
    sources = {hit.path for hit in hits} | {person.path for person in hits.query}

    def is_source(file: Path) -> object:
        return file in sources or (indexed and indexed(file))

    place, suffix = check_output(path, is_source, options=chosen), output_suffix(path)
    job = ExportJob(hits, chosen, place if suffix == FOLDER else place.parent)
    write = resolve_name(f"{__package__}.{FORMATS[suffix].writer}")
    with drafting(job.folder, is_source) as drafts:
        write(drafts if suffix == FOLDER else drafts / place.name, job)
        job.check_footage()
        files = sorted(job.folder / draft.name for draft in drafts.iterdir())
    return Export(place, files, job.remarks)


def save_people(
    path: AnyPath, people: Sequence[Person], ref: Ref, indexed: Indexed | None = None, draw: str = "stickmen"
) -> Path:
    """Write the frame that a REF names, with these people's numbers and stickmen, marginals or poselets."""
    from posesearch.export.sheets import numbered_frame

    place = check_output(path, lambda file: file == ref.path or (indexed and indexed(file)), PICTURES)
    return _save_picture(place, numbered_frame(people, ref, draw))


def save_table(path: AnyPath, records: Sequence[dict[str, Any]], indexed: Indexed | None = None) -> Path:
    """Write records as a CSV file, and return its absolute path."""
    from posesearch.export.hit_lists import write_records

    place = check_output(path, indexed, (".csv",))
    with drafting(place.parent, indexed) as drafts:
        write_records(drafts / place.name, records)
    return place


def save_filters(path: AnyPath, model: "PartModel", indexed: Indexed | None = None) -> Path:
    """Write a picture of a pose detector's filters."""
    import PIL.Image

    from posesearch.export.detector_filters import filter_picture

    return _save_picture(check_output(path, indexed, PICTURES), PIL.Image.fromarray(filter_picture(model)))


def _save_picture(place: Path, picture: "PIL.Image.Image") -> Path:
    from posesearch.export.sheets import write_picture

    with drafting(place.parent) as drafts:
        write_picture(drafts / place.name, picture)
    return place
