"""The public facade: a library of indexed files, and everything that can be asked of it."""

import logging
import os
from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from posesearch import estimators
from posesearch.db.files import File, Files
from posesearch.db.store import Store
from posesearch.db.tracks import StoredTracks
from posesearch.db.vectors import Vectors
from posesearch.errors import Error
from posesearch.indexer.coordinator import Coordinator, IndexingError, Report, sole_indexer
from posesearch.indexer.workers import start_workers
from posesearch.media import TIME_TOLERANCE
from posesearch.moments import AnyPath, Passage, check_time, estimate, follow, nearest_passage
from posesearch.pose import descriptors
from posesearch.pose.descriptors import DESCRIPTORS, Probe, load_descriptor
from posesearch.pose.parts import compared_parts, is_one_sided
from posesearch.pose.person import Hit, Person, most_prominent
from posesearch.pose.poses import Poses
from posesearch.pose.skeleton import OPPOSITE_PART
from posesearch.query.people import hits_of, people_at
from posesearch.query.scores import PAPER_RATE
from posesearch.query.search import Search, Wanted
from posesearch.refs import Ref, format_time, parse_ref, resolve_path

log = logging.getLogger(__name__)


def default_path() -> Path:
    from platformdirs import user_data_path

    return Path(os.environ.get("POSESEARCH_DB") or user_data_path("posesearch") / "library.db")


def _resolved(paths: AnyPath | Iterable[AnyPath]) -> list[Path]:
    return [resolve_path(Path(path)) for path in ([paths] if isinstance(paths, str | PathLike) else paths)]


