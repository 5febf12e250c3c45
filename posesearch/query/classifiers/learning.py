"""Training a library's classifiers from examples and marks, storing them and loading them."""

import hashlib
import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from posesearch.db.catalog import Catalog
from posesearch.errors import Error
from posesearch.estimation import PoseSequence
from posesearch.indexer.indexing import descriptor_index
from posesearch.pose.descriptors import DEFAULT, DESCRIPTORS, load_descriptor
from posesearch.query import resolve
from posesearch.query.classifiers.classifier import DETECTORS, Classifier, Examples, TrainingSet
from posesearch.query.classifiers.examples import FRAMES_AN_EXAMPLE, Example, frames_of_each
from posesearch.query.classifiers.extents import classifier_scorer, is_video_frame, pose_scorer, with_extents
from posesearch.query.classifiers.verdicts import Verdict, covering, merged, pins_of
from posesearch.query.poses.frame_scores import FrameScorer
from posesearch.query.spec import ClassifierQuery, PoseQuery, Query, SearchOptions

log = logging.getLogger(__name__)


def settings(
    descriptor: str | None,
    parts: str | None,
    mirror: bool | None,
    sample: bool = True,
    seed: int = 0,
    detector: str | None = None,
) -> TrainingSet:
    """Return a training set with these settings and no examples yet."""
    name = DESCRIPTORS.spelling(descriptor or ("hog" if detector else DEFAULT))
    if detector not in (None, *DETECTORS):
        raise Error(f"there is no detector named {detector!r}; choose one of {', '.join(DETECTORS)}")
    if detector and (name != "hog" or parts):
        raise Error("a detector reads the HOG of the whole upper body; leave out the descriptor and parts")
    none = Examples.of([])
    return TrainingSet(name, none, none, sample, np.zeros(0, int), parts, seed, detector, mirror=mirror)


