"""Hits as CSV and JSON files, with the records that `query --format` prints."""

from pathlib import Path

from posesearch.export.outputs import HIT_COLUMNS
from posesearch.export.records import csv_text, json_text
from posesearch.query.results import Hits


def write_csv(path: Path, hits: Hits) -> None:
    """Excel needs a byte-order mark to read other letters than ASCII's; other readers are happier without."""
    text = csv_text([hit.record() for hit in hits], HIT_COLUMNS)
    path.write_text(text, "utf-8" if text.isascii() else "utf-8-sig", "backslashreplace", newline="")


def write_json(path: Path, hits: Hits) -> None:
    path.write_text(json_text([hit.record() for hit in hits]), "utf-8")
