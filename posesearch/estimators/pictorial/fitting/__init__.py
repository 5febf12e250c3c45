"""Learning the pictorial estimator from annotated pictures (§3.4)."""

import logging
from collections.abc import Sequence
from itertools import product

import numpy as np

from posesearch.estimators.pictorial import PictorialModel
from posesearch.estimators.pictorial.fitting.detector import fit_detector
from posesearch.estimators.pictorial.fitting.examples import Example, enough
from posesearch.estimators.pictorial.fitting.priors import Staged, fit_body
from posesearch.estimators.pictorial.fitting.staging import stage_upper_bodies
from posesearch.estimators.pictorial.fitting.templates import contests, fit_template
from posesearch.estimators.pictorial.parser import Evidence, Parser, Settings

log = logging.getLogger(__name__)


def fit(examples: Sequence[Example]) -> PictorialModel:
    upright = enough([example for example in examples if example.upright], "upright people")
    detector = fit_detector(upright)
    log.info("Detecting the training people")
    return PictorialModel(detector, fit_parser(stage_upper_bodies(upright, detector)))


def fit_parser(people: Staged) -> Parser:
    """With templates for every combination of cues that `Settings` can ask for."""
    log.info("Learning priors and appearance transfer")
    body = fit_body(people, size_count=1)
    every_cue = Settings(hybrid=True).cues()
    sample = Evidence(people.canvases[0], body)
    owners = np.repeat(every_cue, [getattr(sample, name).shape[-1] for name in every_cue])
    log.info("Learning part templates")
    kinds = contests(people, body, every_cue)
    combinations = {
        Settings(highlighting=highlighting, hybrid=hybrid).cues(coloured)
        for highlighting, hybrid, coloured in product((False, True), repeat=3)
    }
    templates = {
        "+".join(names): [fit_template(kind, np.flatnonzero(np.isin(owners, names))) for kind in kinds]
        for names in sorted(combinations)
    }
    return Parser(body, templates)
