"""The files of a library and the people in them: adding, forgetting and looking up."""

import logging
import os
from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from posesearch import estimators
from posesearch.db.ann.index import AnnIndex
from posesearch.db.files import File, Files
from posesearch.db.store import Store
from posesearch.db.tracks import StoredTracks
from posesearch.errors import Error
from posesearch.indexer.coordinator import Coordinator, IndexingError, Report, sole_indexer
from posesearch.indexer.workers import start_workers
from posesearch.media import TIME_TOLERANCE, is_picture
from posesearch.moments import AnyPath, PoseSequence, check_time, estimate, follow, nearest_sequence, numbered
from posesearch.pose import descriptors
from posesearch.pose.descriptors import DESCRIPTORS, load_descriptor
from posesearch.pose.person import Person, most_prominent
from posesearch.query.people import people_at
from posesearch.refs import Ref, format_time, parse_ref, resolve_path

Paths = AnyPath | Iterable[AnyPath]
AnyRef = Ref | AnyPath
KEYPOINTS = "keypoints"  # stands for the estimator in a library of imported poses

log = logging.getLogger(__name__)


def default_path() -> Path:
    from platformdirs import user_data_path

    return Path(os.environ.get("POSESEARCH_DB") or user_data_path("posesearch") / "library.db")


def resolved(paths: Paths) -> list[Path]:
    return [resolve_path(Path(path)) for path in ([paths] if isinstance(paths, str | PathLike) else paths)]


def as_ref(ref: AnyRef) -> Ref:
    if not isinstance(ref, Ref | str | PathLike):
        raise Error(f"a {type(ref).__name__} names no moment; give a path, or a REF such as movie.mp4@1:23.5")
    return ref if isinstance(ref, Ref) else parse_ref(os.fspath(ref))


