"""How long a marked moment lasts: the user names one frame, and means the whole stance around it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from posesearch.db.catalog import Catalog
from posesearch.media.files import PICTURE_SUFFIXES
from posesearch.pose.descriptors import DEFAULT, load_descriptor
from posesearch.pose.parts import compared_parts
from posesearch.pose.poses import Poses
from posesearch.query.classifiers.classifier import Classifier
from posesearch.query.classifiers.verdicts import Verdict, pins_of
from posesearch.query.poses.frame_scores import FrameScorer, main_parts
from posesearch.query.poses.probes import pose_probe
from posesearch.query.ranking import rank
from posesearch.query.spec import CLASSIFIER_THRESHOLD, POSE_THRESHOLD, SearchOptions

LONGEST_REACH = 300.0  # seconds either way from the marked frame


def classifier_scorer(classifier: Classifier, options: SearchOptions) -> FrameScorer:
    """Return the scorer of frames for a classifier, without its verdicts."""
    training_set = classifier.training_set
    parts = main_parts(compared_parts(training_set.positives.poses, training_set.parts))
    options = replace(options, mirror=options.mirrors(classifier.one_sided))
    descriptor, probe = load_descriptor(classifier.descriptor), classifier.probe(options.mirrors())
    return FrameScorer(descriptor, probe, parts, CLASSIFIER_THRESHOLD, options)


def pose_scorer(pose: Poses, options: SearchOptions) -> FrameScorer:
    """Return the scorer of frames for one pose, under the default descriptor."""
    descriptor, parts = load_descriptor(DEFAULT), main_parts(compared_parts(pose, options.parts))
    probe = pose_probe(pose, descriptor, options.parts, options.mirrors())
    return FrameScorer(descriptor, probe, parts, POSE_THRESHOLD, options)


def is_video_frame(verdict: Verdict) -> bool:
    """Return whether a verdict is on one frame of a video, and has yet to be widened to its moment."""
    path = verdict.path
    return verdict.start == verdict.end and path is not None and path.suffix.lower() not in PICTURE_SUFFIXES


def with_extents(catalog: Catalog, verdicts: Sequence[Verdict], judged: FrameScorer | None) -> list[Verdict]:
    """Widen each verdict on one frame of a video to its moment.

    That is the hit in which the `judged` scorer has that frame, and the time for which the pose stays alike.
    """
    result = list(verdicts)
    single = [number for number, verdict in enumerate(verdicts) if is_video_frame(verdict)]
    wide = [
        replace(
            verdicts[n],
            right=True,
            start=verdicts[n].time - LONGEST_REACH,
            end=verdicts[n].time + LONGEST_REACH,
        )
        for n in single
    ]
    around = pins_of(catalog, wide)
    frames = around.known.copy()
    frames["start"] = frames["end"] = frames["time"]
    for row in np.flatnonzero(around.tracks):
        verdict, ids = verdicts[single[row]], around.pieces[around.numbers == row]
        tracks = catalog.tracks.load(ids, bool(judged and judged.descriptor.needs_pixels))
        if not len(tracks) or not tracks.pieces["rate"].any():
            continue
        pins = replace(around, known=frames, numbers=np.full(len(ids), row), pieces=ids)
        scorers = [pose_scorer(verdict.pose, SearchOptions(mirror=False)), *([judged] if judged else [])]
        matches = np.concatenate(
            [rank(tracks, replace(each, pins=pins)(tracks), SearchOptions()) for each in scorers]
        )
        own = matches[matches["pinned"]]
        if judged and not verdict.right:
            # A hit under the threshold is listed too. A right mark is kept short there, as it adds to counts.
            listed = rank(tracks, judged(tracks), SearchOptions(), everybody=True)
            own = np.append(own, listed[(listed["start"] <= verdict.time) & (verdict.time < listed["end"])])
        start, end = own["start"].min(initial=verdict.time), own["end"].max(initial=verdict.time)
        result[single[row]] = replace(verdict, start=float(start), end=float(end))
    return result
