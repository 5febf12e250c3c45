"""A hidden scratch folder that is removed however the export ends: by success, error, kill or power cut."""

import secrets
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PREFIX, LOCK = ".posesearch-draft-", ".lock"
# A killed process cannot tidy up, so a second one waits for the pipe between them to close.
CLEANUP_SCRIPT = "import shutil, sys; sys.stdin.buffer.read(); shutil.rmtree(sys.argv[1], ignore_errors=True)"


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Give an empty folder under `parent`, from which files can be renamed into it.

    It is made with the usual rights. Files from a `tempfile` folder would keep its owner-only rights on
    Windows, wherever they were moved.
    """
    from filelock import FileLock

    for lock in parent.glob(f"{PREFIX}*/{LOCK}"):  # left by a power cut, unless a running export holds it
        with suppress(OSError):
            FileLock(lock, blocking=False).acquire().lock.release()
            shutil.rmtree(lock.parent)
    folder = parent / f"{PREFIX}{secrets.token_hex(8)}"
    command = [sys.executable, "-I", "-S", "-c", CLEANUP_SCRIPT, str(folder)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as watcher:
        try:
            folder.mkdir()
            with FileLock(folder / LOCK):
                (folder / "files").mkdir()
                yield folder / "files"
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            watcher.kill()
