"""Reading a spreadsheet of films into the library's tags."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Any
from unicodedata import normalize

from posesearch.db.catalog import Catalog
from posesearch.db.tags import Value
from posesearch.errors import Error
from posesearch.tables import FILE_ALIASES, Row, read_table
from posesearch.texts import name_key

# Without a column `file`, the first of these that the table has names the files.
ALIASES = FILE_ALIASES | dict.fromkeys(("video", "video_file", "clip", "film"), "file")


@dataclass(frozen=True)
class TagReport:
    """The outcome of importing a table of facts about films with `Library.tag`.

    Attributes:
        tagged: The files that some row names.
        columns: The headings of the table's facts.
        unmatched: For each row that names no one film of the library, its line, its name and the reason.
    """

    tagged: list[Path]
    columns: list[str]
    unmatched: list[str]

    def record(self) -> dict[str, Any]:
        """Return the report as `tag --format json` prints it."""
        return {"tagged": len(self.tagged), "columns": self.columns, "unmatched": self.unmatched}


def tag(catalog: Catalog, path: Path) -> TagReport:
    """Store a table's facts. Other films and other columns keep theirs, and an empty cell clears one.

    Raises:
        Error: The table is faulty, or gives one film two values in a column. Nothing is stored then.
    """
    rows = read_table(path, ["file"], (), ALIASES)
    columns = list(rows[0].others) if rows else []
    if not columns:
        raise Error(f"{path} holds no facts; it needs a row for each film, and columns beside `file`")
    if twice := [name for at, name in enumerate(columns) if name_key(name) in map(name_key, columns[:at])]:
        raise Error(f"{path} has two columns named {twice[0]!r}; rename one")
    finder, unmatched = _FileFinder(catalog), []
    named: dict[int, list[tuple[int, Row]]] = defaultdict(list)  # by file: the folder's depth, and the row
    for row in rows:
        try:
            files, depth = finder.find(row)
        except LookupError as reason:
            unmatched.append(f"line {row.line}: {row.text('file')} {reason}")
            continue
        for file in files:
            named[file].append((depth, row))
    known = catalog.files.by_id(named)
    catalog.tags.set(
        (file.digest, column, _value(named[file.id], column, file.path))
        for file in known.values()
        for column in columns
    )
    return TagReport([file.path for file in known.values()], columns, unmatched)


def _value(rows: list[tuple[int, Row]], column: str, film: Path) -> Value | None:
    """Return a film's value. Its own row overrules its folder's, and that an outer folder's."""
    filled = [(depth, row) for depth, row in rows if row.text(column)]
    if not filled:
        return None
    deepest = max(depth for depth, _ in filled)
    first, *others = [row for depth, row in filled if depth == deepest]
    value = _cell(first, column)
    for other in others:
        if name_key(_cell(other, column).text) != name_key(value.text):
            raise other.error(
                f"{column} is {other.text(column)!r} for {film.name}, but {value.text!r} in line "
                f"{first.line} for the same footage; keep one of the rows"
            )
    return value


def _cell(row: Row, column: str) -> Value:
    text = normalize("NFC", " ".join((row.text(column) or "").split()))
    text = re.sub(r"^'(?=[=+@-])", "", text)  # as our own tables keep a spreadsheet from running it
    try:
        # Python would read the episode 1_01 as 101.
        number = None if "_" in text else replace(row, others={column: text}).number(column)
    except Error:
        number = None
    if number is not None and re.search(r"[.,'\s]", text) and (number.is_integer() or "," in text):
        text = f"{number:.15g}"  # so that 1994.0, 1 994 and 7,5 group with 1994 and 7.5
    return Value(text, number)


class _FileFinder:
    """Finds the files that a cell names: by path or folder, else by the end of a path, such as a name."""

    OWN_ROW = 10_000  # deeper than any folder

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._by_name: dict[str, list[tuple[tuple[str, ...], int]]] = defaultdict(list)
        self._by_folder: dict[str, dict[tuple[str, ...], set[int]]] = defaultdict(lambda: defaultdict(set))
        for place in catalog.files.places():
            parts = _parts(str(place.name))
            for name in {parts[-1], Path(parts[-1]).stem}:
                self._by_name[name].append((parts, place.file))
            for depth in range(1, len(parts)):
                self._by_folder[parts[depth - 1]][parts[:depth]].add(place.file)

    def find(self, row: Row) -> tuple[set[int], int]:
        """Return the ids of a row's files and its depth, or raise `LookupError` with the reason."""
        path = row.file("file") or Path()
        if place := self._catalog.files.named(path):
            return {place.file}, self.OWN_ROW
        if places := self._catalog.files.under(path):
            return {place.file for place in places}, len(_parts(str(path)))
        typed = _parts(row.text("file") or "")
        shared = {place: _shared_folders(typed, place[0]) for place in self._by_name.get(typed[-1], [])}
        folders = self._by_folder.get(typed[-1], {})
        named = [folder for folder in folders if folder[-len(typed) :] == typed]
        if named and not path.exists() and not shared:
            if len(named) > 1:
                raise LookupError(f"is the name of {len(named)} folders; add the folder that holds it")
            return folders[named[0]], len(named[0])
        if not shared or path.is_file():
            raise LookupError("is not in the library")
        most = max(shared.values())
        files = {file for (_, file), count in shared.items() if count == most}
        if len(files) > 1:
            raise LookupError(f"is the name of {len(files)} files; add its folder")
        # `season2/ep1.mp4` is not `season1/ep1.mp4`, but a path from another computer shares no folder.
        if not most and typed[:-1] and not re.match(r"[/\\~]|\w:[/\\]", row.text("file") or ""):
            raise LookupError("is in no folder of that name in the library")
        return files, self.OWN_ROW


def _parts(path: str) -> tuple[str, ...]:
    """Return the folders and the name of a path from any system, in one letter case."""
    parts = re.split(r"[/\\]", normalize("NFC", path).casefold())
    return tuple(part for part in parts if part not in ("", ".", "..")) or ("",)


def _shared_folders(one: tuple[str, ...], other: tuple[str, ...]) -> int:
    """Return how many folders two paths share, counted back from their names."""
    return len(list(takewhile(bool, map(str.__eq__, one[-2::-1], other[-2::-1]))))


def facts(catalog: Catalog) -> list[dict[str, Any]]:
    """Return a row for each file, with its path as `file` and its text in every column, or None."""
    columns = {column: catalog.tags.values(column) for column in catalog.tags.columns()}
    return [
        {"file": str(file.path)}
        | {column: values[file.id].text if file.id in values else None for column, values in columns.items()}
        for file in catalog.files.all()
    ]
