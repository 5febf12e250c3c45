"""What a running server holds: its connections to the library, its indexing queue and its cache of frames."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from posesearch.library import Audit, BuildProgress, Library
from posesearch.web.indexing import IndexingQueue
from posesearch.web.previews import PreviewCache


class Connection:
    """An open `Library` that one request at a time may use: `with connection() as library`."""

    def __init__(self, path: Path | None, on_build: Callable[[BuildProgress], None]) -> None:
        self._library, self._lock = Library(path, on_build=on_build), threading.Lock()

    @contextmanager
    def __call__(self) -> Iterator[Library]:
        """Wait until no other request uses the library, and lend it."""
        with self._lock:
            yield self._library


@dataclass
class DrawnAudit:
    """An audit, with what it was drawn for and its people's moments. Drawing reads the whole library."""

    request: object
    revision: str
    audit: Audit
    moments: list[str]


class AppState:
    """Each kind of work has its own connection, so that a drag never waits for a count over every film.

    Args:
        path: The library's file; None for the default one.

    Attributes:
        polls: For the status alone. The revision that the page follows is this connection's.
        lookups: For what takes a millisecond, such as the people in a frame.
        searches: For searches.
        scans: For what may read the whole library or take long: counts, exports and removals.
        is_removing: Whether a removal holds the library's lock.
        building: The progress of an ANN index that a search has to build first, if there is one.
        audit: The last one that was drawn. It is used under the lock of `scans`.
    """

    def __init__(self, path: Path | None) -> None:
        self.polls, self.lookups, self.searches, self.scans = (
            Connection(path, self._on_build) for _ in range(4)
        )
        self.is_removing = False
        self.building: BuildProgress | None = None
        self.audit: DrawnAudit | None = None
        with self.lookups() as library:
            self.indexing = IndexingQueue(library.path, library.cache_folder / "page-indexing.json")
            self.previews = PreviewCache(library.cache_folder / "page")

    def _on_build(self, progress: BuildProgress) -> None:
        self.building = progress if progress.share < 1 else None

    def close(self) -> None:
        """Release the library and the open videos."""
        self.previews.decoders.close()
        for connection in (self.polls, self.lookups, self.searches, self.scans):
            with connection() as library:
                library.close()
