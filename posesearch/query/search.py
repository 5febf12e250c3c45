"""From a query and its options to hits: choose the scorer for the kind of query, and run the driver."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from posesearch.db.catalog import Catalog
from posesearch.errors import Error
from posesearch.estimation import PoseSequence
from posesearch.indexer.indexing import descriptor_index
from posesearch.pose.descriptors import DEFAULT, DESCRIPTORS, Probe, load_descriptor
from posesearch.pose.named import NamedFigure
from posesearch.pose.parts import compared_parts
from posesearch.pose.person import Person
from posesearch.pose.poses import Poses
from posesearch.query import resolve
from posesearch.query.classifiers import learning
from posesearch.query.classifiers.classifier import Classifier
from posesearch.query.classifiers.extents import classifier_scorer
from posesearch.query.classifiers.verdicts import Verdict, pins_of
from posesearch.query.engine import Scope, Scorer, best_matches
from posesearch.query.motion.descriptor import MotionDescriptor
from posesearch.query.motion.movement import Movement, movement_in, movement_ref
from posesearch.query.motion.search import MotionScorer
from posesearch.query.pairs.search import PairScorer
from posesearch.query.poses.coverage import TooLittleShown, check_coverage, whole_limbs
from posesearch.query.poses.frame_scores import FrameScorer, main_parts
from posesearch.query.poses.probes import pose_probe
from posesearch.query.poses.search import PoseScorer
from posesearch.query.ranking.framing import Framing
from posesearch.query.resolve.rows import subject_of_data
from posesearch.query.resolve.stored_people import hits_of
from posesearch.query.results import Hit, Hits
from posesearch.query.spec import (
    NOT_FOR_MOTION,
    ClassifierQuery,
    MotionQuery,
    PairQuery,
    PoseQuery,
    Query,
    SearchOptions,
)
from posesearch.refs import AnyRef, as_ref

Subject = (
    Query | Person | Hit | Classifier | Movement | Sequence[Person] | AnyRef | Mapping[str, Any] | np.ndarray
)

log = logging.getLogger(__name__)


def as_query(catalog: Catalog, subject: Subject, motion: bool = False, together: bool | None = None) -> Query:
    """Return the query that a person, a hit, a classifier, a movement, a row, joints or a REF stand for.

    A REF is a movement if `motion` is true, and a pair if `together` is or if it numbers two people.
    """
    if catalog.empty:
        raise Error(
            f"the library {catalog.store.path} is empty; add videos or pictures with `posesearch index`"
        )
    if isinstance(subject, Query):
        return subject
    if isinstance(subject, Classifier):
        return ClassifierQuery(learning.current(catalog, subject))
    if isinstance(subject, Movement):
        return MotionQuery(subject)
    if not isinstance(subject, Person | Hit):
        subject = subject_of_data(catalog, subject) or subject
    if isinstance(subject, NamedFigure) and not (motion or together):
        return PoseQuery(subject, subject.name)
    if isinstance(subject, Person | Hit) and not (motion or together):
        return PoseQuery(subject.person if isinstance(subject, Hit) else subject)
    if isinstance(subject, Person | list | tuple) and not motion:
        if not together:
            raise Error("a query is one person, not a list; choose one, as in people[0]")
        return PairQuery(resolve.checked_pair(subject))
    ref = as_ref(subject)  # type: ignore[arg-type]
    if motion:
        return MotionQuery(movement_in(catalog, movement_ref(ref, None, None, ()), together))
    if together or len(ref.numbers) == 2:
        return PairQuery(resolve.pair_in(catalog, ref))
    catalog.ann_index(DEFAULT).open_ahead()  # while the person is estimated
    return PoseQuery(resolve.person_in(catalog, ref))


def effective_options(query: Query, options: SearchOptions) -> SearchOptions:
    """Return the options with the descriptor, parts and mirroring that this query really uses."""
    descriptor = options.descriptor and DESCRIPTORS.spelling(options.descriptor)
    if isinstance(query, MotionQuery):
        options.refuse(NOT_FOR_MOTION, "a search for a movement")
        return replace(options, mirror=options.mirrors())
    if not isinstance(query, ClassifierQuery):
        return replace(options, descriptor=descriptor or DEFAULT, mirror=options.mirrors())
    classifier, parts = query.classifier, query.classifier.training_set.parts
    if descriptor not in (None, classifier.descriptor) or options.parts not in (None, parts):
        raise Error(
            f"{classifier.name!r} keeps the descriptor and parts that it was trained with; "
            "train it again to change them"
        )
    mirror = options.mirrors(classifier.one_sided)
    return replace(options, descriptor=classifier.descriptor, parts=parts, mirror=mirror)


def search(catalog: Catalog, query: Query, options: SearchOptions) -> Hits:
    """Return the hits of any kind of query."""
    options = effective_options(query, options)
    if note := checked_coverage(catalog, query, options):
        log.info("%s", note)
    # One hit more than is wanted tells whether `top` cuts off any that reach `min_score`.
    peek = options.top is not None and options.min_score is not None
    scope = scope_of(catalog, query, replace(options, top=options.top and options.top + peek))
    matches = best_matches(scorer_for(catalog, query, scope), scope)
    hits = hits_of(catalog.store, matches[: options.top], moving=isinstance(query, MotionQuery))
    found = Hits(hits, query.people, settings_of(catalog, query, options), query.name).ordered(options.order)
    found.note = note
    found.more = peek and len(matches) == scope.options.top
    return found


def settings_of(catalog: Catalog, query: Query, options: SearchOptions) -> dict[str, object]:
    """Return what an export records of a search.

    "threshold" is the score from which a hit counts as the pose. Only "min_score" leaves lower ones out.
    """
    kind: dict[str, object] = {"together": True} if isinstance(query, PairQuery) else {}
    if isinstance(query, MotionQuery):
        kind = {"motion": query.movement.span}
    judging = {
        "threshold": query.threshold if options.min_score is None else options.min_score,
        "verdicts": len(query.classifier.verdicts) if isinstance(query, ClassifierQuery) else 0,
    }
    given = {name: value for name, value in options.changed().items() if name != "top"}
    return judging | kind | {"estimator": catalog.estimator_label} | given


def scope_of(catalog: Catalog, query: Query, options: SearchOptions) -> Scope:
    """Return the files and shots that the options let a search look at."""
    own_shot = resolve.shot_of(catalog, query.people[0]) if options.other_shots and query.people else None
    return Scope(catalog.tracks, options, catalog.file_ids(options.films, options.where), own_shot)


def framing_of(catalog: Catalog, query: Query, options: SearchOptions) -> Framing | None:
    """Return where the query's person is in their frame, if the options ask to match that."""
    return Framing.of(catalog, query.people) if options.framing else None


