"""Training a library's classifiers from examples and from marks on hits, storing them and loading them."""

from collections.abc import Iterable
from dataclasses import replace

from posesearch.db.catalog import Catalog
from posesearch.errors import Error
from posesearch.indexer.indexing import descriptor_index
from posesearch.pose.descriptors import load_descriptor
from posesearch.pose.person import Person
from posesearch.query.classifiers.classifier import Classifier, TrainingSet
from posesearch.query.classifiers.examples import empty_training_set, frames_of_each, with_examples
from posesearch.query.spec import ClassifierQuery, PoseQuery, Query


def fit(catalog: Catalog, name: str, training_set: TrainingSet) -> Classifier:
    """Train the kind of classifier that a training set asks for."""
    from posesearch.query.classifiers.feedback import blend_with_rocchio
    from posesearch.query.classifiers.training import train

    if not len(training_set.positives):
        raise Error(f"{name!r} has no examples; name some moments that show the pose")
    if training_set.sample:
        descriptor_index(catalog, training_set.descriptor)
    if training_set.detector:
        from posesearch.query.classifiers.detector_training import train_detector

        return train_detector(name, training_set, catalog.store)
    classifier = train(name, training_set, catalog.tracks)
    return blend_with_rocchio(classifier) if training_set.rocchio else classifier


def refine(
    catalog: Catalog, query: Query, right: Iterable[Person], wrong: Iterable[Person], parts: str | None
) -> ClassifierQuery:
    """Learn from marks on a query's hits, and from the pose or the examples that the query began with."""
    right, wrong = list(right), tuple(wrong)
    origin: PoseQuery | None
    if isinstance(query, PoseQuery):
        name, origin, right = "marks", query, [query.person, *right]
        base = empty_training_set(None, parts, sample=True)
    elif isinstance(query, ClassifierQuery):
        name, origin, base = query.classifier.name, query.origin, query.classifier.training_set
    else:
        raise Error("only hits for one person's pose can be marked; search for that")
    marked = with_examples(catalog, base, frames_of_each(catalog, right), frames_of_each(catalog, wrong))
    return ClassifierQuery(fit(catalog, name, replace(marked, sample=True, rocchio=True)), origin, wrong)


def save(catalog: Catalog, classifier: Classifier, name: str) -> Classifier:
    """Store a classifier under a name, in place of any other of that name."""
    check_name(name)
    catalog.classifiers.save(name, *classifier.packed())
    return replace(classifier, name=name)


def check_name(name: str) -> None:
    """Raise an Error unless a classifier's name can be typed."""
    if not name.strip():
        raise Error("a classifier needs a name, such as hips")
    if "\0" in name or any("\ud800" <= letter <= "\udfff" for letter in name):
        raise Error("that name holds a character that cannot be typed; choose another")


def load(catalog: Catalog, name: str) -> Classifier:
    """Return a stored classifier. If its descriptor has changed since, it is first trained again."""
    stored = Classifier.unpacked(name, *catalog.classifiers.load(name))
    if stored.version == load_descriptor(stored.descriptor).version:
        return stored
    return save(catalog, fit(catalog, name, stored.training_set), name)
