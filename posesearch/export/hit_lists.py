"""Hits as CSV and JSON files, with the records that `query --format` prints."""

from collections.abc import Sequence
from pathlib import Path

from posesearch.export.job import ExportJob
from posesearch.export.outputs import HIT_COLUMNS
from posesearch.export.records import Records, csv_text, json_text
from posesearch.query.results import hit_records


def write_records(path: Path, records: Records, columns: Sequence[str] = ()) -> None:
    """Write a CSV file. It gets the byte-order mark that Excel needs only if it is not all ASCII."""
    text = csv_text(records, columns)
    path.write_text(text, "utf-8" if text.isascii() else "utf-8-sig", "backslashreplace", newline="")


def write_csv(path: Path, job: ExportJob) -> None:
    """Write a row for each hit."""
    write_records(path, hit_records(job.hits), HIT_COLUMNS)


def write_json(path: Path, job: ExportJob) -> None:
    """Write a list with an object for each hit."""
    path.write_text(json_text(hit_records(job.hits)), "utf-8")
