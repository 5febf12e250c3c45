"""Facts about films, such as their year. They belong to a file's content, wherever it lies."""

import logging
import operator
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from posesearch.db.store import Store
from posesearch.errors import Error
from posesearch.texts import name_key

COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_CONDITION = re.compile(r"(.+?)(==|!=|<=|>=|=|<|>)(?![=<>])(.*)", re.DOTALL)
_NUMBER = re.compile(r"[-+]?(\d{1,30}([.,]\d*)?|\.\d+)")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
SHOWN_VALUES = 8  # in a message

log = logging.getLogger(__name__)


class Value(NamedTuple):
    """One cell of a spreadsheet: its text, and the number that it is, if any."""

    text: str
    number: float | None = None


class Tags:
    """The `tags` table: a value for each content and column."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def set(self, facts: Iterable[tuple[str, str, Value | None]]) -> None:
        """Store (digest, column, value) facts in one transaction. None clears a fact."""
        rows = [(digest, name_key(column), column, value) for digest, column, value in facts]
        with self._store.writing() as db:
            cleared = [(key, digest) for digest, key, _, value in rows if not value]
            db.conn.executemany("DELETE FROM tags WHERE key = ? AND digest = ?", cleared)
            db.conn.executemany(
                "INSERT OR REPLACE INTO tags (key, digest, name, text, number) VALUES (?, ?, ?, ?, ?)",
                [(key, digest, column, *value) for digest, key, column, value in rows if value],
            )

    def columns(self) -> list[str]:
        """Return the headings under which some file of the library has a fact, the oldest first."""
        sql = "SELECT name, min(tags.rowid) AS first FROM tags JOIN files USING (digest) GROUP BY key"
        return [row["name"] for row in self._store.rows(f"{sql} ORDER BY first")]

    def heading(self, column: str) -> str:
        """Return a column's heading as stored. Letter case and a unit in brackets need not be typed.

        Raises:
            Error: No file has such a column.
        """
        key = name_key(column)
        if exact := self._store.value(
            "SELECT name FROM tags JOIN files USING (digest) WHERE key = ? LIMIT 1", [key]
        ):
            return exact
        headings = self.columns()
        found = [name for name in headings if name_key(re.split(r"[(\[]", name)[0]) == key]
        if len(found) == 1:
            return found[0]
        if not headings:
            raise Error(f"the films have no column {column!r}; add facts with `posesearch tag FILMS.csv`")
        raise Error(f"the films have no column {column!r}; choose from {', '.join(map(repr, headings))}")

    def values(self, column: str) -> dict[int, Value]:
        """Return a column's values by file id. Raise `Error` if there is no such column."""
        sql = "SELECT id, text, number FROM tags JOIN files USING (digest) WHERE key = ? ORDER BY id"
        rows = self._store.rows(sql, [name_key(self.heading(column))])
        return {row["id"]: Value(row["text"], row["number"]) for row in rows}

    def numbers(self, column: str) -> dict[int, float]:
        """Return those of a column's values that are numbers, by file id, and warn of the others.

        Raises:
            Error: There is no such column, or none of its values is a number.
        """
        return self._comparable(column, "number", lambda value: value.number)

    def _comparable(self, column: str, kind: str, read: Callable[[Value], Any]) -> dict[int, Any]:
        values = self.values(column)
        usable = {file: found for file, value in values.items() if (found := read(value)) is not None}
        others = [value.text for file, value in values.items() if file not in usable]
        if not usable:
            raise Error(f"{column} holds no {kind}, only {_some(others)}; correct it and tag the films again")
        if others:
            count = f"{len(others)} of {len(values)} films"
            log.warning(
                "%s is no %s in %s (%s), which count as having none", column, kind, count, _some(others)
            )
        return usable

    def matching(self, conditions: Sequence[str]) -> list[int]:
        """Return the ids of the files that meet all of some conditions, such as `year>=1990`.

        Raises:
            Error: A condition is malformed, or names a column that no film has.
        """
        files = frozenset.intersection(*map(self._meeting, conditions))
        if not files:
            log.warning("No film has %s; `posesearch tag` lists their facts", " and ".join(conditions))
        return sorted(files)

    def _meeting(self, condition: str) -> frozenset[int]:
        """Return the ids of the files that meet a condition. One without a value meets only `column=`."""
        if not (match := _CONDITION.fullmatch(condition.strip())) or match[1][-1] in "!=<>":
            raise Error(f"{condition!r} is no condition; write a column, = != < <= > or >=, and a value")
        column, sign, wanted = match[1].strip(), match[2].replace("==", "="), match[3].strip().strip("'\"")
        compare = COMPARISONS[sign]
        number = float(wanted.replace(",", ".")) if _NUMBER.fullmatch(wanted) else None
        if number is not None and re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", wanted):
            raise Error(f"{wanted} in {condition!r} is ambiguous; write it without a comma")
        if sign == "=" and not wanted:
            everything = self._store.integers("SELECT id FROM files").ravel().tolist()
            return frozenset(everything).difference(self.values(column))
        if sign in ("=", "!="):
            values, key = self.values(column), name_key(wanted)
            equal = {
                v
                for v in set(values.values())
                if name_key(v.text) == key or (number is not None and v.number == number)
            }
            return frozenset(file for file, value in values.items() if compare(value in equal, True))
        if number is not None:
            return frozenset(file for file, value in self.numbers(column).items() if compare(value, number))
        if _DATE.fullmatch(wanted):
            dates = self._comparable(column, "date such as 1997-03-10", _date)
            return frozenset(file for file, date in dates.items() if compare(date, wanted))
        raise Error(f"{condition!r} needs a number or a date such as 1997-03-10 after {sign}; use = for text")


def _date(value: Value) -> str | None:
    """Return the ISO date with which a value starts. Such dates sort as text."""
    match = _DATE.match(value.text)
    return match[0] if match else None


def _some(texts: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(texts))
    return ", ".join(map(repr, distinct[:SHOWN_VALUES])) + (" and more" if distinct[SHOWN_VALUES:] else "")
