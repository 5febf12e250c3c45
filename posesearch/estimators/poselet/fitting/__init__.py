"""Learning the poselet estimator from annotated pictures."""

import logging
from collections.abc import Sequence

import numpy as np

from posesearch.estimators.pictorial import PictorialEstimator
from posesearch.estimators.pictorial.fitting.examples import FEWEST, Example, enough, pictures
from posesearch.estimators.pictorial.fitting.priors import Staged
from posesearch.estimators.pictorial.fitting.staging import stage_upper_bodies, staged
from posesearch.estimators.poselet import PoseletModel
from posesearch.estimators.poselet.fitting.parser import fit_parser
from posesearch.estimators.poselet.legs import body_window

log = logging.getLogger(__name__)

FULL_RESOLUTION = 12  # cells to a window's height: a whole body then fits a stage like the upper body's


def fit(examples: Sequence[Example]) -> PoseletModel:
    """The upper body is learnt from people with annotated heads, if there are enough of them."""
    upright = enough([example for example in examples if example.upright], "upright people")
    headed = [example for example in upright if example.has_head]
    log.info("Detecting the training people")
    people = stage_upper_bodies(
        headed if len(headed) >= FEWEST else upright, PictorialEstimator().model.detector
    )
    parsers = {"upper": fit_parser(people)}
    if len(whole := [example for example in examples if example.has_legs]) >= FEWEST:
        parsers["full"] = fit_parser(stage_full_bodies(whole))
    else:
        log.info("Fewer than %d people have annotated legs, so the model will pose no legs", FEWEST)
    return PoseletModel(parsers)


def stage_full_bodies(examples: Sequence[Example]) -> Staged:
    sticks = np.array([person.sticks for _, people in pictures(examples) for person in people])
    return staged(examples, sticks, np.array([body_window(person) for person in sticks]), FULL_RESOLUTION)