class Library:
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
        self._vectors: dict[str, Vectors] = {}
        if self._asked and self._asked != (own := self.estimator):
            self.close()
            raise Error(
                f"{self.path} holds poses from the {own} estimator; use another library for {estimator}"
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._vectors.clear()
        self.store.close()

    @property
    def estimator(self) -> str:
        own = None if self._files.none() else self.store.setting("estimator")
        return own or self._asked or estimators.DEFAULT

    def index(
        self,
        paths: AnyPath | Iterable[AnyPath] = (),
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

        named = _resolved(paths)
        names = DESCRIPTORS.spellings(descriptors)
        with sole_indexer(self.store):
            coordinator = Coordinator(self.store, self.estimator, exhaustive, progress)
            if due := coordinator.plan(named):
                small = (
                    len(due) < 8 and coordinator.report.bytes_due < 200_000
                )  # done before workers have started
                with start_workers(1 if small and jobs is None else jobs, scheduler) as workers:
                    if not scheduler:
                        provide(self.estimator)
                    self.store.insert("settings", name="estimator", value=self.estimator)
                    coordinator.run(workers)
            for name in names:
                self.vectors(name).refresh()
        for path in named:
            if not path.is_dir() and not self._files.at(path):
                raise IndexingError(
                    str(coordinator.failed.get(path) or coordinator.report.failures[0]), coordinator.report
                )
        return coordinator.report

    def remove(self, paths: AnyPath | Iterable[AnyPath] = ()) -> list[Path]:
        """Forget files, or all files under folders, and return their paths. The files stay on disk."""
        with sole_indexer(self.store), self.store.writing():
            places = list(dict.fromkeys(place for place, _ in self._under(paths)))
            self._files.forget(places)
            self._files.drop_placeless()
        return places

    def _under(self, paths: AnyPath | Iterable[AnyPath]) -> list[tuple[Path, int]]:
        found = []
        for path in _resolved(paths):
            if not (places := self._files.under(path)):
                raise Error(f"{path} is not in the library; `posesearch info --files` lists what is")
            found += places
        return found

    def info(self) -> dict[str, Any]:
        return {"path": str(self.path), "estimator": self.estimator, **self.store.counts()}

    def files(self) -> list[File]:
        return self._files.all()

    def vectors(self, descriptor: str) -> Vectors:
        """A descriptor's vector files, ready to be searched."""
        if load_descriptor(descriptor).needs_pixels:
            from posesearch.indexer.appearances import store_appearances

            store_appearances(self.store)
        if descriptor not in self._vectors:
            self._vectors[descriptor] = Vectors(self.store, descriptor)
        return self._vectors[descriptor]

    def stored(self, path: Path | None, until: float = 0.0) -> File | None:
        """The file at a path, if what is stored of it is current and reaches past a time."""
        file = self._files.at(path) if path else None
        if file and path and (not path.exists() or self._files.unchanged(path)):
            return file if file.resume_at is None or until < file.resume_at - TIME_TOLERANCE else None
        return None

    def people(self, path: AnyPath, at: float | None = None) -> list[Person]:
        """The stored people of a picture, or of a video's frame at a time, numbered from the left."""
        (place,) = _resolved(path)
        file = self._files.at(place)
        if file is None:
            raise Error(f"{place} is not in the library; add it with `posesearch index`")
        time = check_time(place, at)
        if file.rate and time >= file.seconds:
            raise Error(f"{place} is only {format_time(file.seconds)} long; choose an earlier time")
        return people_at(self.store, {file.id: file}, np.array([file.id]), np.array([time]))[0]

    def people_in(self, ref: Ref | str) -> list[Person]:
        """Everybody at a REF's moment, or at the middle of its range: stored if possible, else estimated."""
        ref = parse_ref(ref) if isinstance(ref, str) else ref
        if self.stored(ref.path, ref.middle or 0.0):
            return self.people(ref.path, ref.middle)
        return estimate(ref.path, ref.middle, self.estimator)

    def person(self, ref: Ref | str) -> Person:
        """The person whom a REF names, or without a number the most prominent one."""
        ref = parse_ref(ref) if isinstance(ref, str) else ref
        people = self.people_in(ref)
        if len(ref.numbers) > 1:
            raise Error(f"{ref} names two people; name one, or search with --together")
        if ref.numbers or not people:
            return numbered(ref, people)[0]
        person = most_prominent(people)
        log.info("Took #%d of %d, the most prominent person in %s", person.number, len(people), ref.path.name)
        return person

    def passage(self, person: Person, start: float, end: float) -> Passage:
        """A person's poses from one time to another, as far as their track goes."""
        if person.time is None:
            return Passage.of(person)
        if not (file := self.stored(person.path, end)):
            return follow(person, start, end, self.estimator).during(start, end)
        found = self._tracks.during(np.array([file.id]), np.array([start]), np.array([end + TIME_TOLERANCE]))
        tracks = self._tracks.load(found[:, 1])
        each = [tracks.only(tracks.pieces["track"] == track) for track in np.unique(tracks.pieces["track"])]
        return nearest_passage(person, [Passage(person.path, one.times, one.poses()) for one in each]).during(
            start, end
        )

    def query(
        self,
        query: Person | Ref | str,
        top: int | None = 20,
        per: str = "moment",
        descriptor: str | None = None,
        parts: str | None = None,
        mirror: bool | None = None,
        top_k: int = 10,
        interval: int = 5,
        min_score: float | None = None,
        films: AnyPath | Iterable[AnyPath] | None = None,
        per_film: int | None = None,
        other_shots: bool = False,
    ) -> list[Hit]:
        """The moments most like a person's pose, best first. `top=None` ranks everything exactly.

        `films` limits the search to some files or folders, and `other_shots` leaves out the query's own.
        """
        if self._files.none():
            raise Error(f"the library {self.path} is empty; add videos or pictures with `posesearch index`")
        person = (
            query
            if isinstance(query, Person)
            else self.person(query if isinstance(query, Ref) else str(query))
        )
        name = DESCRIPTORS.spelling(descriptor or descriptors.DEFAULT)
        files = None if films is None else [file for _, file in self._under(films)]
        own = self.stored(person.path) if other_shots else None
        wanted = Wanted(
            top,
            per,
            top_k,
            min_score,
            files,
            per_film,
            own and self._tracks.shot_at(own.id, person.time or 0.0),
        )
        probe = self.probe(person, name, parts, mirror, interval)
        return hits_of(
            self.store, Search(self._tracks, self.vectors(name), load_descriptor(name), probe, wanted).run()
        )

    def probe(
        self, person: Person, descriptor: str, parts: str | None, mirror: bool | None, interval: int
    ) -> Probe:
        """What to look for: the person's pose, those of the query interval around it, and their mirror images."""
        if interval < 1:
            raise Error(f"the interval is {interval} frames; give 1 or more")
        passage = Passage.of(person)
        if interval > 1 and person.time is not None:
            reach = (interval - 1) / 2 / PAPER_RATE
            around = self.passage(person, person.time - reach, person.time + reach)
            around = around[np.abs(around.times - person.time) > TIME_TOLERANCE]
            passage = Passage(
                person.path, np.append(passage.times, around.times), Poses.join([passage.poses, around.poses])
            )
        return pose_probe(passage, load_descriptor(descriptor), parts, mirror)


def numbered(ref: Ref, people: list[Person]) -> list[Person]:
    """Those of a frame's people whom a REF numbers."""
    if not people:
        raise Error(
            f"nobody was found in {Ref(ref.path, ref.start, ref.end)}; choose a frame that shows a head and shoulders"
        )
    if max(ref.numbers, default=0) > len(people):
        there = "1 person" if len(people) == 1 else f"{len(people)} people"
        raise Error(f"{ref}: that frame has only {there}; `posesearch pose` shows their numbers")
    return [people[number - 1] for number in ref.numbers]


def pose_probe(
    passage: Passage, descriptor: descriptors.Descriptor, parts: str | None, mirror: bool | None
) -> Probe:
    """The first pose decides which parts are compared."""
    weights = compared_parts(passage.poses[:1], parts)
    pixels = descriptor.needs_pixels
    probe = descriptor.probe(passage.with_appearance() if pixels else passage.poses, weights)
    if mirror or (mirror is None and not is_one_sided(parts)):
        flipped = passage.with_appearance(mirrored=True) if pixels else passage.poses.mirrored()
        probe = probe.with_mirror(descriptor.probe(flipped, weights[OPPOSITE_PART]))
    return probe
