"""Training examples from a table."""

from pathlib import Path

from posesearch.errors import Error
from posesearch.library import Library
from posesearch.moments import Passage
from posesearch.refs import Ref, parse_ref
from posesearch.tables import Row, read_table

YES = {"", "1", "+", "yes", "y", "true", "positive", "right"}
OPTIONAL = ("start", "end", "time", "person", "label")


def read_examples(library: Library, path: Path, name: str) -> tuple[list[Passage], list[Passage]]:
    """The positives and negatives of a table.

    A row is a positive if its label is empty, a yes or the classifier's name, and is left out if that
    name has a question mark. Any other label makes a negative.
    """
    positives: list[Passage] = []
    negatives: list[Passage] = []
    for row in read_table(path, ["file"], OPTIONAL, aliases={"ref": "file", "path": "file"}):
        label, ref = (row.text("label") or "").casefold(), _ref(row)
        if label not in ("?", f"{name.casefold()}?"):
            try:
                (positives if label in YES | {name.casefold()} else negatives).append(library.example(ref))
            except Error as error:
                raise row.error(str(error)) from None
    return positives, negatives


def _ref(row: Row) -> Ref:
    """The first column may hold a whole REF, and the others add to it."""
    file, start, end, number = row.file("file"), row.time("start"), row.time("end"), row.text("person")
    if file is None:
        raise row.error("it names no file")
    ref = parse_ref(str(file))
    if ref.start is None:
        ref = Ref(ref.path, row.time("time") if start is None else start, end, ref.numbers)
    try:
        return parse_ref(f"{ref}#{number.lstrip('#')}" if number and not ref.numbers else str(ref))
    except Error as error:
        raise row.error(str(error)) from None
