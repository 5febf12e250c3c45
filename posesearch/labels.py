"""Tables of labelled moments: the one reader of training examples, verdicts and ground truth."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from posesearch.errors import Error
from posesearch.media.files import VIDEO_SUFFIXES
from posesearch.refs import Ref
from posesearch.tables import FILE_ALIASES, Row, read_table
from posesearch.texts import bare, name_key

NECK_TOLERANCE = 0.35  # torso lengths between an estimated and a labelled neck

COLUMNS = ("label", "start", "end", "time", "person", "x", "y", "size")
ALIASES = {
    **FILE_ALIASES,
    **dict.fromkeys(("verdict", "labels", "pose", "class"), "label"),
    **dict.fromkeys(("start_time", "starttime", "begin", "begin_time", "from", "in"), "start"),
    **dict.fromkeys(("end_time", "endtime", "stop", "stop_time", "to", "out"), "end"),
    **dict.fromkeys(("timestamp", "time_stamp"), "time"),
    **dict.fromkeys(("person_number", "person_no", "person #"), "person"),
}

# A spreadsheet saves a checkbox, or a typed TRUE, in the language of its menus.
_YES = (
    "1 + y yes true positive right correct ✓ ✔ ✅ ja oui si sí sì sim "
    "wahr vrai verdadero verdadeiro vero waar sant sand sann tosi prawda pravda igaz doğru истина"
)
_NO = (
    "0 - -1 n no false negative wrong incorrect other none ✗ ✘ ❌ nein nee nej non não "
    "falsch faux falso onwaar falskt falsk usann epätosi fałsz nepravda hamis yanliş ложь"
)
_UNSURE = {"unsure", "unclear", "skip", "not_sure"}
ANSWERS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)


@dataclass(frozen=True)
class LabelledMoment:
    """One row: a moment, who is meant, and what its label says.

    Attributes:
        row: The table's row, for its further columns and for errors that name its line.
        ref: The file, with the time or range and the people's numbers if the row gives them.
        label: The label without punctuation or a question mark. It may be empty.
        answer: True for a yes (`1`, `TRUE`, `right`), False for a no (`0`, `wrong`, `other`), and None
            for an empty label or a pose's name.
        ambiguous: Whether the label ends in a question mark, or is `unsure`.
        neck: The neck's x and y and the torso's length in pixels, if the row marks the person so.
    """

    row: Row
    ref: Ref
    label: str
    answer: bool | None
    ambiguous: bool
    neck: tuple[float, float, float] | None

    def shows(self, pose: str, if_empty: bool | None = None) -> bool | None:
        """Return whether the row says that the moment shows a pose, or None if it leaves that open.

        Args:
            pose: The name of the pose or classifier. Another pose's name counts as a no.
            if_empty: What an empty label means: True in a table of examples, None in one to be judged.
        """
        is_named = name_key(self.label) == name_key(pose)
        if not is_named and self.label and self.answer is None:
            return False
        if self.ambiguous:
            return None
        return is_named or (self.answer if self.label else if_empty)

    def near_neck(self, necks: Sequence[Sequence[float]]) -> list[int]:
        """Return the indices of the (x, y) `necks` that match the row's `neck`, the nearest first."""
        if self.neck is None:
            return []
        *marked, size = self.neck
        distances = sorted((math.dist(neck, marked) / size, index) for index, neck in enumerate(necks))
        return [index for distance, index in distances if distance < NECK_TOLERANCE]


def read_moments(path: str | Path, columns: Sequence[str] = ()) -> list[LabelledMoment]:
    """Read a table of labelled moments.

    Only the column `file` (or `ref`, or `path`) is needed. It holds a file or a whole REF, to which
    `start` and `end`, `time` and `person` add. `label` (or `verdict`) says what the moment shows.

    Args:
        path: A CSV file.
        columns: Further optional columns, which the caller reads from each moment's `row`.

    Raises:
        Error: The table is faulty. The message names the line and the cause.
    """
    rows = read_table(path, ["file"], (*COLUMNS, *columns), ALIASES)
    rows = [row for row in rows if not _is_unjudged(row)]
    labels = [_label(row) for row in rows]
    answers = _answers_among({name_key(label) for label, _ in labels})
    moments = [
        LabelledMoment(row, _ref(row), label, answers.get(name_key(label)), ambiguous, _neck(row))
        for row, (label, ambiguous) in zip(rows, labels, strict=True)
    ]
    _refuse_unread_ranges(moments)
    return moments


