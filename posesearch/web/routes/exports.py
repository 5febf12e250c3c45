"""Calls that return results as files for the browser to save."""

import json
import re
import shutil
import tempfile
from pathlib import Path

from pydantic import BaseModel
from starlette.background import BackgroundTask
from starlette.responses import FileResponse, Response

from posesearch.errors import Error
from posesearch.export import SUFFIXES, export_hits
from posesearch.export.records import csv_text
from posesearch.library import Library
from posesearch.query.results import Hit, Hits
from posesearch.web.film_ids import file_of, people_of
from posesearch.web.params import Search, SearchParams
from posesearch.web.state import AppState


class ShownHit(BaseModel):
    """A hit as the page was sent it."""

    moment: str
    start: float
    end: float
    time: float
    score: float
    mirrored: bool
    moving: bool

    def hit(self, library: Library) -> Hit:
        """Return the hit, with its people read from the library."""
        path = file_of(library, self.moment).path
        person, *others = people_of(library, self.moment)
        partner = others[0] if others else None
        return Hit(
            path, self.start, self.end, self.time, self.score, self.mirrored, person, partner, self.moving
        )


def export(
    app: AppState,
    address: SearchParams,
    hits: list[ShownHit],
    suffix: str,
    align: bool = False,
    hold: float | None = None,
    stickmen: bool = True,
    preview: bool = False,
) -> Response:
    """Return some of a search's hits in the format that a suffix names. Several files come as one ZIP.

    The last four arguments are those of `ExportOptions`. The export's remarks come as a JSON list in the
    header `Export-Remarks`.
    """
    if suffix not in SUFFIXES:
        raise Error(f"there is no export to {suffix!r}; choose one from the menu")
    with app.scans() as library:
        chosen = _chosen_hits(Search(library, address), hits)
    name = re.sub(r"\W+", "-", chosen.title).strip("-")[:60] or "hits"
    scratch = tempfile.TemporaryDirectory()  # after a failure, it is removed when it is dropped
    folder = Path(scratch.name) / name
    folder.mkdir()
    place = folder / f"{name}{suffix}" if suffix else folder
    written = export_hits(place, chosen, align=align, hold=hold, stickmen=stickmen, preview=preview)
    file, *others = written.files
    if others or not suffix:
        file = Path(shutil.make_archive(str(folder), "zip", folder))
    headers = {"Export-Remarks": json.dumps(written.remarks)}
    return FileResponse(file, headers=headers, filename=file.name, background=BackgroundTask(scratch.cleanup))


def _chosen_hits(search: Search, shown: list[ShownHit]) -> Hits:
    """Return the hits that the page sent, with the settings that the command line would record."""
    query, settings = search.unmarked_query, search.hits(1).settings
    for verdict, people in search.marks.items():
        settings[verdict] = [Path(person.ref).name for person in people.values()]
    hits = Hits([each.hit(search.library) for each in shown], query.people, settings, query.name)
    return hits.ordered("nearest") if settings.get("order") == "nearest" else hits  # some may be unticked


def counts(app: AppState, address: SearchParams) -> Response:
    """Return the table that `query --count` prints, as CSV with the byte-order mark that Excel needs."""
    with app.scans() as library:
        text = csv_text([timeline.record() for timeline in Search(library, address).timelines()])
    headers = {"Content-Disposition": 'attachment; filename="counts.csv"'}
    return Response(text.encode("utf-8-sig", "backslashreplace"), headers=headers, media_type="text/csv")


CALLS = (export, counts)
