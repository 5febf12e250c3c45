"""Results as files for the browser to save."""

import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

from starlette.background import BackgroundTask
from starlette.responses import FileResponse, Response

from posesearch.errors import Error
from posesearch.export import SUFFIXES, Hits, save_hits
from posesearch.export.records import csv_text
from posesearch.library import Library
from posesearch.query.results import Hit
from posesearch.web.films import ref_of
from posesearch.web.params import Question, people_of
from posesearch.web.state import AppState


def export(site: AppState, address: str, hits: list, suffix: str) -> Response:
    """The hits are those that the page shows, as it was sent them. Several files come as one ZIP."""
    if suffix not in SUFFIXES:
        raise Error(f"there is no export to {suffix!r}; choose one from the menu")
    with site.scans() as library:
        question = Question(library, address)
        marks = {verdict: [p.ref for p in people.values()] for verdict, people in question.marks.items()}
        settings = question.options | {"order": question.text("order")} | marks
        settings["motion"] = question.movement and question.movement.ref
        chosen = Hits([_hit(library, hit) for hit in hits], question.people, settings, question.name)
    name = re.sub(r"\W+", "-", chosen.title).strip("-")[:60] or "hits"
    scratch = tempfile.TemporaryDirectory()  # after a failure, it is removed when it is dropped
    folder = Path(scratch.name) / name
    folder.mkdir()
    save_hits(folder / f"{name}{suffix}" if suffix else folder, chosen)
    file, *others = folder.iterdir()
    if others or not suffix:
        file = Path(shutil.make_archive(str(folder), "zip", folder))
    return FileResponse(file, filename=file.name, background=BackgroundTask(scratch.cleanup))


def _hit(library: Library, record: Any) -> Hit:
    try:
        ref = ref_of(library, str(record["moment"]))
        start, end, time, score = (float(record[name]) for name in ("start", "end", "time", "score"))
        mirrored, moving = bool(record["mirrored"]), bool(record["moving"])
    except (KeyError, TypeError, ValueError):
        raise Error("these are not the hits of a search; reload the page") from None
    person, *others = people_of(library, ref)
    return Hit(ref.path, start, end, time, score, mirrored, person, others[0] if others else None, moving)


def counts(site: AppState, address: str) -> Response:
    """The timelines' table, as `query --count` prints it, with the byte-order mark that Excel needs."""
    with site.scans() as library:
        text = csv_text([timeline.record() for timeline in Question(library, address).timelines()])
    headers = {"Content-Disposition": 'attachment; filename="counts.csv"'}
    return Response(text.encode("utf-8-sig", "backslashreplace"), headers=headers, media_type="text/csv")
