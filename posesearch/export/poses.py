"""The poses themselves, as a CSV table or as OpenPose's JSON, written a block at a time."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np

from posesearch.db.files import File
from posesearch.errors import Error
from posesearch.export import openpose
from posesearch.export.outputs import Indexed, drafting, drafting_folder
from posesearch.export.records import csv_text
from posesearch.export.saving import FOLDER, check_output, output_suffix
from posesearch.pose.table import PoseTable
from posesearch.refs import AnyPath

SUFFIXES = (".csv", ".json", FOLDER)

log = logging.getLogger(__name__)


def save_poses(path: AnyPath, files: Sequence[File], tables: Iterable[PoseTable], indexed: Indexed) -> Path:
    """Write the rows of some files in the form that the path's suffix names, and return the resolved path.

    Raises:
        Error: The path has another suffix, cannot be written, or holds something of the user's.
    """
    place, kind = check_output(path, indexed, SUFFIXES), output_suffix(path)
    if unfinished := [file.path.name for file in files if file.resume_at is not None]:
        more = f" and {len(unfinished) - 1} more" * (len(unfinished) > 1)
        log.warning("Indexing of %s%s is unfinished; only the indexed part is written", unfinished[0], more)
    if kind == FOLDER:
        if place.is_dir() and any(place.iterdir()):
            raise Error(f"{place} is not empty; name a new folder for OpenPose's files, or a .json file")
        with drafting_folder(place) as draft:
            openpose.write_folder(draft, files, tables)
        return place
    with drafting(place.parent, indexed) as drafts:
        if kind == ".json":
            openpose.write_list(drafts / place.name, files, tables)
        else:
            # Excel needs a byte-order mark to read other letters than ASCII's.
            encoding = "utf-8" if all(str(file.path).isascii() for file in files) else "utf-8-sig"
            with (drafts / place.name).open("w", encoding=encoding, newline="") as output:
                output.writelines(csv_blocks(tables))
    return place


def csv_blocks(tables: Iterable[PoseTable]) -> Iterator[str]:
    """Yield the header, and then the lines of each block.

    Paths and REFs are absolute, so they start no formula. An angle that cannot be measured is empty.
    """
    for number, table in enumerate(tables):
        columns = table.columns()
        if not number:
            yield csv_text([], list(columns))
        cells = [_cells(name, column) for name, column in columns.items()]
        yield "".join(",".join(row) + "\n" for row in zip(*cells, strict=True))


def _cells(name: str, column: np.ndarray) -> list[str]:
    """Return a column's cells. A JSON encoder writes numbers several times as fast as the csv module."""
    if column.dtype == object or not len(column):
        quoted = ('"' + text.replace('"', '""') + '"' for text in column)
        return [text.encode("utf-8", "backslashreplace").decode() for text in quoted]
    if column.dtype.kind == "f":
        column = column.astype(float).round(6 if name == "time" else 3 if name.endswith("visibility") else 2)
    return msgspec.json.encode(column.tolist()).decode()[1:-1].replace("null", "").split(",")
