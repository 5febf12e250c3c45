"""CSV tables, read as spreadsheets save them and as people type them."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

from posesearch.errors import Error
from posesearch.refs import Ref, is_file, parse_ref, parse_time, resolve_path
from posesearch.texts import name_key, read_text

MAX_TABLE_BYTES = 20_000_000  # some 300,000 labelled people
DELIMITERS = ",;\t|"
MAX_TITLE_ROWS = 50
# Other headings for the column `file`, for `read_table`'s aliases.
FILE_ALIASES = dict.fromkeys(("ref", "path", "file_name", "filename", "file_path", "filepath"), "file")

_TOTALS = {"total", "totals", "subtotal", "grand_total", "sum"}
_SECONDS_IN = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millisecond", "milliseconds"), 0.001),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), 60.0),
    **dict.fromkeys(("h", "hour", "hours"), 3600.0),
}
_UNIT_IN_BRACKETS = re.compile(r"(.*?\w)[\s_]*[(\[]\s*(?:in_)?([^()\[\]]*?)\s*[)\]]")  # start (s)
_UNIT_AS_SUFFIX = re.compile(rf"(.*?\w)(?:_in_|_|\s*[/,]\s*)({'|'.join(_SECONDS_IN)}|px|frames?)")  # start_s
_CLOCK_UNIT = re.compile(r"(?:h+:)?m(?:m|in)?:s(?:s|ec)?(?:[.,]\w+)?")  # mm:ss

_DECIMAL = re.compile(r"[-+]?[\d:]*([.,])\d+")
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,'\s])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_EXPONENT = re.compile(r"\d(?:\.\d+)?[eE][-+]?\d{1,2}")
_ESCAPED_BYTE = re.compile(r"\\u(dc[89a-f][0-9a-f])")  # how our CSV files hold a name that is not UTF-8


class Column(NamedTuple):
    """Where a column is, and what its heading says."""

    place: int  # from 0
    heading: str  # as typed
    unit: str = ""  # the `s` of `Start (s)`


@dataclass(frozen=True)
class Row:
    """One row of a table. Its methods give None for an empty cell and for a column that is absent.

    Attributes:
        table: The file that the row is from.
        line: Its line number there, from 1.
        cells: The trimmed text in the columns that were asked for, by their names.
        others: The trimmed text in all other columns, by their headings as typed. The methods take
            these headings too.
        columns: The columns that were asked for and that the table has.
        decimal_marks: Which of `.` and `,` the table's numbers use before their decimals.
    """

    table: Path
    line: int
    cells: Mapping[str, str]
    others: Mapping[str, str]
    columns: Mapping[str, Column]
    decimal_marks: str

    def error(self, problem: str) -> Error:
        """Return an error that names this row, for the caller to raise."""
        return Error(f"{self.table}, line {self.line}: {problem}")

    def text(self, column: str) -> str | None:
        """Return a cell as it was typed."""
        return self.cells.get(column) or self.others.get(column) or None

    def number(self, column: str) -> float | None:
        """Return a cell as a finite number, or raise `Error` if it is none or is ambiguous."""
        if (digits := self._digits(column)) is None:
            return None
        try:
            if math.isfinite(number := float(digits)):
                return number
        except ValueError:
            pass
        raise self.error(f"{column} is {self.text(column)!r}; write a number there")

    def time(self, column: str) -> float | None:
        """Return a cell in seconds. It is a time as in a REF, or a number in the unit of its heading.

        Raises:
            Error: The cell is no time, or its heading has a unit such as frames.
        """
        if (digits := self._digits(column)) is None:
            return None
        _, heading, unit = self.columns.get(column, Column(0, column))
        if unit and unit not in _SECONDS_IN and not _CLOCK_UNIT.fullmatch(unit):
            raise self.error(f"the column {heading!r} is not in a known unit of time; give seconds or h:m:s")
        try:
            time = parse_time(f"{float(digits):f}" if _EXPONENT.fullmatch(digits) else digits)
        except Error as error:
            raise self.error(str(error)) from None
        return time if ":" in digits else round(time * _SECONDS_IN.get(unit, 1.0), 9)

    def file(self, column: str) -> Path | None:
        """Return a cell as an absolute path, which need not exist. A relative one starts at the table."""
        paths = [resolve_path(name, self.table.parent) for name in self._file_spellings(column)]
        return next(filter(is_file, paths), paths[-1] if paths else None)

    def ref(self, column: str) -> Ref | None:
        """Return a cell as a REF, whose file is found as by `file`. Raise `Error` if it is malformed."""
        ref = None
        for name in self._file_spellings(column):
            try:
                ref = parse_ref(name, self.table.parent)
            except Error as error:
                raise self.error(str(error)) from None
            if is_file(ref.path):
                break
        return ref

    def _file_spellings(self, column: str) -> list[str]:
        """Return a name as typed, then with our CSV writer's escapes undone, then as a Windows path."""
        if (typed := self.text(column)) is None:
            return []
        unescaped = _ESCAPED_BYTE.sub(lambda match: chr(int(match[1], 16)), typed)
        unescaped = re.sub(r"^'(?=[=+@-])", "", unescaped)
        return list(dict.fromkeys([typed, unescaped, unescaped.replace("\\", "/")]))

    def _digits(self, column: str) -> str | None:
        """Return a numeric cell with a decimal point and without thousands separators."""
        if (cell := self.text(column)) is None:
            return None
        cell = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")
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
    """Read the rows below the first line that names all required columns.

    Headings match whatever their order, letter case and unit: `Start (s)` is the column `start`.

    Args:
        path: A CSV file in UTF-8, with commas, semicolons, tabs or bars between its cells.
        required: The names of the columns that it must have, in lower case with underscores.
        optional: Those of the columns that it may have. The rest are in each row's `others`.
        aliases: From other headings to those names. The first that the table has is taken.

    Returns:
        The rows that have something in a required or optional column.

    Raises:
        Error: The file cannot be read, lacks a required column, or is no well-formed table.
    """
    path, aliases = Path(path), aliases or {}
    text = read_text(path, MAX_TABLE_BYTES, "a table", 'save it as "CSV UTF-8"')
    delimiter, header_line, header = _find_header(path, text, required, aliases)
    columns = {}
    for name in (*required, *optional):
        found = _columns_named(name, header, aliases)
        if len(found) > 1:
            raise Error(f"{path}, line {header_line}: two columns are named {name!r}; rename one")
        if found:
            columns[name] = found[0]
    others = _other_columns(header, columns)

    records = []
    line = header_line
    try:
        for line, cells in _records(text, delimiter):
            if line <= header_line or _repeats(header, cells):
                continue
            if any(cells[len(header) :]):
                raise Error(
                    f"{path}, line {line} has more cells than the header; "
                    f"put quotes around a cell that holds {delimiter!r}"
                )
            cells += [""] * (len(header) - len(cells))
            named = {name: cells[column.place] for name, column in columns.items()}
            if any(named.values()) and not _is_total(cells, named.get("file"), path.parent):
                records.append((line, named, {heading: cells[index] for heading, index in others.items()}))
    except csv.Error as error:
        raise Error(f"{path} is broken after line {line} ({error}); check its quotes") from error
    marks = (
        _decimal_marks([cell for _, named, _ in records for cell in named.values()])
        or _decimal_marks([cell for _, _, rest in records for cell in rest.values()])
        or (".," if delimiter == ";" else ".")
    )
    return [Row(path, line, named, rest, columns, marks) for line, named, rest in records]