class Collection:
    """One SQLite file, with a folder of vector files beside it. One thread may use it at a time.

    The estimator is fixed by the first files that are indexed; `None` takes the library's own.
    """

    def __init__(
        self, path: AnyPath | None = None, estimator: str | None = None, create: bool = True
    ) -> None:
        self.path = resolve_path(Path(path or default_path()))
        self._asked = estimator and estimators.ESTIMATORS.spelling(estimator)
        self.store = Store(self.path, create)
        self._files, self._tracks = Files(self.store), StoredTracks(self.store)
        self._vectors: dict[str, AnnIndex] = {}
        try:
            self._insist(self._asked)
        except Error:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._vectors.clear()
        self.store.close()

    @property
    def empty(self) -> bool:
        return self._files.none()

    @property
    def estimator(self) -> str:
        return (None if self.empty else self.store.setting("estimator")) or self._asked or estimators.DEFAULT

    def _insist(self, estimator: str | None) -> None:
        if estimator and not self.empty and estimator != self.estimator:
            raise Error(
                f"{self.path} holds {self.estimator} poses; name another library for {estimator} ones"
            )

    def index(
        self,
        paths: Paths = (),
        exhaustive: bool = False,
        descriptors: Iterable[str] = (descriptors.DEFAULT,),
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Callable[[Report], None] = lambda report: None,
    ) -> Report:
        """Add videos, pictures and folders. A file that fails does not stop the others.

        Failures are logged and listed in the report. If a path that was itself named gave nothing,
        an Error is raised at the end.
        """
        from posesearch.estimators.models import provide

        named, names = resolved(paths), DESCRIPTORS.spellings(descriptors)
        with sole_indexer(self.store):
            if named:
                self._insist(self._asked or (estimators.DEFAULT if self.estimator == KEYPOINTS else None))
            coordinator = Coordinator(self.store, self.estimator, exhaustive, progress)
            if due := coordinator.plan(named):
                # So little is done before workers could start.
                brief = len(due) < 8 and coordinator.report.bytes_due < 200_000
                with start_workers(
                    1 if brief and jobs is None else jobs, scheduler, not all(map(is_picture, due))
                ) as workers:
                    if not scheduler:
                        provide(self.estimator)
                    self.store.insert("settings", name="estimator", value=self.estimator)
                    coordinator.run(workers)
            self._files.drop_placeless()
            self._build(names)
        for path in named:
            if path not in coordinator.readable and not path.is_dir():
                raise IndexingError(
                    str(coordinator.failed.get(path) or coordinator.report.failures[0]), coordinator.report
                )
        return coordinator.report

    def index_keypoints(self, path: AnyPath, descriptors: Iterable[str] = (descriptors.DEFAULT,)) -> Report:
        """Add the pictures of a COCO keypoints file with its poses. They need not be on disk."""
        from posesearch.indexer.keypoints import import_keypoints

        with sole_indexer(self.store):
            self._insist(KEYPOINTS)
            with self.store.writing():
                self.store.insert("settings", name="estimator", value=KEYPOINTS)
                report = import_keypoints(self.store, resolve_path(Path(path)))
            self._build(DESCRIPTORS.spellings(descriptors))
        return report

    def _build(self, names: list[str]) -> None:
        for name in names:
            self.vectors(name).refresh()

    def remove(self, paths: Paths = ()) -> list[Path]:
        """Forget files, or all files under folders, and return their paths. The files stay on disk."""
        with sole_indexer(self.store), self.store.writing():
            places = list(dict.fromkeys(place for place, _ in self._under(paths)))
            self._files.forget(places)
            self._files.drop_placeless()
        self._build([descriptors.DEFAULT])
        return places

    def _under(self, paths: Paths) -> list[tuple[Path, int]]:
        found = []
        for path in resolved(paths):
            if not (places := self._files.under(path)):
                raise Error(f"{path} is not in the library; `posesearch info --files` lists what is")
            found += places
        return found

    def file_ids(self, films: Paths | None) -> list[int] | None:
        """The ids of some files and of those under some folders; None stands for all."""
        return None if films is None else sorted({file for _, file in self._under(films)})

    def files(self) -> list[File]:
        return self._files.all()

    def vectors(self, descriptor: str) -> AnnIndex:
        """A descriptor's vector files, ready to be searched."""
        if load_descriptor(descriptor).needs_pixels:
            from posesearch.indexer.appearances import store_appearances

            store_appearances(self.store)
        if descriptor not in self._vectors:
            self._vectors[descriptor] = AnnIndex(self.store, descriptor)
        return self._vectors[descriptor]

    def arrays(self, descriptor: str | None = None, films: Paths | None = None) -> dict[str, Any]:
        """Every pose of every track as NumPy arrays, a row for each; with a descriptor, its vectors too."""
        from posesearch.analysis.arrays import arrays

        name = descriptor and DESCRIPTORS.spelling(descriptor)
        if name:
            self.vectors(name)
        return arrays(self.store, self.file_ids(films), load_descriptor(name) if name else None)

    def stored(self, path: Path | None, until: float = 0.0) -> File | None:
        """The file at a path, if what is stored of it is current and reaches past a time."""
        file = self._files.at(path) if path else None
        if file and path and (not path.exists() or self._files.unchanged(path)):
            return file if file.resume_at is None or until < file.resume_at - TIME_TOLERANCE else None
        return None

    def people(self, path: AnyPath, at: float | None = None) -> list[Person]:
        """The stored people of a picture, or of a video's frame at a time, numbered from the left."""
        (place,) = resolved(path)
        file = self._files.at(place)
        if file is None:
            raise Error(f"{place} is not in the library; add it with `posesearch index`")
        time = check_time(place, at, picture=not file.rate)
        if file.rate and time >= file.seconds:
            raise Error(f"{place} is only {format_time(file.seconds)} long; choose an earlier time")
        return people_at(self.store, {file.id: file}, np.array([file.id]), np.array([time]))[0]

    def people_in(self, ref: AnyRef) -> list[Person]:
        """Everybody at a REF's moment, or at the middle of its range: stored if possible, else estimated."""
        ref = as_ref(ref)
        if self.stored(ref.path, ref.middle or 0.0):
            return self.people(ref.path, ref.middle)
        if self.estimator == KEYPOINTS:
            raise Error(
                f"{ref.path} is not among the imported keypoints; name a picture that is, or use --pose"
            )
        return estimate(ref.path, ref.middle, self.estimator)

    def person(self, ref: AnyRef) -> Person:
        """The person whom a REF names, or without a number the most prominent one."""
        ref = as_ref(ref)
        people = self.people_in(ref)
        if len(ref.numbers) > 1:
            raise Error(f"{ref} names two people; name one, or search with --together")
        if ref.numbers or not people:
            return numbered(ref, people)[0]
        person = most_prominent(people)
        log.info("Took #%d of %d, the most prominent person in %s", person.number, len(people), ref.path.name)
        return person

    def passage(self, person: Person, start: float, end: float) -> PoseSequence:
        """A person's poses from one time to another, as far as their track goes."""
        if person.time is None:
            return PoseSequence.of(person)
        if not (file := self.stored(person.path, end)):
            return follow(person, start, end, self.estimator).during(start, end)
        found = self._tracks.during(np.array([file.id]), np.array([start]), np.array([end + TIME_TOLERANCE]))
        tracks = self._tracks.load(found[:, 1])
        each = [tracks.only(tracks.pieces["track"] == track) for track in np.unique(tracks.pieces["track"])]
        passages = [PoseSequence(person.path, one.times, one.poses()) for one in each]
        return nearest_sequence(person, passages).during(start, end)
