"""How the page names indexed files and their moments: never by path, so it can reach no other file."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from posesearch.db.files import File, Files
from posesearch.errors import Error
from posesearch.library import Library
from posesearch.query.results import printable
from posesearch.refs import Ref, parse_ref


def key_of(file: File) -> str:
    """The digest tells apart the files of different libraries, in bookmarks and in the browser's cache."""
    return f"{file.id}-{file.digest[-8:]}"


def file_of(library: Library, key: str) -> File:
    number = re.match(r"\d{1,15}", key)
    for file in Files(library.store).by_id([int(number[0])] if number else []).values():
        if key_of(file) == key:
            return file
    raise Error("that film is no longer in the library; choose another")


def ref_of(library: Library, moment: str) -> Ref:
    """A moment is a REF with a file's key in place of its path, and always with a time."""
    key, _, rest = moment.partition("@")
    return replace(parse_ref(f"{key}@{rest}"), path=file_of(library, key).path)


def moment_of(file: File, time: float | None, *numbers: int) -> str:
    return str(Ref(Path(key_of(file)), time or 0.0, numbers=numbers))


def film_record(file: File) -> dict[str, Any]:
    return file.record() | {
        "key": key_of(file),
        "name": printable(file.path.name),
        "rate": file.rate,
        "damage": file.damage,
    }
