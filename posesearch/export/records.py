"""Records, which are flat dictionaries, as text for people, programs and spreadsheets."""

import csv
import io
import json
from collections.abc import Sequence
from typing import Any

Records = Sequence[dict[str, Any]]


def json_text(value: Any) -> str:
    return json.dumps(value, indent=2) + "\n"


def csv_text(records: Records, columns: Sequence[str] = ()) -> str:
    """Lists become JSON, and text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def cell(value: Any) -> Any:
        if isinstance(value, str):
            return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
        return json.dumps(value) if isinstance(value, list | tuple | dict | bool) else value

    text = io.StringIO()
    writer = csv.DictWriter(
        text, list(dict.fromkeys([*columns, *(name for r in records for name in r)])), lineterminator="\n"
    )
    writer.writeheader()
    writer.writerows({name: cell(value) for name, value in record.items()} for record in records)
    return text.getvalue()


def table_text(records: Records) -> str:
    """Aligned columns that are never cut or wrapped, so that a REF can be copied whole."""
    if not records:
        return ""
    lines = [list(records[0]), *([str(value) for value in record.values()] for record in records)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "".join("  ".join(map(str.ljust, line, widths)).rstrip() + "\n" for line in lines)
