"""Recognise one file on disk again after it has been edited or renamed."""

import ctypes
import os
import struct
import sys
from pathlib import Path

# From Linux's statx(2), which alone gives a file's creation time there.
AT_FDCWD, STATX_BTIME, STATX_BYTES, BTIME_OFFSET = -100, 0x800, 256, 80


def inode_of(path: Path) -> str | None:
    """Return a file's device, inode number and creation time, or None where the system lacks one of them.

    Editing or renaming a file keeps all three. The number alone would not do: it is used again after a
    deletion, and two camera cards give their first clips the same one.
    """
    status = path.stat()
    created = _creation_time(path, status)
    return f"{status.st_dev} {status.st_ino} {created}" if status.st_ino and created > 0 else None


def _creation_time(path: Path, status: os.stat_result) -> float:
    if sys.platform != "linux":  # on Windows before Python 3.12, st_ctime is the creation time
        return getattr(status, "st_birthtime", status.st_ctime if sys.platform == "win32" else 0)
    answer, statx = ctypes.create_string_buffer(STATX_BYTES), getattr(ctypes.CDLL(None), "statx", None)
    if not statx or statx(AT_FDCWD, os.fsencode(path), 0, STATX_BTIME, answer):
        return 0
    (given,) = struct.unpack_from("I", answer)
    seconds, nanoseconds = struct.unpack_from("qI", answer, BTIME_OFFSET)
    return seconds * 10**9 + nanoseconds if given & STATX_BTIME else 0