def scorer_for(catalog: Catalog, query: Query, scope: Scope) -> Scorer:
    """Return the scorer for a query. The scope holds its effective options."""
    options = scope.options
    framing = framing_of(catalog, query, options)
    if isinstance(query, MotionQuery):
        ann_index = catalog.ann_index("motion", MotionDescriptor())
        return MotionScorer(catalog.store, scope, ann_index, query.movement, framing)
    name = options.descriptor or DEFAULT
    if isinstance(query, PairQuery):
        poses = [_query_poses(catalog, person, options) for person in query.people]
        return PairScorer(
            catalog.store, scope, descriptor_index(catalog, name), load_descriptor(name), poses, framing
        )
    frames = frame_scorer(catalog, query, options, framing)
    if isinstance(query, PoseQuery) and query.person.path and (options.per, name) == ("moment", DEFAULT):
        # The query's own moment is the pose by definition, however noisy the frames around it are.
        own = Verdict.of(catalog, PoseSequence.of(query.person), right=True, marked=False)
        frames = replace(frames, pins=pins_of(catalog, [own]))
    return PoseScorer(catalog.store, scope, catalog.ann_index(name), frames)


def frame_scorer(
    catalog: Catalog, query: PoseQuery | ClassifierQuery, options: SearchOptions, framing: Framing | None
) -> FrameScorer:
    """Return what scores frames for one person's pose, given the effective options."""
    name = options.descriptor or DEFAULT
    descriptor_index(catalog, name)
    if isinstance(query, PoseQuery):
        parts = main_parts(compared_parts(query.person.pose, options.parts))
        threshold = query.threshold if name == DEFAULT else 1.0  # only its scores are calibrated
        probe = probe_for(catalog, query, options)
        return FrameScorer(load_descriptor(name), probe, parts, threshold, options, framing=framing)
    classifier, features = query.classifier, None
    if classifier.model:
        from posesearch.query.classifiers.detectors import detector_scores

        features = partial(detector_scores, classifier, catalog.store)
    pins = pins_of(catalog, classifier.verdicts)
    return replace(classifier_scorer(classifier, options), pins=pins, framing=framing, features=features)


def checked_coverage(catalog: Catalog, query: Query, options: SearchOptions) -> str | None:
    """Refuse a filmed query that shows too little. A named pose is what it is, and HOG reads pixels."""
    if isinstance(query, MotionQuery):
        movement = query.movement
        if not whole_limbs(movement.samples.poses[movement.rows.ravel()], None).any():
            cause = f"{movement.ref} never shows a whole arm or leg, too little to tell movements apart"
            raise TooLittleShown(f"{cause}; choose a wider shot", None)
    if (
        not isinstance(query, PoseQuery)
        or isinstance(query.person, NamedFigure)
        or load_descriptor(options.descriptor or DEFAULT).needs_pixels
    ):
        return None
    return check_coverage(catalog, query.person, options.parts)


def probe_for(catalog: Catalog, query: PoseQuery | ClassifierQuery, options: SearchOptions) -> Probe:
    """Return the linear functions of the descriptor that score a pose."""
    options = effective_options(query, options)
    if isinstance(query, ClassifierQuery):
        return query.classifier.probe(options.mirror)
    descriptor = load_descriptor(options.descriptor or DEFAULT)
    return pose_probe(
        _query_poses(catalog, query.person, options), descriptor, options.parts, options.mirrors()
    )


def _query_poses(catalog: Catalog, person: Person, options: SearchOptions) -> Poses:
    interval = resolve.query_interval(catalog, person, options.interval)
    return resolve.poses_for(interval, options.descriptor or DEFAULT)
