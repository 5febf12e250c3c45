"""Learning the pictorial estimator from annotated pictures (§3.4)."""

import logging
from collections.abc import Sequence
from itertools import product

import numpy as np

from posesearch.estimators.pictorial import PictorialModel
from posesearch.estimators.pictorial.fitting.alignment import align_upper_bodies
from posesearch.estimators.pictorial.fitting.detector import fit_detector
from posesearch.estimators.pictorial.fitting.examples import Example, require_enough
from posesearch.estimators.pictorial.fitting.priors import AlignedExamples, fit_body
from posesearch.estimators.pictorial.fitting.templates import collect_samples, fit_template
from posesearch.estimators.pictorial.parser import FeatureMaps, Parser, Settings

log = logging.getLogger(__name__)


def fit(examples: Sequence[Example]) -> PictorialModel:
    """Learn the upper-body detector and the parser from annotated people.

    Raises:
        Error: Too few of the people are upright.
    """
    upright = require_enough([example for example in examples if example.upright], "upright people")
    detector = fit_detector(upright)
    log.info("Detecting the training people")
    return PictorialModel(detector, fit_parser(align_upper_bodies(upright, detector)))


def fit_parser(people: AlignedExamples) -> Parser:
    """Learn the priors, and templates for every combination of features that `Settings` can ask for."""
    log.info("Learning priors and appearance transfer")
    body = fit_body(people, size_count=1)
    all_names = Settings(hybrid=True).feature_names()
    sample = FeatureMaps(people.crops[0], body)
    owners = np.repeat(all_names, [getattr(sample, name).shape[-1] for name in all_names])
    log.info("Learning part templates")
    kinds = collect_samples(people, body, all_names)
    combinations = {
        Settings(highlighting=highlighting, hybrid=hybrid).feature_names(coloured)
        for highlighting, hybrid, coloured in product((False, True), repeat=3)
    }
    templates = {
        "+".join(names): [fit_template(kind, np.flatnonzero(np.isin(owners, names))) for kind in kinds]
        for names in sorted(combinations)
    }
    return Parser(body, templates)
