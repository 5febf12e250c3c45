"""Hits as ELAN annotation files (EAF 3.0). Such a file has one time axis, so each film gets its own."""

import math
import mimetypes
import os
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from posesearch.errors import Error
from posesearch.export.job import ExportJob
from posesearch.export.outputs import SEAL
from posesearch.export.xml_elements import add, write_xml
from posesearch.media.content import NOT_FOUND
from posesearch.query.results import Hit, file_stem, printable

SCHEMA = {
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}
TYPE = "pose"


def write_eaf(path: Path, job: ExportJob) -> None:
    """Write the first hit's film to `path`, and each other film beside it."""
    films = _hits_by_film(job)
    for number, (film, hits) in enumerate(films.items(), 1):
        place = path if number == 1 else path.with_stem(f"{path.stem}_{number}_{file_stem(film)}")
        now = datetime.now().astimezone().isoformat(timespec="seconds")
        root = Element("ANNOTATION_DOCUMENT", SCHEMA, AUTHOR=SEAL, DATE=now, FORMAT="3.0", VERSION="3.0")
        _add_header(root, film, max(hits), job)
        _add_annotations(root, hits, job.hits.title)
        add(
            root,
            "LINGUISTIC_TYPE",
            GRAPHIC_REFERENCES="false",
            LINGUISTIC_TYPE_ID=TYPE,
            TIME_ALIGNABLE="true",
        )
        write_xml(place, root)
    if len(films) > 1:
        job.remark(
            f"An ELAN file annotates one film, so there are {len(films)}: "
            f"{path.name} for {next(iter(films)).name}, and the others named after theirs"
        )


def _hits_by_film(job: ExportJob) -> dict[Path, dict[int, Hit]]:
    """Return each film's hits by rank. An unplugged film is linked; another one in its place is not."""
    films: dict[Path, dict[int, Hit]] = defaultdict(dict)
    problems = []
    for rank, hit in enumerate(job.hits, 1):
        if not hit.end:
            continue
        try:
            films[job.footage(hit.person)][rank] = hit
        except Error as error:
            if hit.person.offline_reason == NOT_FOUND:
                films[hit.path][rank] = hit
            else:
                problems.append(str(error))
    if not films:
        none = "ELAN annotates videos, and no hit is in one; widen the search, or write .csv or .html"
        raise Error(problems[0] if problems else none)
    job.remark_left_out(problems)
    if pictures := sum(not hit.end for hit in job.hits):
        job.remark(f"ELAN annotates videos, so the hits in pictures ({pictures}) were left out")
    return films


def _add_header(root: Element, film: Path, last_id: int, job: ExportJob) -> None:
    """Link the film. ELAN takes what follows `file://` for a path as it stands, and decodes no `%20`."""
    header = add(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    kind = mimetypes.guess_type(f"film{film.suffix}")[0] or ""
    link = add(header, "MEDIA_DESCRIPTOR", MEDIA_URL=printable(unquote(film.as_uri())))
    link.set("MIME_TYPE", kind if kind.startswith("video/") else "video/*")
    with suppress(ValueError):  # no relative path leads to another Windows drive
        relative = printable(Path(os.path.relpath(film, job.folder)).as_posix())
        link.set("RELATIVE_MEDIA_URL", relative if relative.startswith("../") else f"./{relative}")
    if printable(film) != str(film):
        job.remark(f"XML cannot spell the name of {film}, so ELAN will ask where that film is")
    add(header, "PROPERTY", last_id, NAME="lastUsedAnnotationId")
    for name, value in job.methods.items():
        add(header, "PROPERTY", value, NAME=name)


def _add_annotations(root: Element, hits: dict[int, Hit], title: str) -> None:
    """Add the time slots, and as many tiers as it takes for no two annotations of one to overlap."""
    spans = sorted((*_milliseconds(hit), rank) for rank, hit in hits.items())
    times = sorted((time, rank, side) for *ends, rank in spans for side, time in enumerate(ends))
    slots = {(rank, side): f"ts{number}" for number, (_, rank, side) in enumerate(times, 1)}
    order = add(root, "TIME_ORDER")
    for time, rank, side in times:
        add(order, "TIME_SLOT", TIME_SLOT_ID=slots[rank, side], TIME_VALUE=time)
    busy_until: dict[Element, int] = {}
    for start, end, rank in spans:
        tier = next((tier for tier, until in busy_until.items() if until <= start), None)
        if tier is None:
            name = f"{title} ({len(busy_until) + 1})" if busy_until else title
            tier = add(root, "TIER", LINGUISTIC_TYPE_REF=TYPE, TIER_ID=name)
        busy_until[tier] = end
        ends = {"TIME_SLOT_REF1": slots[rank, 0], "TIME_SLOT_REF2": slots[rank, 1]}
        annotation = add(add(tier, "ANNOTATION"), "ALIGNABLE_ANNOTATION", **ends, ANNOTATION_ID=f"a{rank}")
        hit = hits[rank]
        add(annotation, "ANNOTATION_VALUE", f"hit {rank}, score {hit.score:.3f}{', mirrored' * hit.mirrored}")


def _milliseconds(hit: Hit) -> tuple[int, int]:
    """Return a hit's start and end, rounded inwards so that neither falls in a neighbouring frame."""
    start = math.ceil(round(hit.start * 1000, 2))
    return start, max(math.floor(round(hit.end * 1000, 2)), start + 1)
