"""Handing the browser a file from code that writes files by their paths."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from starlette.background import BackgroundTask
from starlette.responses import FileResponse, Response


def download(name: str, write: Callable[[Path], object]) -> Response:
    """Return a temporary file of some name, which a function writes at the path that it is given."""
    scratch = tempfile.TemporaryDirectory()  # after a failure, it is removed when it is dropped
    write(path := Path(scratch.name) / name)
    return FileResponse(path, filename=name, background=BackgroundTask(scratch.cleanup))
