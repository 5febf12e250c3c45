"""Records, which are flat dictionaries, as text for people, programs and spreadsheets."""

import csv
import json
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

Records = Sequence[dict[str, Any]]


def json_text(value: Any) -> str:
    """Return indented JSON. A list has one record a line, which is also written many times as fast."""
    if isinstance(value, list) and value:
        return "[\n  " + ",\n  ".join(map(json.dumps, value)) + "\n]\n"
    return json.dumps(value, indent=2) + "\n"


def csv_text(records: Records, columns: Sequence[str] = ()) -> str:
    """Return records as a CSV table that `tables.read_table` and spreadsheets read back.

    Lists become JSON, text that a spreadsheet would run as a formula gets a leading apostrophe, and the
    bytes of a file name that are not UTF-8 become escapes such as `\\udce9`.
    """

    def cell(value: Any) -> Any:
        if isinstance(value, str):
            value = value.encode("utf-8", "backslashreplace").decode()
            return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
        return json.dumps(value) if isinstance(value, list | tuple | dict | bool) else value

    # The writer quotes a carriage return only if its own lines end in one, so they are changed afterwards.
    lines: list[str] = []
    names = list(dict.fromkeys([*columns, *(name for record in records for name in record)]))
    writer = csv.DictWriter(SimpleNamespace(write=lines.append), names, lineterminator="\r\n")
    writer.writerow({name: cell(name) for name in names})
    writer.writerows({name: cell(value) for name, value in record.items()} for record in records)
    return "".join(line.removesuffix("\r\n") + "\n" for line in lines)


def percent(share: float) -> str:
    """Return a share in percent, with as many decimals as a rare pose needs."""
    return f"{share:.{1 if share == 0 or share >= 0.01 else 2 if share >= 0.001 else 3}%}"


def table_text(records: Records) -> str:
    """Aligned columns that are never cut or wrapped, so that a REF can be copied whole."""
    if not records:
        return ""
    lines = [list(records[0]), *([str(value) for value in record.values()] for record in records)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "".join("  ".join(map(str.ljust, line, widths)).rstrip() + "\n" for line in lines)
