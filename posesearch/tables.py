"""Tables of labels and examples, read as spreadsheets save them."""

import csv
import io
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from posesearch.errors import Error
from posesearch.refs import is_file, parse_time, resolve_path
from posesearch.texts import read_text

MAX_TABLE_BYTES = 20_000_000  # some 300,000 labelled people
DELIMITERS = ",;\t|"
MAX_TITLE_ROWS = 50

_DECIMAL = re.compile(r"[-+]?[\d:]*([.,])\d+")
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,'\s])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")


@dataclass(frozen=True)
class Row:
    """One row. Its readers give None for an empty cell and for an optional column that is absent."""

    table: Path
    line: int
    cells: Mapping[str, str]
    decimal_marks: str  # which of . and , the table's numbers use before their decimals

    def error(self, problem: str) -> Error:
        """An error about this row, for the caller to raise."""
        return Error(f"{self.table}, line {self.line}: {problem}")

    def text(self, column: str) -> str | None:
        return self.cells.get(column) or None

    def number(self, column: str) -> float | None:
        if (digits := self._digits(column)) is None:
            return None
        try:
            if math.isfinite(number := float(digits)):
                return number
        except ValueError:
            pass
        raise self.error(f"{column} is {self.cells[column]!r}; write a number there")

    def time(self, column: str) -> float | None:
        """Seconds, from any spelling that a REF takes."""
        digits = self._digits(column)
        try:
            return None if digits is None else parse_time(digits)
        except Error as error:
            raise self.error(str(error)) from None

    def file(self, column: str) -> Path | None:
        """An absolute path; a relative one starts at the table's folder."""
        if (name := self.text(column)) is None:
            return None
        path = resolve_path(name, self.table.parent)
        return path if is_file(path) else resolve_path(name.replace("\\", "/"), self.table.parent)

    def _digits(self, column: str) -> str | None:
        """A numeric cell with a decimal point and without thousands separators."""
        if (cell := self.text(column)) is None:
            return None
        cell = cell.replace("\N{MINUS SIGN}", "-")
        if match := _MAYBE_THOUSANDS.fullmatch(cell):
            if match[1] not in self.decimal_marks:
                raise self.error(
                    f"{column} is {cell!r}, which is ambiguous; save without thousands separators"
                )
        elif match := _GROUPED.fullmatch(cell):
            cell = cell.replace(match[1], "")
        return cell.replace(",", ".")


def read_table(
    path: str | Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    aliases: Mapping[str, str] | None = None,
) -> list[Row]:
    """The filled rows below the first line that names all `required` columns, in any case and order.

    `aliases` gives other headings for a column; the first that the table has is taken.
    """
    path = Path(path)
    text = read_text(path, MAX_TABLE_BYTES, "a table", 'save it as "CSV UTF-8"')
    delimiter, header_line, header = _find_header(path, text, required, aliases or {})
    places = {}
    for column in (*required, *optional):
        if header.count(_key(column)) > 1:
            raise Error(f"{path}, line {header_line}: two columns are named {column!r}; rename one")
        if _key(column) in header:
            places[column] = header.index(_key(column))

    records = []
    try:
        for line, cells in _records(text, delimiter):
            if line <= header_line or _headings(cells, aliases or {}) == header:
                continue
            if any(cells[len(header) :]):
                raise Error(
                    f"{path}, line {line} has more cells than the header; "
                    f"put quotes around a cell that holds {delimiter!r}"
                )
            records.append((line, {name: cells[at] for name, at in places.items() if at < len(cells)}))
    except csv.Error as error:
        after = records[-1][0] if records else header_line
        raise Error(f"{path} is broken after line {after} ({error}); check its quotes") from error
    marks = _decimal_marks([cell for _, cells in records for cell in cells.values()], delimiter)
    return [Row(path, line, cells, marks) for line, cells in records if any(cells.values())]


def _records(text: str, delimiter: str, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    """Each record's first line number and its trimmed cells."""
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    for cells in reader:
        yield line, [cell.strip() for cell in cells]
        line = reader.line_num + 1


def _find_header(
    path: Path, text: str, required: Sequence[str], aliases: Mapping[str, str]
) -> tuple[str, int, list[str]]:
    """The delimiter, line and column keys of the topmost row that names the most required columns."""
    top = text[: csv.field_size_limit() - 1]
    rows = [
        (delimiter, line, _headings(cells, aliases))
        for delimiter in DELIMITERS
        for line, cells in islice(_records(top, delimiter, strict=False), MAX_TITLE_ROWS + 1)
    ]

    def missing(header: list[str]) -> list[str]:
        return [column for column in required if _key(column) not in header]

    delimiter, line, header = min(
        rows, key=lambda row: (len(missing(row[2])), row[1], -len(row[2])), default=(",", 0, [])
    )
    if absent := missing(header):
        raise Error(f"{path} has no column {absent[0]!r}; its header row must name {', '.join(required)}")
    return delimiter, line, header


def _headings(cells: Sequence[str], aliases: Mapping[str, str]) -> list[str]:
    keys = [_key(cell) for cell in cells]
    for alias, column in aliases.items():
        if alias in keys and column not in keys:
            keys[keys.index(alias)] = column
    return keys


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.casefold())


def _decimal_marks(cells: Sequence[str], delimiter: str) -> str:
    """The marks that the unambiguous numbers use; failing those, the marks usual with the delimiter."""
    certain = (_DECIMAL.fullmatch(cell) for cell in cells if not _MAYBE_THOUSANDS.fullmatch(cell))
    return "".join({match[1] for match in certain if match}) or (".," if delimiter == ";" else ".")
