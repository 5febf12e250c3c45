"""The public facade: a library of indexed files, and everything that can be asked of it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from posesearch.analysis.counts import LIKE, Timeline, timelines
from posesearch.collection import AnyRef, Paths, as_ref
from posesearch.db.ann.index import AnnIndex
from posesearch.db.classifiers import StoredClassifiers
from posesearch.errors import Error
from posesearch.export import Hits
from posesearch.moments import PoseSequence
from posesearch.pose.descriptors import DEFAULT, DESCRIPTORS, Probe, load_descriptor
from posesearch.pose.parts import compared_parts
from posesearch.pose.person import Person
from posesearch.pose.poses import Poses
from posesearch.query.classifiers.classifier import DETECTORS, Classifier, Examples, TrainingSet
from posesearch.query.engine import Search, Wanted
from posesearch.query.motion.movement import Movement
from posesearch.query.motion.search import MotionDescriptor, MotionSearch
from posesearch.query.motion.template import Template
from posesearch.query.pairs.search import PairSearch
from posesearch.query.people import hits_of
from posesearch.query.probes import pose_probe
from posesearch.query.results import Hit
from posesearch.subjects import Subjects

Query = Person | Hit | Classifier | AnyRef
Example = Person | Hit | PoseSequence | AnyRef

FRAMES_AN_EXAMPLE = 12  # of a range, evenly spaced


class Library(Subjects):
    def info(self) -> dict[str, Any]:
        facts = {"path": str(self.path), "estimator": self.estimator}
        return facts | self.store.counts() | {"classifiers": self.classifiers()}

    def query(
        self,
        query: Query,
        top: int | None = 20,
        per: str = "moment",
        descriptor: str | None = None,
        parts: str | None = None,
        mirror: bool | None = None,
        top_k: int = 10,
        interval: int = 5,
        min_score: float | None = None,
        films: Paths | None = None,
        per_film: int | None = None,
        other_shots: bool = False,
    ) -> Hits:
        """The moments most like a person's pose, or that a classifier likes most, best first.

        `top=None` ranks everything exactly. `films` limits the search to some files or folders, and
        `other_shots` leaves out the query's own.
        """
        query = self._subject(query)
        own_shot = self.shot_of(query) if other_shots and isinstance(query, Person) else None
        wanted = Wanted(top, per, top_k, min_score, self.file_ids(films), per_film, own_shot)
        hits = hits_of(self.store, self._search(wanted, query, descriptor, parts, mirror, interval).run())
        settings = {"per": per, "parts": parts, "mirror": mirror, "top_k": top_k, "min_score": min_score}
        if isinstance(query, Classifier):
            return Hits(hits, None, {"descriptor": query.descriptor} | settings, query.name)
        return Hits(hits, query, {"descriptor": descriptor or DEFAULT, "interval": interval} | settings)

    def query_together(
        self,
        query: Sequence[Person] | AnyRef,
        top: int | None = 20,
        per: str = "moment",
        descriptor: str | None = None,
        parts: str | None = None,
        mirror: bool | None = None,
        top_k: int = 10,
        interval: int = 5,
        min_score: float | None = None,
        films: Paths | None = None,
        per_film: int | None = None,
        other_shots: bool = False,
    ) -> Hits:
        """The moments in which two people are posed and placed as two of one frame are, best first."""
        self._refuse_if_empty()
        pair, name = self.pair(query), DESCRIPTORS.spelling(descriptor or DEFAULT)
        own_shot = self.shot_of(pair[0]) if other_shots else None
        wanted = Wanted(top, per, top_k, min_score, self.file_ids(films), per_film, own_shot)
        poses = [_described(self._interval(person, interval), name) for person in pair]
        search = PairSearch(
            self.store, self.vectors(name), wanted, load_descriptor(name), poses, parts, mirror
        )
        settings = {"per": per, "parts": parts, "mirror": mirror, "top_k": top_k, "min_score": min_score}
        return Hits(
            hits_of(self.store, search.run()), pair, {"together": True, "descriptor": name} | settings
        )

    def query_motion(
        self,
        path: Movement | AnyRef,
        start: float | None = None,
        end: float | None = None,
        top: int | None = 20,
        numbers: Sequence[int] = (),
        together: bool | None = None,
        per: str = "moment",
        parts: str | None = None,
        mirror: bool | None = None,
        min_score: float | None = None,
        films: Paths | None = None,
        per_film: int | None = None,
        other_shots: bool = False,
    ) -> Hits:
        """The stretches that go through the same movement, at half to double its speed, best first.

        The first arguments are those of `movement`. `top=None` aligns the query with every track.
        """
        self._refuse_if_empty()
        movement = path if isinstance(path, Movement) else self.movement(path, start, end, numbers, together)
        own_shot = self.shot_of(movement.people[0]) if other_shots else None
        wanted = Wanted(top, per, 1, min_score, self.file_ids(films), per_film, own_shot)
        if "motion" not in self._vectors:
            self._vectors["motion"] = AnnIndex(self.store, "motion", MotionDescriptor())
        template = Template(movement.samples, movement.rows, parts, mirror)
        matches = MotionSearch(self.store, self._vectors["motion"], wanted, template).run()
        settings = {
            "motion": movement.span,
            "per": per,
            "parts": parts,
            "mirror": mirror,
            "min_score": min_score,
        }
        return Hits(hits_of(self.store, matches, moving=True), movement.people, settings)

    def timelines(
        self,
        query: Query,
        min_score: float | None = None,
        descriptor: str | None = None,
        parts: str | None = None,
        mirror: bool | None = None,
        top_k: int = 10,
        interval: int = 5,
        films: Paths | None = None,
    ) -> list[Timeline]:
        """Each file's moments that score at least `min_score`: by default 0.8, or 0.5 for a classifier."""
        query, ids = self._subject(query), self.file_ids(films)
        search = self._search(
            Wanted(None, top_k=top_k, files=ids), query, descriptor, parts, mirror, interval
        )
        if isinstance(query, Classifier):
            weights, usual = compared_parts(query.training_set.positives.poses, query.training_set.parts), 0.5
        else:
            weights, usual = compared_parts(query.pose, parts), LIKE
        files = self.files() if ids is None else list(self._files.by_id(ids).values())
        return timelines(search, files, weights, usual if min_score is None else min_score)

    def _search(self, wanted: Wanted, query: Person | Classifier, *asked: Any) -> Search:
        name, probe = self.probe(query, *asked)
        scorer = None
        if isinstance(query, Classifier) and query.model:
            from posesearch.query.classifiers.detectors import detector_scores

            scorer = partial(detector_scores, query, self.store)
        return Search(self._tracks, self.vectors(name), load_descriptor(name), probe, wanted, scorer)

    def _subject(self, query: Query) -> Person | Classifier:
        self._refuse_if_empty()
        if isinstance(query, list):
            raise Error("a query is one person, not a list; choose one, as in people[0]")
        query = query.person if isinstance(query, Hit) else query
        return query if isinstance(query, Person | Classifier) else self.person(query)

    def probe(
        self,
        query: Query,
        descriptor: str | None = None,
        parts: str | None = None,
        mirror: bool | None = None,
        interval: int = 5,
    ) -> tuple[str, Probe]:
        """The descriptor to search, and what to look for in it."""
        query, name = self._subject(query), descriptor and DESCRIPTORS.spelling(descriptor)
        if isinstance(query, Classifier):
            if name not in (None, query.descriptor) or parts not in (None, query.training_set.parts):
                raise Error(
                    f"{query.name!r} keeps the descriptor and parts that it was trained with; "
                    "train it again to change them"
                )
            return query.descriptor, query.probe(mirror)
        name = name or DEFAULT
        return name, pose_probe(
            _described(self._interval(query, interval), name), load_descriptor(name), parts, mirror
        )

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
    ) -> Classifier:
        """Learn a pose from people, or from REFs, of which a range follows that person's track.

        Negatives are sampled from the library if none are given, or if `sample` is true. With a
        `detector` (root, parts or sliding) a part-based model of the pixels is learnt, not a linear SVM.
        """
        if not name.strip():
            raise Error("a classifier needs a name, such as hips")
        chosen = DESCRIPTORS.spelling(descriptor or ("hog" if detector else DEFAULT))
        if detector not in (None, *DETECTORS):
            raise Error(f"there is no detector named {detector!r}; choose one of {', '.join(DETECTORS)}")
        if detector and (chosen != "hog" or parts):
            raise Error(
                "a detector reads the HOG of the whole upper body; leave out the descriptor and parts"
            )
        wanted, unwanted = self._examples(positives), self._examples(negatives or ())
        if not wanted:
            raise Error(f"{name!r} has no examples; name some moments that show the pose")
        sample = not unwanted if sample is None else sample
        right, wrong = (
            Examples.of([_described(passage, chosen) for passage in group]) for group in (wanted, unwanted)
        )
        own_tracks = self._tracks_during(wanted if sample else [])
        training_set = TrainingSet(chosen, right, wrong, sample, own_tracks, parts, seed, detector)
        return self._learn(name, training_set, save)

    def _examples(self, group: Iterable[Example]) -> list[PoseSequence]:
        if isinstance(group, str) or not isinstance(group, Iterable):
            raise Error("examples come as a list; put brackets around a single one")
        return [self.example(example) for example in group]

    def example(self, example: Example) -> PoseSequence:
        """The frames that an example stands for."""
        example = example.person if isinstance(example, Hit) else example
        if isinstance(example, PoseSequence | Person):
            return example if isinstance(example, PoseSequence) else PoseSequence.of(example)
        ref = as_ref(example)
        person = self.person(ref)
        if ref.start is None or ref.end is None:
            return PoseSequence.of(person)
        passage = self.passage(person, ref.start, ref.end)
        return passage[:: -(-len(passage.times) // FRAMES_AN_EXAMPLE)]

    def _tracks_during(self, passages: list[PoseSequence]) -> np.ndarray:
        spans = [(file.id, p.times[0], p.times[-1]) for p in passages if (file := self.stored(p.path))]
        files, starts, ends = np.reshape(spans, (-1, 3)).T
        return np.unique(
            self._tracks.load(self._tracks.during(files.astype(int), starts, ends)[:, 1]).pieces["track"]
        )

    def _learn(self, name: str, training_set: TrainingSet, save: bool) -> Classifier:
        from posesearch.query.classifiers.training import train

        if training_set.sample:
            self.vectors(training_set.descriptor)
        if training_set.detector:
            from posesearch.query.classifiers.detector_training import train_detector

            classifier = train_detector(name, training_set, self.store)
        else:
            classifier = train(name, training_set, self._tracks)
        if save:
            StoredClassifiers(self.store).save(name, *classifier.packed())
        return classifier

    def classifiers(self) -> list[str]:
        return StoredClassifiers(self.store).names()

    def classifier(self, name: str) -> Classifier:
        """A stored classifier. If its descriptor has changed since, it is trained again from its examples."""
        kept = Classifier.unpacked(name, *StoredClassifiers(self.store).load(name))
        current = kept.version == load_descriptor(kept.descriptor).version
        return kept if current else self._learn(name, kept.training_set, save=True)

    def remove_classifier(self, name: str) -> None:
        StoredClassifiers(self.store).remove(name)


def _described(passage: PoseSequence, descriptor: str) -> Poses:
    """The passage's poses, with all that a descriptor reads."""
    if not load_descriptor(descriptor).needs_pixels:
        return passage.poses
    from posesearch.indexer.appearances import appearances

    if passage.path is None:
        raise Error("HOG compares pixels, and this pose comes from no picture; choose another descriptor")
    return replace(passage.poses, appearance=appearances(passage.path, passage.times, passage.poses))
