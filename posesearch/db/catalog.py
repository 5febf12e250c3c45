"""An open library: its SQLite store, its tables and its ANN indexes, as indexing and searching share them."""

import hashlib
import logging
import os
import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from posesearch import estimators
from posesearch.db.ann.index import AnnIndex
from posesearch.db.ann.progress import BuildProgress, log_start
from posesearch.db.audits import StoredAudits
from posesearch.db.classifiers import StoredClassifiers
from posesearch.db.files import File, Files, Place
from posesearch.db.store import Store
from posesearch.db.tags import Tags
from posesearch.db.tracks import StoredTracks
from posesearch.errors import Error
from posesearch.media import TIME_TOLERANCE
from posesearch.media.content import Content, stamp_or_none
from posesearch.pose.descriptors import Descriptor
from posesearch.refs import Paths, resolve_paths

KEYPOINTS = "keypoints"  # stands for the estimator in a library of imported poses
MAX_WATCHED = 2000  # paths that `revision` looks at: a few milliseconds

log = logging.getLogger(__name__)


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
        on_build: Called while a search waits for an ANN index to be built; None logs one line.
    """

    def __init__(
        self,
        path: Path,
        estimator: str | None,
        create: bool,
        on_build: Callable[[BuildProgress], None] | None = None,
    ) -> None:
        self._on_build = on_build or log_start
        self.requested_estimator = estimator and estimators.ESTIMATORS.spelling(estimator)
        self.store = Store(path, create)
        self.files, self.tracks = Files(self.store), StoredTracks(self.store)
        self.classifiers = StoredClassifiers(self.store)
        self.tags, self.audits = Tags(self.store), StoredAudits(self.store)
        self._ann_indexes: dict[str, AnnIndex] = {}
        self._opened = time.time_ns()  # the store's revision starts anew with each connection
        self._watched: tuple[object, list[Path]] = None, []
        try:
            self.require_estimator(self.requested_estimator)
        except Error:
            self.close()
            raise

    def close(self) -> None:
        """Release the SQLite file and the ANN indexes."""
        self._ann_indexes.clear()
        with suppress(Error, sqlite3.ProgrammingError):  # it is read-only, or closed already
            self.files.save_stamps()
        self.store.close()

    @property
    def empty(self) -> bool:
        """Whether the library holds no file."""
        return self.files.none()

    @property
    def estimator(self) -> str:
        """The estimator of the stored poses, or the one that the first files will get."""
        stored = None if self.empty else self.store.setting("estimator")
        if stored and self.requested_estimator and self._has_moved_to(self.requested_estimator):
            return self.requested_estimator
        return stored or self.requested_estimator or estimators.DEFAULT

    @property
    def estimator_label(self) -> str:
        """The estimator as exports name it. They are passed on, so a folder is its name and fingerprint."""
        if not estimators.is_folder(name := self.estimator):
            return name
        return f"{Path(name).name} (weights {self.store.setting('estimator_weights')})"

    @property
    def estimator_has_moved(self) -> bool:
        """Whether the requested estimator is the library's own folder in a new place."""
        return not self.empty and self.estimator != (self.store.setting("estimator") or self.estimator)

    def _has_moved_to(self, estimator: str) -> bool:
        """Return whether an estimator is a folder that holds the library's own weights."""
        return (
            estimators.is_folder(estimator)
            and estimator != self.store.setting("estimator")
            and estimators.fingerprint(estimator).weights == self.store.setting("estimator_weights")
        )

    def require_estimator(self, estimator: str | None) -> None:
        """Raise an Error if the library holds another estimator's poses."""
        if estimator and not self.empty and estimator != self.estimator:
            raise Error(
                f"{self.store.path} holds {self.estimator} poses; name another library for {estimator} ones"
            )

    def record_estimator(self, name: str) -> None:
        """Store the name, version and weights of the estimator that is about to add poses.

        A newer version may add to a library. One of format 1 takes the first weights that add to it.

        Raises:
            Error: The library holds poses from other weights.
        """
        version, weights = (None, None) if name == KEYPOINTS else estimators.fingerprint(name)
        old = weights if self.empty else self.store.setting("estimator_weights")
        if old is None and weights:
            log.info("%s did not record its weights; those of %s count from now on", self.store.path, name)
        elif old != weights:
            raise Error(
                f"{self.store.path} holds poses from other weights of {name} ({old}, not {weights}); "
                "use those weights, or name another library"
            )
        settings = {"estimator": name, "estimator_version": version, "estimator_weights": weights}
        with self.store.writing() as db:
            db.table("settings").delete_where("name LIKE 'estimator%'")
            db.table("settings").insert_all({"name": k, "value": v} for k, v in settings.items() if v)

    def ann_index(self, name: str, descriptor: Descriptor | None = None) -> AnnIndex:
        """Return the ANN index of a registered descriptor, or of the given one under that name."""
        if name not in self._ann_indexes:
            self._ann_indexes[name] = AnnIndex(self.store, name, descriptor, self._on_build)
        return self._ann_indexes[name]

    def places(self, paths: Paths) -> list[Place]:
        """Return the copies that some paths name, or that lie under them.

        Raises:
            Error: A path is empty, or names nothing in the library.
        """
        found = []
        for path in resolve_paths(paths):
            if not (places := self.files.under(path)):
                raise Error(f"{path} is not in the library; `posesearch info --files` lists what is")
            found += places
        return found

    def file_ids(self, films: Paths | None, where: Sequence[str] = ()) -> list[int] | None:
        """Return the ids of some files or folders' files whose tags meet some conditions; None for all."""
        named = None if films is None else sorted({place.file for place in self.places(films)})
        if not where:
            return named
        tagged = self.tags.matching(where)
        return tagged if named is None else sorted(set(named).intersection(tagged))

    def chosen_files(self, films: Paths | None, where: Sequence[str] = ()) -> list[File]:
        """Return the files of `file_ids`, in the order of their ids."""
        ids = self.file_ids(films, where)
        return self.files.all() if ids is None else list(self.files.by_id(ids).values())

    def stored(self, source: Content | Path | None, until: float = 0.0) -> File | None:
        """Return the file with a content, or the one that a path still holds, if indexed past a time."""
        if isinstance(source, Content):
            file = self.files.by_digest(source.digest)
        else:
            file = self.files.current(source) if source else None
        return file if file and (file.resume_at is None or until < file.resume_at - TIME_TOLERANCE) else None

    def revision(self) -> str:
        """Return a text that changes with anything stored, and when files go offline or come back."""
        stored = self.store.revision
        if self._watched[0] != stored:
            self._watched = stored, self.files.watch_list(MAX_WATCHED)
        stamps = [stamp_or_none(path) for path in self._watched[1]]
        return hashlib.sha256(repr((self._opened, stored, stamps)).encode()).hexdigest()[:16]
