"""What a running server holds."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from posesearch.db.ann.index import cache_folder
from posesearch.library import Library
from posesearch.web.indexing import Indexing
from posesearch.web.previews import Previews


class Lane:
    """A connection to the library, for one request at a time."""

    def __init__(self, path: Path | None) -> None:
        self._library, self._lock = Library(path), threading.Lock()

    @contextmanager
    def __call__(self) -> Iterator[Library]:
        with self._lock:
            yield self._library


class AppState:
    """Each kind of work has its own lane, so that a drag never waits for a count over every film."""

    def __init__(self, path: Path | None) -> None:
        self.lookups, self.searches, self.scans = Lane(path), Lane(path), Lane(path)
        with self.lookups() as library:
            self.indexing = Indexing(library.path)
            self.previews = Previews(cache_folder(library.store) / "page")

    def close(self) -> None:
        self.previews.decoders.close()
        for lane in (self.lookups, self.searches, self.scans):
            with lane() as library:
                library.close()