def _is_unjudged(row: Row) -> bool:
    """Return whether a row's `verdict` is still empty. Under the heading `label`, empty means an example."""
    column = row.columns.get("label")
    return column is not None and name_key(column.heading) == "verdict" and not row.text("label")


def _label(row: Row) -> tuple[str, bool]:
    """Return a row's bare label, and whether it ends in a question mark."""
    typed = bare(_short_number(row.text("label") or ""))
    if name_key(typed) in _UNSURE:
        return "", True
    name = typed.removesuffix("(?)").rstrip("?\N{FULLWIDTH QUESTION MARK}")
    return bare(name), name != typed


def _answers_among(labels: set[str]) -> dict[str, bool]:
    """Return the words that mean yes or no in a table. Beside `left` or `2`, `right` and `1` name poses."""
    names = {"right"} if "left" in labels else set()
    if any(label.isdecimal() and label not in ANSWERS for label in labels):
        names |= {"0", "1"}
    return {word: answer for word, answer in ANSWERS.items() if word not in names}


def _short_number(cell: str) -> str:
    """Return `1` for `1.0`, which is how a column of whole numbers with gaps is often saved."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", cell)


def _ref(row: Row) -> Ref:
    """Return the REF of the column `file`, with what it leaves open taken from the other columns."""
    if (ref := row.ref("file")) is None:
        raise row.error("it names no file")
    if ref.start is None:
        start, end = row.time("start"), row.time("end")
        start = row.time("time") if start is None else start
        if end is not None and (start is None or start > end):
            raise row.error("a range needs a start and a later end; give both, or only the start")
        ref = replace(ref, start=start, end=end)
    return ref if ref.numbers else replace(ref, numbers=_numbers(row))


def _numbers(row: Row) -> tuple[int, ...]:
    """Return the number in the column `person`, or the two of a pair."""
    if not (cell := _short_number((row.text("person") or "").lstrip("# "))):
        return ()
    if match := re.fullmatch(r"(\d{1,9})(?: *\+ *(\d{1,9}))?", cell):
        numbers = tuple(int(number) for number in match.groups() if number)
        if all(numbers) and len(set(numbers)) == len(numbers):
            return numbers
    raise row.error(f"person is {cell!r}; write the number that `posesearch pose` prints")


def _neck(row: Row) -> tuple[float, float, float] | None:
    x, y = row.number("x"), row.number("y")
    if x is None and y is None:
        return None
    if x is None or y is None or (size := row.number("size")) is None or size <= 0:
        raise row.error("a person is marked by the neck's x and y and the torso's size; give all three")
    return x, y, size


def _refuse_unread_ranges(moments: list[LabelledMoment]) -> None:
    """Raise if videos have times under headings that we do not know: the labels would cover whole films."""
    rows = [m.row for m in moments if m.ref.path.suffix.lower() in VIDEO_SUFFIXES and m.ref.start is None]
    if not rows or {"start", "end"} <= rows[0].columns.keys() or any(m.ref.start for m in moments):
        return
    for first, second in pairwise(rows[0].others):
        try:
            ranges = [(row.time(first), row.time(second)) for row in rows]
        except Error:
            continue
        filled = [(start, end) for start, end in ranges if start is not None and end is not None]
        if filled and all(start < end for start, end in filled):
            raise Error(
                f"{rows[0].table}: the columns {first!r} and {second!r} look like times; "
                "name them start and end or, if they are not, add empty columns of those names"
            )