def _records(text: str, delimiter: str, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    """Yield each record's first line number and its trimmed cells."""
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    for cells in reader:
        yield line, [cell.strip() for cell in cells]
        line = reader.line_num + 1


def _find_header(
    path: Path, text: str, required: Sequence[str], aliases: Mapping[str, str]
) -> tuple[str, int, list[str]]:
    """Return the delimiter, line and cells of the topmost row that names the most required columns."""
    top = text[: csv.field_size_limit() - 1]
    rows = [
        (delimiter, line, cells)
        for delimiter in DELIMITERS
        for line, cells in islice(_records(top, delimiter, strict=False), MAX_TITLE_ROWS + 1)
    ]

    def missing(header: list[str]) -> list[str]:
        return [name for name in required if not _columns_named(name, header, aliases)]

    delimiter, line, header = min(
        rows, key=lambda row: (len(missing(row[2])), row[1], -len(row[2])), default=(",", 0, [])
    )
    if absent := missing(header):
        raise Error(f"{path} has no column {absent[0]!r}; its header row must name {', '.join(required)}")
    return delimiter, line, header


def _columns_named(name: str, header: Sequence[str], aliases: Mapping[str, str]) -> list[Column]:
    """Return the columns with this name or, failing that, its first alias. A heading without a unit wins."""
    headings = [_without_unit(heading) for heading in header]
    for wanted in (name, *(alias for alias, meaning in aliases.items() if meaning == name)):
        found = [Column(at, header[at], unit) for at, (key, unit) in enumerate(headings) if key == wanted]
        if found:
            return [column for column in found if not column.unit] or found
    return []


def _without_unit(heading: str) -> tuple[str, str]:
    """Split a heading such as `Start time (s)` into its key and its unit: `start_time` and `s`."""
    key = name_key(heading[:100])
    match = _UNIT_IN_BRACKETS.fullmatch(key) or _UNIT_AS_SUFFIX.fullmatch(key)
    return (match[1], match[2].rstrip(".")) if match else (key, "")


def _other_columns(header: Sequence[str], columns: Mapping[str, Column]) -> dict[str, int]:
    """Return the index of each remaining column by its heading. A repeated `notes` becomes `notes 2`."""
    taken = {column.place for column in columns.values()}
    others: dict[str, int] = {}
    repeats = count(2)
    for index, typed in enumerate(header):
        if typed and index not in taken:
            heading = name = unicodedata.normalize("NFC", " ".join(typed.split()))
            while name in others or name in columns:
                name = f"{heading} {next(repeats)}"
            others[name] = index
    return others


def _repeats(header: Sequence[str], cells: Sequence[str]) -> bool:
    """Return whether a row is the header again, as in tables that were joined."""
    return len(cells) == len(header) and all(
        name_key(cell) == name_key(heading) for cell, heading in zip(cells, header, strict=True)
    )


def _is_total(cells: Sequence[str], file: str | None, folder: Path) -> bool:
    """Return whether a row is a spreadsheet's total: it says so where a file should be, or names no file."""
    word = file or next(filter(None, cells))
    return name_key(word) in _TOTALS and not (file and (folder / file).exists())


def _decimal_marks(cells: Sequence[str]) -> str:
    """Return the decimal marks of the numbers that cannot have a thousands separator instead."""
    certain = (_DECIMAL.fullmatch(cell) for cell in cells if not _MAYBE_THOUSANDS.fullmatch(cell))
    return "".join({match[1] for match in certain if match})
