"""Write and read FAISS files, and notice damage without reading all of one each time it is opened.

Python opens the files, because FAISS cannot open a path that is not ASCII on Windows.
"""

import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from posesearch.media.content import sample_digest, stamp_of

BLOCK_BYTES = 1 << 22


class Checksums(NamedTuple):
    """What a file was like when it was last known to be whole.

    Attributes:
        stamp: Its size and dates. On Linux and macOS no program can write to a file and keep all three.
        sample: A hash of a few blocks, for large damage that leaves the stamp alone.
        whole: The CRC-32 of all of it.
    """

    stamp: str
    sample: str
    whole: str


def checksums_of(path: Path) -> Checksums:
    """Read all of a file, and return its checksums."""
    stamp, crc = stamp_of(path), 0
    with path.open("rb") as file:
        while block := file.read(BLOCK_BYTES):
            crc = zlib.crc32(block, crc)
    return Checksums(stamp, sample_digest(path), str(crc))


def verified(path: Path, old: Checksums) -> Checksums:
    """Return a file's checksums with its present stamp. All of it is read only if that has changed.

    Raises:
        ValueError: Its content has changed.
        OSError: It cannot be read.
    """
    new = old._replace(sample=sample_digest(path)) if stamp_of(path) == old.stamp else checksums_of(path)
    if (new.sample, new.whole) != (old.sample, old.whole):
        raise ValueError(f"{path} is damaged")
    return new


def write_index(index: Any, path: Path) -> Checksums:
    """Write a FAISS index, and return the file's checksums."""
    import faiss

    with path.open("wb") as file:
        faiss.write_index(index, faiss.PyCallbackIOWriter(file.write))
    return checksums_of(path)


def read_index(path: Path) -> Any:
    """Return a file's FAISS index. A fine one stays on disk, mapped into memory, until a search needs it."""
    import faiss

    if not path.name.endswith(".fine.faiss"):  # FAISS copies inverted lists, so a map would double the memory
        with path.open("rb") as file:
            return faiss.read_index(faiss.PyCallbackIOReader(file.read))
    mapped = np.memmap(path, np.uint8, "r")
    index = faiss.read_index(faiss.ZeroCopyIOReader(faiss.swig_ptr(mapped), mapped.size))
    index.referenced_objects = [mapped]  # FAISS's way to keep alive what an index points into
    return index
