"""An open library: its SQLite store, its tables and its ANN indexes, as indexing and searching share them."""

import os
from pathlib import Path

from posesearch import estimators
from posesearch.db.ann.index import AnnIndex
from posesearch.db.classifiers import StoredClassifiers
from posesearch.db.files import File, Files
from posesearch.db.store import Store
from posesearch.db.tracks import StoredTracks
from posesearch.errors import Error
from posesearch.media import TIME_TOLERANCE
from posesearch.pose.descriptors import Descriptor
from posesearch.refs import Paths, resolve_paths

KEYPOINTS = "keypoints"  # stands for the estimator in a library of imported poses


def default_path() -> Path:
    """Return the library that is used when none is named."""
    from platformdirs import user_data_path

    return Path(os.environ.get("POSESEARCH_DB") or user_data_path("posesearch") / "library.db")


class Catalog:
    """The tables and ANN indexes of one library file.

    Args:
        path: The SQLite file.
        estimator: The estimator that the caller insists on, or None for the library's own.
        create: Whether a missing file is made.
    """

    def __init__(self, path: Path, estimator: str | None, create: bool) -> None:
        self.requested_estimator = estimator and estimators.ESTIMATORS.spelling(estimator)
        self.store = Store(path, create)
        self.files, self.tracks = Files(self.store), StoredTracks(self.store)
        self.classifiers = StoredClassifiers(self.store)
        self._ann_indexes: dict[str, AnnIndex] = {}
        try:
            self.require_estimator(self.requested_estimator)
        except Error:
            self.close()
            raise

    def close(self) -> None:
        """Release the SQLite file and the ANN indexes."""
        self._ann_indexes.clear()
        self.store.close()

    @property
    def empty(self) -> bool:
        """Whether the library holds no file."""
        return self.files.none()

    @property
    def estimator(self) -> str:
        """The estimator of the stored poses, or the one that the first files will get."""
        stored = None if self.empty else self.store.setting("estimator")
        return stored or self.requested_estimator or estimators.DEFAULT

    def require_estimator(self, estimator: str | None) -> None:
        """Raise an Error if the library holds another estimator's poses."""
        if estimator and not self.empty and estimator != self.estimator:
            raise Error(
                f"{self.store.path} holds {self.estimator} poses; name another library for {estimator} ones"
            )

    def ann_index(self, name: str, descriptor: Descriptor | None = None) -> AnnIndex:
        """Return the ANN index of a registered descriptor, or of the given one under that name."""
        if name not in self._ann_indexes:
            self._ann_indexes[name] = AnnIndex(self.store, name, descriptor)
        return self._ann_indexes[name]

    def locations(self, paths: Paths) -> list[tuple[Path, int]]:
        """Return the recorded paths that are these or lie under them, each with its file's id."""
        found = []
        for path in resolve_paths(paths):
            if not (places := self.files.under(path)):
                raise Error(f"{path} is not in the library; `posesearch info --files` lists what is")
            found += places
        return found

    def file_ids(self, films: Paths | None) -> list[int] | None:
        """Return the ids of some files and of those under some folders; None stands for all."""
        return None if films is None else sorted({file for _, file in self.locations(films)})

    def stored(self, path: Path | None, until: float = 0.0) -> File | None:
        """Return the file at a path, if what is stored of it is current and reaches past a time."""
        file = self.files.at(path) if path else None
        if file and path and (not path.exists() or self.files.unchanged(path)):
            return file if file.resume_at is None or until < file.resume_at - TIME_TOLERANCE else None
        return None
