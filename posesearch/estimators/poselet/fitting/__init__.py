"""Learning the poselet estimator from annotated pictures."""

import logging
from collections.abc import Sequence

import numpy as np

from posesearch.estimators.pictorial import PictorialEstimator
from posesearch.estimators.pictorial.fitting.alignment import align_examples, align_upper_bodies
from posesearch.estimators.pictorial.fitting.examples import MIN_EXAMPLES, Example, pictures, require_enough
from posesearch.estimators.pictorial.fitting.priors import AlignedExamples
from posesearch.estimators.poselet import PoseletModel
from posesearch.estimators.poselet.fitting.parser import fit_parser
from posesearch.estimators.poselet.legs import body_window

log = logging.getLogger(__name__)

FULL_RESOLUTION = 12  # cells to a window's height: a whole body then fits an area like the upper body's


def fit(examples: Sequence[Example]) -> PoseletModel:
    """Learn an upper-body model and, if enough people have annotated legs, a full-body one.

    The upper body is learnt from people with annotated heads, if there are enough of them.

    Raises:
        Error: Too few of the people are upright.
    """
    upright = require_enough([example for example in examples if example.upright], "upright people")
    headed = [example for example in upright if example.has_head]
    log.info("Detecting the training people")
    people = align_upper_bodies(
        headed if len(headed) >= MIN_EXAMPLES else upright, PictorialEstimator().model.detector
    )
    parsers = {"upper": fit_parser(people)}
    if len(whole := [example for example in examples if example.has_legs]) >= MIN_EXAMPLES:
        parsers["full"] = fit_parser(align_full_bodies(whole))
    else:
        log.info("Fewer than %d people have annotated legs, so the model will pose no legs", MIN_EXAMPLES)
    return PoseletModel(parsers)


def align_full_bodies(examples: Sequence[Example]) -> AlignedExamples:
    """Align examples with legs by the windows that their annotations imply."""
    sticks = np.array([person.sticks for _, people in pictures(examples) for person in people])
    return align_examples(
        examples, sticks, np.array([body_window(person) for person in sticks]), FULL_RESOLUTION
    )
