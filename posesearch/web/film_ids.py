"""How the page names indexed files and their moments: never by path, so that it can reach no other file.

A film's *key* is its id and the end of its digest. A *moment* is a REF with a key in place of the path.
"""

import re
from dataclasses import replace
from pathlib import Path

from posesearch.errors import Error
from posesearch.estimation import numbered
from posesearch.library import File, Library
from posesearch.pose.person import Person, most_prominent
from posesearch.refs import Ref, parse_ref


def key_of(file: File) -> str:
    """Return a file's key. Its digest tells apart different libraries' files, in bookmarks and caches."""
    return f"{file.id}-{file.digest[-8:]}"


def find_file(library: Library, key: str) -> File | None:
    """Return the file that a key or a moment names, or None if the library has no such file."""
    key = key.partition("@")[0]
    number = re.match(r"\d{1,15}", key)
    file = library.file(int(number[0])) if number else None
    return file if file and key_of(file) == key else None


def file_of(library: Library, key: str) -> File:
    """Like `find_file`, but raise an Error if there is none."""
    if file := find_file(library, key):
        return file
    raise Error("that film is no longer in the library; choose another")


def ref_of(library: Library, moment: str) -> Ref:
    """Return the REF that a moment stands for. It always has a time."""
    key, _, rest = moment.partition("@")
    return replace(parse_ref(f"{key}@{rest}"), path=file_of(library, key).path)


def people_of(library: Library, moment: str) -> list[Person]:
    """Return the stored people whom a moment numbers, or else its most prominent person."""
    ref = ref_of(library, moment)
    everybody = library.people(ref.path, ref.middle)
    return numbered(ref, everybody) or [most_prominent(everybody)]


def moment_of(file: File, time: float | None, *numbers: int) -> str:
    """Return the moment of some people at a time in a file."""
    return str(Ref(Path(key_of(file)), time or 0.0, numbers=numbers))
