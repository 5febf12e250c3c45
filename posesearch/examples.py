"""Training examples from a table."""

import re
from pathlib import Path

from posesearch.errors import Error
from posesearch.library import Library
from posesearch.moments import PoseSequence
from posesearch.refs import Ref, parse_ref
from posesearch.tables import Row, read_table

YES = {"", "1", "+", "yes", "y", "true", "positive", "right"}
OPTIONAL = ("start", "end", "time", "person", "label")


def read_examples(library: Library, path: Path, name: str) -> tuple[list[PoseSequence], list[PoseSequence]]:
    """The positives and negatives of a table.

    A row is a positive if its label is empty, a yes or the classifier's name, and is left out if that
    name has a question mark. Any other label makes a negative.
    """
    positives: list[PoseSequence] = []
    negatives: list[PoseSequence] = []
    for row in read_table(path, ["file"], OPTIONAL, aliases={"ref": "file", "path": "file"}):
        label, ref = _word(row, "label").casefold(), _ref(row)
        if label not in ("?", f"{name.casefold()}?"):
            try:
                (positives if label in YES | {name.casefold()} else negatives).append(library.example(ref))
            except Error as error:
                raise row.error(str(error)) from None
    return positives, negatives


def _word(row: Row, column: str) -> str:
    """A cell, with a whole number in its short form: a column with gaps is often saved as 1.0."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", row.text(column) or "")


def _ref(row: Row) -> Ref:
    """The first column may hold a whole REF, and the others add to it."""
    file, start, end, number = row.file("file"), row.time("start"), row.time("end"), _word(row, "person")
    if file is None:
        raise row.error("it names no file")
    ref = parse_ref(str(file))
    if ref.start is None:
        start = row.time("time") if start is None else start
        if start is None and end is not None:
            raise row.error("it has an end but no start; fill in both, or only the start")
        ref = Ref(ref.path, start, end, ref.numbers)
    try:
        return parse_ref(f"{ref}#{number.lstrip('#')}" if number and not ref.numbers else str(ref))
    except Error as error:
        raise row.error(str(error)) from None
