"""Calls for a study: facts about films, rates by group, audits, and the table of poses."""

import base64
from typing import Literal

from starlette.responses import Response

from posesearch.errors import Error
from posesearch.export.audit_samples import clean_frame
from posesearch.export.counts import save_counts
from posesearch.export.hit_lists import write_records
from posesearch.library import Answer, Counts, Library
from posesearch.pose.thumbnails import encoded
from posesearch.query.spec import AUDIT_SIZE
from posesearch.web.downloads import download
from posesearch.web.film_ids import people_of
from posesearch.web.params import Search, SearchParams
from posesearch.web.records import Record, moment_record
from posesearch.web.state import AppState, DrawnAudit
from posesearch.web.uploads import uploaded_file

MAX_SUGGESTIONS = 200  # of a column's values
PICTURE_SIDE = 900


def facts(app: AppState) -> list[Record]:
    """Return each column of facts, with some values, how many films have one, and whether any is a number."""
    with app.lookups() as library:
        columns = library.tag_columns()
    return [
        {
            "name": name,
            "films": len(values),
            "values": sorted({value.text for value in values})[:MAX_SUGGESTIONS],
            "has_numbers": any(value.number is not None for value in values),
        }
        for name, values in columns.items()
    ]


def tag(app: AppState, content: bytes) -> Record:
    """Store the facts of an uploaded table."""
    with uploaded_file(content, "films.csv") as path, app.scans() as library:
        return library.tag(path).record()


def facts_table(app: AppState) -> Response:
    """Return every film with its facts, as a table to fill in."""
    with app.scans() as library:
        return download("films.csv", lambda path: write_records(path, library.tags()))


def poses(app: AppState, suffix: Literal[".csv", ".json"]) -> Response:
    """Return the poses of all films, as `posesearch export` writes them."""
    with app.scans() as library:
        return download(f"poses{suffix}", library.export)


def _counts(app: AppState, address: SearchParams, by: str | None, unit: str | None) -> Counts:
    with app.scans() as library:
        search = Search(library, address)
        return library.counts(search.query, by, unit, **search.count_options)


def rates(app: AppState, address: SearchParams, by: str | None, unit: str | None) -> Record:
    """Return a count's groups with their labels, and its total."""
    counts = _counts(app, address, by, unit)
    rows = [row | {"label": label} for row, label in zip(counts, counts.labels, strict=True)] if by else []
    whole = {"total": counts.total, "threshold": counts.methods["threshold"]}
    return {"groups": rows, "only_pictures": counts.only_pictures, **whole}


def rates_file(
    app: AppState,
    address: SearchParams,
    by: str | None,
    unit: str | None,
    suffix: Literal[".png", ".pdf", ".svg", ".csv"],
) -> Response:
    """Return a count's figure or table."""
    return download(f"rates{suffix}", lambda path: save_counts(path, _counts(app, address, by, unit)))


def _drawn_audit(app: AppState, library: Library, address: SearchParams, sample: int) -> DrawnAudit:
    """Return the audit of an address's count. It is drawn again only if more than its answers has changed."""
    search = Search(library, address)
    if not address.classifier or address.right or address.wrong:
        raise Error("only a saved classifier can be audited; mark some hits, and save them under a name")
    request, revision = (address.classifier, sample, search.count_options), library.revision()
    if not app.audit or (app.audit.request, app.audit.revision) != (request, revision):
        audit = library.audit(address.classifier, sample, **search.count_options)
        moments = [moment_record(library, question.person)["moment"] for question in audit.sample]
        app.audit = DrawnAudit(request, revision, audit, moments)
    return app.audit


def audit(app: AppState, address: SearchParams, sample: int = AUDIT_SIZE) -> Record:
    """Return an audit's report and its questions. They carry no score, which would sway the judge."""
    with app.scans() as library:
        drawn = _drawn_audit(app, library, address, sample)
    questions = [
        {"moment": moment, "answer": question.answer}
        for moment, question in zip(drawn.moments, drawn.audit.sample, strict=True)
    ]
    return drawn.audit.record() | {"questions": questions, "earlier": drawn.audit.earlier}


def judge(
    app: AppState, address: SearchParams, moment: str, answer: Answer, sample: int = AUDIT_SIZE
) -> None:
    """Store one answer of an audit."""
    with app.scans() as library:
        # While films are being added, the frames of the last sample are as good to judge as any.
        drawn = app.audit if app.audit and app.audit.audit.name == address.classifier else None
        drawn = drawn or _drawn_audit(app, library, address, sample)
        was_current = drawn.revision == library.revision()
        drawn.audit = library.judge(drawn.audit, {people_of(library, moment)[0]: answer})
        if was_current:
            drawn.revision = library.revision()


def audit_picture(app: AppState, moment: str) -> Record:
    """Return the clean frame around a person, as a data URL."""
    with app.lookups() as library:
        person = people_of(library, moment)[0]
    jpeg = base64.b64encode(encoded(clean_frame(person, PICTURE_SIDE))).decode()
    return {"image": f"data:image/jpeg;base64,{jpeg}"}


CALLS = (facts, facts_table, poses, rates, rates_file, audit, judge, audit_picture)
UPLOADS = (tag,)
