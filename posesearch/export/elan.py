"""Hits as ELAN annotation files (EAF 3.0). Such a file has one time axis, so each film gets its own."""

import logging
import math
import mimetypes
import os
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from urllib.parse import quote
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from posesearch.errors import Error
from posesearch.export.outputs import SEAL
from posesearch.query.results import Hit, Hits, file_stem

log = logging.getLogger(__name__)

SCHEMA = {
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}
TYPE = "pose"


def write_eaf(path: Path, hits: Hits) -> None:
    """The first hit's film is written to `path`, and each other film beside it."""
    films: dict[Path, dict[int, Hit]] = defaultdict(dict)
    for rank, hit in enumerate(hits, 1):
        if hit.end:
            films[hit.path][rank] = hit
    if not films:
        raise Error("ELAN annotates videos, and no hit is in one; widen the search, or write .csv or .html")
    if pictures := len(hits) - sum(map(len, films.values())):
        log.warning("ELAN annotates videos, so the hits in pictures (%d) were left out", pictures)
    for number, (film, own) in enumerate(films.items(), 1):
        place = path if number == 1 else path.with_stem(f"{path.stem}_{number}_{file_stem(film)}")
        document = _document(film, own, hits.title, path.parent.parent)
        indent(document)
        ElementTree(document).write(place, "UTF-8", xml_declaration=True)
        if len(films) > 1:
            log.info("%s annotates %s", place.name, film)


def _document(film: Path, hits: dict[int, Hit], title: str, folder: Path) -> Element:
    now = datetime.now().astimezone().isoformat(timespec="seconds")
    root = Element("ANNOTATION_DOCUMENT", SCHEMA, AUTHOR=SEAL, DATE=now, FORMAT="3.0", VERSION="3.0")
    header = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    kind = mimetypes.guess_type(f"film{film.suffix}")[0] or ""
    link = SubElement(header, "MEDIA_DESCRIPTOR", MEDIA_URL=film.as_uri())
    link.set("MIME_TYPE", kind if kind.startswith("video/") else "video/*")
    with suppress(ValueError):  # no relative path leads to another Windows drive
        relative = Path(os.path.relpath(film, folder)).as_posix()
        link.set(
            "RELATIVE_MEDIA_URL",
            quote(os.fsencode(relative if relative.startswith("../") else f"./{relative}")),
        )
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(max(hits))
    order = SubElement(root, "TIME_ORDER")
    spans = sorted((*_milliseconds(hit), rank) for rank, hit in hits.items())
    times = sorted((time, rank, side) for *ends, rank in spans for side, time in enumerate(ends))
    slots = {(rank, side): f"ts{number}" for number, (_, rank, side) in enumerate(times, 1)}
    for time, rank, side in times:
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=slots[rank, side], TIME_VALUE=str(time))
    busy_until: dict[Element, int] = {}
    for start, end, rank in spans:  # annotations of one tier may not overlap
        tier = next((tier for tier, until in busy_until.items() if until <= start), None)
        if tier is None:
            name = f"{title} ({len(busy_until) + 1})" if busy_until else title
            tier = SubElement(root, "TIER", LINGUISTIC_TYPE_REF=TYPE, TIER_ID=name)
        busy_until[tier] = end
        ends = {"TIME_SLOT_REF1": slots[rank, 0], "TIME_SLOT_REF2": slots[rank, 1]}
        annotation = SubElement(
            SubElement(tier, "ANNOTATION"), "ALIGNABLE_ANNOTATION", ends, ANNOTATION_ID=f"a{rank}"
        )
        hit = hits[rank]
        SubElement(
            annotation, "ANNOTATION_VALUE"
        ).text = f"hit {rank}, score {hit.score:.3f}{', mirrored' * hit.mirrored}"
    SubElement(
        root, "LINGUISTIC_TYPE", GRAPHIC_REFERENCES="false", LINGUISTIC_TYPE_ID=TYPE, TIME_ALIGNABLE="true"
    )
    return root


def _milliseconds(hit: Hit) -> tuple[int, int]:
    """Rounded inwards, so that neither end falls in a neighbouring frame."""
    start = math.ceil(round(hit.start * 1000, 2))
    return start, max(math.floor(round(hit.end * 1000, 2)), start + 1)
