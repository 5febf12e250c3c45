"""Calls about a saved classifier's verdicts: listing them, giving them, and their CSV file."""

import re

from starlette.responses import Response

from posesearch.library import Library
from posesearch.refs import parse_ref
from posesearch.web.downloads import download
from posesearch.web.film_ids import moment_of, people_of
from posesearch.web.params import Verdict
from posesearch.web.records import Record, moment_record
from posesearch.web.state import AppState
from posesearch.web.uploads import uploaded_file

MAX_PICTURED = 40  # the latest marks, which the page shows as thumbnails


def verdicts(app: AppState, name: str) -> Record:
    """Return a classifier's `counts` of verdicts, the verdict `by_moment`, and its `latest` marks."""
    with app.scans() as library:
        rows = library.verdicts(name)
        placed = [(moment, row) for row in rows if (moment := _moment(library, row["ref"]))]
        marks = [(moment, row["verdict"]) for moment, row in placed if row["given_as"] == "mark"]
        latest = [
            moment_record(library, *people_of(library, moment)) | {"verdict": verdict}
            for moment, verdict in reversed(marks[-MAX_PICTURED:])
        ]
    right = sum(row["verdict"] == "right" for row in rows)
    return {
        "counts": {"right": right, "wrong": len(rows) - right},
        "by_moment": {moment: row["verdict"] for moment, row in placed},
        "latest": latest,
    }


def _moment(library: Library, text: str) -> str | None:
    """Return the moment of a verdict's REF, unless its person is not in this library."""
    ref = parse_ref(text)
    file = library.file(ref.path) if ref.numbers else None
    return moment_of(file, ref.start, *ref.numbers) if file else None


def mark(app: AppState, name: str, moment: str, verdict: Verdict | None) -> None:
    """Store a verdict for a classifier, or with None take one back."""
    with app.searches() as library:
        person = people_of(library, moment)[:1]
        right, wrong, clear = (person if verdict == each else [] for each in ("right", "wrong", None))
        library.mark(name, right, wrong, clear)


def verdicts_table(app: AppState, name: str) -> Response:
    """Return a classifier's verdicts as the CSV file that `mark -o` writes."""
    stem = re.sub(r"\W+", "-", name).strip("-")[:60] or "verdicts"
    with app.scans() as library:
        return download(f"{stem}.csv", lambda path: library.save_verdicts(name, path))


def read_verdicts(app: AppState, content: bytes, name: str) -> None:
    """Add an uploaded table's verdicts to a classifier, which is made from them if there is none."""
    with uploaded_file(content, "verdicts.csv") as path, app.scans() as library:
        library.mark(name, table=path)


CALLS = (verdicts, mark, verdicts_table)
UPLOADS = (read_verdicts,)