def verdicts_on(
    catalog: Catalog, right: Iterable[Example], wrong: Iterable[Example], descriptor: str, marked: bool
) -> list[Verdict]:
    """Return a verdict for each example. A range is trained on by a few of its frames."""
    verdicts = []
    for is_right, examples in ((True, right), (False, wrong)):
        for frames in frames_of_each(catalog, examples):
            whole = Verdict.of(catalog, frames, is_right, marked)
            some = frames[:: -(-len(frames.times) // FRAMES_AN_EXAMPLE)]
            time = float(some.times[len(some.times) // 2])
            verdicts.append(replace(whole, poses=resolve.poses_for(some, descriptor), time=time))
    return verdicts


def train(catalog: Catalog, name: str, empty: TrainingSet, examples: list[Verdict], save: bool) -> Classifier:
    """Learn a pose from examples. If it is to be saved, the name's marks and mirror setting are kept."""
    check_name(name)
    marks: list[Verdict] = []
    if save and (before := _stored(catalog, name)):
        marks = [verdict for verdict in before.verdicts if verdict.marked]
        empty = replace(empty, mirror=before.training_set.mirror if empty.mirror is None else empty.mirror)
    verdicts = merged(catalog, merged(catalog, [], examples), marks)
    verdicts = [_for_descriptor(catalog, verdict, empty.descriptor) for verdict in verdicts]
    if overruled := [
        example.where
        for example, rows in zip(examples, covering(catalog, verdicts, examples), strict=True)
        if not any(verdicts[row].right == example.right for row in rows)
    ]:
        log.warning(
            "Left out %d of the examples, such as %s: a counterexample or a mark contradicts each, "
            "and a mark stands until `mark --clear`",
            len(overruled),
            overruled[0],
        )
    classifier = _widened(catalog, fit(catalog, name, empty.with_verdicts(verdicts)))
    classifier = replace(classifier, lineage=_lineage(classifier))
    return store(catalog, classifier, name) if save else classifier


def fit(catalog: Catalog, name: str, training_set: TrainingSet) -> Classifier:
    """Train the kind of classifier that a training set asks for."""
    from posesearch.query.classifiers import training

    if not len(training_set.positives):
        raise Error(f"{name!r} has no examples; name some moments that show the pose")
    if training_set.sample:
        descriptor_index(catalog, training_set.descriptor)
        own = catalog.tracks.load(np.unique(pins_of(catalog, training_set.verdicts).right_pieces())).pieces[
            "track"
        ]
        training_set = replace(training_set, own_tracks=np.union1d(training_set.own_tracks, own))
    if training_set.detector:
        from posesearch.query.classifiers.detector_training import train_detector

        classifier = train_detector(name, training_set, catalog.store)
    else:
        classifier = training.train(name, training_set, catalog.tracks)
    return (
        classifier if training_set.mirror is None else replace(classifier, one_sided=not training_set.mirror)
    )


def refine(
    catalog: Catalog, query: Query, right: Iterable[Example], wrong: Iterable[Example], options: SearchOptions
) -> ClassifierQuery:
    """Learn from marks on a query's hits, and from the pose or the verdicts that the query began with."""
    origin: PoseQuery | None
    judged: FrameScorer | None
    if isinstance(query, PoseQuery):
        name, origin, lineage, judged = "marks", query, "", pose_scorer(query.person.pose, options)
        base = settings(None, options.parts, options.mirror)
        earlier = with_extents(
            catalog, verdicts_on(catalog, [query.person], [], DEFAULT, marked=False), judged
        )
    elif isinstance(query, ClassifierQuery):
        classifier, origin = query.classifier, query.origin
        name, lineage, judged, earlier = (
            classifier.name,
            classifier.lineage,
            judged_by(classifier),
            list(classifier.verdicts),
        )
        mirror = classifier.training_set.mirror if options.mirror is None else options.mirror
        base = replace(classifier.training_set, mirror=mirror)
    else:
        raise Error("only hits for one person's pose can be marked; search for that")
    marks = with_extents(catalog, verdicts_on(catalog, right, wrong, base.descriptor, marked=True), judged)
    refined = fit(catalog, name, base.with_verdicts(merged(catalog, earlier, marks)))
    return ClassifierQuery(replace(refined, lineage=lineage or _lineage(refined)), origin)


def mark(
    catalog: Catalog, name: str, right: Iterable[Example], wrong: Iterable[Example], clear: Iterable[Example]
) -> None:
    """Store marks for a classifier, and take others back. It is trained again when it is next used."""
    classifier = unpacked(catalog, name)
    if classifier.version != load_descriptor(classifier.descriptor).version:
        classifier = load(catalog, name)
    marks = verdicts_on(catalog, right, wrong, classifier.descriptor, marked=True)
    cleared = verdicts_on(catalog, clear, [], DEFAULT, marked=True)
    if marks or cleared:
        add_verdicts(catalog, name, with_extents(catalog, marks, judged_by(classifier)), cleared)


def add_verdicts(
    catalog: Catalog, name: str, added: Sequence[Verdict], cleared: Sequence[Verdict] = ()
) -> None:
    """Change a stored classifier's verdicts, all or not at all."""
    with catalog.store.writing():
        classifier = unpacked(catalog, name)
        covered = covering(catalog, classifier.verdicts, cleared)
        for moment, rows in zip(cleared, covered, strict=True):
            if not rows:
                log.warning("%s has no verdict to take back at %s", name, moment.where)
        gone = {row for rows in covered for row in rows}
        kept = [verdict for row, verdict in enumerate(classifier.verdicts) if row not in gone]
        verdicts = [
            _for_descriptor(catalog, verdict, classifier.descriptor)
            for verdict in merged(catalog, kept, added)
        ]
        if not any(verdict.right for verdict in verdicts):
            raise Error(f"{name!r} would have no example left; mark another moment right first, or remove it")
        training_set = classifier.training_set.with_verdicts(verdicts)
        if not training_set.sample and not len(training_set.negatives):
            training_set = replace(training_set, sample=True)
        catalog.classifiers.save(name, *replace(classifier, training_set=training_set, stale=True).packed())


def store(catalog: Catalog, classifier: Classifier, name: str) -> Classifier:
    """Store a classifier under a name. It replaces the examples of another of that name, not its marks."""
    check_name(name)
    with catalog.store.writing():
        before = _stored(catalog, name)
        marks = [verdict for verdict in before.verdicts if verdict.marked] if before else []
        own = covering(catalog, [verdict for verdict in classifier.verdicts if verdict.marked], marks)
        catalog.classifiers.save(name, *classifier.packed())
        if others := [mark for mark, rows in zip(marks, own, strict=True) if not rows]:
            add_verdicts(catalog, name, others)
    return load(catalog, name)


def load(catalog: Catalog, name: str) -> Classifier:
    """Return a stored classifier, brought up to date.

    It is trained again if its verdicts or its descriptor have changed. A verdict on a frame that has been
    indexed since is widened to its moment.
    """
    before = catalog.classifiers.load(name)
    fresh = stored = Classifier.unpacked(name, *before)
    if stored.stale or stored.version != load_descriptor(stored.descriptor).version:
        fresh = replace(fit(catalog, name, stored.training_set), lineage=stored.lineage, saved=True)
    if any(map(is_video_frame, fresh.verdicts)):
        fresh = _widened(catalog, fresh)
    if fresh is not stored:
        with suppress(Error), catalog.store.writing():  # a read-only library does all this each time
            if catalog.classifiers.load(name)[0] == before[0]:  # or somebody has marked more meanwhile
                catalog.classifiers.save(name, *fresh.packed())
    return fresh


def _widened(catalog: Catalog, classifier: Classifier) -> Classifier:
    """Return a classifier with its verdicts `with_extents`; the same object if that changes none."""
    wide = tuple(with_extents(catalog, classifier.verdicts, judged_by(classifier)))
    if wide == classifier.verdicts:
        return classifier
    return replace(classifier, training_set=replace(classifier.training_set, verdicts=wide))


def current(catalog: Catalog, classifier: Classifier) -> Classifier:
    """Return a stored classifier as it is now, with the marks that were made since it was loaded."""
    stored = _stored(catalog, classifier.name) if classifier.saved else None
    if stored is None or stored.lineage != classifier.lineage:
        return classifier
    if stored.stale:
        return load(catalog, classifier.name)
    # A read-only library keeps a classifier of an older descriptor, which `load` has trained again.
    return stored if stored.version == classifier.version else classifier


def check_name(name: str) -> None:
    """Raise an Error unless a classifier's name can be typed."""
    if not name.strip():
        raise Error("a classifier needs a name, such as hips")
    if "\0" in name or any("\ud800" <= letter <= "\udfff" for letter in name):
        raise Error("that name holds a character that cannot be typed; choose another")


def unpacked(catalog: Catalog, name: str) -> Classifier:
    """Return a stored classifier as it is, even if it is due to be trained again."""
    return Classifier.unpacked(name, *catalog.classifiers.load(name))


def _stored(catalog: Catalog, name: str) -> Classifier | None:
    return unpacked(catalog, name) if name in catalog.classifiers.names() else None


def _lineage(classifier: Classifier) -> str:
    return hashlib.sha256(
        classifier.weights.tobytes() + classifier.training_set.positives.poses.points.tobytes()
    ).hexdigest()[:16]


def judged_by(classifier: Classifier) -> FrameScorer | None:
    """Return the scorer whose hits a mark is about. A detector's would have to read the film."""
    return None if classifier.model else classifier_scorer(classifier, SearchOptions())


def _for_descriptor(catalog: Catalog, verdict: Verdict, descriptor: str) -> Verdict:
    """Return a verdict with the HOG features that a descriptor may read, from its frame at `time`."""
    if not load_descriptor(descriptor).needs_pixels or verdict.poses.appearance is not None:
        return verdict
    file = catalog.files.by_digest(verdict.digest) if verdict.digest else None
    if not (path := file.path if file else verdict.path) or (not file and verdict.digest):
        raise Error(
            f"{descriptor} compares pixels, and the library lacks the footage of "
            f"{verdict.where if path else 'an example'}; index it, or choose another descriptor"
        )
    frame = PoseSequence(
        path,
        np.array([verdict.time]),
        verdict.pose,
        file.content if file else None,
    )
    return replace(verdict, poses=resolve.poses_for(frame, descriptor))
