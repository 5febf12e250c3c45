"""Handing an uploaded file to code that reads files by their paths."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from posesearch.errors import Error


@contextmanager
def uploaded_file(content: bytes, name: str) -> Iterator[Path]:
    """Give the path of a temporary file with some content. Errors speak of "this file", not of that path."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder).resolve() / name
        path.write_bytes(content)
        try:
            yield path
        except Error as error:
            raise Error(str(error).replace(str(path), "this file")) from None
