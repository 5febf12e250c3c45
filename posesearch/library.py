"""`Library`, the public facade: a set of indexed files, and everything that can be asked of it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from inspect import cleandoc
from pathlib import Path
from typing import Any, Self, TypeVar

from posesearch.analysis import audits, table, tagging
from posesearch.analysis.arrays import arrays
from posesearch.analysis.audits import Audit
from posesearch.analysis.counts import Timeline, timelines
from posesearch.analysis.groups import Counts, Grouping
from posesearch.analysis.methods import methods_of
from posesearch.db.ann.index import cache_folder
from posesearch.db.ann.progress import BuildProgress
from posesearch.db.audits import Answer
from posesearch.db.catalog import KEYPOINTS, Catalog, default_path
from posesearch.db.files import File
from posesearch.db.lock import is_locked
from posesearch.db.shots import ShotOutline, shots_during
from posesearch.db.tags import Value
from posesearch.estimation import PoseSequence
from posesearch.indexer import indexing
from posesearch.indexer.report import Report
from posesearch.pose.descriptors import DEFAULT
from posesearch.pose.person import Person
from posesearch.query import resolve
from posesearch.query.classifiers import examples, learning, verdict_tables
from posesearch.query.classifiers.classifier import Classifier
from posesearch.query.classifiers.examples import Example
from posesearch.query.motion.movement import Movement, movement_in, movement_ref
from posesearch.query.overview import CommonPose, common_poses
from posesearch.query.resolve import ranges
from posesearch.query.results import Hits
from posesearch.query.search import Subject, as_query, search
from posesearch.query.spec import AUDIT_SIZE, ClassifierQuery, Query, SearchOptions, as_conditions
from posesearch.refs import AnyPath, AnyRef, Paths, as_ref, resolve_path

Method = TypeVar("Method", bound=Callable[..., Any])


def _documents_options(method: Method) -> Method:
    """Add the list of search options to a docstring, so that `help` shows it and it is written once."""
    _, heading, options = cleandoc(SearchOptions.__doc__ or "").partition("Options:")
    method.__doc__ = f"{cleandoc(method.__doc__ or '')}\n\n{heading}{options}"
    return method


class Library:
    """A searchable collection of videos and pictures: one SQLite file, with a cache folder beside it.

    One thread may use it at a time; open one for each thread. Close it, or use it in a `with` block:

        with posesearch.Library("films.db") as library:
            library.index(["movie.mp4"])
            hits = library.query("frame.png")

    Args:
        path: The library's file. By default `POSESEARCH_DB`, else `library.db` in the user's data folder.
        estimator: The pose estimator for a new library. A library keeps to the one it began with.
        create: Whether to make the file if it is missing.
        on_build: Called again and again while a search waits for an ANN index to be built, as the first
            search for a movement does in a large library. Its argument has a `text`, and a `share` that goes
            from 0 to 1. By default the text is logged once.

    Raises:
        Error: The file is no library, is from a newer release, or holds another estimator's poses.
    """

    def __init__(
        self,
        path: AnyPath | None = None,
        estimator: str | None = None,
        create: bool = True,
        on_build: Callable[[BuildProgress], None] | None = None,
    ) -> None:
        self.path = resolve_path(Path(path or default_path()))
        self.catalog = Catalog(self.path, estimator, create, on_build)
        self.store = self.catalog.store

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the library's files."""
        self.catalog.close()

    @property
    def empty(self) -> bool:
        """Whether nothing has been indexed."""
        return self.catalog.empty

    @property
    def estimator(self) -> str:
        """The name of the estimator whose poses the library holds, or will hold."""
        return self.catalog.estimator

    @property
    def has_imported_poses(self) -> bool:
        """Whether the poses come from another program's keypoints, so that there is no estimator."""
        return self.estimator == KEYPOINTS

    @property
    def cache_folder(self) -> Path:
        """The folder beside the library for all that can be made again."""
        return cache_folder(self.store)

    def info(self) -> dict[str, Any]:
        """Return what `posesearch info` prints: the path, the estimator, counts and the classifiers."""
        facts = {"path": str(self.path), "estimator": self.estimator}
        return facts | self.store.counts() | {"classifiers": self.classifiers()}

    def index(
        self,
        paths: Paths = (),
        exhaustive: bool = False,
        descriptors: Iterable[str] = (DEFAULT,),
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Callable[[Report], None] = lambda report: None,
        keypoints: AnyPath | None = None,
    ) -> Report:
        """Add videos, pictures and folders. A file that fails does not stop the others.

        Args:
            paths: Files and folders. Those that are in the library already are skipped.
            exhaustive: Estimate poses in every frame, not only in key frames.
            descriptors: The descriptors whose ANN indexes are built now, or "all".
            jobs: The number of worker processes; by default one for each core.
            scheduler: The address of a Dask scheduler whose workers do the work instead.
            progress: Called with the report after every chunk, and while the run waits for another indexer
                or for a download. An exception from it stops the run.
            keypoints: Another program's poses for the one video in `paths`, to take instead of estimating:
                COCO keypoints with frame numbers, MMPose's results, or a folder of OpenPose's JSON files.

        Returns:
            A report with the lists `indexed`, `skipped`, `failures` and `offline`.

        Raises:
            Error: A file that was named itself gave nothing. The others have been indexed by then.
        """
        if keypoints is not None:
            return indexing.index_keypoints(self.catalog, keypoints, paths, descriptors, progress)
        return indexing.index_files(self.catalog, paths, exhaustive, descriptors, jobs, scheduler, progress)

    def index_keypoints(self, path: AnyPath, descriptors: Iterable[str] = (DEFAULT,)) -> Report:
        """Add the pictures of a COCO keypoints file with its poses. They need not be on disk.

        Args:
            path: The JSON file.
            descriptors: As for `index`.

        Returns:
            A report, as `index` does.

        Raises:
            Error: The file cannot be read, or the library holds estimated poses.
        """
        return self.index(descriptors=descriptors, keypoints=path)

    def remove(self, paths: Paths = (), offline: bool = False, wait: bool = True) -> list[Path]:
        """Forget files. They stay on disk, and a file's poses stay while the library knows a copy elsewhere.

        Args:
            paths: Files, or folders for everything under them.
            offline: Forget only those of them that are offline; with no paths, every offline file.
            wait: Whether to wait for another indexer that holds the library, rather than raise.

        Returns:
            The paths that were forgotten.

        Raises:
            Error: A path is empty or not in the library. Nothing is removed then.
        """
        return indexing.remove_files(self.catalog, paths, offline, wait)

    def revision(self) -> str:
        """Return a text that changes with all that is stored, and when files go offline or come back.

        It is cheap enough to ask every second. Of more than 2,000 files, one in each folder and then the
        videos are watched. Compare only the revisions of one open `Library`.
        """
        return self.catalog.revision()

    def is_locked(self) -> bool:
        """Return whether any process is adding or removing files at this moment."""
        return is_locked(self.store)

    def files(self) -> list[File]:
        """Return every indexed file, in the order in which they were added."""
        return self.catalog.files.all()

    def file(self, key: int | Path) -> File | None:
        """Look up one indexed file.

        Args:
            key: Its id, or an absolute path at which it was indexed.

        Returns:
            The file, or None if the library has no such file.
        """
        files = self.catalog.files
        return files.at(key) if isinstance(key, Path) else files.by_id([key]).get(key)

    def stored(self, path: Path | None, until: float = 0.0) -> File | None:
        """Look up a file whose stored poses are current.

        Args:
            path: An absolute path.
            until: A time in seconds that indexing must have passed.

        Returns:
            The file, or None if it is not indexed that far or has changed since.
        """
        return self.catalog.stored(path, until)

    def shots(self, path: AnyPath, start: float = 0.0, end: float = float("inf")) -> list[ShotOutline]:
        """Look up a video's shots.

        Args:
            path: An indexed video.
            start: Leave out shots that end by this time, in seconds.
            end: Leave out shots that start after this time.

        Returns:
            The shots in order, each with its `start`, its `end` and the bounds of its `tracks`.

        Raises:
            Error: The file is not in the library.
        """
        files = self.catalog.file_ids(path) or []
        return [shot for file in files for shot in shots_during(self.store, file, start, end)]

    def people(self, path: AnyPath, at: float | None = None) -> list[Person]:
        """Look up the stored people of a frame.

        Args:
            path: An indexed picture or video.
            at: For a video, the time in seconds.

        Returns:
            The people, numbered from the left.

        Raises:
            Error: The file is not in the library, or has no such time.
        """
        return resolve.stored_people(self.catalog, resolve_path(Path(path)), at)

    def people_in(self, ref: AnyRef) -> list[Person]:
        """Find everybody in a frame of any file: the stored people if it is indexed, else estimated ones.

        Args:
            ref: A picture, a moment such as "movie.mp4@1:23.5", or a range for its middle.

        Returns:
            The people, numbered from the left.

        Raises:
            Error: The file cannot be read, or has no such time.
        """
        return resolve.people_in(self.catalog, as_ref(ref))

    def people_during(self, ref: AnyRef) -> list[Person]:
        """Find the people in every frame of a range of any video, as `posesearch pose` does.

        Args:
            ref: A range of up to ten minutes such as "movie.mp4@83-86", or one frame. With a number such
                as "#2", only the track of that person at the middle of the range.

        Returns:
            A person for each frame that shows them, by `time` and then from the left.

        Raises:
            Error: The file cannot be read, or has no such time or person.
        """
        return ranges.people_during(self.catalog, as_ref(ref))

    def person(self, ref: AnyRef) -> Person:
        """Find one person in a frame of any file.

        Args:
            ref: As for `people_in`, and with a number such as "#2" for anybody but the most prominent.

        Returns:
            That person.

        Raises:
            Error: The frame cannot be read, or has no such person.
        """
        return resolve.person_in(self.catalog, as_ref(ref))

    def sequence(self, person: Person, start: float, end: float) -> PoseSequence:
        """Follow a person through time.

        Args:
            person: Somebody in a video, indexed or not.
            start: The first time in seconds.
            end: The last time in seconds.

        Returns:
            Their `times` and `poses` in every frame of that range, as far as their track goes.
        """
        return resolve.sequence_of(self.catalog, person, start, end)

    def movement(
        self,
        path: AnyRef,
        start: float | None = None,
        end: float | None = None,
        numbers: Sequence[int] = (),
        together: bool | None = None,
    ) -> Movement:
        """Find the movement that a range of a video shows, whether or not it is indexed.

        Args:
            path: The video, or a REF that also gives the range and the people.
            start: The first time in seconds; by default the clip's start.
            end: The last time in seconds; by default the clip's end.
            numbers: One or two people, as numbered at the middle of the range. By default, whoever moves
                most, with a partner if the two interact.
            together: True insists on a partner, and False on none.

        Returns:
            The movement, with its `people`, `start` and `end`.

        Raises:
            Error: The range is too short or too long, or nobody can be followed through it.
        """
        return movement_in(self.catalog, movement_ref(as_ref(path), start, end, numbers), together)

    def arrays(self, descriptor: str | None = None, films: Paths | None = None) -> dict[str, Any]:
        """Read every stored pose as NumPy arrays.

        Args:
            descriptor: A descriptor whose vectors are wanted too.
            films: Only these files and folders.

        Returns:
            Arrays by name, with a row for each person in each frame. docs/extending.md lists them.

        Raises:
            Error: The descriptor is unknown, or a film is not in the library.
        """
        return arrays(self.catalog, films, descriptor)

    def table(self, films: Paths | None = None, where: Sequence[str] = ()) -> dict[str, Any]:
        """Read a row for each person in each frame, for `pandas.DataFrame` or Polars.

        Args:
            films: Only these files and folders.
            where: Only the films whose tags meet these conditions, as for `query`.

        Returns:
            Equally long arrays by name: `path`, `time`, `shot`, `track`, `person`, `ref`, `width`,
            `height`, `key_frame`, each joint's `_x`, `_y` and `_visibility`, and some joints' `_angle`.

        Raises:
            Error: A film is not in the library, or a condition is wrong.
        """
        return table.table(self.catalog, self.catalog.chosen_files(films, as_conditions(where)))

    def export(self, path: AnyPath, films: Paths | None = None, where: Sequence[str] = ()) -> Path:
        """Write the rows of `table`, without holding them in memory.

        Args:
            path: A .csv file, a .json file for a list of OpenPose frames, or a new "folder/" for OpenPose's
                own layout of a file for each frame.
            films: As for `table`.
            where: As for `table`.

        Returns:
            The resolved path.

        Raises:
            Error: As for `table`, or the path cannot be written or holds something of the user's.
        """
        from posesearch.export.poses import save_poses

        files = self.catalog.chosen_files(films, as_conditions(where))
        return save_poses(path, files, table.pose_tables(self.catalog, files), self.stored)

    def tag(self, path: AnyPath) -> tagging.TagReport:
        """Give films facts from a spreadsheet, for `where` and `counts`. They follow a film that moves.

        Args:
            path: A CSV table with a column `file`, holding a film's path, name or folder, and any others.
                Films and columns that it lacks keep their facts, and an empty cell clears one.

        Returns:
            A report with the lists `tagged`, `columns` and `unmatched`.

        Raises:
            Error: The table is faulty, or gives one film two values in a column. Nothing is stored then.
        """
        return tagging.tag(self.catalog, resolve_path(Path(path)))

    def tags(self) -> list[dict[str, Any]]:
        """Return a row for each file: its path as `file`, and its text in each column of facts, or None."""
        return tagging.facts(self.catalog)

    def tag_columns(self) -> dict[str, list[Value]]:
        """Return each column of facts by its heading, with the `text` and `number` of every filled cell."""
        return {name: list(self.catalog.tags.values(name).values()) for name in self.catalog.tags.columns()}

    def common_poses(self) -> list[CommonPose]:
        """Return the library's most common poses, each with its share and examples, the commonest first."""
        return common_poses(self.store)

    def make_query(self, subject: Subject, motion: bool = False, together: bool | None = None) -> Query:
        """Work out once what is to be searched for. Every method that takes a query accepts the result.

        Args:
            subject: A person, a hit, a classifier, a movement, two people or a REF.
            motion: Take the movement in the REF's range instead of one pose.
            together: Take two people instead of one.

        Returns:
            A `PoseQuery`, `PairQuery`, `MotionQuery` or `ClassifierQuery`.

        Raises:
            Error: The library is empty, or the REF shows nobody to search for.
        """
        return as_query(self.catalog, subject, motion, together)

    @_documents_options
    def query(self, query: Subject, top: int | None = SearchOptions.top, **options: Any) -> Hits:
        """Find the moments that are most like a person's pose, or that a classifier likes most.

        Args:
            query: A person, a hit, a REF, a pose from `load_pose`, a classifier, a row of `table`, a (17, 3)
                array of joints, or what `make_query` gave.
            top: See below.
            **options: See below.

        Returns:
            The hits, best first.

        Raises:
            Error: The library is empty, the query shows too little, or an option is wrong.
        """
        return search(self.catalog, self.make_query(query), SearchOptions(top, **options))

    @_documents_options
    def query_together(
        self, query: Sequence[Person] | AnyRef, top: int | None = SearchOptions.top, **options: Any
    ) -> Hits:
        """Find the moments in which two people are posed and placed as two of one frame are.

        Args:
            query: Two people of one frame, or a REF for the two whom it numbers or its most prominent.
            top: See below.
            **options: See below.

        Returns:
            The hits, best first, each with a `person` and a `partner`.

        Raises:
            Error: As for `query`, or the frame has fewer than two people.
        """
        return self.query(self.make_query(query, together=True), top, **options)

    @_documents_options
    def query_motion(
        self,
        path: Movement | AnyRef,
        start: float | None = None,
        end: float | None = None,
        top: int | None = SearchOptions.top,
        numbers: Sequence[int] = (),
        together: bool | None = None,
        **options: Any,
    ) -> Hits:
        """Find the stretches that go through the same movement, at half to double its speed.

        Args:
            path: What `movement` returned, or its first argument.
            start: As for `movement`.
            end: As for `movement`.
            top: See below.
            numbers: As for `movement`.
            together: As for `movement`.
            **options: See below; `descriptor`, `top_k` and `interval` do not apply.

        Returns:
            The hits, best first.

        Raises:
            Error: As for `query` and `movement`.
        """
        movement = path if isinstance(path, Movement) else self.movement(path, start, end, numbers, together)
        return self.query(movement, top, **options)

    @_documents_options
    def timelines(self, query: Subject, min_score: float | None = None, **options: Any) -> list[Timeline]:
        """Count a pose in each film, as `query --count` does.

        Args:
            query: One person's pose or a classifier, as for `query`.
            min_score: The score from which a hit counts; by default the query's own threshold.
            **options: See below; `top`, `per`, `per_film` and `other_shots` do not apply.

        Returns:
            A timeline for each file, with its hits' bounds, also where there is no hit.

        Raises:
            Error: As for `query`, or the query is a pair or a movement.
        """
        return timelines(self.catalog, self.make_query(query), SearchOptions(min_score=min_score, **options))

    @_documents_options
    def counts(
        self, query: Subject, by: str | None = None, unit: str | None = None, **options: Any
    ) -> Counts:
        """Count a pose in groups of films, as `query --count --by` does. `save_counts` draws the result.

        Args:
            query: One person's pose or a classifier, as for `query`.
            by: A column from `tag`, or "year:10" for bins of a number. Without it, each file has a row.
            unit: A column whose value makes several files one film, such as the title of reels or stills.
            **options: As for `timelines`.

        Returns:
            A dict for each group: `group`, `films`, `hits`, `seconds`, `in_view`, `share`, and the ends
            `low` and `high` of a 95% interval. `unfinished` counts any files that are not wholly indexed.

        Raises:
            Error: As for `timelines`, or a column is unknown.
        """
        grouping, asked = Grouping(self.catalog.tags, by, unit), self.make_query(query)
        methods = methods_of(self.catalog, asked, SearchOptions(**options))
        return grouping.counts(self.timelines(asked, **options), methods)

    def audit(
        self, name: str, sample: int = AUDIT_SIZE, table: AnyPath | None = None, seed: int = 0, **options: Any
    ) -> Audit:
        """Measure how far a classifier's count can be trusted, from a random sample that you judge.

        The same count gives the same sample. Answer it with `judge`, or with a `table`.

        Args:
            name: The classifier.
            sample: How many frames to draw. A larger sample holds a smaller one.
            table: A CSV file from `save_sample` with verdicts filled in, which are stored.
            seed: Another number gives another sample.
            **options: Those of the count, as for `timelines`.

        Returns:
            The `sample`, and the `precision`, `recall` and corrected `share` from the answers so far.

        Raises:
            Error: There is no such classifier, nobody is in view, or the table or an option is faulty.
        """
        drawn = audits.audit(self.catalog, self.classifier(name), SearchOptions(**options), sample, seed)
        if table is None:
            return drawn
        return self.judge(drawn, audits.read_answers(self.catalog, name, resolve_path(Path(table))))

    def judge(self, audit: Audit, answers: Mapping[Any, Answer | None]) -> Audit:
        """Store answers for an audit. Unlike verdicts, they change no classifier and no count.

        Args:
            audit: What `audit` or this method returned.
            answers: For people of its sample, or their REFs: "right" if they show the pose, "wrong" if
                not, "unsure", or None to take an answer back.

        Returns:
            The audit with these answers.

        Raises:
            Error: There is no such answer or stored person. Nothing is stored then.
        """
        return audits.judge(self.catalog, audit, answers)

    def train(
        self,
        name: str,
        positives: Iterable[Example] = (),
        negatives: Iterable[Example] | None = None,
        descriptor: str | None = None,
        parts: str | None = None,
        sample: bool | None = None,
        seed: int = 0,
        save: bool = True,
        detector: str | None = None,
        mirror: bool | None = None,
        table: AnyPath | None = None,
    ) -> Classifier:
        """Learn a pose from examples.

        Args:
            name: The classifier's name. Training a name again replaces its examples, and keeps its marks.
            positives: People, hits or REFs that show the pose. A range follows that person's track.
            negatives: Counterexamples, likewise.
            descriptor: As for `query`.
            parts: As for `query`; by default, the parts that most examples show.
            sample: Whether more counterexamples are drawn from the library; by default, if none are given.
            seed: For that sampling.
            save: Whether the classifier is stored in the library.
            detector: "root", "parts" or "sliding" learns a part-based model of the pixels, not a linear SVM.
            mirror: Whether mirror images match in its searches; by default as before, or as examples imply.
            table: A CSV file of more examples and counterexamples.

        Returns:
            The classifier, which `query` accepts.

        Raises:
            Error: An example cannot be read, or there is nothing to tell the examples from.
        """
        learning.check_name(name)
        right, wrong = examples.gather(self.catalog, name, positives, negatives or (), table)
        empty = learning.settings(
            descriptor, parts, mirror, not wrong if sample is None else sample, seed, detector
        )
        verdicts = learning.verdicts_on(self.catalog, right, wrong, empty.descriptor, marked=False)
        return learning.train(self.catalog, name, empty, verdicts, save)

    def mark(
        self,
        name: str,
        right: Iterable[Example] = (),
        wrong: Iterable[Example] = (),
        clear: Iterable[Example] = (),
        table: AnyPath | None = None,
    ) -> None:
        """Store verdicts for a classifier. They train it, and overrule its scores in every search and count.

        Args:
            name: The classifier.
            right: People, hits or REFs whose moments show the pose.
            wrong: Those whose moments do not.
            clear: Those whose verdicts are taken back.
            table: A CSV file of verdicts. If there is no classifier of this name, it is made from them.

        Raises:
            Error: There is no such classifier, a moment cannot be found, or no example would be left.
        """
        if table:
            verdict_tables.read_verdicts(self.catalog, name, resolve_path(Path(table)))
        learning.mark(self.catalog, name, right, wrong, clear)

    def verdicts(self, name: str) -> list[dict[str, Any]]:
        """List a classifier's examples and marks.

        Args:
            name: The classifier.

        Returns:
            A row for each, with `ref`, `verdict` ("right" or "wrong"), `given_as`, `start` and `end`.

        Raises:
            Error: There is no such classifier.
        """
        return verdict_tables.verdict_records(self.catalog, learning.unpacked(self.catalog, name))

    def save_verdicts(self, name: str, path: AnyPath) -> Path:
        """Write a classifier's verdicts as a CSV file, from which `mark` makes it again in any library.

        Args:
            name: The classifier.
            path: The file.

        Returns:
            The file's absolute path.

        Raises:
            Error: There is no such classifier, or the file may not be replaced.
        """
        from posesearch.export.saving import save_table

        return save_table(path, self.verdicts(name), self.stored)

    def refine(
        self,
        query: Subject,
        right: Iterable[Example] = (),
        wrong: Iterable[Example] = (),
        parts: str | None = None,
        mirror: bool | None = None,
    ) -> ClassifierQuery:
        """Improve a search with marks on its hits (relevance feedback). Nothing is stored.

        Args:
            query: One person's pose or a classifier, as for `query`.
            right: People who hold the pose.
            wrong: People who do not. Their moments are left out of the new query's hits.
            parts: As for `query`; a classifier keeps its own.
            mirror: As for `train`.

        Returns:
            A query whose `classifier` has learnt from the marks, and can be given to `save_classifier`.

        Raises:
            Error: The query is a pair or a movement.
        """
        return learning.refine(
            self.catalog, self.make_query(query), right, wrong, SearchOptions(parts=parts, mirror=mirror)
        )

    def classifiers(self) -> list[str]:
        """Return the names of the stored classifiers."""
        return self.catalog.classifiers.names()

    def classifier(self, name: str) -> Classifier:
        """Load a stored classifier. If its descriptor has changed, it is trained again from its examples.

        Args:
            name: Its name.

        Returns:
            The classifier, which `query` accepts.

        Raises:
            Error: The library has no classifier of that name.
        """
        return learning.load(self.catalog, name)

    def save_classifier(self, name: str, classifier: Classifier) -> Classifier:
        """Store a classifier. It replaces the examples of any other of that name, and keeps that one's marks.

        Args:
            name: The name to store it under.
            classifier: What `train` or `refine` gave.

        Returns:
            The classifier under its new name.

        Raises:
            Error: The name is empty or cannot be typed.
        """
        return learning.store(self.catalog, classifier, name)

    def remove_classifier(self, name: str) -> None:
        """Delete a stored classifier, with its verdicts and its audits.

        Args:
            name: Its name.

        Raises:
            Error: The library has no classifier of that name.
        """
        with self.store.writing():
            self.catalog.classifiers.remove(name)
            self.catalog.audits.remove(name)
