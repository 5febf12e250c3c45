"""From the people and REFs that a user names to a classifier's training set."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from posesearch.db.catalog import Catalog
from posesearch.errors import Error
from posesearch.moments import PoseSequence
from posesearch.pose.descriptors import DEFAULT, DESCRIPTORS
from posesearch.pose.person import Person
from posesearch.pose.poses import Ints
from posesearch.query import resolve
from posesearch.query.classifiers.classifier import DETECTORS, Examples, TrainingSet
from posesearch.query.results import Hit
from posesearch.refs import AnyRef, as_ref

Example = Person | Hit | PoseSequence | AnyRef

FRAMES_AN_EXAMPLE = 12  # of a range, evenly spaced


def example_frames(catalog: Catalog, example: Example) -> PoseSequence:
    """Return the frames that an example stands for: one, or for a range a few along that person's track."""
    example = example.person if isinstance(example, Hit) else example
    if isinstance(example, PoseSequence | Person):
        return example if isinstance(example, PoseSequence) else PoseSequence.of(example)
    ref = as_ref(example)
    person = resolve.person_in(catalog, ref)
    if ref.start is None or ref.end is None:
        return PoseSequence.of(person)
    sequence = resolve.sequence_of(catalog, person, ref.start, ref.end)
    return sequence[:: -(-len(sequence.times) // FRAMES_AN_EXAMPLE)]


def frames_of_each(catalog: Catalog, examples: Iterable[Example]) -> list[PoseSequence]:
    """Return `example_frames` for each of a list of examples."""
    if isinstance(examples, str) or not isinstance(examples, Iterable):
        raise Error("examples come as a list; put brackets around a single one")
    return [example_frames(catalog, example) for example in examples]


def empty_training_set(
    descriptor: str | None, parts: str | None, sample: bool, seed: int = 0, detector: str | None = None
) -> TrainingSet:
    """Return a training set with these settings and no examples yet."""
    name = DESCRIPTORS.spelling(descriptor or ("hog" if detector else DEFAULT))
    if detector not in (None, *DETECTORS):
        raise Error(f"there is no detector named {detector!r}; choose one of {', '.join(DETECTORS)}")
    if detector and (name != "hog" or parts):
        raise Error("a detector reads the HOG of the whole upper body; leave out the descriptor and parts")
    return TrainingSet(
        name, Examples.of([]), Examples.of([]), sample, np.zeros(0, int), parts, seed, detector
    )


def with_examples(
    catalog: Catalog, training_set: TrainingSet, positives: list[PoseSequence], negatives: list[PoseSequence]
) -> TrainingSet:
    """Return a training set with more examples."""
    right, wrong = (
        Examples.of([*known.each(), *(resolve.poses_for(new, training_set.descriptor) for new in added)])
        for known, added in ((training_set.positives, positives), (training_set.negatives, negatives))
    )
    own_tracks = np.union1d(training_set.own_tracks, _tracks_during(catalog, positives))
    return replace(training_set, positives=right, negatives=wrong, own_tracks=own_tracks)


def _tracks_during(catalog: Catalog, sequences: list[PoseSequence]) -> Ints:
    spans = [
        (file.id, each.times[0], each.times[-1]) for each in sequences if (file := catalog.stored(each.path))
    ]
    files, starts, ends = np.reshape(spans, (-1, 3)).T
    pieces = catalog.tracks.during(files.astype(int), starts, ends)[:, 1]
    return np.unique(catalog.tracks.load(pieces).pieces["track"])
