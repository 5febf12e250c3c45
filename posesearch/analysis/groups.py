"""Counts added up over groups of films that share a fact, such as a show or a decade."""

import math
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from posesearch.analysis.counts import Timeline
from posesearch.analysis.intervals import share_interval
from posesearch.db.tags import Tags
from posesearch.errors import Error
from posesearch.texts import name_key

NO_VALUE = "(no value)"


class Group(NamedTuple):
    """A group's `value` in a row, and its `label` for people."""

    value: str | float | None
    label: str


class Counts(list[dict[str, Any]]):
    """The rows that `query --count --format json` prints, which `pandas.DataFrame` accepts.

    Attributes:
        by: The heading of the column that groups the films, or None if each file has a row.
        labels: For each row, its name for people, such as "1990-1999".
        total: A group's row for all the films together.
        timelines: Each file's hits.
        methods: What a methods section needs: the version, estimator, query, threshold and options.
    """

    def __init__(
        self,
        rows: Iterable[dict[str, Any]],
        by: str | None,
        labels: list[str],
        total: dict[str, Any],
        timelines: Sequence[Timeline],
        methods: dict[str, Any],
    ) -> None:
        super().__init__(rows)
        self.by, self.labels, self.total, self.timelines, self.methods = by, labels, total, timelines, methods

    @property
    def only_pictures(self) -> bool:
        """Whether `seconds` and `in_view` are numbers of people, since no video has anybody in view."""
        seen = [timeline for timeline in self.timelines if timeline.in_view]
        return bool(seen) and all(timeline.file.is_picture for timeline in seen)


class Grouping:
    """How files fall into groups, and into the films that are resampled.

    Args:
        tags: The library's facts.
        by: A column, or `column:width` for bins of a number. None leaves each file to itself.
        unit: A column whose value makes several files one film, as reels, clips or stills are.

    Raises:
        Error: A column is unknown, or cannot be put into such bins.
    """

    def __init__(self, tags: Tags, by: str | None, unit: str | None) -> None:
        self._heading: str | None = None
        self._groups: dict[int, Group] = {}
        if by is not None:
            self._heading, self._groups = _groups(tags, by)
        self._units = {} if unit is None else _by_value(tags, unit)
        self._methods = {name: given for name, given in {"by": by, "unit": unit}.items() if given}

    def counts(self, timelines: Sequence[Timeline], methods: Mapping[str, Any]) -> Counts:
        """Add up the timelines of a count. Groups are sorted, and films without a value come last."""
        seconds, in_view = self._films(timelines)
        shown = seconds > 0
        typical_share = seconds[shown].sum() / in_view[shown].sum() if shown.any() else 1.0
        total, methods = self._row(None, timelines, typical_share), {**methods, **self._methods}
        if self._heading is None:
            names = [timeline.path.name for timeline in timelines]
            return Counts([one.record() for one in timelines], None, names, total, timelines, methods)
        members: dict[Group, list[Timeline]] = defaultdict(list)
        for timeline in timelines:
            members[self._groups.get(timeline.file.id, Group(None, NO_VALUE))].append(timeline)
        groups = sorted(members, key=_order)
        rows = [self._row(group.value, members[group], typical_share) for group in groups]
        return Counts(rows, self._heading, [group.label for group in groups], total, timelines, methods)

    def _films(self, timelines: Sequence[Timeline]) -> np.ndarray:
        """Return (2, N) seconds and seconds in view of each film."""
        numbers: dict[Hashable, int] = {}
        units = (self._units.get(timeline.file.id, timeline.file.id) for timeline in timelines)
        film_of = np.array([numbers.setdefault(unit, len(numbers)) for unit in units], int)
        figures = [[one.seconds for one in timelines], [one.in_view for one in timelines]]
        return np.array([np.bincount(film_of, weights) for weights in figures], float)

    def _row(self, group: object, timelines: Sequence[Timeline], typical_share: float) -> dict[str, Any]:
        seconds, in_view = self._films(timelines)
        seen = in_view > 0
        estimate = share_interval(seconds[seen], in_view[seen], typical_share) if seen.any() else None
        shares = [round(share, 6) for share in estimate] if estimate else [None] * 3
        unfinished = sum(not timeline.finished for timeline in timelines)
        return {
            "group": group,
            "films": len(seconds),
            "hits": sum(len(timeline.spans) for timeline in timelines),
            "seconds": round(float(seconds.sum()), 2),
            "in_view": round(float(in_view.sum()), 2),
            **dict(zip(("share", "low", "high"), shares, strict=True)),
        } | ({"unfinished": unfinished} if unfinished else {})


def _groups(tags: Tags, by: str) -> tuple[str, dict[int, Group]]:
    """Return the column's heading, and the group of each file that has one."""
    column, colon, width = by.rpartition(":")
    if not colon or name_key(by) in map(name_key, tags.columns()):
        return tags.heading(by), _by_value(tags, by)
    if not re.fullmatch(r"\d{0,15}[.,]?\d{1,15}", width := width.strip()) or not float(
        width.replace(",", ".")
    ):
        raise Error(f"{by!r} gives no width for its bins; write a number above 0, as in year:10")
    numbers, step = tags.numbers(column), Decimal(width.replace(",", "."))
    is_whole = step % 1 == 0 and all(number.is_integer() for number in numbers.values())
    bins = {number: _bin(number, step, is_whole) for number in set(numbers.values())}
    return tags.heading(column), {file: bins[number] for file, number in numbers.items()}


def _bin(number: float, width: Decimal, is_whole: bool) -> Group:
    """Return a number's bin, whose value is its lower end. In binary, 0.3 / 0.1 would fall short of 3."""
    start = math.floor(Decimal(repr(number)) / width) * width
    first, last = _plain(float(start)), _plain(float(start + width - is_whole))
    if is_whole:
        return Group(first, str(first) if first == last else f"{first}{' to ' if first < 0 else '-'}{last}")
    return Group(first, f"{first} to <{last}")


def _by_value(tags: Tags, column: str) -> dict[int, Group]:
    """Return groups of equal values, each spelt as in its first film. A column of numbers gives numbers."""
    values = tags.values(column)
    distinct = dict.fromkeys(values.values())
    numeric = all(number is not None and str(_plain(number)) == text for text, number in distinct)
    by_key: dict[str, Group] = {}
    groups = {
        value: by_key.setdefault(
            name_key(value.text), Group(_plain(value.number or 0.0) if numeric else value.text, value.text)
        )
        for value in distinct
    }
    return {file: groups[value] for file, value in values.items()}


def _plain(number: float) -> float:
    return int(number) if number.is_integer() else number


def _order(group: Group) -> tuple[Any, ...]:
    """Sort numbers by size, and text so that `Season 2` comes before `Season 10`."""
    if not isinstance(group.value, str):
        return group.value is None, group.value
    runs = re.split(r"(\d{1,18})", name_key(group.value))
    return False, [int(run) if place % 2 else run for place, run in enumerate(runs)]
